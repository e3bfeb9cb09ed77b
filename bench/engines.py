"""The engines under test. Each imports its package only when it starts, in its own process."""

from collections.abc import Callable
from typing import Protocol

import pyarrow

from bench.compare import Database


class Engine(Protocol):
    version: str

    @property
    def connection(self) -> Database: ...

    def execute(self, sql: str) -> None: ...

    def use_device(self, device: str) -> None:
        """For the queries that follow. An engine that has only the CPU stays on it."""

    def fetch(self, sql: str) -> pyarrow.Table: ...

    def memory_in_use(self) -> int:
        """In bytes, by the engine's own accounting."""


class DuckDb:
    def __init__(self, threads: int) -> None:
        import duckdb

        self.version: str = duckdb.__version__
        self.connection = duckdb.connect(config={"threads": threads})
        self.execute("SET enable_progress_bar = false")

    def execute(self, sql: str) -> None:
        self.connection.execute(sql)

    def use_device(self, device: str) -> None:
        pass

    def fetch(self, sql: str) -> pyarrow.Table:
        return self.connection.execute(sql).to_arrow_table()

    def memory_in_use(self) -> int:
        [(used,)] = self.connection.execute(
            "SELECT sum(memory_usage_bytes) FROM duckdb_memory() WHERE tag <> 'EXTERNAL_FILE_CACHE'"
        ).fetchall()
        return int(used)


class Tqpc:
    def __init__(self, threads: int) -> None:
        import tqpc

        self.version: str = tqpc.__version__
        self.connection = tqpc.connect(threads=threads, cache=False)

    def execute(self, sql: str) -> None:
        self.connection.execute(sql)

    def use_device(self, device: str) -> None:
        self.connection.set("device", device)

    def fetch(self, sql: str) -> pyarrow.Table:
        return self.connection.execute(sql).arrow()

    def memory_in_use(self) -> int:
        return self.connection.memory_in_use


SUBJECT = "tqpc"
PEERS: dict[str, Callable[[int], Engine]] = {"DuckDB": DuckDb}
ENGINES: dict[str, Callable[[int], Engine]] = {SUBJECT: Tqpc, **PEERS}
