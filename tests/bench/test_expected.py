"""Digests of large results, and the leeway that peers get, must both be able to fail."""

from collections.abc import Iterator
from decimal import Decimal

import duckdb
import pyarrow
import pytest

from bench.compare import Answers
from bench.expected import LARGE_ROWS, Digest, Expected, difference, expect, peer_difference

ROWS = (
    f"(SELECT n, n // 10 AS tie, 'row ' || n AS name, n / 7 AS ratio FROM range({LARGE_ROWS}) r(n))"
)
SORTED = f"SELECT * FROM {ROWS} ORDER BY tie"


@pytest.fixture(scope="module")
def trusted() -> Iterator[duckdb.DuckDBPyConnection]:
    with duckdb.connect() as connection:
        yield connection


def fetch(trusted, sql):
    return trusted.execute(sql).to_arrow_table()


def expected_of(trusted, sql):
    return expect(trusted, sql, fetch(trusted, sql))


@pytest.mark.parametrize(
    ("sql", "problem"),
    [
        (f"FROM {ROWS} ORDER BY tie, n DESC", None),
        (f"SELECT * REPLACE (ratio * (1 + 2e-16) AS ratio) FROM {ROWS} ORDER BY n", None),
        (f"FROM {ROWS} ORDER BY if(n = 9, 10.5, n)", "out of order"),
        (f"FROM {ROWS} WHERE n <> 5 ORDER BY n", "rows, got"),
        (
            f"SELECT * REPLACE (nullif(name, 'row 5') AS name) FROM {ROWS} ORDER BY n",
            "other values",
        ),
        (f"SELECT * REPLACE (xor(n, 1) AS n) FROM {ROWS} ORDER BY tie", "other values"),
        (f"SELECT * REPLACE (ratio * 1.0001 AS ratio) FROM {ROWS} ORDER BY n", "other values"),
        (f"SELECT n, tie, name FROM {ROWS} ORDER BY n", "columns, got"),
    ],
)
def test_a_digest_accepts_only_another_order_within_ties(trusted, sql, problem):
    expected = expected_of(trusted, SORTED)
    assert isinstance(expected.rows, Digest)
    found = difference(expected, fetch(trusted, sql))
    assert problem in found if problem else found is None


def test_a_digest_without_keys_accepts_any_order(trusted):
    expected = expected_of(trusted, f"SELECT * FROM {ROWS}")
    assert difference(expected, fetch(trusted, f"FROM {ROWS} ORDER BY name DESC")) is None


def test_a_digest_notices_another_scale():
    right, wrong = (pyarrow.table({"a": [Decimal(a)]}) for a in ("1.50", "15.0"))
    assert "scales" in difference(Expected(right.schema, Digest.of(right, [])), wrong)


@pytest.mark.parametrize(
    "sql", [f"SELECT n FROM {ROWS} ORDER BY tie", f"SELECT n FROM {ROWS} LIMIT {LARGE_ROWS}"]
)
def test_hidden_keys_and_limits_are_judged_row_by_row(trusted, sql):
    assert isinstance(expected_of(trusted, sql).rows, Answers)


@pytest.mark.parametrize(
    ("ours", "theirs", "agrees"),
    [
        ("sum(7)", "7::BIGINT", True),
        ("1.50", "1.5000", True),
        ("2 / 3", "0.666667", True),
        ("2 / 3", "0.666666", True),
        ("2 / 3", "2 / 3 + 1e-11", True),
        ("2 / 3", "2 / 3 + 1e-7", False),
        ("2 / 3", "0.666669", False),
        ("2 / 3", "0.7", False),
        ("2 / 3", "0", False),
        ("1.50", "1.5001", False),
        ("7", "'seven'", False),
        ("7", "7, 7", False),
    ],
)
def test_a_peer_may_differ_in_type_and_rounding_only(trusted, ours, theirs, agrees):
    expected = expected_of(trusted, f"SELECT {ours}")
    assert (peer_difference(expected, fetch(trusted, f"SELECT {theirs}")) is None) == agrees


def test_tqpc_gets_no_such_leeway(trusted):
    assert difference(expected_of(trusted, "SELECT 2 / 3"), fetch(trusted, "SELECT 2 / 3 + 1e-11"))
