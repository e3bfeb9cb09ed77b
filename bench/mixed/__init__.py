"""Two batches of queries unlike TPC-H's, on data that is neither dense, sorted nor uniform.

Each folder has a batch's tables, as views that DuckDB writes to Parquet once, and its queries.
The first batch is for tuning. The fresh one covers the same ground with other tables and queries,
and is kept from tuning: if it scores much lower, the tuning was too narrow.
"""

import hashlib
import sys
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from bench.suite import CACHE, Suite, new_folder, origin, read_queries, read_script, write_table

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Batch:
    name: str
    title: str
    sources: Path

    def script(self) -> str:
        return (HERE / "random.sql").read_text() + (self.sources / "tables.sql").read_text()

    def queries(self, only: list[str] | None = None) -> dict[str, str]:
        return read_script(self.sources / "queries.sql", only)

    def generate(self, folder: Path, scale_factor: float) -> None:
        import duckdb

        print(
            f"Generating {self.name} at scale factor {scale_factor:g} in {folder}", file=sys.stderr
        )
        with new_folder(folder) as partial, duckdb.connect() as connection:
            connection.execute("SET enable_progress_bar = false")
            connection.execute(f"SET VARIABLE scale_factor = {scale_factor}")
            connection.execute(self.script())
            for (table,) in connection.execute("SHOW TABLES").fetchall():
                write_table(connection, f"(FROM {table})", partial, table)

    def prepare(self, options: Namespace) -> Suite:
        # Files made by another version of the script are not taken for this one's.
        version = hashlib.sha256(self.script().encode()).hexdigest()[:8]
        folder = options.data or CACHE / f"{self.name}-{options.scale_factor:g}-{version}"
        only = options.only
        queries = read_queries(options.queries, only) if options.queries else self.queries(only)
        if not folder.exists():
            self.generate(folder, options.scale_factor)
        return Suite.of_files(f"{self.title} {origin(options)}", folder, queries)


FIRST = Batch("mixed", "Mixed queries", HERE / "first")
FRESH = Batch("mixed-fresh", "Fresh mixed queries", HERE / "fresh")
