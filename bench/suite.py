"""What a benchmark is made of."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

BUILD = Path(__file__).resolve().parents[1] / "build"
SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tqpc-bench"


@dataclass(frozen=True)
class Suite:
    title: str
    loading: list[str]  # the statements that make its tables
    queries: dict[str, str]


class Slice(NamedTuple):
    """Some or all of the rows of a table."""

    table: str
    source: str  # as it follows FROM


class SuiteError(Exception):
    """The suite cannot be set up as it was asked for."""


def read_queries(folder: Path, only: list[str] | None) -> dict[str, str]:
    """Each file in the folder is a query, named after it."""
    queries = {path.stem: path.read_text() for path in sorted(folder.glob("*.sql"))}
    if not queries:
        raise SuiteError(f"there is no .sql file in {folder}; name a folder with --queries")
    if unknown := [name for name in only or [] if name not in queries]:
        raise SuiteError(f"there is no query {unknown[0]}; there are {', '.join(queries)}")
    return {name: queries[name] for name in only or queries}


def quoted(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def file_slices(folder: Path) -> Iterator[Slice]:
    """Each Parquet file is a table, or part of the table that its subfolder is named after."""
    paths = sorted([*folder.glob("*.parquet"), *folder.glob("*/*.parquet")])
    if not paths:
        raise SuiteError(f"there is no .parquet file in {folder}")
    for path in paths:
        yield Slice(path.stem if path.parent == folder else path.parent.name, quoted(path))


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
