"""Computed text stays within the memory limit, and is made only for the rows that need it."""

from collections.abc import Iterator

import pytest

import tqpc


@pytest.fixture(params=["cheap", "optimised"])
def tight(request: pytest.FixtureRequest) -> Iterator[tqpc.Connection]:
    with tqpc.connect(memory_limit="30MB", threads=2) as connection:
        connection.set("tier", request.param)
        connection.execute(
            "CREATE TABLE t AS SELECT (i % 100)::INTEGER AS n, repeat('x', i % 100) AS s "
            "FROM range(5000) r(i)"
        )
        yield connection


@pytest.mark.parametrize(
    "call",
    [
        "repeat('x', 100000000)",
        "lpad(s, 1000000 * n, 'x')",
        "regexp_replace(repeat(s, 100), 'x', repeat('y', 50000), 'g')",
    ],
)
def test_too_much_text_is_an_error(tight: tqpc.Connection, call: str) -> None:
    with pytest.raises(tqpc.Error, match="out of memory"):
        tight.execute(f"SELECT sum(strlen({call})) FROM t")
    assert tight.execute("SELECT count(*) FROM t").fetchall() == [(5000,)]


@pytest.mark.parametrize(
    "call", ["repeat('x', 10000000 * n)", "repeat(s, 100000000)", "rpad(s, 10000000 * n, 'é')"]
)
@pytest.mark.parametrize("condition", ["n = 0", "md5(s || n) = md5('0')"])
def test_rows_that_are_dropped_take_none(tight: tqpc.Connection, call: str, condition: str) -> None:
    query = f"SELECT count(*), sum(strlen({call})) FROM t WHERE {condition}"
    assert tight.execute(query).fetchall() == [(50, 0)]
