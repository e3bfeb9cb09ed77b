"""How a column's values are spread over its rows.

A pattern is SQL that maps the row number `i` to a whole number from 0 to `top`. An encoding
then turns that into a value. So a table of any size is one short statement.
"""

import math
from dataclasses import dataclass

from .draw import Draw

BLOCK_ROWS = 1024
CHUNK_ROWS = 65536


@dataclass(frozen=True)
class Pattern:
    name: str
    sql: str
    top: int
    commonest: float  # about how many rows have the commonest number
    unique: bool = False


def scatter(draw: Draw, count: int, row: str = "i") -> str:
    """Numbers below `count`, in no order."""
    return f"({row} + {draw.randrange(1000, 9999)}) * ({row} + 77) * 7919 % 1000003 % {count}"


def awkward_row(draw: Draw, rows: int) -> int:
    """One at an end of the table, of a block or of a chunk, or else any."""
    ends = [0, rows - 1, BLOCK_ROWS - 1, BLOCK_ROWS, CHUNK_ROWS - 1, CHUNK_ROWS]
    return draw.pick(*(row for row in ends if 0 <= row < rows), draw.randrange(max(rows, 1)))


def _scattered(name: str, draw: Draw, rows: int, count: int) -> Pattern:
    return Pattern(name, scatter(draw, count), count - 1, 1.2 * rows / count + 2)


def _few(draw: Draw, rows: int) -> Pattern:
    return _scattered("few values", draw, rows, draw.pick(2, 3, 5, 8, 9, 17))


def _many(draw: Draw, rows: int) -> Pattern:
    return _scattered("many values", draw, rows, rows // draw.pick(1, 2, 8) + 2)


def _sequence(draw: Draw, rows: int) -> Pattern:
    return Pattern("sequence", draw.pick("i", "i", f"{rows - 1} - i"), rows - 1, 1, unique=True)


def _runs(draw: Draw, rows: int) -> Pattern:
    length = draw.pick(2, 3, 5, rows // 7 + 2)
    return Pattern("sorted runs", f"i // {length}", (rows - 1) // length, length)


def _shuffled(draw: Draw, rows: int) -> Pattern:
    count = rows + draw.pick(0, 0, 1, rows // 2)
    stride = next(n for n in range(count * 5 // 8 + 1, 2 * count + 2) if math.gcd(n, count) == 1)
    sql = f"(i * {stride} + {draw.randrange(count)}) % {count}"
    return Pattern("shuffled", sql, count - 1, 1, unique=True)


def _but_one(name: str, draw: Draw, rows: int, rest: Pattern) -> Pattern:
    stray = draw.pick(0, rest.top, draw.randint(0, rest.top))
    sql = f"CASE WHEN i = {awkward_row(draw, rows)} THEN {stray} ELSE {rest.sql} END"
    return Pattern(name, sql, rest.top, rest.commonest + 1)


def _nearly_sorted(draw: Draw, rows: int) -> Pattern:
    return _but_one("sorted but for one", draw, rows, _runs(draw, rows))


def _nearly_unique(draw: Draw, rows: int) -> Pattern:
    return _but_one("unique but for one", draw, rows, draw.pick(_sequence, _shuffled)(draw, rows))


def _hot(draw: Draw, rows: int) -> Pattern:
    sql = f"CASE WHEN {scatter(draw, 4)} = 0 THEN i ELSE {draw.randrange(min(rows, 5))} END"
    return Pattern("one hot key", sql, rows - 1, 0.8 * rows)


def _constant(draw: Draw, rows: int) -> Pattern:
    value = draw.randrange(3)
    return Pattern("constant", f"{value}::BIGINT", value, rows)


_WEIGHTS = {
    _few: 6,
    _many: 4,
    _sequence: 2,
    _runs: 3,
    _shuffled: 3,
    _nearly_sorted: 2,
    _nearly_unique: 2,
    _hot: 2,
    _constant: 0.5,
}


def draw_pattern(draw: Draw, rows: int) -> Pattern:
    return draw.weighted(_WEIGHTS)(draw, max(rows, 1))
