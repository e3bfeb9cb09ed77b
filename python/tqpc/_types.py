"""The type objects and constructors that DB-API 2.0 asks for."""

from datetime import date, datetime, time


class TypeGroup:
    """Equals the type code, in a cursor's description, of each of its SQL types."""

    def __init__(self, *names: str) -> None:
        self._names = names

    def __eq__(self, other: object) -> bool:
        return other is self or (isinstance(other, str) and other.split("(")[0] in self._names)

    def __hash__(self) -> int:
        return hash(self._names)


STRING = TypeGroup("VARCHAR")
NUMBER = TypeGroup(
    *("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT"),
    *("UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT"),
    *("DECIMAL", "FLOAT", "DOUBLE"),
)
DATETIME = TypeGroup("DATE", "TIME", "TIMESTAMP", "TIMESTAMP WITH TIME ZONE", "INTERVAL")
BINARY = TypeGroup("BLOB")
ROWID = TypeGroup()

Date = date
Time = time
Timestamp = datetime
Binary = bytes
DateFromTicks = date.fromtimestamp
TimestampFromTicks = datetime.fromtimestamp


def TimeFromTicks(ticks: float) -> time:  # noqa: N802
    return datetime.fromtimestamp(ticks).time()
