"""How soon a cancellation takes effect, and whether many different queries grow memory."""

import os
import random
import threading
import time
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from bench import report
from bench.markdown import table

if TYPE_CHECKING:
    import tqpc

MOMENTS = 10
LONGEST_DELAY = 0.1
ROWS_AT_SCALE_1 = 20_000_000
QUERIES_AT_SCALE_1 = 100_000

TABLE = """
    CREATE TABLE t AS SELECT i, i * 2654435761 % 1000000007 AS k, i * 7919 % {rows} // 2 AS dense,
        'customer ' || i * 2654435761 % 1000000007 AS s FROM range({rows}) r(i);
    CREATE TABLE small AS SELECT i AS a, i * 7 % 13 AS b FROM range(100) r(i)"""


def long_statements() -> dict[str, str]:
    """None changes the tables above, and none is short once it has run before."""

    def listed(pattern: str, count: int) -> str:
        return ", ".join(pattern.format(number) for number in range(1, count + 1))

    windows = listed("sum(a) OVER (PARTITION BY b % {0} ORDER BY a)", 1000)
    return {
        "parsing and binding": f"SELECT count(*) FROM small WHERE a IN ({listed('{}', 300_000)})",
        "planning": f"SELECT {windows} FROM small",
        "LLVM": f"SELECT {listed('nullif(a, {})::TEXT', 2000)} FROM small",
        "functions": "SELECT max(md5(regexp_replace(s, '[0-4]+', 'x', 'g'))) FROM t",
        "sorting": "SELECT max(n) FROM (SELECT row_number() OVER (ORDER BY s) AS n FROM t)",
        "grouping": "SELECT count(DISTINCT s) FROM t",
        "a dense index": "SELECT sum(x.i - y.i) FROM t x JOIN t y USING (dense)",
        "a hashed index": "SELECT sum(x.i - y.i) FROM t x JOIN t y USING (s)",
        "multiplying rows": "SELECT max(xor(k, a)) FROM t, small",
        "a recursion": "WITH RECURSIVE r(n) AS (SELECT k FROM t UNION SELECT -n FROM r) "
        "SELECT count(*) FROM r",
        "loading": "CREATE OR REPLACE TABLE copy AS FROM t",
    }


def delay_of(connection: "tqpc.Connection", sql: str, after: float) -> float:
    """From the cancellation until the call returns, or 0 if the statement ends first."""
    import tqpc

    asked = []

    def cancel() -> None:
        asked.append(time.perf_counter())
        connection.interrupt()

    timer = threading.Timer(after, cancel)
    timer.start()
    try:
        connection.execute(sql)
    except tqpc.OperationalError:
        if not asked:
            raise
    ended = time.perf_counter()
    timer.cancel()
    timer.join()
    return max(ended - asked[0], 0) if asked else 0


def forget_code(connection: "tqpc.Connection") -> None:
    """A connection drops its kernels when the target changes."""
    for target in "x86-64" if os.uname().machine == "x86_64" else "aarch64", "native":
        connection.execute(f"SET target = '{target}'; SELECT 1")


def measure_cancellation(threads: int, rows: int) -> dict[str, tuple[float, float]]:
    """Each statement's seconds, and its worst delay over moments spread evenly through them."""
    import tqpc

    measured = {}
    with tqpc.connect(threads=threads, cache=False) as connection:
        connection.execute(TABLE.format(rows=rows))
        for name, sql in long_statements().items():
            start = time.perf_counter()
            connection.execute(sql)
            seconds, delays = time.perf_counter() - start, []
            for moment in range(MOMENTS):
                forget_code(connection)
                delays.append(delay_of(connection, sql, seconds * (moment + 0.5) / MOMENTS))
            measured[name] = seconds, max(delays)
    return measured


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


def distinct_query(draw: random.Random, source: str) -> str:
    """It has one column, and almost surely a kernel that no other has."""
    value = "a::DOUBLE"
    for _ in range(9):
        value = f"({value} {draw.choice('+-*')} {draw.choice('ab')}::DOUBLE)"
    return f"SELECT {value} FROM {source} WHERE b < {draw.randrange(1, 13)}"


def measure_growth(threads: int, queries: int) -> list[int]:
    """The greatest resident size during each tenth of the queries."""
    import tqpc

    draw, sizes = random.Random(1), [0] * 10
    with tqpc.connect(threads=threads, cache=False) as connection:
        connection.execute(TABLE.format(rows=1))
        for number in range(queries):
            connection.execute(f"{distinct_query(draw, 'small')} LIMIT {number}").fetchall()
            tenth = 10 * number // queries
            sizes[tenth] = max(sizes[tenth], resident_bytes())
    return sizes


def run(options: Namespace) -> bool:
    """Fails if a cancellation takes over 100 ms."""
    queries = int(QUERIES_AT_SCALE_1 * options.scale_factor)
    rows = int(ROWS_AT_SCALE_1 * options.scale_factor)
    sizes = measure_growth(options.threads, queries)
    measured = measure_cancellation(options.threads, rows)
    worst = max(delay for _, delay in measured.values())
    columns = {
        "work": list(measured),
        "whole ms": [f"{1000 * seconds:.0f}" for seconds, _ in measured.values()],
        "worst delay ms": [f"{1000 * delay:.1f}" for _, delay in measured.values()],
    }
    print(
        f"\nCancellation at {MOMENTS} moments of each statement, {rows:,} rows, "
        f"{options.threads} threads.\n{report.hardware()}.",
        table(columns),
        f"- the worst delay is {1000 * worst:.1f} ms\n"
        f"- resident MB, by tenths of {queries:,} different queries on one connection: "
        + ", ".join(f"{size / 1e6:.0f}" for size in sizes),
        sep="\n\n",
    )
    return worst <= LONGEST_DELAY
