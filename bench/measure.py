"""Runs a suite on one engine. A query has times only if its result was right."""

import contextlib
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from bench.engines import ENGINES, REFERENCE, SUBJECT, DuckDb, Engine, Settings, Tqpc
from bench.expected import Expected, difference, peer_difference
from bench.suite import Suite, SuiteError
from bench.worker import EngineError, Worker

Kind = Literal["warm", "cold"]
KINDS: tuple[Kind, ...] = ("warm", "cold")


@dataclass(frozen=True)
class Rules:
    settings: Settings
    runs: int  # of each query, after the first
    timeout: float  # of one run, in seconds
    steps: bool = False  # whether tqpc runs each query once more, to time its steps

    def with_threads(self, threads: int) -> "Rules":
        return replace(self, settings=replace(self.settings, threads=threads))


@dataclass(frozen=True)
class Loaded:
    version: str
    seconds: float
    table_bytes: int | None


@dataclass
class Measurement:
    engine: str
    loaded: Loaded
    peak_bytes: int = 0
    runs: dict[str, list[float]] = field(default_factory=dict)  # seconds, with the cold run first
    failures: dict[str, str] = field(default_factory=dict)  # why a query has no runs
    steps: dict[str, str] = field(default_factory=dict)

    def seconds(self, kind: Kind) -> dict[str, float]:
        return {
            name: runs[0] if kind == "cold" else min(runs[1:]) for name, runs in self.runs.items()
        }


def load(engine: Engine, suite: Suite) -> Loaded:
    start = time.perf_counter()
    engine.load(suite)
    return Loaded(engine.version, time.perf_counter() - start, engine.table_bytes())


class Session:
    """An engine with a suite's tables. If a query ends its process, the next gets a new one."""

    def __init__(self, engine: str, suite: Suite, rules: Rules) -> None:
        print(f"Running {engine}", file=sys.stderr)
        self.engine, self.suite, self.rules = engine, suite, rules
        self.measurement = Measurement(engine, self.start())

    def start(self) -> Loaded:
        self.worker = Worker(ENGINES[self.engine], self.rules.settings)
        try:
            return self.worker.call(load, self.suite)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.worker.close()

    def run(self, name: str, expected: Expected | None) -> None:
        """Without anything to expect, the engine is trusted."""
        if not self.worker.process.is_alive():
            self.close()
            self.start()
        sql, measured = self.suite.queries[name], self.measurement
        judge = difference if self.engine == SUBJECT else peer_difference
        try:
            seconds, result = self.worker.run(sql, 1 + self.rules.runs, self.rules.timeout)
            if expected and (problem := judge(expected, result)):
                raise EngineError(f"differs from {REFERENCE}: {problem}")
            if self.rules.steps and self.engine == SUBJECT:
                measured.steps[name] = self.worker.call(Tqpc.steps, sql)
        except EngineError as error:
            measured.failures[name] = str(error)
        else:
            measured.runs[name] = seconds
            measured.peak_bytes = max(measured.peak_bytes, self.worker.peak_bytes)


@contextlib.contextmanager
def required(engine: str, suite: Suite, rules: Rules) -> Iterator[Session]:
    """A session of an engine without which there is no benchmark."""
    try:
        with contextlib.closing(Session(engine, suite, rules)) as session:
            yield session
    except EngineError as error:
        raise SuiteError(f"{engine} failed: {error}") from error


def check(measurement: Measurement) -> Measurement:
    if failures := [f"\n  {name}: {problem}" for name, problem in measurement.failures.items()]:
        raise SuiteError(f"{measurement.engine} failed, so no time is reported:{''.join(failures)}")
    return measurement


def measure_reference(
    suite: Suite, rules: Rules, tables: Path | None = None
) -> tuple[Measurement, dict[str, Expected]]:
    """Also writes the loaded tables to the folder `tables`, if there is one."""
    with required(REFERENCE, suite, rules) as session:
        for name in suite.queries:
            session.run(name, None)
        check(session.measurement)
        # This comes last, as it takes memory and warms caches.
        call = session.worker.call
        expected = {name: call(DuckDb.expect, sql) for name, sql in suite.queries.items()}
        if tables:
            call(DuckDb.write_tables, tables)
        return session.measurement, expected


def measure_subject(suite: Suite, rules: Rules, expected: dict[str, Expected]) -> Measurement:
    with required(SUBJECT, suite, rules) as session:
        for name in suite.queries:
            session.run(name, expected[name])
        return check(session.measurement)


def measure_peer(
    engine: str, suite: Suite, rules: Rules, expected: dict[str, Expected]
) -> Measurement:
    """Raises an EngineError if the peer cannot start, or cannot load the tables."""
    with contextlib.closing(Session(engine, suite, rules)) as session:
        for name in suite.queries:
            session.run(name, expected[name])
        return session.measurement
