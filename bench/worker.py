"""An engine in a process that holds nothing else, so that its memory is its own.

The process is watched from outside. An engine that crashes, runs on and on, or would fill the
machine's memory loses that one query, and the benchmark goes on.
"""

import contextlib
import multiprocessing
import os
import re
import signal
import tempfile
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

import pyarrow
import pyarrow.ipc

from bench.engines import Engine, Settings
from bench.query_text import for_run

WATCH_SECONDS = 0.1
# Of the memory that is free when the engine starts.
MEMORY_SHARE = 0.9

Value = TypeVar("Value")


class EngineError(Exception):
    """The engine could not do what it was asked."""


def read_kilobytes(path: str, field: str) -> int:
    """Returns a field of a /proc file, in bytes. A process that has ended has none."""
    found = re.search(rf"^{field}:\s*(\d+) kB", Path(path).read_text(), re.MULTILINE)
    return int(found[1]) * 1024 if found else 0


def family(process: int) -> list[int]:
    """The process and its descendants, since an engine may start a server."""
    lists = Path(f"/proc/{process}/task").glob("*/children")
    children = [int(child) for path in lists for child in path.read_text().split()]
    return [process, *(member for child in children for member in family(child))]


def time_fetch(engine: Engine, sql: str) -> tuple[float, pyarrow.Table]:
    start = time.perf_counter()
    result = engine.fetch(sql)
    return time.perf_counter() - start, result


def time_query(engine: Engine, sql: str, keep: Path | None) -> float:
    """A file takes the result out of the process without a copy in its memory."""
    seconds, result = time_fetch(engine, sql)
    if keep:
        with pyarrow.ipc.new_stream(keep, result.schema) as writer:
            writer.write_table(result)
    return seconds


def describe(error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError):
        return f"the package {error.name} is not installed"
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    return lines[0].removesuffix(":") if lines else type(error).__name__


def serve(pipe: Connection, kind: type[Engine], settings: Settings, scratch: Path) -> None:
    """Calls each function that arrives on the engine, and sends back its value or its error."""
    engine = None
    with contextlib.suppress(EOFError, KeyboardInterrupt):
        while True:
            function, arguments = pipe.recv()
            try:
                engine = engine or kind(settings, scratch)
                pipe.send(function(engine, *arguments))
            except BaseException as error:  # a panic in Rust is no Exception
                pipe.send(EngineError(describe(error)))


class Worker:
    def __init__(self, kind: type[Engine], settings: Settings) -> None:
        self.scratch = tempfile.TemporaryDirectory(prefix="tqpc-bench-")
        self.most_bytes = MEMORY_SHARE * read_kilobytes("/proc/meminfo", "MemAvailable")
        self.peak_bytes = 0  # up to the end of the last query that succeeded
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        arguments = theirs, kind, settings, Path(self.scratch.name)
        self.process = context.Process(target=serve, args=arguments)
        self.process.start()
        theirs.close()

    def members(self) -> list[int]:
        """The engine's processes. Threads come and go while they are listed."""
        while self.process.pid and self.process.is_alive():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                return family(self.process.pid)
        return []

    def memory(self, field: str) -> int:
        """getrusage would count the parent's memory too, which the child held until its exec."""
        size = 0
        for member in self.members():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                size += read_kilobytes(f"/proc/{member}/status", field)
        return size

    def close(self) -> None:
        for member in self.members():
            with contextlib.suppress(ProcessLookupError):
                os.kill(member, signal.SIGKILL)
        self.process.join()
        self.pipe.close()
        self.scratch.cleanup()

    def wait(self, timeout: float | None) -> None:
        start = time.monotonic()
        while not self.pipe.poll(WATCH_SECONDS):
            if timeout and time.monotonic() - start > timeout:
                problem = f"stopped after {timeout:g} s"
            elif self.memory("RssAnon") > self.most_bytes:
                problem = f"stopped at {self.most_bytes / 1e9:.0f} GB of memory"
            else:
                continue
            self.close()
            raise EngineError(problem)

    def call(
        self, function: Callable[..., Value], *arguments: Any, timeout: float | None = None
    ) -> Value:
        """Returns `function(engine, *arguments)`, as worked out in the engine's process."""
        try:
            self.pipe.send((function, arguments))
            self.wait(timeout)
            reply: Value | EngineError = self.pipe.recv()
        except (EOFError, ConnectionError):
            self.process.join()
            raise EngineError(f"its process ended with status {self.process.exitcode}") from None
        if isinstance(reply, EngineError):
            raise reply
        return reply

    def run(self, sql: str, count: int, timeout: float) -> tuple[list[float], pyarrow.Table]:
        """Returns the seconds of each run, and the last result, which is from the warmest code."""
        path = Path(self.scratch.name) / "kept.arrows"
        keeps = [*[None] * (count - 1), path]
        seconds = [
            self.call(time_query, for_run(sql, run), keep, timeout=timeout)
            for run, keep in enumerate(keeps)
        ]
        self.peak_bytes = self.memory("VmHWM")
        result = pyarrow.ipc.open_stream(pyarrow.memory_map(str(path))).read_all()
        path.unlink()
        return seconds, result
