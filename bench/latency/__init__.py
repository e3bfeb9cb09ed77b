"""How long a query that the engine has never seen takes on a small table, compiling included.

Each run is a new process with an empty code cache, which runs every query once.
"""

import statistics
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from bench import report
from bench.markdown import table
from bench.measure import Measurement, Rules, measure_reference, measure_subject
from bench.ratios import Seconds
from bench.suite import Suite, read_script


def prepare(only: list[str] | None) -> Suite:
    loading = read_script(Path(__file__).with_name("tables.sql"), None).values()
    queries = read_script(Path(__file__).with_name("queries.sql"), only)
    return Suite("New queries on 1,000 rows", list(loading), queries)


def medians(processes: list[Measurement]) -> Seconds:
    colds = [process.seconds("cold") for process in processes]
    return {name: statistics.median(cold[name] for cold in colds) for name in colds[0]}


def run(options: Namespace, rules: Rules) -> bool:
    suite, once = prepare(options.only), replace(rules, runs=0)
    ours, theirs = [], []
    for _ in range(rules.runs):
        reference, expected = measure_reference(suite, once)
        theirs.append(reference)
        ours.append(measure_subject(suite, once, expected))

    names, times = list(suite.queries), medians(ours)
    columns = {"query": names}
    for processes in (ours, theirs):
        columns[f"{processes[0].engine} ms"] = report.milliseconds(names, medians(processes))
    slowest = max(times, key=times.__getitem__)
    print(
        f"\n{suite.title}, {rules.settings.threads} threads, medians of {rules.runs} processes. "
        f"All results agree.\n{report.hardware()}.",
        table(columns),
        f"- the median query takes {1000 * statistics.median(times.values()):.1f} ms; "
        f"the slowest is {slowest}, at {1000 * times[slowest]:.1f} ms",
        sep="\n\n",
    )
    return True
