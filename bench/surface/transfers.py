"""Each type on its way out of an engine and into it: through every format, and to Python."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from bench.surface.cases import SPELLINGS, VALUES, column, summary_of

FORMATS = ("parquet", "csv", "json")
# By the name of a cursor's method: DuckDB's name for it, and the rows in what it gives.
FETCHES: dict[str, tuple[str, Callable[[Any], int]]] = {
    "fetchall": ("fetchall", len),
    "arrow": ("to_arrow_table", len),
    "df": ("df", len),
    "numpy": ("fetchnumpy", lambda arrays: len(arrays["v"])),
}
# DuckDB drops digits of these, and so does other work.
INEXACT = {("HUGEINT", "parquet"), ("INTERVAL", "parquet"), ("DECIMAL", "df"), ("DECIMAL", "numpy")}

# DuckDB takes minutes, and many gigabytes, to give Python more arrays than this.
MOST_FETCHED_ARRAYS = 1_000_000

Work = Callable[[], Callable[[], Any]]


class Transfer(NamedTuple):
    name: str
    ours: Work
    theirs: Work | None


def write(connection: Any, rows: str, path: Path) -> Callable[[], Any]:
    """To a new file, as tqpc alone would wait for the disk before it let go of an old one."""
    path.unlink(missing_ok=True)
    connection.execute(f"COPY ({rows}) TO '{path}'")
    return lambda: connection.execute(f"SELECT count(*) FROM '{path}'").fetchall()[0][0]


def load(connection: Any, kind: str, path: Path) -> Callable[[], Any]:
    connection.execute(f"CREATE OR REPLACE TABLE loaded(v {kind}); COPY loaded FROM '{path}'")
    return lambda: connection.execute(f"SELECT {summary_of(kind)} FROM loaded").fetchall()[0][0]


def fetch(connection: Any, rows: str, method: str, count: Callable[[Any], int]) -> Any:
    size = count(getattr(connection.execute(rows), method)())
    return lambda: size


def transfers(ours: Any, theirs: Any, folder: Path) -> Iterator[Transfer]:
    """Both load the file that DuckDB wrote, if it can write it. It has no Arrow files."""
    for name in VALUES:
        kind, rows = SPELLINGS.get(name, name), f"SELECT {column(name, 0)} AS v FROM t"
        for extension in (*FORMATS, "arrow"):
            own, other = folder / f"own.{extension}", folder / f"other.{extension}"
            has_peer = extension in FORMATS and (name, extension) not in INEXACT
            yield Transfer(
                f"{name} to {extension}",
                partial(write, ours, rows, own),
                partial(write, theirs, rows, other) if has_peer else None,
            )
            yield Transfer(
                f"{name} from {extension}",
                partial(load, ours, kind, other if has_peer else own),
                partial(load, theirs, kind, other) if has_peer else None,
            )
        if kind.endswith("]"):
            rows += f" LIMIT {MOST_FETCHED_ARRAYS}"
        for method, (their_method, count) in FETCHES.items():
            yield Transfer(
                f"{name} by {method}()",
                partial(fetch, ours, rows, method, count),
                partial(fetch, theirs, rows, their_method, count)
                if (name, method) not in INEXACT
                else None,
            )
