"""What a benchmark is made of."""

import contextlib
import os
import re
import tempfile
from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from bench.compare import Database

BUILD = Path(__file__).resolve().parents[1] / "build"
SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tqpc-bench"


@dataclass(frozen=True)
class Suite:
    title: str
    loading: list[str]  # the statements that make its tables
    queries: dict[str, str]
    folder: Path | None = None  # of Parquet files, if those statements only load them
    loads_tables: bool = (
        True  # or else queries read files, which only tqpc and DuckDB are set to do
    )

    @classmethod
    def of_files(cls, title: str, folder: Path, queries: dict[str, str]) -> "Suite":
        return cls(title, list(load_statements(file_slices(folder))), queries, folder)


class Slice(NamedTuple):
    """Some or all of the rows of a table."""

    table: str
    source: str  # as it follows FROM


class SuiteError(Exception):
    """The suite cannot be set up as it was asked for."""


def choose(queries: dict[str, str], only: list[str] | None) -> dict[str, str]:
    if unknown := [name for name in only or [] if name not in queries]:
        raise SuiteError(f"there is no query {unknown[0]}; there are {', '.join(queries)}")
    return {name: queries[name] for name in only or queries}


def read_queries(folder: Path, only: list[str] | None) -> dict[str, str]:
    """Each file in the folder is a query, named after it."""
    queries = {path.stem: path.read_text() for path in sorted(folder.glob("*.sql"))}
    if not queries:
        raise SuiteError(f"there is no .sql file in {folder}; name a folder with --queries")
    return choose(queries, only)


def read_script(path: Path, only: list[str] | None) -> dict[str, str]:
    """Each query runs from its `-- name:` line to a semicolon at the end of a line."""
    query = re.compile(r"^-- name: (\w+)\n(.*?);$", re.MULTILINE | re.DOTALL)
    return choose(dict(query.findall(path.read_text())), only)


def quoted(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def table_files(folder: Path) -> dict[str, list[Path]]:
    """Each Parquet file is a table, or part of the table that its subfolder is named after."""
    tables: dict[str, list[Path]] = {}
    for path in sorted([*folder.glob("*.parquet"), *folder.glob("*/*.parquet")]):
        tables.setdefault(path.stem if path.parent == folder else path.parent.name, []).append(path)
    if not tables:
        raise SuiteError(f"there is no .parquet file in {folder}")
    return tables


def file_slices(folder: Path) -> Iterator[Slice]:
    for table, paths in table_files(folder).items():
        yield from (Slice(table, quoted(path)) for path in paths)


@contextlib.contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yields an empty folder to fill, which takes the given name only once it is complete."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        partial = Path(scratch) / "tables"
        partial.mkdir()
        yield partial
        partial.rename(folder)


def write_table(connection: Database, source: str, folder: Path, table: str) -> None:
    """Has DuckDB write a table, or a query in brackets."""
    connection.execute(f"COPY {source} TO {quoted(folder / f'{table}.parquet')}")


def origin(options: Namespace) -> str:
    """The end of a suite's title."""
    return f"on {options.data}" if options.data else f"at scale factor {options.scale_factor:g}"


def load_statements(
    slices: Iterable[Slice], columns: Mapping[str, list[str]] | None = None
) -> Iterator[str]:
    """`columns`, if it is given, names all that is wanted of each table."""
    created = set()
    for table, source in slices:
        if columns is not None and table not in columns:
            continue
        head = f'INSERT INTO "{table}"' if table in created else f'CREATE TABLE "{table}" AS'
        created.add(table)
        yield f"{head} SELECT {', '.join(columns[table]) if columns else '*'} FROM {source}"
