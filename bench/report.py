"""Measurements, and the machine that they were made on, in Markdown."""

import os
import platform
import re
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from bench.comparison import Comparison
from bench.engines import SUBJECT
from bench.markdown import table
from bench.measure import KINDS, Kind, Measurement, Rules
from bench.ratios import Seconds, fastest, ratios_of, summarise
from bench.suite import BUILD
from bench.worker import read_kilobytes

MISSING = "-"
LONGEST_REASON = 160


def gigabytes(size: int | None) -> str:
    return MISSING if size is None else f"{size / 1e9:.2f}"


def milliseconds(names: Iterable[str], times: Seconds) -> list[str]:
    return [f"{times[name] * 1000:.1f}" if name in times else MISSING for name in names]


def multiples(names: Iterable[str], ratios: dict[str, float]) -> list[str]:
    return [f"{ratios[name]:.2f}x" if name in ratios else MISSING for name in names]


def hardware() -> str:
    models = re.findall(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    model = models[0] if models else platform.machine()
    memory = gigabytes(read_kilobytes("/proc/meminfo", "MemTotal"))
    return f"{model}, {len(os.sched_getaffinity(0))} processors, {memory} GB of memory"


def gpus() -> str:
    """As `tqpc doctor` describes them."""
    command = [str(BUILD / "tqpc"), "doctor"]
    found = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout
    return "; ".join(re.findall(r"^GPU \d+ +(.*)", found, re.MULTILINE))


def heading(title: str, rules: Rules) -> str:
    settings = rules.settings
    lines = [
        f"\n{title}, {settings.threads} threads, best of {rules.runs} warm runs. "
        "Every time is of a result that agrees with DuckDB's.",
        f"{hardware()}.",
    ]
    if settings.device != "cpu":
        lines.append(f"{SUBJECT} ran on {settings.device}: {gpus()}.")
    if settings.target != "native":
        lines.append(f"{SUBJECT} was held to {settings.target}. The peers were not.")
    return "\n".join(lines)


def times(comparison: Comparison, kind: Kind) -> str:
    names, ours = list(comparison.queries), comparison.subject.seconds(kind)
    columns = {f"{kind} ms": names}
    for each in (comparison.subject, *comparison.peers):
        columns[each.engine] = milliseconds(names, each.seconds(kind))
    columns["ratio"] = multiples(names, ratios_of(ours, comparison.reference.seconds(kind)))
    if others := fastest(other.seconds(kind) for other in comparison.others):
        columns["to the fastest other"] = multiples(names, ratios_of(ours, others))
    return table(columns)


def resources(measurements: list[Measurement]) -> str:
    return table(
        {
            "engine": [f"{each.engine} {each.loaded.version}" for each in measurements],
            "load s": [f"{each.loaded.seconds:.2f}" for each in measurements],
            "tables GB": [gigabytes(each.loaded.table_bytes) for each in measurements],
            "peak GB": [gigabytes(each.peak_bytes or None) for each in measurements],
        }
    )


def gaps(comparison: Comparison) -> Iterator[str]:
    for engine, reason in comparison.absent.items():
        yield f"- {engine} did not run: {reason[:LONGEST_REASON]}"
    for other in comparison.others:
        for name, reason in other.failures.items():
            if name in comparison.queries:
                yield f"- {other.engine} has no time for {name}: {reason[:LONGEST_REASON]}"


def summary(comparison: Comparison) -> Iterator[str]:
    for kind in KINDS:
        rivals = {peer.engine: peer.seconds(kind) for peer in comparison.peers}
        if len(comparison.others) > 1:
            others = (other.seconds(kind) for other in comparison.others)
            rivals["the fastest other peer at each query"] = fastest(others)
        for rival, theirs in rivals.items():
            if ratios := ratios_of(comparison.subject.seconds(kind), theirs):
                yield f"- {kind}: {summarise(ratios, rival)}"
    if comparison.same_run:
        share = comparison.subject.peak_bytes / comparison.reference.peak_bytes
        yield f"- peak memory: {share:.0%} of {comparison.reference.engine}'s"
    else:
        yield "- NOT THE SAME RUN: the peers' figures are from an earlier one."


def steps(measurement: Measurement) -> Iterator[str]:
    for name, text in measurement.steps.items():
        yield f"{name}\n```text\n{text}```"


def show(comparison: Comparison) -> None:
    title = comparison.title + ("" if comparison.same_run else ", against an EARLIER run")
    parts = [
        heading(title, comparison.rules),
        *steps(comparison.subject),
        *(times(comparison, kind) for kind in reversed(KINDS)),
        resources([comparison.subject, *comparison.peers]),
        "\n".join(gaps(comparison)),
        "\n".join(summary(comparison)),
    ]
    print(*filter(None, parts), sep="\n\n", flush=True)
