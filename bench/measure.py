"""Runs a suite on one engine, in a process that holds nothing else."""

import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pyarrow

from bench.compare import Answers, Row
from bench.engines import ENGINES, PEERS, Engine
from bench.suite import Suite


@dataclass(frozen=True)
class Rules:
    threads: int
    runs: int  # of each query, after the first
    device: str


@dataclass(frozen=True)
class QueryRun:
    result: pyarrow.Table
    cold_seconds: float  # the first run, with its compile time
    warm_seconds: float  # the best of the runs after it


@dataclass(frozen=True)
class Measurement:
    engine: str
    version: str
    load_seconds: float
    table_bytes: int
    peak_bytes: int
    queries: dict[str, QueryRun]
    answers: dict[str, Answers]  # only of a peer


def read_kilobytes(path: str, field: str) -> int:
    """Returns a field of a /proc file, in bytes."""
    [kilobytes] = re.findall(rf"^{field}:\s*(\d+) kB", Path(path).read_text(), re.MULTILINE)
    return int(kilobytes) * 1024


def rows_of(result: pyarrow.Table) -> list[Row]:
    return list(zip(*(column.to_pylist() for column in result.columns), strict=True))


def time_fetch(engine: Engine, sql: str) -> tuple[float, pyarrow.Table]:
    start = time.perf_counter()
    result = engine.fetch(sql)
    return time.perf_counter() - start, result


def run_query(engine: Engine, sql: str, runs: int) -> QueryRun:
    """Keeps the last result, which comes from the code that the warm time measures."""
    cold_seconds, result = time_fetch(engine, sql)
    warm_seconds = []
    for _ in range(runs):
        seconds, result = time_fetch(engine, sql)
        warm_seconds.append(seconds)
    return QueryRun(result, cold_seconds, min(warm_seconds))


def run_suite(name: str, suite: Suite, rules: Rules) -> Measurement:
    engine = ENGINES[name](rules.threads)
    start = time.perf_counter()
    for statement in suite.loading:
        engine.execute(statement)
    load_seconds = time.perf_counter() - start
    table_bytes = engine.memory_in_use()

    engine.use_device(rules.device)
    queries = {query: run_query(engine, sql, rules.runs) for query, sql in suite.queries.items()}
    # getrusage would count the parent's memory too, which the child held until its exec.
    peak_bytes = read_kilobytes("/proc/self/status", "VmHWM")
    judged = suite.queries if name in PEERS else {}
    answers = {query: Answers.of(engine.connection, sql) for query, sql in judged.items()}
    return Measurement(
        name, engine.version, load_seconds, table_bytes, peak_bytes, queries, answers
    )


def measure(name: str, suite: Suite, rules: Rules) -> Measurement:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(run_suite, name, suite, rules).result()
