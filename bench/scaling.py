"""How tqpc's times follow the number of threads, and the size of the data."""

import re
import statistics
from dataclasses import replace

from bench import report
from bench.markdown import table
from bench.measure import Rules, measure_reference, measure_subject
from bench.ratios import Seconds, ratios_of, summarise
from bench.suite import Suite

GROWTH = 10
STEP = re.compile(r"^ *([\d.]+) ms +(?:\d+ rows +)?(.*?)(?: \[.*\])?$", re.MULTILINE)


def serial_share(speed_up: float, threads: int) -> float:
    """The share of one thread's time that Amdahl's law says is serial: the Karp-Flatt metric.

    Waiting for memory, and any work that only several threads have, count as serial.
    """
    return (1 / speed_up - 1 / threads) / (1 - 1 / threads)


def step_times(steps: str) -> dict[str, float]:
    """In milliseconds. Steps of one name are added up."""
    times: dict[str, float] = {}
    for milliseconds, name in STEP.findall(steps):
        times[name] = times.get(name, 0) + float(milliseconds)
    return times


def worst_step(alone: str, together: str, threads: int) -> str:
    """The step that takes longest beyond its share of one thread's time."""
    one, many = step_times(alone), step_times(together)
    name = max(many, key=lambda name: many[name] - one.get(name, 0) / threads)
    return f"{name}: {one.get(name, 0):.1f} to {many[name]:.1f} ms"


def by_threads(suite: Suite, rules: Rules) -> None:
    threads, rules = rules.settings.threads, replace(rules, steps=True)
    _, expected = measure_reference(suite, replace(rules, runs=0))
    alone = measure_subject(suite, rules.with_threads(1), expected)
    together = measure_subject(suite, rules, expected)

    names = list(suite.queries)
    speed_ups = ratios_of(together.seconds("warm"), alone.seconds("warm"))
    shares = [serial_share(speed_up, threads) for speed_up in speed_ups.values()]
    columns = {
        "query": names,
        "1 thread ms": report.milliseconds(names, alone.seconds("warm")),
        f"{threads} threads ms": report.milliseconds(names, together.seconds("warm")),
        "speed-up": report.multiples(names, speed_ups),
        "serial share": [f"{share:.0%}" for share in shares],
        "the step that loses most": [
            worst_step(alone.steps[name], together.steps[name], threads) for name in names
        ],
    }
    print(
        report.heading(suite.title, rules),
        table(columns),
        f"- {summarise(speed_ups, 'one thread')}\n"
        f"- the median serial share is {statistics.median(shares):.0%}",
        sep="\n\n",
    )


def by_size(small: Suite, large: Suite, rules: Rules) -> None:
    times: dict[str, list[Seconds]] = {}
    for suite in (small, large):
        reference, expected = measure_reference(suite, rules)
        for measured in (measure_subject(suite, rules, expected), reference):
            times.setdefault(measured.engine, []).append(measured.seconds("warm"))

    names = list(small.queries)
    columns, lines = {"query": names}, []
    for engine, (before, after) in times.items():
        growths = ratios_of(before, after)
        columns[f"{engine} ms"] = report.milliseconds(names, before)
        columns[f"{engine} larger ms"] = report.milliseconds(names, after)
        columns[f"{engine} growth"] = report.multiples(names, growths)
        worst = max(growths, key=growths.__getitem__)
        lines.append(
            f"- {engine} takes {statistics.geometric_mean(growths.values()):.1f} times as long "
            f"(geometric mean); the worst query is {worst}, at {growths[worst]:.1f} times"
        )
    title = f"{small.title}, and on {GROWTH} times the data"
    print(report.heading(title, rules), table(columns), "\n".join(lines), sep="\n\n")
