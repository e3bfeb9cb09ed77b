"""The comparison that the benchmarks and the public suites rest on must be able to fail."""

from collections.abc import Iterator
from decimal import Decimal

import duckdb
import pytest

from bench.compare import Answers, Row
from bench.query_text import QueryText
from bench.tpch import scale_fraction

TOP_THREE = "SELECT b FROM t ORDER BY a LIMIT 3"
THIRD_AND_FOURTH = "SELECT b FROM t ORDER BY -a DESC LIMIT 2 OFFSET 2;"
# Its one tie goes far past the limit.
ANY_TWO = "SELECT n FROM range(1000) numbers(n) ORDER BY n // 500 LIMIT 2"


@pytest.fixture(scope="module")
def trusted() -> Iterator[duckdb.DuckDBPyConnection]:
    with duckdb.connect() as connection:
        rows = "(1, 'a'), (2, 'b'), (2, 'c'), (2, NULL), (3, 'd')"
        connection.execute(f"CREATE TABLE t AS FROM (VALUES {rows}) rows(a, b)")
        yield connection


def column(*values: object) -> list[Row]:
    return [(value,) for value in values]


@pytest.mark.parametrize(
    ("sql", "actual"),
    [
        ("SELECT b FROM t", column("d", None, "c", "b", "a")),
        ("SELECT b FROM t LIMIT 2", column("d", "a")),
        ("SELECT b FROM t WHERE a > 3 ORDER BY 1 LIMIT 2", []),
        ("SELECT b FROM t ORDER BY a OFFSET 9", []),
        (TOP_THREE, column("a", None, "c")),
        (THIRD_AND_FOURTH, column("b", "c")),
        (ANY_TWO, column(499, 7)),
        ("SELECT 1e0", column(1.0 + 1e-13)),
    ],
)
def test_right_answer(trusted: duckdb.DuckDBPyConnection, sql: str, actual: list[Row]) -> None:
    assert Answers.of(trusted, sql).difference(actual) is None


@pytest.mark.parametrize(
    ("sql", "actual"),
    [
        ("SELECT b FROM t", column("a", "b", "c", "d")),
        ("SELECT b FROM t LIMIT 2", column("a", "z")),
        ("SELECT -a AS a FROM t ORDER BY a LIMIT 1", column(-1)),
        (TOP_THREE, column("b", "a", "c")),
        (TOP_THREE, column("a", "b", "b")),
        (TOP_THREE, column("a", "b", "d")),
        (THIRD_AND_FOURTH, column("a", "b")),
        (THIRD_AND_FOURTH, column("b", "d")),
        (ANY_TWO, column(500, 7)),
        ("SELECT 1e0", column(1.0 + 1e-11)),
        ("SELECT 1e0", column(1)),
        ("SELECT 1.50", column(Decimal("1.5"))),
        ("SELECT 0", column(None)),
    ],
)
def test_wrong_answer(trusted: duckdb.DuckDBPyConnection, sql: str, actual: list[Row]) -> None:
    assert Answers.of(trusted, sql).difference(actual) is not None


def test_clauses_are_those_of_the_outermost_query() -> None:
    text = QueryText.parse(
        "SELECT a, 'ORDER BY' FROM (FROM t ORDER BY a LIMIT 9) t -- ORDER BY a\n"
        "order by t.b DESC NULLS LAST, f(c, ')'), a limit 5 offset 2; -- LIMIT 1"
    )
    assert (text.sort_keys(), text.limit, text.offset) == (["t.b", "f(c, ')')", "a"], 5, 2)


def test_fraction_is_divided_by_the_scale_factor() -> None:
    assert scale_fraction("x * 0.0001000000", 10) == "x * 0.0000100000"
