"""The exceptions of DB-API 2.0."""

from ._library import ErrorStruct


class Warning(Exception):  # noqa: N818
    """Never raised."""


class Error(Exception):
    """The base of every error. `line` and `column` count from 1, and are None without a place."""

    line: int | None = None
    column: int | None = None


class InterfaceError(Error):
    """A closed connection or cursor was used."""


class DatabaseError(Error):
    """The base of the errors that come from the engine."""


class DataError(DatabaseError):
    """An overflow, a failed cast, or a broken constraint."""


class OperationalError(DatabaseError):
    """A file cannot be read, memory ran out, or the query was interrupted."""


class IntegrityError(DatabaseError):
    """Never raised: a broken constraint is a DataError."""


class InternalError(DatabaseError):
    """A fault in tqpc."""


class ProgrammingError(DatabaseError):
    """A syntax error, an unknown name, a type mismatch, or a bad argument."""


class NotSupportedError(DatabaseError):
    """Valid SQL that tqpc refuses."""


# By tqp_status.
_CLASSES: dict[int, type[Error]] = {
    1: ProgrammingError,
    2: ProgrammingError,
    3: NotSupportedError,
    4: DataError,
    5: OperationalError,
    6: OperationalError,
    7: OperationalError,
    8: ProgrammingError,
}


def check(status: int, error: ErrorStruct) -> None:
    if status:
        text = error.text.decode(errors="replace").removeprefix("error: ").rstrip("\n")
        exception = _CLASSES.get(status, InternalError)(text)
        exception.line, exception.column = error.line or None, error.column or None
        raise exception
