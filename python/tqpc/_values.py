"""Converts values: Python's to parameters, and a result's columns to lists."""

import numbers
import struct
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from decimal import Context, Decimal
from itertools import pairwise
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from ._errors import DataError, ProgrammingError
from ._library import ColumnStruct, ParameterStruct, ScriptStruct, SqlType, read_bytes

Parameters = Sequence[object] | Mapping[str, object] | None

_EPOCH = datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=timezone.utc)
_EPOCH_ORDINAL = _EPOCH.toordinal()
_MICROSECOND = timedelta(microseconds=1)
_DAYS_PER_MONTH = 30
_DIGITS_IN_64_BITS = 18
# The thread's own context would round to 28 digits.
_EXACT = Context(prec=40)


def encode(text: str) -> bytes:
    """Lone surrogates pass, for the library to refuse along with all other broken UTF-8."""
    return text.encode(errors="surrogatepass")


def _bytes_parameter(kind: SqlType, data: bytes) -> ParameterStruct:
    return ParameterStruct(type=kind, text=data, length=len(data))


def _text_parameter(kind: SqlType, text: str) -> ParameterStruct:
    return _bytes_parameter(kind, encode(text))


def _integer_parameter(value: int) -> ParameterStruct:
    if -(2**31) <= value < 2**31:
        return ParameterStruct(type=SqlType.INTEGER, integer=value)
    if -(2**63) <= value < 2**63:
        return ParameterStruct(type=SqlType.BIGINT, integer=value)
    return _text_parameter(SqlType.HUGEINT, format(Decimal(value), "f"))


