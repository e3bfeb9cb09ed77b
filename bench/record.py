"""A run as a JSON file: its command and hardware, every time measured, and DuckDB's results."""

import base64
import dataclasses
import json
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.ipc

from bench.compare import Answers
from bench.comparison import Comparison
from bench.engines import Settings
from bench.expected import Digest, Expected
from bench.measure import Loaded, Measurement, Rules
from bench.suite import SuiteError


@dataclasses.dataclass(frozen=True)
class Record:
    command: str
    started: datetime
    hardware: str
    comparisons: list[Comparison]


def to_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


# A value that JSON lacks is an object, {"type": its class, "value": what the first function gives}.
VALUES: dict[type, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    Decimal: (str, Decimal),
    date: (date.isoformat, date.fromisoformat),
    datetime: (datetime.isoformat, datetime.fromisoformat),
    time: (time.isoformat, time.fromisoformat),
    timedelta: (lambda span: span // timedelta.resolution, timedelta.resolution.__mul__),
    bytes: (to_base64, base64.b64decode),
    range: (lambda positions: [positions.start, positions.stop], lambda ends: range(*ends)),
    pyarrow.Schema: (
        lambda schema: to_base64(schema.serialize()),
        lambda text: pyarrow.ipc.read_schema(pyarrow.py_buffer(base64.b64decode(text))),
    ),
}
# Each of these is an object with "type" and its fields.
CLASSES = (Record, Comparison, Rules, Settings, Measurement, Loaded, Expected, Answers, Digest)


def encode(value: Any) -> dict[str, Any]:
    kind = type(value)
    fields = vars(value) if kind in CLASSES else {"value": VALUES[kind][0](value)}
    return {"type": kind.__name__, **fields}


def decode(fields: dict[str, Any]) -> Any:
    for kind in (*VALUES, *CLASSES):
        if fields.get("type") == kind.__name__:
            del fields["type"]
            if kind is Answers:
                fields["ties"] = [list(map(tuple, tie)) for tie in fields["ties"]]
            return VALUES[kind][1](fields["value"]) if kind in VALUES else kind(**fields)
    return fields


def write(record: Record, path: Path) -> None:
    path.write_text(json.dumps(record, default=encode) + "\n")


def read(path: Path) -> Record:
    try:
        record = json.loads(path.read_text(), object_hook=decode)
    except (ValueError, TypeError, KeyError, ArithmeticError):
        record = None
    if not isinstance(record, Record):
        raise SuiteError(f"{path} is not what --json writes")
    return record
