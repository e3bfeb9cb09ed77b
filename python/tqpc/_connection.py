"""Connections, each of which is a database in memory."""

import importlib
import os
import threading
import weakref
from collections.abc import Iterable, Mapping
from ctypes import c_uint64, c_void_p, string_at
from typing import Any

from ._capsule import stream_address
from ._cursor import Cursor
from ._errors import InterfaceError, ProgrammingError, check
from ._library import ErrorStruct, OptionsStruct, ScriptStruct, library
from ._values import Parameters, encode, make_script


def _size_in_bytes(size: int | str) -> int:
    parsed, error = c_uint64(), ErrorStruct()
    check(library.tqp_parse_size(encode(str(size)), parsed, error), error)
    return parsed.value


class Connection:
    """Threads may share a connection, and then take turns."""

    def __init__(self, threads: int | None, memory_limit: int | str | None) -> None:
        # ctypes would wrap a count that does not fit, where the library refuses this one.
        count = -1 if abs(threads or 0) >= 2**31 else threads or 0
        options = OptionsStruct(count, 0 if memory_limit is None else _size_in_bytes(memory_limit))
        self._handle, self._error = c_void_p(), ErrorStruct()
        check(library.tqp_connect(options, self._handle, self._error), self._error)
        self._finalizer = weakref.finalize(self, library.tqp_close, self._handle)
        # At exit, a daemon thread may still be in a query.
        self._finalizer.atexit = False
        # Calls take turns under the first lock. The second only keeps the handle from closing.
        self._turn, self._alive = threading.Lock(), threading.RLock()

    def cursor(self) -> Cursor:
        self._open_handle()
        return Cursor(self)

    def execute(
        self, sql: str, parameters: Parameters = None, *, time_steps: bool = False
    ) -> Cursor:
        """Runs one or more statements in a new cursor."""
        return Cursor(self).execute(sql, parameters, time_steps=time_steps)

    def executemany(self, sql: str, parameter_sets: Iterable[Parameters]) -> Cursor:
        return Cursor(self).executemany(sql, parameter_sets)

    def explain(self, sql: str, parameters: Parameters = None, *, stage: str = "plan") -> str:
        """Each query at a stage: ast, plan, pipelines, kernels, llvm or asm."""
        text = c_void_p()
        self._call(library.tqp_explain, make_script(sql, parameters), encode(stage), text)
        try:
            return string_at(text).decode(errors="replace")
        finally:
            library.tqp_text_release(text)

    def register(self, name: str, data: Any) -> None:
        """Copies an Arrow table, a pandas or Polars frame, or a dict of columns into a table."""
        if isinstance(data, Mapping):
            data = importlib.import_module("pyarrow").table(dict(data))
        if not hasattr(data, "__arrow_c_stream__"):
            raise ProgrammingError(f"an object of type {type(data).__name__} is not a table")
        capsule = data.__arrow_c_stream__()
        self._call(library.tqp_register, encode(name), stream_address(capsule))

    def attach(self, path: str | os.PathLike[str], name: str | None = None) -> None:
        """Makes tables of a file or a folder, as `tqpc run --data` does."""
        self._call(library.tqp_attach, None if name is None else encode(name), os.fsencode(path))

    def set(self, name: str, value: str) -> None:
        """Does what `SET name = 'value'` does."""
        self._call(library.tqp_set, name.encode(), value.encode())

    def interrupt(self) -> None:
        """From another thread, makes the statement in progress raise OperationalError."""
        with self._alive:
            library.tqp_cancel(self._open_handle())

    @property
    def memory_in_use(self) -> int:
        """The bytes that tables and running queries hold."""
        with self._alive:
            return int(library.tqp_memory_in_use(self._open_handle()))

    @property
    def memory_peak(self) -> int:
        with self._alive:
            return int(library.tqp_memory_peak(self._open_handle()))

    def commit(self) -> None:
        """Does nothing, since each statement takes effect by itself."""
        self._open_handle()

    def close(self) -> None:
        with self._turn, self._alive:
            self._finalizer()

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open_handle(self) -> c_void_p:
        if not self._finalizer.alive:
            raise InterfaceError("the connection is closed")
        return self._handle

    def _call(self, function: Any, *arguments: object) -> None:
        with self._turn:
            check(function(self._open_handle(), *arguments, self._error), self._error)

    def _execute(self, script: ScriptStruct) -> int:
        result = c_void_p()
        self._call(library.tqp_execute, script, result)
        return result.value or 0


def connect(
    *,
    device: str = "cpu",
    threads: int | None = None,
    memory_limit: int | str | None = None,
    cache: bool = True,
) -> Connection:
    """Opens an empty database in memory.

    `device` is "cpu", "cuda", "cuda:N", "cuda:N,M" or "cuda:all". `memory_limit` is in bytes, or
    text such as "4GB". `cache` allows compiled code to be kept on disk.
    """
    connection = Connection(threads, memory_limit)
    connection.set("cache", str(cache))
    connection.set("device", device)
    return connection