def _time_parameter(value: date | timedelta) -> ParameterStruct:
    if isinstance(value, timedelta):
        microseconds = value.seconds * 1_000_000 + value.microseconds
        return ParameterStruct(type=SqlType.INTERVAL, days=value.days, integer=microseconds)
    if not isinstance(value, datetime):
        return ParameterStruct(type=SqlType.DATE, integer=value.toordinal() - _EPOCH_ORDINAL)
    if value.utcoffset() is None:
        return ParameterStruct(type=SqlType.TIMESTAMP, integer=(value - _EPOCH) // _MICROSECOND)
    return ParameterStruct(type=SqlType.TIMESTAMPTZ, integer=(value - _UTC_EPOCH) // _MICROSECOND)


def _clock_parameter(value: time) -> ParameterStruct:
    if value.tzinfo is not None:
        raise ProgrammingError("a parameter cannot be a time with a time zone")
    since_midnight = datetime.combine(_EPOCH, value) - _EPOCH
    return ParameterStruct(type=SqlType.TIME, integer=since_midnight // _MICROSECOND)


def _parameter(value: object) -> ParameterStruct:
    if value is None:
        return ParameterStruct(type=SqlType.NULL)
    if isinstance(value, bool):
        return ParameterStruct(type=SqlType.BOOLEAN, integer=value)
    if isinstance(value, str):
        return _text_parameter(SqlType.TEXT, value)
    if isinstance(value, int | numbers.Integral):
        return _integer_parameter(int(value))
    if isinstance(value, float | numbers.Real):
        return ParameterStruct(type=SqlType.DOUBLE, real=float(value))
    if isinstance(value, Decimal):
        return _text_parameter(SqlType.DECIMAL, format(value, "f"))
    if isinstance(value, date | timedelta):
        return _time_parameter(value)
    if isinstance(value, time):
        return _clock_parameter(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return _bytes_parameter(SqlType.BLOB, bytes(value))
    raise ProgrammingError(f"a parameter cannot be of type {type(value).__name__}")


def make_script(sql: str, parameters: Parameters) -> ScriptStruct:
    text = encode(sql)
    script = ScriptStruct(text, len(text))
    if parameters is None:
        return script
    if isinstance(parameters, Mapping):
        values = [_parameter(value) for value in parameters.values()]
        for value, name in zip(values, parameters, strict=True):
            value.name = encode(str(name))
    elif isinstance(parameters, Sequence) and not isinstance(parameters, str | bytes):
        values = [_parameter(value) for value in parameters]
    else:
        raise ProgrammingError("parameters must be a list, a tuple or a dict")
    script.parameters = (ParameterStruct * len(values))(*values)
    script.parameter_count = len(values)
    return script


def _unpack(address: int, code: str, start: int, stop: int) -> tuple[Any, ...]:
    size = struct.calcsize(code)
    data = read_bytes(address + start * size, (stop - start) * size)
    return struct.unpack(f"{stop - start}{code}", data)


def _plain(code: str) -> Callable[[ColumnStruct, int, int], Sequence[Any]]:
    return lambda column, start, stop: _unpack(column.values, code, start, stop)


def _wide(column: ColumnStruct, layout: str, start: int, stop: int) -> list[tuple[Any, ...]]:
    size = struct.calcsize(layout)
    data = read_bytes(column.values + start * size, (stop - start) * size)
    return list(struct.iter_unpack(layout, data))


def _huge_integers(column: ColumnStruct, start: int, stop: int) -> Sequence[int]:
    return [high << 64 | low for low, high in _wide(column, "Qq", start, stop)]


def _decimals(column: ColumnStruct, start: int, stop: int) -> Sequence[Decimal]:
    read = _huge_integers if column.precision > _DIGITS_IN_64_BITS else _plain("q")
    exponent, scale = Decimal(-column.scale), _EXACT.scaleb
    return [scale(unscaled, exponent) for unscaled in read(column, start, stop)]


def _dates(column: ColumnStruct, start: int, stop: int) -> Sequence[date]:
    days = _unpack(column.values, "i", start, stop)
    return [date.fromordinal(_EPOCH_ORDINAL + day) for day in days]


def _timestamps(column: ColumnStruct, start: int, stop: int) -> Sequence[datetime]:
    return [_EPOCH + _MICROSECOND * count for count in _unpack(column.values, "q", start, stop)]


def _times(column: ColumnStruct, start: int, stop: int) -> Sequence[time]:
    moments = _timestamps(column, start, stop)
    if any(moment.day != _EPOCH.day for moment in moments):
        raise OverflowError("24:00:00")
    return [moment.time() for moment in moments]


def _zone(name: str) -> tzinfo:
    """Python may search other folders than tqpc does. An instant is the same in any zone."""
    try:
        return timezone.utc if name == "UTC" else ZoneInfo(name)
    except ZoneInfoNotFoundError:
        return timezone.utc


def _instants(column: ColumnStruct, start: int, stop: int, zone: tzinfo) -> Sequence[datetime]:
    counts = _unpack(column.values, "q", start, stop)
    return [(_UTC_EPOCH + _MICROSECOND * count).astimezone(zone) for count in counts]


def _intervals(column: ColumnStruct, start: int, stop: int) -> Sequence[timedelta]:
    return [
        timedelta(months * _DAYS_PER_MONTH + days, 0, microseconds)
        for months, days, microseconds in _wide(column, "iiq", start, stop)
    ]


def _blobs(column: ColumnStruct, start: int, stop: int) -> Sequence[bytes]:
    offsets = _unpack(column.offsets, "q", start, stop + 1)
    first = offsets[0]
    data = read_bytes(column.values + first, offsets[-1] - first)
    return [data[begin - first : end - first] for begin, end in pairwise(offsets)]


def _texts(column: ColumnStruct, start: int, stop: int) -> Sequence[str]:
    return [blob.decode() for blob in _blobs(column, start, stop)]


_READERS: dict[int, Callable[[ColumnStruct, int, int], Sequence[Any]]] = {
    SqlType.BOOLEAN: _plain("?"),
    SqlType.TINYINT: _plain("b"),
    SqlType.SMALLINT: _plain("h"),
    SqlType.INTEGER: _plain("i"),
    SqlType.BIGINT: _plain("q"),
    SqlType.UTINYINT: _plain("B"),
    SqlType.USMALLINT: _plain("H"),
    SqlType.UINTEGER: _plain("I"),
    SqlType.UBIGINT: _plain("Q"),
    SqlType.HUGEINT: _huge_integers,
    SqlType.DECIMAL: _decimals,
    SqlType.FLOAT: _plain("f"),
    SqlType.DOUBLE: _plain("d"),
    SqlType.DATE: _dates,
    SqlType.TIMESTAMP: _timestamps,
    SqlType.TIME: _times,
    SqlType.BLOB: _blobs,
    SqlType.INTERVAL: _intervals,
    SqlType.TEXT: _texts,
}


def read_column(column: ColumnStruct, start: int, stop: int, zone: str) -> Sequence[Any]:
    """Rows `start` to `stop`, with no call into the library for any one of them."""
    try:
        if column.type == SqlType.TIMESTAMPTZ:
            values: Sequence[Any] = _instants(column, start, stop, _zone(zone))
        else:
            values = _READERS[column.type](column, start, stop)
    except (OverflowError, ValueError) as cause:
        raise DataError(
            f'column "{column.name.decode()}" holds a {column.type_name.decode()} beyond the '
            "range of Python's; cast it to VARCHAR, or fetch with arrow()"
        ) from cause
    if not column.validity:
        return values
    validity = read_bytes(column.validity + start, stop - start)
    return [value if valid else None for value, valid in zip(values, validity, strict=True)]
