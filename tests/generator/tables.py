"""Schemas and their rows."""

from dataclasses import dataclass, replace

from .draw import Draw
from .encodings import Encoding, Linear, draw_encoding
from .patterns import BLOCK_ROWS, CHUNK_ROWS, Pattern, awkward_row, draw_pattern, scatter
from .values import Expression, Kind

_TINY = (2, 3, 5, 7)
_SMALL = (1, 7, 8, 9, 15, 16, 17, 17, 23, 31, 32, 33, 40, 50, 64, 65)
_BLOCKS = (BLOCK_ROWS - 1, BLOCK_ROWS, BLOCK_ROWS + 1, 2 * BLOCK_ROWS + 1, 300, 9000)
_CHUNKS = (CHUNK_ROWS - 1, CHUNK_ROWS, CHUNK_ROWS + 1, CHUNK_ROWS + 3000, 2 * CHUNK_ROWS + 1)
# The rows of each table, by the size of a database.
SIZES = {
    "small": (_SMALL, _SMALL, _TINY),
    "medium": (_BLOCKS, (40, 100, 257, BLOCK_ROWS), _TINY),
    "large": (_CHUNKS, _BLOCKS, _TINY),
}
ROW_NUMBER = "i"
KEY = "k"


@dataclass(frozen=True)
class Column:
    name: str
    type_name: str
    constraint: str
    formula: str  # its first values, from the row number
    encoding: Encoding
    reach: int  # the greatest number that a change may encode
    facts: Expression  # true before and after any change
    shapes: tuple[str, ...]  # what it is aimed at, for the counters

    def encode(self, number: str) -> str:
        return f"({self.encoding.formula(number)})::{self.type_name}"


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[Column, ...]
    runs: tuple[range, ...]  # of row numbers
    literal_rows: str = ""  # if set, the same rows as VALUES

    @property
    def row_count(self) -> int:
        return sum(map(len, self.runs))

    def contents(self) -> str:
        if self.literal_rows:
            return self.literal_rows
        formulas = ", ".join(column.formula for column in self.columns)
        source = f"SELECT {formulas} FROM range({self.runs[0].start}, {self.runs[-1].stop}) r(i)"
        kept = " OR ".join(f"i BETWEEN {run[0]} AND {run[-1]}" for run in self.runs)
        return source if len(self.runs) == 1 else f"{source} WHERE {kept}"

    def statements(self) -> list[str]:
        columns = (
            f"{column.name} {column.type_name}{column.constraint}" for column in self.columns
        )
        create = f"CREATE TABLE {self.name} ({', '.join(columns)})"
        return [create, f"INSERT INTO {self.name} {self.contents()}"] if self.runs else [create]


def _nulls(draw: Draw, rows: int) -> tuple[str, str, float]:
    """The name of a way to place NULLs, the condition for one, and their share."""
    return draw.weighted(
        {
            ("no NULL", "", 0.0): 12,
            ("one NULL", f"i = {awkward_row(draw, rows)}", 1 / max(rows, 1)): 2,
            ("some NULLs", f"{scatter(draw, 5)} = 0", 0.2): 4,
            ("mostly NULL", f"{scatter(draw, 4)} > 0", 0.75): 0.6,
            ("all NULL", "i >= 0", 1.0): 0.4,
        }
    )


def _constraint(draw: Draw, column: Column, is_unique: bool, has_nulls: bool) -> str:
    # DuckDB has no index of intervals.
    if is_unique and column.encoding.kind is not Kind.INTERVAL and draw.chance(0.25):
        return " UNIQUE"
    if not has_nulls and draw.chance(0.2):
        return " NOT NULL"
    encoding = column.encoding
    is_ordered = isinstance(encoding, Linear) and encoding.kind in (Kind.INTEGER, Kind.DECIMAL)
    if is_ordered and draw.chance(0.15):
        ends = f"{encoding.literal(0)} AND {encoding.literal(column.reach)}"
        return f" CHECK ({column.name} BETWEEN {ends})"
    return ""


def _column(draw: Draw, name: str, rows: int, pattern: Pattern, encoding: Encoding) -> Column:
    top = pattern.top
    reach = draw.pick(top, top, top + 1, 2 * top + 300, top + 70000)
    type_name, facts = encoding.typed(draw, reach)
    placement, is_null, null_share = _nulls(draw, rows)
    numbers = sorted((0, min(1, top), top // 2, top, draw.randint(0, top)))
    facts = replace(
        facts,
        share=min(1, max(pattern.commonest / max(rows, 1), null_share, 1 / encoding.count(top))),
        samples=tuple(map(encoding.literal, numbers)),
        domain=encoding.domain if null_share < 0.5 or draw.chance(0.3) else 0,
    )
    column = Column(name, type_name, "", "", encoding, reach, facts, (pattern.name, placement))
    formula = column.encode(pattern.sql)
    return replace(
        column,
        formula=f"CASE WHEN {is_null} THEN NULL ELSE {formula} END" if is_null else formula,
        constraint=_constraint(
            draw, column, pattern.unique and encoding.is_injective, bool(is_null)
        ),
    )


def _row_number(draw: Draw, rows: int) -> Column:
    """Every table has this column, which stays unique through all changes."""
    encoding, reach = Linear(Kind.INTEGER, -1, 0, 1), 4 * rows + 20
    type_name, facts = encoding.typed(draw, reach)
    numbers = sorted((1, rows // 2, draw.randint(0, rows), awkward_row(draw, rows)))
    facts = replace(facts, share=1 / max(rows, 1), samples=tuple(map(str, numbers)), domain=-1)
    constraint = draw.pick("", "", " NOT NULL", " PRIMARY KEY")
    return Column(ROW_NUMBER, type_name, constraint, "i", encoding, reach, facts, ())


def _table(draw: Draw, name: str, rows: int, encodings: dict[Kind, list[Encoding]]) -> Table:
    """Columns of one kind often share an encoding, so that joins on them find matches."""
    kinds = [Kind.INTEGER, Kind.INTEGER, Kind.TEXT, *(draw.kind() for _ in range(4))]
    columns = [_row_number(draw, rows)]
    for index, kind in enumerate(kinds):
        pattern, known = draw_pattern(draw, rows), encodings.setdefault(kind, [])
        if not known or (index > 0 and draw.chance(0.4)):
            known.append(draw_encoding(draw, kind, pattern.top))
            encoding = known[-1]
        else:
            encoding = draw.choice(known) if index > 0 else known[0]
        columns.append(_column(draw, f"c{index}" if index else KEY, rows, pattern, encoding))
    return Table(name, tuple(columns), (range(rows),) if rows else ())


def draw_tables(draw: Draw, size: str) -> tuple[Table, ...]:
    counts = [*map(draw.choice, SIZES[size]), 0 if draw.chance(0.15) else draw.choice(_SMALL)]
    encodings: dict[Kind, list[Encoding]] = {}
    return tuple(_table(draw, f"t{index}", rows, encodings) for index, rows in enumerate(counts))
