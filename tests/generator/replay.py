"""Keeps episodes with DuckDB's answers, and runs them where there is only Python and tqpc."""

import gzip
import json
import queue
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from .answers import Answer, Outcome, compare
from .backends import BACKENDS, SECONDS
from .remote import Remote
from .steps import Setup, Step


def write_episode(path: Path, setup: Setup, answered: list[tuple[Step, Answer]]) -> None:
    steps = [[asdict(step), vars(answer) | {"notes": []}] for step, answer in answered]
    path.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps({"setup": asdict(setup), "steps": steps})
    path.write_bytes(gzip.compress(text.encode(), mtime=0))


def _read_episode(path: Path) -> tuple[Setup, list[tuple[Step, Answer]]]:
    stored = json.loads(gzip.decompress(path.read_bytes()))
    answered = [
        (Step(**step), Answer(**answer | {"outcome": Outcome(answer["outcome"])}))
        for step, answer in stored["steps"]
    ]
    setup = Setup(**stored["setup"])
    # This processor may not be the one that wrote the file.
    return replace(setup, settings=setup.settings | {"target": "native"}), answered


@dataclass
class Replayed:
    queries: set[tuple[str, str]] = field(default_factory=set)  # that agreed in some run
    runs: int = 0  # of queries and changes
    failures: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{len(self.queries)} queries in {self.runs} runs; {len(self.failures)} differences"


def _replay_file(engine: Remote, path: Path, tally: Replayed, say: Callable[[str], None]) -> None:
    def fail(text: str) -> None:
        tally.failures.append(f"{path.name}: {text}\n")
        say(tally.failures[-1])

    setup, answered = _read_episode(path)
    if (opened := engine.open(setup)).outcome is not Outcome.ROWS:
        return fail(f"making the tables gives {opened}")
    for step, expected in answered:
        actual = engine.run(step)
        tally.runs += 1
        if difference := compare(expected, actual, step.is_ordered):
            fail(f"{difference}\n{step.settings} {step.parameters}\n{step.sql}")
            if step.is_change or actual.outcome in (Outcome.LOST, Outcome.FAULT):
                break
        elif not step.is_change:
            tally.queries.add((path.name, step.sql))
    return None


def replay(
    paths: list[Path], backend: str, processes: int, say: Callable[[str], None] = print
) -> Replayed:
    waiting: queue.SimpleQueue[Path | None] = queue.SimpleQueue()
    for path in [*paths, *[None] * processes]:
        waiting.put(path)

    def work(_: int) -> Replayed:
        engine, tally = Remote(BACKENDS[backend], SECONDS[backend]), Replayed()
        while path := waiting.get():
            _replay_file(engine, path, tally, say)
        if status := engine.close():
            tally.failures.append(f"a process ended with status {status}")
            say(tally.failures[-1])
        return tally

    with ThreadPoolExecutor(processes) as pool:
        tallies = list(pool.map(work, range(processes)))
    return Replayed(
        {query for tally in tallies for query in tally.queries},
        sum(tally.runs for tally in tallies),
        [failure for tally in tallies for failure in tally.failures],
    )
