"""Cursors, which hold the result of their last statement."""

import importlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ._capsule import stream_capsule
from ._errors import InterfaceError, ProgrammingError, check
from ._library import ColumnStruct, ErrorStruct, SqlType, library
from ._values import Parameters, make_script, read_column

if TYPE_CHECKING:
    from ._connection import Connection

Row = tuple[Any, ...]
Description = tuple[str, str, None, None, int | None, int | None, None]

# Rows are converted this many at a time, however few are asked for.
_BLOCK_ROWS = 2048


@dataclass(frozen=True)
class Timing:
    """Where a statement's time went, in seconds."""

    load: float
    plan: float
    compile: float
    transfer: float
    run: float
    kernels_compiled: int
    kernels_cached: int
    steps: str


class _Result:
    """Owns a tqp_result, and knows how far it has been fetched."""

    def __init__(self, handle: int) -> None:
        self.handle = handle
        self.release = library.tqp_result_release
        self.row_count: int = library.tqp_result_row_count(handle)
        count = library.tqp_result_column_count(handle)
        self.columns: list[ColumnStruct] = library.tqp_result_column(handle, 0)[:count]
        self.position = 0
        self.block: list[Row] = []
        self.block_start = 0

    def __del__(self) -> None:
        self.release(self.handle)

    def fetch(self, count: int) -> list[Row]:
        start, stop = self.position, min(self.position + max(count, 0), self.row_count)
        if stop > self.block_start + len(self.block):
            end = min(max(stop, start + _BLOCK_ROWS), self.row_count)
            zone = library.tqp_result_time_zone(self.handle).decode()
            columns = [read_column(column, start, end, zone) for column in self.columns]
            self.block, self.block_start = list(zip(*columns, strict=True)), start
        self.position = stop
        return self.block[start - self.block_start : stop - self.block_start]

    def export(self, address: int) -> None:
        error = ErrorStruct()
        check(library.tqp_result_arrow(self.handle, address, error), error)


def _describe(column: ColumnStruct) -> Description:
    is_decimal = column.type == SqlType.DECIMAL
    precision, scale = (column.precision, column.scale) if is_decimal else (None, None)
    return (column.name.decode(), column.type_name.decode(), None, None, precision, scale, None)


class Cursor:
    """Runs statements and fetches their rows. A result outlasts its connection."""

    def __init__(self, connection: "Connection") -> None:
        self.connection = connection
        self.arraysize = 1
        self.rowcount = -1
        self._result: _Result | None = None
        self._closed = False

    def execute(
        self, sql: str, parameters: Parameters = None, *, time_steps: bool = False
    ) -> "Cursor":
        """Runs one or more statements, and keeps the result of the last."""
        self._check_open()
        self._result, self.rowcount = None, -1
        script = make_script(sql, parameters)
        script.time_steps = time_steps
        self._result = _Result(self.connection._execute(script))
        self.rowcount = self._result.row_count
        return self

    def executemany(self, sql: str, parameter_sets: Iterable[Parameters]) -> "Cursor":
        self.rowcount = sum(self.execute(sql, parameters).rowcount for parameters in parameter_sets)
        return self

    @property
    def description(self) -> list[Description] | None:
        """For each column of a query, its name and then its SQL type."""
        if self._result is None or not self._result.columns:
            return None
        return [_describe(column) for column in self._result.columns]

    @property
    def timing(self) -> Timing:
        raw = library.tqp_result_timing(self._last().handle).contents
        return Timing(
            raw.load_seconds,
            raw.plan_seconds,
            raw.compile_seconds,
            raw.transfer_seconds,
            raw.run_seconds,
            raw.kernels_compiled,
            raw.kernels_cached,
            raw.steps.decode(errors="replace"),
        )

    def fetchone(self) -> Row | None:
        rows = self._rows().fetch(1)
        return rows[0] if rows else None

    def fetchmany(self, size: int | None = None) -> list[Row]:
        return self._rows().fetch(self.arraysize if size is None else size)

    def fetchall(self) -> list[Row]:
        result = self._rows()
        return result.fetch(result.row_count)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.fetchone, None)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The whole result, however much of it has been fetched."""
        return stream_capsule(self._rows().export)

    def arrow(self) -> Any:
        """The whole result as a pyarrow.Table."""
        return importlib.import_module("pyarrow").table(self)

    def df(self) -> Any:
        """The whole result as a pandas.DataFrame, in which no value has lost precision."""
        return self.arrow().to_pandas(integer_object_nulls=True)

    def setinputsizes(self, sizes: object) -> None:
        """Does nothing, as DB-API allows."""

    def setoutputsize(self, size: object, column: object = None) -> None:
        """Does nothing, as DB-API allows."""

    def close(self) -> None:
        self._result, self._closed = None, True

    def __enter__(self) -> "Cursor":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _check_open(self) -> None:
        if self._closed:
            raise InterfaceError("the cursor is closed")

    def _last(self) -> _Result:
        self._check_open()
        if self._result is None:
            raise ProgrammingError("no statement has been run")
        return self._result

    def _rows(self) -> _Result:
        result = self._last()
        if not result.columns:
            raise ProgrammingError("the last statement was not a query, and has no rows")
        return result
