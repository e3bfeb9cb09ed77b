"""The comparison that the benchmarks and the TPC-H test rest on must be able to fail."""

from decimal import Decimal

import pytest

from bench.compare import Ordering, Row, difference
from bench.tpch import scale_fraction

UNORDERED = Ordering([], None)
BY_FIRST = Ordering([0], None)
TOP_THREE = Ordering([0], 3)
ROWS = [(1, "a"), (2, "b"), (2, None)]


@pytest.mark.parametrize(
    ("expected", "actual", "ordering"),
    [
        (ROWS, ROWS[::-1], UNORDERED),
        (ROWS, [(1, "a"), (2, None), (2, "b")], BY_FIRST),
        (ROWS, [(1, "a"), (2, "y"), (2, "z")], TOP_THREE),
        ([(1.0,)], [(1.0 + 1e-13,)], UNORDERED),
    ],
)
def test_same_answer(expected: list[Row], actual: list[Row], ordering: Ordering) -> None:
    assert difference(expected, actual, ordering) is None


@pytest.mark.parametrize(
    ("expected", "actual", "ordering"),
    [
        (ROWS, ROWS[:2], UNORDERED),
        (ROWS, ROWS[::-1], BY_FIRST),
        (ROWS, [(1, "a"), (2, "y"), (2, "z")], BY_FIRST),
        (ROWS, [(1, "z"), (2, "b"), (2, None)], TOP_THREE),
        ([(1.0,)], [(1.0 + 1e-11,)], UNORDERED),
        ([(Decimal("1.50"),)], [(Decimal("1.5"),)], UNORDERED),
        ([(0,)], [(None,)], UNORDERED),
    ],
)
def test_different_answer(expected: list[Row], actual: list[Row], ordering: Ordering) -> None:
    assert difference(expected, actual, ordering) is not None


def test_ordering_is_that_of_the_outermost_query() -> None:
    sql = "SELECT a, b FROM (SELECT * FROM t ORDER BY a LIMIT 9) t ORDER BY t.b DESC, c, a LIMIT 5"
    assert Ordering.of(sql, ["a", "b"]) == Ordering([1], 5)


def test_fraction_is_divided_by_the_scale_factor() -> None:
    assert scale_fraction("x * 0.0001000000", 10) == "x * 0.0000100000"
