"""The pages that COPY TO encodes, as other readers see them."""

import math

import duckdb
import polars as pl
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import tqpc

ROWS = 70_000
# Of a number from 0 to a million.
VALUES = {
    "flag": "k % 3 = 0",
    "tiny": "(k % 256 - 128)::TINYINT",
    "short": "(k % 65536)::USMALLINT",
    "whole": "(k - 500000)::INTEGER",
    "unsigned": "(k * 4000)::UINTEGER",
    "long": "(k - 500000) * 1000000007",
    "widest": "k::UBIGINT * 18000000000000",
    "small_decimal": "((k - 500000) * 0.01)::DECIMAL(9, 2)",
    "decimal": "((k - 500000) * 0.001)::DECIMAL(18, 3)",
    "wide_decimal": "((k - 500000)::HUGEINT * 1000000000000000)::DECIMAL(24, 2)",
    "single": "(k - 500000)::FLOAT",
    "real": "(k - 500000) / 8",
    "day": "DATE '1900-01-01' + k::INTEGER",
    "moment": "make_timestamp(k * 1000003)",
    "text": "CASE k % 3 WHEN 0 THEN 'é' WHEN 1 THEN 'z' ELSE '' END || k",
    "bytes": "encode(repeat('é', k % 4) || k)",
    "vector": "CASE WHEN k % 4 = 0 THEN [] WHEN k % 4 > 0 THEN [k, 0.5] END::DOUBLE[]",
    "matrix": "CASE WHEN k % 5 = 0 THEN []::DOUBLE[][] WHEN k > 0 THEN [[k, 1], [2, 3]] END",
}
# The number for row n, and whether a dictionary suits it.
PATTERNS = {
    "distinct": ("n * 7919 % 1000003", False),
    "distinct with NULLs": ("CASE WHEN n % 7 > 0 THEN n * 7919 % 1000003 END", False),
    "distinct only late": ("CASE WHEN n < 40000 THEN 5 ELSE n * 13 END", False),
    "few": ("n * 7919 % 1000 * 1001", True),
    "runs": ("CASE WHEN n // 1000 % 5 > 0 THEN n // 45 * 641 END", True),
    "all NULL": ("CASE WHEN n < 0 THEN n END", True),
}


def write(path, rows):
    with tqpc.connect() as con:
        con.execute(f"COPY ({rows}) TO '{path}'")
    return pq.read_metadata(path).row_group(0)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_values_and_bounds(tmp_path, pattern):
    number, suits_dictionary = PATTERNS[pattern]
    listed = ", ".join(f'{value} AS "{name}"' for name, value in VALUES.items())
    rows = f"SELECT {listed} FROM (SELECT {number} AS k FROM range({ROWS}) t(n))"
    path = tmp_path / "t.parquet"
    group = write(path, rows)

    expected = duckdb.sql(rows).to_arrow_table()
    with tqpc.connect() as con:
        ours = con.execute(f"FROM '{path}'").arrow()
    theirs = duckdb.sql(f"FROM '{path}'").to_arrow_table()
    for table in ours, theirs, pq.read_table(path), pl.read_parquet(path).to_arrow():
        assert table.cast(expected.schema).equals(expected)

    for index, name in enumerate(VALUES):
        values, chunk = expected[name], group.column(index)
        if name in ("whole", "real", "text", "wide_decimal"):
            assert chunk.has_dictionary_page == suits_dictionary, name
        if name in ("vector", "matrix"):
            continue
        found, bounds = chunk.statistics, pc.min_max(values).as_py()
        assert found.null_count == values.null_count, name
        assert (found.min, found.max) == (bounds["min"], bounds["max"]), name


def test_bounds_mislead_no_reader(tmp_path):
    rows = """FROM (VALUES (1e0, 0e0, repeat('a', 5000)), ('nan'::DOUBLE, -(0e0), 'b'))
        t(with_nan, zeros, long)"""
    group = write(tmp_path / "t.parquet", rows)
    with_nan, zeros, long = (group.column(index).statistics for index in range(3))
    assert not with_nan.has_min_max
    assert (math.copysign(1, zeros.min), math.copysign(1, zeros.max)) == (-1, 1)
    assert not long.has_min_max


def test_a_value_may_outgrow_a_page(tmp_path):
    rows = "SELECT repeat(n::VARCHAR, n % 2 * 700000) AS text FROM range(6) t(n)"
    write(tmp_path / "t.parquet", rows)
    assert pq.read_table(tmp_path / "t.parquet")["text"].to_pylist() == [
        text for (text,) in duckdb.sql(rows).fetchall()
    ]
