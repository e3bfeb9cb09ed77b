"""What the tests of the public suites share: the same tables in tqpc and in DuckDB."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import duckdb

import tqpc
from bench.compare import Answers, Row
from bench.counters import read_counters


@dataclass(frozen=True)
class Engines:
    subject: tqpc.Connection
    oracle: duckdb.DuckDBPyConnection

    def check(self, query: Path, **settings: str) -> list[Row]:
        """Returns tqpc's rows, once they and their types have proved right."""
        sql = query.read_text()
        for name, value in settings.items():
            self.subject.set(name, value)
        result = self.subject.execute(sql, time_steps=True)
        rows = result.fetchall()

        types = [type_ for _, type_, *_ in result.description or []]
        assert types == list(map(str, self.oracle.sql(sql).types))
        problem = Answers.of(self.oracle, sql).difference(rows)
        assert not problem, problem
        if settings.get("device", "cpu") != "cpu":
            assert read_counters(result.timing.steps)["launches"] > 0
        return rows


@contextlib.contextmanager
def open_engines(loading: Iterable[str]) -> Iterator[Engines]:
    with tqpc.connect() as subject, duckdb.connect() as oracle:
        for statement in loading:
            subject.execute(statement)
            oracle.execute(statement)
        yield Engines(subject, oracle)


def says_something(rows: list[Row]) -> bool:
    """Without input, a query has no rows, or one row of NULLs and zeros."""
    return any(value for row in rows for value in row)
