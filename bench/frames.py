"""Frames in and results out, beside DuckDB, on ten million rows at scale factor 1.

Both engines run in this process, in turn, on the same frame. A run of a query on a frame includes
registering it. The frame has only the query's columns, since DuckDB converts the others too.
"""

import importlib
import math
import re
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from bench import report
from bench.markdown import table
from bench.measure import Rules
from bench.ratios import Seconds, ratios_of, summarise
from bench.suite import SuiteError, choose

ROWS = 10_000_000
CHUNK_ROWS = 1 << 17
CITIES = 200

QUERIES = {
    "sum": "SELECT sum(fare) FROM trips",
    "filter": "SELECT count(*), sum(fare * riders) FROM trips WHERE zone < 100 AND fare > 20",
    "by_number": "SELECT zone, count(*), avg(fare) FROM trips GROUP BY 1 ORDER BY 1",
    "by_text": "SELECT city, count(*), sum(fare) FROM trips GROUP BY 1 ORDER BY 1",
    "by_category": "SELECT kind::VARCHAR, avg(tip) FROM trips GROUP BY kind ORDER BY 1",
    "by_month": "SELECT month(started), sum(riders) FROM trips GROUP BY 1 ORDER BY 1",
    "many_groups": "SELECT customer, sum(riders) FROM trips GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 9",
    "search": "SELECT count(*) FROM trips WHERE note LIKE '%777%'",
    "top": "SELECT id, fare FROM trips ORDER BY fare DESC, id LIMIT 10",
}
# From a table of the engine's own.
RESULTS = {
    "one_column": "SELECT fare FROM stored",
    "numbers": "SELECT id, zone, riders, fare, tip, started FROM stored",
    "computed": "SELECT id, fare * riders + coalesce(tip, 0) FROM stored",
    "few_texts": "SELECT id, city FROM stored",
    "many_texts": "SELECT id, note FROM stored",
    "everything": "SELECT * FROM stored",
}


def make_trips(rows: int) -> Any:
    """A pyarrow.Table of one chunk."""
    numpy, arrow = importlib.import_module("numpy"), importlib.import_module("pyarrow")
    random = numpy.random.default_rng(1)
    cities = arrow.array([f"{'city'[: n % 5]} {n**3:x}" for n in range(CITIES)])
    kinds = ["card", "cash", "account", "voucher"]
    microseconds = random.integers(1_600_000_000, 1_700_000_000, rows) * 1_000_000
    return arrow.table(
        {
            "id": numpy.arange(rows),
            "customer": random.integers(0, max(rows // 10, 1), rows),
            "zone": random.integers(0, 1000, rows, dtype="i4"),
            "riders": random.integers(1, 7, rows),
            "fare": random.integers(0, 10_000, rows) / 100,
            "tip": arrow.array(random.random(rows), mask=random.random(rows) < 0.1),
            "started": microseconds.view("M8[us]"),
            "city": cities.take(random.integers(0, CITIES, rows)),
            "kind": arrow.DictionaryArray.from_arrays(random.integers(0, 4, rows, "i1"), kinds),
            "note": arrow.array(random.integers(0, 10**15, rows)).cast(arrow.string()),
        }
    )


def frames_of(trips: Any) -> Iterator[tuple[str, Callable[[list[str]], Any]]]:
    """Each function gives a frame of some of the columns."""
    yield "Arrow", trips.select
    chunked = type(trips).from_batches(trips.to_batches(CHUNK_ROWS))
    yield "Arrow in chunks", chunked.select
    yield "pandas", lambda names: trips.select(names).to_pandas()
    polars = importlib.import_module("polars")
    yield "Polars", lambda names: polars.from_arrow(trips.select(names))


def narrow_frame(trips: Any, select: Callable[[list[str]], Any], sql: str) -> Any:
    return select([name for name in trips.column_names if re.search(rf"\b{name}\b", sql)])


def agree(ours: Any, theirs: Any) -> bool:
    """Sums of doubles depend on their order."""

    def close(left: Any, right: Any) -> bool:
        return bool(math.isclose(left, right) if isinstance(left, float) else left == right)

    return ours.shape == theirs.shape and all(
        left.equals(right) or all(map(close, left.to_pylist(), right.to_pylist()))
        for left, right in zip(ours.columns, theirs.columns, strict=True)
    )


class Contest:
    def __init__(self, rules: Rules) -> None:
        import duckdb

        import tqpc

        threads = rules.settings.threads
        self.ours = tqpc.connect(threads=threads, device=rules.settings.device, cache=False)
        self.ours.set("target", rules.settings.target)
        self.theirs = duckdb.connect(config={"threads": threads})
        self.runs = rules.runs

    def times(self, fetch: Callable[[], Any]) -> tuple[list[float], Any]:
        seconds, result = [], None
        for _ in range(1 + self.runs):
            result, start = None, time.perf_counter()
            result = fetch()
            seconds.append(time.perf_counter() - start)
        return seconds, result

    def race(self, name: str, sql: str, frame: Any) -> list[float]:
        """Our cold time and theirs, and then the warm ones."""

        def execute(connection: Any) -> Any:
            if frame is not None:
                connection.register("trips", frame)
            return connection.execute(sql)

        ours, found = self.times(lambda: execute(self.ours).arrow())
        theirs, expected = self.times(lambda: execute(self.theirs).to_arrow_table())
        if not agree(found, expected):
            raise SuiteError(f"the results of {name} differ")
        return [ours[0], theirs[0], min(ours[1:]), min(theirs[1:])]

    def measure(self, title: str, queries: dict[str, str], frame_for: Callable[[str], Any]) -> str:
        races = {name: self.race(name, sql, frame_for(sql)) for name, sql in queries.items()}
        return describe(title, *({name: races[name][kind] for name in races} for kind in range(4)))


def describe(title: str, *figures: Seconds) -> str:
    names = list(figures[0])
    headings = ("tqpc cold ms", "DuckDB cold ms", "tqpc ms", "DuckDB ms")
    cold, warm = ratios_of(*figures[:2]), ratios_of(*figures[2:])
    columns = {"query": names}
    for heading, seconds in zip(headings, figures, strict=True):
        columns[heading] = report.milliseconds(names, seconds)
    columns["ratio"] = [f"{warm[name]:.2f}" for name in names]
    return (
        f"\n{title}\n\n{table(columns)}\n\n"
        f"- warm: {summarise(warm, 'DuckDB')}\n- cold: {summarise(cold, 'DuckDB')}"
    )


def run(options: Namespace, rules: Rules) -> bool:
    chosen = choose(QUERIES | RESULTS, options.only)
    queries, results = (
        {name: sql for name, sql in kind.items() if name in chosen} for kind in (QUERIES, RESULTS)
    )
    trips = make_trips(max(round(ROWS * options.scale_factor), 1))
    print(f"\nFrames of {len(trips):,} rows, {rules.settings.threads} threads.")
    print(f"{report.hardware()}.")
    for library, select in frames_of(trips) if queries else ():
        title = f"Registering from {library}, and one query"
        print(Contest(rules).measure(title, queries, partial(narrow_frame, trips, select)))
    if results:
        contest = Contest(rules)
        for connection in (contest.ours, contest.theirs):
            connection.register("trips", trips)
            connection.execute("CREATE TABLE stored AS SELECT * FROM trips")
        print(contest.measure("A result as Arrow", results, lambda _: None))
    print("\nAll results agree.")
    return True
