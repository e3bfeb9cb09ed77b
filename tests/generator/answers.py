"""What an engine makes of a statement, and when two answers are the same.

A float column's name says how it is compared: exactly, unless it has one of two prefixes.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

# It has been grouped, sorted or the like, so that either zero may stand for both.
SIGNLESS_PREFIX = "z"
# It is a sum of floats, or the value of a transcendental function.
APPROXIMATE_PREFIX = "about"
RELATIVE_TOLERANCE = 1e-9
ABSOLUTE_TOLERANCE = 1e-7
_SHOWN_ROWS = 4

Row = Sequence[Any]


class Outcome(str, Enum):
    ROWS = "rows"
    DATA_ERROR = "a data error"
    REFUSAL = "a refusal"  # of the text, before any row is read
    FAULT = "a fault"  # an internal error, or no memory
    LOST = "no answer"  # the process died, or took too long


@dataclass(frozen=True)
class Answer:
    outcome: Outcome
    message: str = ""
    names: Sequence[str] = ()
    types: Sequence[str] = ()
    rows: Sequence[Row] = ()  # of values that JSON keeps; for a change, the count of its rows
    notes: frozenset[str] = field(default_factory=frozenset)  # of what tqpc did

    def __str__(self) -> str:
        if self.outcome is Outcome.ROWS:
            return f"{len(self.rows)} rows"
        return f"{self.outcome.value}: {self.message}"


def answer_of_query(
    description: Iterable[Row], rows: list[Any], notes: frozenset[str] = frozenset()
) -> Answer:
    names, types = zip(*((column[0], str(column[1])) for column in description), strict=True)
    columns = [
        [
            value if value is None or isinstance(value, int | float) else _text(value)
            for value in values
        ]
        for values in zip(*rows, strict=True)
    ]
    return Answer(Outcome.ROWS, "", names, types, list(zip(*columns, strict=True)), notes)


def _text(value: object) -> str:
    return value.hex() if isinstance(value, bytes) else str(value)


def answer_of_change(count: int) -> Answer:
    return Answer(Outcome.ROWS, "", ("count",), ("BIGINT",), [(count,)])


def _exact_parts(answer: Answer) -> list[tuple[Any, ...]]:
    """Floats become text, in which NaN equals itself and the zeros differ."""
    columns: list[Sequence[Any]] = [[None] * len(answer.rows)]
    for name, type_name, values in zip(
        answer.names, answer.types, zip(*answer.rows, strict=True), strict=False
    ):
        if type_name not in ("FLOAT", "DOUBLE"):
            columns.append(values)
        elif not name.startswith(APPROXIMATE_PREFIX):
            zero = 0.0 if name.startswith(SIGNLESS_PREFIX) else -0.0
            columns.append([value if value is None else repr(value + zero) for value in values])
    return list(zip(*columns, strict=True))


def _is_close(left: float | None, right: float | None) -> bool:
    if left is None or right is None:
        return left is right
    if math.isnan(left) or math.isnan(right):
        return math.isnan(left) and math.isnan(right)
    return math.isclose(left, right, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)


def _unmatched(expected: Answer, actual: Answer) -> tuple[list[Row], list[Row]]:
    """The rows of each that have no partner in the other."""
    loose = [i for i, name in enumerate(expected.names) if name.startswith(APPROXIMATE_PREFIX)]

    def by_value(pair: tuple[Any, Row]) -> list[float]:
        return [-math.inf if (v := pair[1][i]) is None or math.isnan(v) else v for i in loose]

    waiting: dict[Any, list[Row]] = defaultdict(list)
    for key, row in sorted(zip(_exact_parts(expected), expected.rows, strict=True), key=by_value):
        waiting[key].append(row)
    extra = []
    for key, row in sorted(zip(_exact_parts(actual), actual.rows, strict=True), key=by_value):
        for position, other in enumerate(waiting[key]):
            if all(_is_close(row[i], other[i]) for i in loose):
                del waiting[key][position]
                break
        else:
            extra.append(row)
    return [row for rows in waiting.values() for row in rows], extra


@dataclass(frozen=True)
class Difference:
    kind: str  # which shrinking keeps
    detail: str

    def __str__(self) -> str:
        return f"{self.kind}: {self.detail}"


def _row_difference(expected: Answer, actual: Answer, is_ordered: bool) -> Difference | None:
    wanted, found = _exact_parts(expected), _exact_parts(actual)
    is_exact = not any(name.startswith(APPROXIMATE_PREFIX) for name in expected.names)
    if not is_exact or (wanted != found and Counter(wanted) != Counter(found)):
        missing, extra = _unmatched(expected, actual)
        if missing or extra:
            shown = f"lacks {missing[:_SHOWN_ROWS]}, and has {extra[:_SHOWN_ROWS]} besides"
            return Difference(
                "other rows", f"DuckDB gives {expected} and tqpc {actual}; it {shown}"
            )
    if is_ordered and wanted != found:
        first = next(index for index, row in enumerate(wanted) if row != found[index])
        shown = f"{expected.rows[first]} in DuckDB, and {actual.rows[first]} in tqpc"
        return Difference("another order", f"row {first + 1} is {shown}")
    return None


def compare(expected: Answer, actual: Answer, is_ordered: bool) -> Difference | None:
    """`expected` is DuckDB's, and is rows or a data error."""
    if expected.outcome is not actual.outcome:
        kind = f"{actual.outcome.value} for {expected.outcome.value}"
        return Difference(kind, f"DuckDB gives {expected}\ntqpc gives {actual}")
    if expected.outcome is not Outcome.ROWS:
        return None
    headings = [list(zip(a.names, a.types, strict=True)) for a in (expected, actual)]
    if headings[0] != headings[1]:
        return Difference("other columns", f"DuckDB gives {headings[0]}\ntqpc gives {headings[1]}")
    return _row_difference(expected, actual, is_ordered)
