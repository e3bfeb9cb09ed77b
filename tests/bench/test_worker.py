"""An engine that fails, in any way, loses one query and gets no time for it."""

import contextlib
import importlib
import os
import time

import duckdb
import pyarrow
import pytest

from bench import engines
from bench.engines import Engine, Settings
from bench.expected import expect
from bench.measure import Rules, check, measure_peer
from bench.suite import Suite, SuiteError
from bench.worker import EngineError, Worker

SUITE = Suite("Trial", [], {name: name for name in ("refuse", "crash", "wrong", "right")})
RULES = Rules(Settings(threads=1), runs=2, timeout=60)


class Unreliable(Engine):
    def __init__(self, settings, scratch):
        self.version = "1"
        self.seen = set()

    def load(self, suite):
        pass

    def fetch(self, text):
        assert text not in self.seen
        self.seen.add(text)
        sql = text.split()[0]
        if sql == "refuse":
            raise ValueError("not supported\nand why")
        if sql == "crash":
            os._exit(3)
        if sql == "hang":
            time.sleep(600)
        return pyarrow.table({"answer": [1 if sql == "right" else 2]})

    def table_bytes(self):
        return None


class Absent(Unreliable):
    def __init__(self, settings, scratch):
        importlib.import_module("an_absent_package")


def test_only_right_results_have_times(monkeypatch):
    monkeypatch.setitem(engines.ENGINES, "Unreliable", Unreliable)
    with duckdb.connect() as trusted:
        one = expect(trusted, "SELECT 1", pyarrow.table({"answer": [1]}))
    measured = measure_peer("Unreliable", SUITE, RULES, dict.fromkeys(SUITE.queries, one))
    assert {name: len(runs) for name, runs in measured.runs.items()} == {"right": 3}
    assert measured.peak_bytes > 0
    assert measured.failures == {
        "refuse": "not supported",
        "crash": "its process ended with status 3",
        "wrong": "differs from DuckDB: row 1 is (2,), not (1,)",
    }
    with pytest.raises(SuiteError, match="no time is reported:\n  refuse: not supported"):
        check(measured)


def test_a_missing_package_is_named(monkeypatch):
    monkeypatch.setitem(engines.ENGINES, "Absent", Absent)
    with pytest.raises(EngineError, match="the package an_absent_package is not installed"):
        measure_peer("Absent", SUITE, RULES, {})


@pytest.mark.parametrize(
    ("timeout", "most_bytes", "reason"), [(0.2, 1e12, "0.2 s"), (60, 1, "memory")]
)
def test_a_runaway_is_stopped(timeout, most_bytes, reason):
    with contextlib.closing(Worker(Unreliable, RULES.settings)) as worker:
        worker.most_bytes = most_bytes
        with pytest.raises(EngineError, match=f"stopped .*{reason}"):
            worker.run("hang", 1, timeout)
        assert not worker.process.is_alive()
