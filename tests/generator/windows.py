"""Window functions that have one right answer.

A ROWS frame or a row number depends on how ties are ordered. So a select with windows reads
only a few columns, and those calls share one window that sorts by them all. Rows that still
tie are alike, and give the same results whichever comes first.
"""

from dataclasses import replace

from .aggregates import Use, aggregate, count_of
from .draw import Draw
from .expressions import expression, literal
from .scope import Scope
from .tree import Node, fill, listed, optional
from .values import Expression, Kind, holds, make, one_of

DIRECTIONS = ("", "", " DESC", " DESC", " NULLS FIRST", " DESC NULLS FIRST", " ASC NULLS LAST")
# An engine may take time in proportion to a frame's length for each row.
_LONG_FRAMES_UP_TO = 3000


def _partition(draw: Draw, columns: list[Expression]) -> Node:
    keys = draw.sample(columns, min(draw.pick(0, 1, 1, 2), len(columns)))
    return optional("PARTITION BY ", listed(key.node for key in keys), " ") if keys else Node(())


def _order(draw: Draw, keys: list[Expression]) -> Node:
    return fill("ORDER BY {}", listed(Node((key.node, draw.choice(DIRECTIONS))) for key in keys))


def _frame(draw: Draw, unit: str, offsets: tuple[object, ...], is_long: bool) -> Node:
    """Its start is never of a later kind than its end, but it may still be empty."""
    ends = [f"{draw.choice(offsets)} PRECEDING"] * 2 if offsets else []
    ends += ["CURRENT ROW"] + ([f"{draw.choice(offsets)} FOLLOWING"] * 2 if offsets else [])
    first, last = sorted(draw.choices(range(len(ends)), k=2))
    start = "UNBOUNDED PRECEDING" if is_long and draw.chance(0.3) else ends[first]
    end = "UNBOUNDED FOLLOWING" if is_long and draw.chance(0.25) else ends[last]
    return optional(f" {unit} BETWEEN {start} AND {end}")


def _distances(key: Expression) -> tuple[object, ...]:
    """DuckDB fails where a key and its offset overflow the key's type, and at 0 misses peers."""
    if key.kind in (Kind.DATE, Kind.TIMESTAMP):
        return "INTERVAL 1 DAY", "INTERVAL 6 HOUR", "INTERVAL 1 MONTH"
    if key.kind is Kind.DECIMAL and key.magnitude * 10**key.scale < 10**16:
        return 1, 0.5
    if key.kind is Kind.FLOAT and key.magnitude < 10**5:
        return 1, "25e-2"
    fits = key.kind is Kind.INTEGER and holds(key.room, (key.span[0] - 10, key.span[1] + 10))
    return (1, 2, 10) if fits else ()


class Windows:
    def __init__(self, scope: Scope) -> None:
        draw = self.draw = scope.draw
        count = min(draw.randint(2, 4), len(scope.columns))
        self.columns = [column.unsure_of_zero() for column in draw.sample(scope.columns, count)]
        self.scope = scope.reading(tuple(self.columns)).flat()
        self.is_short = scope.rows <= _LONG_FRAMES_UP_TO
        self.total = Node((_partition(draw, self.columns), _order(draw, self.columns)))

    def _with_peers(self, is_framed: bool) -> Node:
        draw = self.draw
        keys = draw.sample(self.columns, min(draw.pick(1, 1, 2), len(self.columns)))
        parts = [_partition(draw, self.columns)]
        if not is_framed or draw.chance(0.7):
            parts.append(_order(draw, keys))
        if is_framed and len(parts) > 1 and self.is_short and draw.chance(0.7):
            by_distance = "RANGE", _distances(keys[0]) if len(keys) == 1 else ()
            unit, offsets = draw.pick(by_distance, by_distance, ("GROUPS", (0, 1, 2)))
            parts.append(_frame(draw, unit, offsets, is_long=True))
        return Node(tuple(parts))

    def _by_rows(self) -> Node:
        return Node((self.total, _frame(self.draw, "ROWS", (0, 1, 2, 3, 20), self.is_short)))

    def _rank(self) -> Expression:
        name = self.draw.pick("row_number()", "row_number()", "rank()", "dense_rank()", "ntile(3)")
        window = self._with_peers(is_framed=False) if "rank" in name else self.total
        return count_of(fill(name + " OVER ({})", window))

    def _neighbour(self, kind: Kind) -> Expression:
        draw, value = self.draw, expression(self.scope, kind, self.draw.pick(0, 0, 1))
        nulls = optional(" IGNORE NULLS" * draw.chance(0.2))
        if draw.chance(0.5):
            template = draw.pick("first_value({}{})", "last_value({}{})", "nth_value({}, 2{})")
            node = fill(template + " OVER ({})", value.node, nulls, self._by_rows())
            return one_of(node, [value])
        name, distance = draw.pick("lag", "lead"), draw.pick("", ", 0", ", 2", ", 3")
        # The default is cast to the value's type.
        has_default = distance and kind in (Kind.TEXT, Kind.DATE) and draw.chance(0.5)
        default = optional(", ", literal(self.scope, kind).node) if has_default else ""
        template = f"{name}({{}}{distance}{{}}{{}}) OVER ({{}})"
        return one_of(fill(template, value.node, default, nulls, self.total), [value])

    def call(self, kind: Kind) -> Expression:
        draw = self.draw
        if kind is Kind.INTEGER and draw.chance(0.3):
            return self._rank()
        if kind is Kind.FLOAT and draw.chance(0.3):
            name = draw.pick("percent_rank", "cume_dist")
            return make(kind, name + "() OVER ({})", self._with_peers(is_framed=False))
        if draw.chance(0.3):
            return self._neighbour(kind)
        call = aggregate(self.scope, kind, Use.SHORT_WINDOW if self.is_short else Use.LONG_WINDOW)
        return self.over(call)

    def over(self, call: Expression) -> Expression:
        window = self._by_rows() if self.draw.chance(0.5) else self._with_peers(is_framed=True)
        return replace(call, node=fill("{} OVER ({})", call.node, window))
