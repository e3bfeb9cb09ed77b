"""The engines under test. Each imports its package only when it starts, in its own process."""

import os
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.ipc

from bench.expected import Expected, expect
from bench.suite import Suite, quoted, table_files, write_table


@dataclass(frozen=True)
class Settings:
    threads: int
    # These two are tqpc's alone.
    device: str = "cpu"
    target: str = "native"


class Engine(ABC):
    """`scratch` is an empty folder, which is removed after the engine has ended."""

    version: str

    @abstractmethod
    def __init__(self, settings: Settings, scratch: Path) -> None: ...

    @abstractmethod
    def load(self, suite: Suite) -> None: ...

    @abstractmethod
    def fetch(self, sql: str) -> pyarrow.Table: ...

    @abstractmethod
    def table_bytes(self) -> int | None:
        """By the engine's own accounting, if it has any."""


def files_of(suite: Suite) -> dict[str, list[Path]]:
    assert suite.folder, "an engine that cannot run the suite's statements is given its files"
    return table_files(suite.folder)


class Tqpc(Engine):
    def __init__(self, settings: Settings, scratch: Path) -> None:
        import tqpc

        # A first run then finds no code in the cache, and pays for storing its own.
        os.environ["XDG_CACHE_HOME"] = str(scratch)
        self.version = tqpc.__version__
        self.device = settings.device
        self.connection = tqpc.connect(threads=settings.threads)
        self.connection.set("target", settings.target)

    def load(self, suite: Suite) -> None:
        for statement in suite.loading:
            self.connection.execute(statement)
        self.connection.set("device", self.device)

    def fetch(self, sql: str) -> pyarrow.Table:
        return self.connection.execute(sql).arrow()

    def table_bytes(self) -> int:
        return self.connection.memory_in_use

    def steps(self, sql: str) -> str:
        """Runs the query once more, and ends with what it spent outside its steps."""
        timing = self.connection.execute(sql, time_steps=True).timing
        outside = {"plan": timing.plan, "compile": timing.compile}
        return timing.steps + "".join(f"{1e3 * s:9.3f} ms  {name}\n" for name, s in outside.items())

    def kernels(self, sql: str) -> str:
        return self.connection.explain(sql, stage="kernels")


class DuckDb(Engine):
    def __init__(self, settings: Settings, scratch: Path) -> None:
        import duckdb

        self.version = duckdb.__version__
        config: dict[str, Any] = {"threads": settings.threads, "temp_directory": str(scratch)}
        self.connection = duckdb.connect(config=config)
        self.connection.execute("SET enable_progress_bar = false")

    def load(self, suite: Suite) -> None:
        for statement in suite.loading:
            self.connection.execute(statement)

    def fetch(self, sql: str) -> pyarrow.Table:
        return self.connection.execute(sql).to_arrow_table()

    def table_bytes(self) -> int:
        [(used,)] = self.connection.execute(
            "SELECT sum(memory_usage_bytes) FROM duckdb_memory() WHERE tag <> 'EXTERNAL_FILE_CACHE'"
        ).fetchall()
        return int(used)

    def expect(self, sql: str) -> Expected:
        return expect(self.connection, sql, self.fetch(sql))

    def write_tables(self, folder: Path) -> None:
        for (table,) in self.connection.execute("SHOW TABLES").fetchall():
            write_table(self.connection, f'"{table}"', folder, table)


class Hyper(Engine):
    """A server, which the package starts as a child process and reaches by a local socket."""

    def __init__(self, settings: Settings, scratch: Path) -> None:
        import tableauhyperapi as hyper

        self.version = hyper.__version__
        parameters = {
            "hard_concurrent_query_thread_limit": str(settings.threads),
            "soft_concurrent_query_thread_limit": str(settings.threads),
            "default_database_version": "4",  # which has 128-bit decimals and 32-bit floats
            "domain_socket_dir": str(scratch),
            "log_config": "",
        }
        telemetry = hyper.Telemetry.DO_NOT_SEND_USAGE_DATA_TO_TABLEAU
        self.server = hyper.HyperProcess(telemetry, parameters=parameters)
        database = scratch / "tables.hyper"
        self.connection = hyper.Connection(self.server.endpoint, database, hyper.CreateMode.CREATE)
        self.result = scratch / "result.arrows"

    def load(self, suite: Suite) -> None:
        from pyarrow import parquet

        for table, paths in files_of(suite).items():
            files = ", ".join(quoted(path.resolve()) for path in paths)
            # The queries do not quote names, so Hyper reads them in lower case.
            names = parquet.read_schema(paths[0]).names
            columns = ", ".join(f'"{name}" AS "{name.lower()}"' for name in names)
            self.connection.execute_command(
                f'CREATE TABLE "{table}" AS SELECT {columns} FROM external(ARRAY[{files}])'
            )

    def fetch(self, sql: str) -> pyarrow.Table:
        """The client has only rows of Python objects, so the server writes Arrow to a file."""
        self.result.unlink(missing_ok=True)
        self.connection.execute_command(
            f"COPY ({sql}) TO {quoted(self.result)} WITH (FORMAT arrowstream)"
        )
        return pyarrow.ipc.open_stream(pyarrow.memory_map(str(self.result))).read_all()

    def table_bytes(self) -> None:
        return None


class Polars(Engine):
    def __init__(self, settings: Settings, scratch: Path) -> None:
        # The pool takes its size when the package is imported.
        os.environ["POLARS_MAX_THREADS"] = str(settings.threads)
        os.environ["POLARS_TEMP_DIR"] = str(scratch)
        import polars

        assert polars.thread_pool_size() == settings.threads
        self.version = polars.__version__
        self.polars = polars

    def load(self, suite: Suite) -> None:
        files = files_of(suite).items()
        self.frames = {table: self.polars.read_parquet(paths) for table, paths in files}
        self.context = self.polars.SQLContext(self.frames)

    def fetch(self, sql: str) -> pyarrow.Table:
        """At the newest level, Polars hands over its strings without converting them."""
        frame = self.context.execute(sql).collect()
        return frame.to_arrow(compat_level=self.polars.CompatLevel.newest())

    def table_bytes(self) -> int:
        return sum(int(frame.estimated_size()) for frame in self.frames.values())


SUBJECT, REFERENCE = "tqpc", "DuckDB"
OTHER_PEERS: dict[str, type[Engine]] = {"Hyper": Hyper, "Polars": Polars}
ENGINES: dict[str, type[Engine]] = {SUBJECT: Tqpc, REFERENCE: DuckDb, **OTHER_PEERS}
