"""Measurements, and the machine that they were made on, in Markdown."""

import os
import platform
import re
import statistics
import subprocess
from collections.abc import Callable
from operator import attrgetter
from pathlib import Path

from bench.markdown import table
from bench.measure import Measurement, QueryRun, read_kilobytes
from bench.suite import BUILD

TIMES: dict[str, Callable[[QueryRun], float]] = {
    "warm": attrgetter("warm_seconds"),
    "cold": attrgetter("cold_seconds"),
}


def gigabytes(size: int) -> str:
    return f"{size / 1e9:.2f}"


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


def speed_ups(subject: Measurement, peer: Measurement, kind: str) -> dict[str, float]:
    seconds = TIMES[kind]
    return {
        name: seconds(peer.queries[name]) / seconds(run) for name, run in subject.queries.items()
    }


def times(subject: Measurement, peer: Measurement) -> str:
    columns = {"query": list(subject.queries)}
    for kind, seconds in TIMES.items():
        for side in (subject, peer):
            cells = [f"{seconds(run) * 1000:.1f}" for run in side.queries.values()]
            columns[f"{side.engine} {kind} ms"] = cells
        ratios = speed_ups(subject, peer, kind).values()
        columns[f"{kind} ratio"] = [f"{ratio:.2f}x" for ratio in ratios]
    return table(columns)


def resources(measurements: list[Measurement]) -> str:
    return table(
        {
            "engine": [f"{each.engine} {each.version}" for each in measurements],
            "load s": [f"{each.load_seconds:.2f}" for each in measurements],
            "tables GB": [gigabytes(each.table_bytes) for each in measurements],
            "peak GB": [gigabytes(each.peak_bytes) for each in measurements],
        }
    )


def summary(subject: Measurement, peer: Measurement) -> str:
    lines = []
    for kind in TIMES:
        ratios = speed_ups(subject, peer, kind)
        worst = min(ratios, key=ratios.__getitem__)
        mean = statistics.geometric_mean(ratios.values())
        lines.append(
            f"- {kind}: {mean:.2f}x {peer.engine} (geometric mean); "
            f"the worst query is {worst}, at {ratios[worst]:.2f}x"
        )
    return "\n".join(lines)
