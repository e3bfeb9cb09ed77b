"""Decides whether a result is one of the right answers to a query.

SQL leaves open the order of rows that ORDER BY ties, and so which of them a LIMIT or an OFFSET
keeps. A trusted engine therefore runs the query with its sort keys as columns, and far enough
past the limit to show the whole of the last tie. A result is right if each of its rows is a row,
not yet used, of the tie that covers its position.

Exact values must be equal, and decimals must have the same scale too. Doubles may differ by the
order in which they were summed.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import repeat
from typing import Any, NamedTuple, Protocol

from bench.query_text import QueryText

GROWTH = 8  # of the limit, while the last tie has not ended

Row = tuple[Any, ...]


class Tolerance(NamedTuple):
    """How far apart two doubles may be."""

    relative: float
    absolute: float


STRICT = Tolerance(relative=1e-12, absolute=0)


class Database(Protocol):
    def execute(self, sql: str, /) -> Any:
        """Returns a DB-API cursor."""


def values_agree(expected: object, actual: object, tolerance: Tolerance = STRICT) -> bool:
    if isinstance(expected, float) != isinstance(actual, float):
        return False
    if isinstance(expected, float) and isinstance(actual, float):
        both_nan = math.isnan(expected) and math.isnan(actual)
        return both_nan or math.isclose(
            expected, actual, rel_tol=tolerance.relative, abs_tol=tolerance.absolute
        )
    if isinstance(expected, Decimal) and isinstance(actual, Decimal):
        return expected.as_tuple() == actual.as_tuple()
    return expected == actual


def rows_agree(expected: Row, actual: Row, tolerance: Tolerance) -> bool:
    return len(expected) == len(actual) and all(
        map(values_agree, expected, actual, repeat(tolerance))
    )


def exact_part(row: Row) -> Row:
    return tuple(value for value in row if not isinstance(value, float))


def first_stranger(tie: Sequence[Row], rows: Sequence[Row], tolerance: Tolerance) -> int | None:
    """Finds a row that the tie does not have, or does not have so often."""
    unused = defaultdict(list)
    for row in tie:
        unused[exact_part(row)].append(row)
    for position, row in enumerate(rows):
        alike = unused[exact_part(row)]
        matches = (index for index, each in enumerate(alike) if rows_agree(each, row, tolerance))
        if (match := next(matches, None)) is None:
            return position
        del alike[match]
    return None


def split_ties(rows: Sequence[Row], keys: list[int], width: int) -> Iterator[list[Row]]:
    """Leaves each row its first `width` columns."""
    begin = 0
    for end in range(1, len(rows) + 1):
        if end == len(rows) or not all(values_agree(rows[begin][i], rows[end][i]) for i in keys):
            yield [row[:width] for row in rows[begin:end]]
            begin = end


@dataclass(frozen=True)
class Answers:
    """Every right answer to one query."""

    ties: list[list[Row]]  # from the first row, even where an OFFSET skips it
    positions: range  # those that the query keeps

    @classmethod
    def of(cls, trusted: Database, sql: str) -> "Answers":
        text = QueryText.parse(sql)
        names = [name for name, *_ in trusted.execute(text.with_limit(0)).description]
        keyed, keys = text.with_keys_as_columns(names)
        end = math.inf if text.limit is None else text.offset + text.limit
        asked = None if text.limit is None else GROWTH * (text.offset + text.limit + 1)
        while True:
            rows = trusted.execute(keyed.with_limit(asked)).fetchall()
            ties = list(split_ties(rows, keys, len(names)))
            if asked is None or len(rows) < asked or len(rows) - len(ties[-1]) >= end:
                return cls(ties, range(text.offset, int(min(end, len(rows)))))
            asked *= GROWTH

    def difference(self, actual: Sequence[Row], tolerance: Tolerance = STRICT) -> str | None:
        """Describes the first difference, if there is one."""
        if len(actual) != len(self.positions):
            return f"expected {len(self.positions)} rows, got {len(actual)}"
        end = -self.positions.start
        for tie in self.ties:
            begin, end = max(end, 0), end + len(tie)
            if (
                stranger := first_stranger(tie, actual[begin : max(end, 0)], tolerance)
            ) is not None:
                wanted = tie[0] if len(tie) == 1 else f"another of {len(tie)} such as {tie[0]}"
                return f"row {begin + stranger + 1} is {actual[begin + stranger]}, not {wanted}"
        return None
