"""TPC-H with its rows shuffled and every key hashed to a sparse 64-bit value.

That takes away what tpcgen-cli's data gives for free: dense keys, and tables stored in key order.
The hash is one to one, and a foreign key gets the value of the key that it refers to, so the
queries join and group the same rows. Only q02 and q15 sort by a key, to break ties, and they then
break them by its hash. A query that compares a key with a number would lose its meaning.
"""

import re
import sys
from argparse import Namespace
from pathlib import Path

from bench import tpc, tpch
from bench.suite import (
    CACHE,
    Suite,
    SuiteError,
    new_folder,
    origin,
    quoted,
    table_files,
    write_table,
)

KINDS = ("region", "nation", "supp", "part", "cust", "order")
KEY = rf"\b[a-z]+_({'|'.join(KINDS)})key\b"
OPERATOR = r"\s*(?:[-+*/%<>=!]+|(?:NOT\s+)?(?:BETWEEN|IN\s*\())\s*"
KEY_WITH_NUMBER = re.compile(rf"{KEY}{OPERATOR}\d|\b\d+{OPERATOR}(?:\w+\.)?{KEY}", re.IGNORECASE)


def hashed(column: str) -> str:
    """DuckDB's hash permutes the 64-bit integers, and each kind of key starts somewhere else."""
    if not (key := re.fullmatch(KEY, column)):
        return column
    start = (KINDS.index(key[1]) + 1) << 48
    return f"CAST(CAST(hash({column} + {start}) AS HUGEINT) - {2**63} AS BIGINT) AS {column}"


def generate(plain: Path, folder: Path) -> None:
    import duckdb

    print(f"Shuffling and hashing {plain} into {folder}", file=sys.stderr)
    with new_folder(folder) as partial, duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        for table, paths in table_files(plain).items():
            rows = f"read_parquet([{', '.join(map(quoted, paths))}])"
            columns = ", ".join(map(hashed, connection.sql(f"FROM {rows}").columns))
            order = "hash(file_row_number + 1), file_index"
            write_table(
                connection, f"(SELECT {columns} FROM {rows} ORDER BY {order})", partial, table
            )


def check_meaning(queries: dict[str, str]) -> None:
    for name, sql in queries.items():
        if use := KEY_WITH_NUMBER.search(sql):
            raise SuiteError(f'{name} has "{use[0]}", which means something else on hashed keys')


def prepare(options: Namespace) -> Suite:
    queries = tpch.chosen_queries(options)
    check_meaning(queries)
    folder = options.data or CACHE / f"tpch-sparse-{options.scale_factor:g}"
    if not folder.exists():
        generate(tpc.data_folder("tpch", options.scale_factor), folder)
    return Suite.of_files(f"Sparse TPC-H {origin(options)}", folder, queries)
