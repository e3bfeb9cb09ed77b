"""What DuckDB says that a query must return, in a form that can be kept and compared with later.

A result of ordinary size is judged row by row, as in the tests. One of millions of rows would take
minutes that way, so it is judged by two sums of hashes: one of its rows, in any order, and one of
its sort keys with their positions. Together they accept any order within a tie, and no other.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow
from pyarrow import types

from bench.compare import STRICT, Answers, Database, Row, Tolerance
from bench.query_text import QueryText

LARGE_ROWS = 100_000
# Other peers have their own ways to add up doubles, and to find a variance.
PEER_RELATIVE_TOLERANCE = 1e-9
# A decimal with fewer places is not taken for a rounded double, lest a truncated quotient pass.
LEAST_ROUNDED_SCALE = 4


def rows_of(result: pyarrow.Table) -> list[Row]:
    return list(zip(*(column.to_pylist() for column in result.columns), strict=True))


def comparable(name: str, type_: pyarrow.DataType) -> str:
    """Doubles are cut to 24 bits, which leaves out the order in which they were summed."""
    return f"CAST({name} AS FLOAT)" if types.is_floating(type_) else name


@dataclass(frozen=True)
class Digest:
    keys: list[int]  # the columns that the rows are sorted by
    rows: int
    content: int
    order: int

    @classmethod
    def of(cls, result: pyarrow.Table, keys: list[int]) -> "Digest":
        import duckdb

        def total(values: Iterable[str]) -> str:
            chained = "0"
            for value in values:
                chained = f"hash(xor(hash({chained}), hash({value})))"
            return f"coalesce(sum({chained}), 0)"

        names = [f"c{index}" for index in range(result.num_columns)]
        columns = list(map(comparable, names, result.schema.types))
        order = total(["position", *(columns[key] for key in keys)])
        with duckdb.connect() as connection:
            connection.execute("SET enable_progress_bar = false")
            connection.register("result", result.rename_columns(names))
            [sums] = connection.execute(
                f"SELECT {total(columns)}, {order} "
                "FROM (SELECT row_number() OVER () AS position, * FROM result)"
            ).fetchall()
        return cls(keys, result.num_rows, *sums)

    def difference(self, result: pyarrow.Table) -> str | None:
        if result.num_rows != self.rows:
            return f"expected {self.rows} rows, got {result.num_rows}"
        actual = Digest.of(result, self.keys)
        if actual.content != self.content:
            return f"some of its {self.rows} rows have other values"
        return None if actual.order == self.order else "its rows are out of order"


@dataclass(frozen=True)
class Expected:
    schema: pyarrow.Schema
    rows: Answers | Digest


def expect(trusted: Database, sql: str, result: pyarrow.Table) -> Expected:
    """`result` is the trusted engine's. A digest needs all the rows, and their keys among them."""
    text = QueryText.parse(sql)
    if result.num_rows >= LARGE_ROWS and text.limit is None and text.offset == 0:
        keyed, keys = text.with_keys_as_columns(result.column_names)
        if keyed == text:
            return Expected(result.schema, Digest.of(result, keys))
    return Expected(result.schema, Answers.of(trusted, sql))


def scales(schema: pyarrow.Schema) -> list[int]:
    return [type_.scale if types.is_decimal(type_) else 0 for type_ in schema.types]


def difference(
    expected: Expected, result: pyarrow.Table, tolerance: Tolerance = STRICT
) -> str | None:
    """Describes the first difference, if there is one."""
    if result.num_columns != len(expected.schema):
        return f"expected {len(expected.schema)} columns, got {result.num_columns}"
    if isinstance(expected.rows, Answers):
        return expected.rows.difference(rows_of(result), tolerance)
    # The hash of a decimal is that of its digits, wherever its point is.
    if scales(result.schema) != scales(expected.schema):
        return "its decimals have other scales"
    return expected.rows.difference(result)


def rounding(wanted: pyarrow.DataType, given: pyarrow.DataType) -> float:
    """What a peer may have lost, where its average or quotient is a decimal and not a double."""
    is_rounded = types.is_floating(wanted) and types.is_decimal(given)
    return 10.0**-given.scale if is_rounded and given.scale >= LEAST_ROUNDED_SCALE else 0


def peer_difference(expected: Expected, result: pyarrow.Table) -> str | None:
    """A peer has its own rules for the types of results, so its values get DuckDB's types first."""
    if result.num_columns != len(expected.schema):
        return difference(expected, result)
    try:
        columns = [
            column.cast(wanted)
            for column, wanted in zip(result.columns, expected.schema.types, strict=True)
        ]
    except pyarrow.ArrowException as error:
        return f"its values do not fit DuckDB's types: {error}"
    lost = max(map(rounding, expected.schema.types, result.schema.types))
    converted = pyarrow.table(columns, names=result.column_names)
    return difference(expected, converted, Tolerance(PEER_RELATIVE_TOLERANCE, lost))
