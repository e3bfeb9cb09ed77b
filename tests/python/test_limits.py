"""The memory limit, long statements, and memory over a connection's life."""

import os
import random
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

import tqpc
from bench.limits import distinct_query, resident_bytes

SMALL = "CREATE TABLE t AS SELECT i::INT AS a, (i * 7 % 13)::INT AS b FROM range(100) r(i)"
SCATTERED = "(SELECT i, i * 104729 % 1000000007 AS k FROM range(9000000) r(i))"


def listed(pattern: str, count: int, separator: str = ", ") -> str:
    return separator.join(pattern.replace("#", str(number)) for number in range(1, count + 1))


@pytest.fixture
def tight() -> Iterator[tqpc.Connection]:
    with tqpc.connect(memory_limit="20MB", threads=2) as connection:
        connection.execute(SMALL)
        yield connection


@pytest.mark.parametrize(
    ("activity", "sql"),
    [
        ("collecting rows", f"FROM {SCATTERED}"),
        ("sorting", f"FROM {SCATTERED} ORDER BY k"),
        ("sorting", f"SELECT max(n) FROM (SELECT rank() OVER (ORDER BY k) n FROM {SCATTERED})"),
        ("grouping", f"SELECT count(DISTINCT k) FROM {SCATTERED}"),
        ("joining", f"SELECT count(*) FROM {SCATTERED} x JOIN {SCATTERED} y USING (k)"),
        ("copying the result", "SELECT repeat('x', 4000) FROM range(10000)"),
        ("compiling", f"SELECT count(*) FROM t WHERE a IN ({listed('#', 200000)})"),
        (
            "running a recursion",
            "WITH RECURSIVE r(n) AS (SELECT 1::BIGINT UNION ALL SELECT 100 * n + a FROM r, t) "
            "SELECT max(n) FROM r",
        ),
    ],
    ids=lambda text: text[:20],
)
def test_the_operator_is_named_and_the_connection_goes_on(tight, activity, sql):
    before = tight.memory_in_use
    with pytest.raises(tqpc.OperationalError, match=f"while {activity}: the limit is 20 MB"):
        tight.execute(sql)
    assert tight.memory_in_use == before
    assert tight.memory_peak <= 20_000_000
    assert tight.execute("SELECT sum(a) FROM t").fetchall() == [(4950,)]


def test_results_count_until_they_are_released(tight):
    query = "SELECT i FROM range(1500000) r(i)"
    held = tight.execute(query).arrow()
    assert tight.memory_in_use > held.nbytes
    with pytest.raises(tqpc.OperationalError, match="out of memory"):
        tight.execute(query)
    del held
    assert tight.execute(query).arrow().num_rows == 1500000


def test_a_table_can_be_dropped_when_memory_is_full():
    with tqpc.connect(memory_limit="300kB", threads=1) as con:
        with pytest.raises(tqpc.OperationalError, match="out of memory"):
            con.execute(listed("CREATE TABLE t#(a INT)", 5000, ";"))
        con.execute("DROP TABLE t1; CREATE TABLE again(a INT)")


@pytest.mark.parametrize("union", ["UNION ALL", "UNION"])
@pytest.mark.parametrize("wanted", ["count(*), max(n)", "min(s), max(s || n)"])
def test_a_recursion_frees_the_text_of_earlier_rounds(tight, union, wanted):
    query = (
        f"WITH RECURSIVE r(n, s) AS (SELECT 0, 'abcdefghi' || a FROM t WHERE a < 3 {union} "
        "SELECT n + 1, substr(repeat(s || n, 500), 2 + n % 7, 10) FROM r WHERE n < 2000) "
        f"SELECT {wanted} FROM r"
    )
    assert tight.execute(query).fetchall() == duckdb.connect().sql(f"{SMALL}; {query}").fetchall()
    assert tight.memory_peak < 5_000_000


def test_a_text_that_grows_each_round_is_kept_once(tight):
    query = (
        "WITH RECURSIVE r(n, s) AS (SELECT 0, '' UNION ALL SELECT n + 1, s || 'twelve bytes' "
        "FROM r WHERE strlen(s) < 48000) SELECT max(n) FROM r"
    )
    assert tight.execute(query).fetchall() == [(4000,)]


@pytest.mark.parametrize("item", ["#0", "'#0'"])
def test_a_list_of_100000_values(con, item):
    key = "i::TEXT" if "'" in item else "i"
    query = f"SELECT count(*) FROM range(2000000) r(i) WHERE {key} IN ({listed(item, 100000)})"
    assert con.execute(query).fetchall() == [(100000,)]


def test_a_table_of_2000_columns(con):
    con.execute(f"CREATE TABLE w AS SELECT {listed('i + # AS c#', 2000)} FROM range(10) r(i)")
    con.execute("UPDATE w SET c2000 = 0 WHERE c1 = 10; DELETE FROM w WHERE c7 < 15")
    rows = con.execute("FROM w ORDER BY c1 DESC").fetchall()
    assert rows == [(*range(10, 2009), 0), tuple(range(9, 2009))]


@pytest.mark.parametrize(
    "query",
    [
        f"SELECT {'abs(' * 490}a{')' * 490} FROM t",
        f"FROM t WHERE {listed('EXISTS (FROM t u WHERE u.a = t.a % #)', 200, ' AND ')}",
    ],
    ids=["expression", "plan"],
)
def test_a_thread_with_a_small_stack_is_refused_a_deep_query(con, query):
    con.execute(SMALL)
    usual = threading.stack_size(512 * 1024)
    try:
        with ThreadPoolExecutor() as pool, pytest.raises(tqpc.Error, match="too deep for this"):
            pool.submit(con.execute, query).result()
    finally:
        threading.stack_size(usual)
    assert len(con.execute(query).fetchall()) == 100


def test_the_code_for_many_windows_grows_in_proportion(con):
    def size(count: int) -> int:
        windows = listed("sum(a) OVER (PARTITION BY b % # ORDER BY a)", count)
        return len(con.explain(f"SELECT {windows} FROM t", stage="kernels"))

    con.execute(SMALL)
    assert size(80) < 4.5 * size(20)


@pytest.mark.skipif("asan" in os.environ.get("LD_PRELOAD", ""), reason="freed memory is held back")
def test_memory_does_not_grow_with_different_queries():
    """A connection keeps 4,096 kernels, and each query has over 50 of its own."""
    draw = random.Random(1)
    with tqpc.connect(threads=1, cache=False) as con:
        con.execute(SMALL)

        def greatest_size_over(queries: int) -> int:
            sizes = []
            for _ in range(queries):
                con.execute(" UNION ALL ".join(distinct_query(draw, "t") for _ in range(60)))
                sizes.append(resident_bytes())
            return max(sizes)

        start = resident_bytes()
        full = greatest_size_over(75)
        assert greatest_size_over(75) - full < (full - start) / 4
