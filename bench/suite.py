"""What a benchmark is made of."""

import os
from dataclasses import dataclass
from pathlib import Path

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tqpc-bench"


@dataclass(frozen=True)
class Suite:
    title: str
    tables: dict[str, Path]
    queries: dict[str, str]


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


def find_tables(folder: Path) -> dict[str, Path]:
    tables = {path.stem: path for path in sorted(folder.glob("*.parquet"))}
    if not tables:
        raise SuiteError(f"there is no .parquet file in {folder}")
    return tables


def load_statement(name: str, path: Path) -> str:
    quoted_path = str(path).replace("'", "''")
    return f"""CREATE TABLE "{name}" AS SELECT * FROM '{quoted_path}'"""
