"""Every function, operator, cast, type and format beside DuckDB, on a small table and a large one.

Each case's values are summed up as cheaply as their type allows, and the summaries must agree.
"""

import math
import re
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from bench import report
from bench.aot import process_milliseconds
from bench.engines import Settings
from bench.markdown import table
from bench.measure import Rules
from bench.ratios import summarise
from bench.suite import SuiteError
from bench.surface import cases as every
from bench.surface.cases import Case, summary_of
from bench.surface.transfers import Work, transfers

LARGE_ROWS, SMALL_ROWS = 10_000_000, 1000
SHOWN = 30
ENOUGH_SECONDS = 0.1  # of repeated runs


class Timing(NamedTuple):
    new: float  # the first run, with planning and compiling
    repeated: float
    summary: Any


class Race(NamedTuple):
    ours: Timing
    theirs: Timing | None  # if DuckDB has the function


def measure(work: Work, runs: int) -> Timing:
    seconds = []
    for _ in range(1 + runs):
        start = time.perf_counter()
        read = work()
        seconds.append(time.perf_counter() - start)
        if sum(seconds[1:]) > ENOUGH_SECONDS:
            break
    return Timing(seconds[0], min(seconds[1:]), read())


def agree(ours: Any, theirs: Any) -> bool:
    if isinstance(theirs, float):
        number = float(ours)
        return math.isclose(number, theirs, rel_tol=1e-6) or str(number) == str(theirs)
    return str(ours) == str(theirs)


def measure_peer(work: Work | None, runs: int) -> Timing | None:
    import duckdb

    with suppress(duckdb.Error):
        return measure(work, runs) if work else None
    return None


def judged(name: str, ours: Timing, theirs: Timing | None) -> Race:
    if theirs and not agree(ours.summary, theirs.summary):
        raise SuiteError(f"{name} gives {ours.summary}, and in DuckDB {theirs.summary}")
    return Race(ours, theirs)


def queries_of(cases: list[Case]) -> dict[str, str]:
    """Of the cases whose function takes their types."""
    import tqpc
    from bench.surface.routes import connect

    queries, missed = {}, {case.line for case in cases}
    with connect(Settings(threads=1), every.setup_for(1)) as connection:
        for case in cases:
            with suppress(tqpc.Error):
                kind = connection.execute(f"DESCRIBE {case.rows}").fetchall()[0][1]
                # Which value this gives is left open.
                summary = "count(v)" if "any_value" in case.name else summary_of(kind)
                queries[case.name] = f"SELECT {summary} AS summary FROM ({case.rows})"
                missed.discard(case.line)
    if missed:
        raise SuiteError(f"no case runs for {', '.join(sorted(missed))}")
    return queries


def race_queries(
    queries: dict[str, str], rows: int, rules: Rules, names: Iterable[str]
) -> Iterator[tuple[str, dict[str, Race]]]:
    """Each route's name and races, as it finishes."""
    from bench.surface.routes import ROUTES, peer

    setup = every.setup_for(rows, set(re.findall(r"\w+", " ".join(queries.values()))))
    with peer(rules.settings, setup, []) as run:
        theirs = {
            name: measure_peer(partial(run, sql), rules.runs)
            for name, sql in queries.items()
            if not every.MEANS_ANOTHER_THING.match(name)
        }

    def race(route: str) -> dict[str, Race]:
        taken = {
            name: sql
            for name, sql in queries.items()
            if route != "object" or not every.NEEDS_THE_COMPILER.search(sql)
        }
        with ROUTES[route](rules.settings, setup, list(taken.values())) as run:
            return {
                name: judged(name, measure(partial(run, sql), rules.runs), theirs.get(name))
                for name, sql in taken.items()
            }

    return ((route, race(route)) for route in names)


def race_transfers(is_chosen: Callable[[str], bool], rows: int, rules: Rules) -> dict[str, Race]:
    from bench.surface.routes import connect, connect_peer

    setup, races = every.setup_for(rows, {every.column(kind, 0) for kind in every.VALUES}), {}
    with (
        tempfile.TemporaryDirectory() as folder,
        connect(rules.settings, setup) as ours,
        connect_peer(rules.settings, setup) as theirs,
    ):
        for name, own, other in transfers(ours, theirs, Path(folder)):
            if is_chosen(name):
                peers = measure_peer(other, rules.runs)
                races[name] = judged(name, measure(own, rules.runs), peers)
    return races


def describe(title: str, races: dict[str, Race]) -> str:
    theirs = {name: race.theirs.repeated for name, race in races.items() if race.theirs}
    ratios = {name: seconds / races[name].ours.repeated for name, seconds in theirs.items()}
    worst = sorted(ratios, key=ratios.__getitem__)[:SHOWN]
    alone = sorted(races.keys() - theirs.keys(), key=lambda name: -races[name].ours.repeated)
    names = [*worst, *alone[: SHOWN // 4]]
    slowest = max(races, key=lambda name: races[name].ours.new)
    columns = {
        "case": [name.replace("|", "\\|") for name in names],
        "tqpc first ms": [f"{races[name].ours.new * 1e3:.2f}" for name in names],
        "tqpc ms": [f"{races[name].ours.repeated * 1e3:.2f}" for name in names],
        "DuckDB ms": [f"{theirs[name] * 1e3:.2f}" if name in theirs else "-" for name in names],
        "ratio": report.multiples(names, ratios),
    }
    below = {least: sum(ratio < least for ratio in ratios.values()) for least in (1, 3)}
    return (
        f"\n{title}: the worst of {len(races)} cases\n\n{table(columns)}\n\n"
        f"- repeated: {summarise(ratios, 'DuckDB')}\n"
        f"- {below[1]} are slower than DuckDB, {below[3]} are below 3x, and it lacks {len(alone)}\n"
        f"- the slowest first run is {slowest}, at {races[slowest].ours.new * 1e3:.1f} ms"
    )


def run(options: Namespace, rules: Rules) -> bool:
    from bench.objects import COMMAND
    from bench.surface.routes import ROUTES

    def is_chosen(name: str) -> bool:
        return not options.only or any(word in name for word in options.only)

    print(f"\nThe whole surface, {rules.settings.threads} threads.\n{report.hardware()}.\n")
    whole = process_milliseconds(COMMAND, "run", "--no-cache", "-e", "SELECT 6 * 7")
    print(f"`tqpc run` on a trivial query takes {whole:.1f} ms as a whole process.")
    queries = queries_of([case for case in every.all_cases() if is_chosen(case.name)])
    for rows in (SMALL_ROWS, max(round(LARGE_ROWS * options.scale_factor), 1)):
        for route, races in race_queries(queries, rows, rules, ROUTES) if queries else ():
            print(describe(f"{rows:,} rows, {route}", races), flush=True)
        if races := race_transfers(is_chosen, rows, rules):
            print(describe(f"{rows:,} rows, types and formats", races), flush=True)
    return True
