"""Aggregate calls whose value does not depend on the order of their rows."""

from dataclasses import replace
from enum import Enum, auto

from .encodings import DECIMAL_MAGNITUDE
from .expressions import condition, expression, instantiate, operand
from .forms import Form
from .numbers import as_decimal, within
from .scope import Scope
from .tree import Node, fill, optional
from .values import SIGNED_TYPES, Expression, Kind, make, one_of

# No query makes this many rows.
MOST_ROWS = 10**7
_JOINED_ROWS = 3000
_FRACTION = "[0|0.1|0.25|0.5|0.9|1]"

# Their operands are moderate, so that cancellation stays within the tolerance.
_APPROXIMATE = [
    Form("[sum|avg]([|DISTINCT ]{moderate})", weight=2),
    Form("avg([{integer}|{exact}|{decimal}])", weight=2),
    Form("[var_samp|var_pop|stddev_samp|stddev_pop]({moderate})", "statistics", weight=2),
    Form("[covar_samp|covar_pop|corr]({moderate}, {moderate})", "statistics"),
    Form("regr_[avgx|avgy|sxx|sxy|syy|slope]({moderate}, {moderate})", "statistics", weight=0.5),
    Form("median([{moderate}|{bigint} % 100000])", "quantiles"),
    Form(f"quantile_cont([{{moderate}}|{{offset}}], {_FRACTION})", "quantiles"),
]


class Use(Enum):
    GROUP = auto()
    SHORT_WINDOW = auto()  # takes no ORDER BY
    LONG_WINDOW = auto()  # nor anything that would read each frame again


def count_of(node: Node) -> Expression:
    bigint = SIGNED_TYPES["BIGINT"]
    return Expression(node, Kind.INTEGER, (0, MOST_ROWS), bigint, samples=("1", "2", "3"))


def _argument(scope: Scope, kind: Kind) -> Expression:
    return expression(scope, kind, scope.draw.pick(0, 0, 0, 1, 1, 2))


def _sum(scope: Scope, kind: Kind, distinct: Node) -> Expression:
    limit = 2**100 if kind is Kind.INTEGER else DECIMAL_MAGNITUDE // MOST_ROWS
    value = within(_argument(scope, kind), limit)
    span = (min(value.span[0], 0) * MOST_ROWS, max(value.span[1], 0) * MOST_ROWS)
    room = SIGNED_TYPES["HUGEINT"]
    return make(kind, "sum({}{})", distinct, value, span=span, room=room, scale=value.scale)


def _float_sum(scope: Scope) -> Expression:
    """Of quarters, which add exactly in any order, and of infinities and NaNs."""
    template = "sum(CASE WHEN abs({}) < 'inf'::DOUBLE THEN floor({} % 1e6 * 4) / 4 ELSE {} END)"
    value = operand(scope, "double", 1)
    return make(Kind.FLOAT, template, value, value, value)


def _selected(kind: Kind, template: str, value: Expression, *others: Node) -> Expression:
    """A call that gives one of its argument's values."""
    return one_of(make(kind, template, value, *others).node, [value])


def _extreme_row(scope: Scope, kind: Kind) -> Expression:
    """Rows with one row number have one value, so ties do not matter."""
    columns = scope.draw.choice(scope.tables)
    value = _argument(scope.reading(columns), kind)
    name = scope.draw.pick("arg_min", "arg_max")
    return _selected(kind, name + "({}, {})", value, columns[0].node)


def _ordered(scope: Scope, kind: Kind, distinct: Node) -> Expression:
    value, direction = _argument(scope, kind), scope.draw.pick("", " DESC", " NULLS FIRST")
    if kind is not Kind.TEXT or scope.rows > _JOINED_ROWS:
        template = f"{scope.draw.pick('first', 'last')}({{}} ORDER BY {{}}{direction})"
        return _selected(kind, template, value, value.node)
    separator = scope.draw.pick("", ", '-'", ", ''", ", 'é '")
    template = f"string_agg({{}}{{}}{separator} ORDER BY {{}}{direction})"
    return make(Kind.TEXT, template, distinct, value, value)


def _call(scope: Scope, kind: Kind, use: Use) -> Expression:
    draw = scope.draw
    is_free = use is not Use.LONG_WINDOW
    distinct = optional("DISTINCT " * (is_free and draw.chance(0.15)))
    if is_free and scope.tables and draw.chance(0.08, "ordered-aggregates"):
        return _extreme_row(scope, kind)
    if is_free and kind is not Kind.BOOLEAN and draw.chance(0.06, "quantiles"):
        template = f"quantile_disc({{}}, {draw.pick(0, 0.1, 0.25, 0.5, 0.9, 1, -0.25)})"
        return _selected(kind, template, _argument(scope, kind))
    if kind is Kind.INTEGER and draw.chance(0.4):
        counted = fill("{}{}", distinct, _argument(scope, scope.kind()).node)
        return count_of(fill("count({})", counted if draw.chance(0.5) else "*"))
    if kind is Kind.DECIMAL and is_free and draw.chance(0.1, "quantiles"):
        # DuckDB takes wider decimals through a DOUBLE.
        return _selected(kind, "median({})", as_decimal(_argument(scope, kind), 9, 2))
    if kind in (Kind.INTEGER, Kind.DECIMAL) and draw.chance(0.6):
        return _sum(scope, kind, distinct)
    if kind is Kind.TIMESTAMP and is_free and draw.chance(0.15, "quantiles"):
        return make(kind, "median({})", _argument(scope, Kind.DATE))
    if kind is Kind.FLOAT and draw.chance(0.4):
        return _float_sum(scope)
    if kind is Kind.BOOLEAN and draw.chance(0.6, "statistics"):
        return make(kind, draw.pick("bool_and({})", "bool_or({})"), _argument(scope, kind))
    if use is Use.GROUP and draw.chance(0.35 if kind is Kind.TEXT else 0.08, "ordered-aggregates"):
        return _ordered(scope, kind, distinct)
    return _selected(kind, draw.pick("min({})", "max({})"), _argument(scope, kind))


def _filtered(scope: Scope, call: Expression) -> Expression:
    parts = call.node.parts
    if scope.draw.chance(0.12):
        parts += (optional(" FILTER (WHERE ", condition(scope, 0).node, ")"),)
    return replace(call, node=Node(parts), domain=0).unsure_of_zero()


def aggregate(scope: Scope, kind: Kind, use: Use = Use.GROUP) -> Expression:
    return _filtered(scope.flat(), _call(scope.flat(), kind, use))


def approximate_aggregate(scope: Scope) -> Expression:
    call = instantiate(scope.flat(), Kind.FLOAT, _APPROXIMATE, 1)
    return _filtered(scope.flat(), call)
