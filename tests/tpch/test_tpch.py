"""All 22 TPC-H queries, through the command, against DuckDB.

TQPC names the command. TPCH_SCALE_FACTOR sets the size of the generated data, and
TPCH_DATA names a folder of Parquet files to use instead.
"""

import csv
import datetime
import io
import os
import subprocess
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

import duckdb
import pytest

from bench import tpch
from bench.compare import Ordering, Row, difference
from bench.suite import find_tables, load_statement

pytestmark = pytest.mark.skipif(not tpch.QUERIES.is_dir(), reason=f"{tpch.QUERIES} is absent")

# The integer types are left to `int`.
PARSERS = {"decimal": Decimal, "double": float, "date": datetime.date.fromisoformat, "varchar": str}


@pytest.fixture(scope="module")
def data(tmp_path_factory: pytest.TempPathFactory) -> Path:
    if "TPCH_DATA" in os.environ:
        return Path(os.environ["TPCH_DATA"])
    folder = tmp_path_factory.mktemp("tpch") / "tables"
    tpch.generate(folder, float(os.environ.get("TPCH_SCALE_FACTOR", "0.1")))
    return folder


@pytest.fixture(scope="module")
def oracle(data: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    with duckdb.connect() as connection:
        for name, path in find_tables(data).items():
            connection.execute(load_statement(name, path).replace("TABLE", "VIEW", 1))
        yield connection


def parse_rows(output: str, types: list[str]) -> list[Row]:
    parsers = [PARSERS.get(name, int) for name in types]
    _header, *lines = csv.reader(io.StringIO(output))
    # A row that is a single NULL is an empty line.
    return [
        tuple(
            parse(text) if text else None for parse, text in zip(parsers, line or [""], strict=True)
        )
        for line in lines
    ]


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("name", [f"q{number:02}" for number in range(1, 23)])
def test_query_agrees_with_duckdb(
    data: Path, oracle: duckdb.DuckDBPyConnection, name: str, threads: int
) -> None:
    path = tpch.QUERIES / f"{name}.sql"
    sql = path.read_text()
    expected = oracle.sql(sql)

    options = ["--data", data, "--threads", str(threads), "--format", "csv"]
    command = [os.environ["TQPC"], "run", path, *options]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout

    actual = parse_rows(output, [type_.id for type_ in expected.types])
    assert difference(expected.fetchall(), actual, Ordering.of(sql, expected.columns)) is None
