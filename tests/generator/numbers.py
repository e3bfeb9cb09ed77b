"""Arithmetic that cannot fail, and the guards that make it so.

Each number carries a span that holds its values. An operation is written bare whenever the
result's span fits its type, however tightly. Otherwise an operand is widened or reduced.
"""

import math
import operator
from dataclasses import replace

from .draw import Draw
from .encodings import DECIMAL_MAGNITUDE, DECIMAL_SCALE
from .values import INTEGER_TYPES, SIGNED_TYPES, Expression, Kind, Span, holds, hull, make

_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
# DuckDB keeps the result of two 64-bit decimals in 64 bits.
_NARROW_DECIMAL_UNITS = 10**18
# Its conversions of wider numbers to floats round more than once.
EXACT_IN_A_DOUBLE = 2**53


def within(number: Expression, limit: int) -> Expression:
    """Leaves no value beyond the limit, and no NaN."""
    if number.magnitude <= limit:
        return number
    if number.kind is Kind.INTEGER:
        span = (-limit if number.span[0] < 0 else 0, limit)
        return number.guarded(
            f"({{}} % {limit + 1})", span=span, share=max(number.share, 1 / limit)
        )
    template = f"least(greatest({{}}, -{limit}), {limit})"
    return number.guarded(template, span=(-limit, limit), share=1.0).unsure_of_zero()


def as_integer(number: Expression, type_name: str) -> Expression:
    return number.guarded(f"{{}}::{type_name}", room=INTEGER_TYPES[type_name])


def as_double(number: Expression) -> Expression:
    if number.kind is not Kind.FLOAT:
        number = within(number, EXACT_IN_A_DOUBLE // 10**number.scale)
    return number.guarded("{}::DOUBLE", kind=Kind.FLOAT, samples=(), scale=0)


def with_known_zero(number: Expression) -> Expression:
    """For functions that tell the zeros apart. Adding zero makes both positive."""
    return number.guarded("({} + 0::FLOAT)", signless=False) if number.signless else number


def with_room(draw: Draw, number: Expression, span: Span) -> Expression:
    if holds(number.room, span):
        return number
    fitting = [name for name, room in SIGNED_TYPES.items() if holds(room, hull(span, number.span))]
    return as_integer(number, draw.pick(fitting[0], draw.choice(fitting)))


def _span_of(symbol: str, left: Expression, right: Expression) -> Span:
    corners = [_OPERATIONS[symbol](a, b) for a in left.span for b in right.span]
    return min(corners), max(corners)


def integer_operation(draw: Draw, symbol: str, left: Expression, right: Expression) -> Expression:
    if symbol in _OPERATIONS:
        if not holds((-(2**126), 2**126), _span_of(symbol, left, right)):
            left, right = within(left, 2**62), within(right, 2**62)
        span = needed = _span_of(symbol, left, right)
    else:
        left = within(left, 2**126)
        # The least value of a type fails both when divided by -1 and in the remainder of that.
        is_natural = min(left.span[0], right.span[0]) >= 0
        span = (0, left.span[1]) if is_natural else (-left.magnitude, left.magnitude)
        needed = span if right.span[0] < 0 else left.span
        if symbol == "%":
            span = max(span[0], -right.magnitude), min(span[1], right.magnitude)
        elif right.span[0] >= 0:
            span = hull(left.span, (0, 0))
        span = span if holds(needed, span) else hull(needed, (0, 0))
    if not holds(hull(left.room, right.room), needed):
        left = with_room(draw, left, needed)
    room = hull(left.room, right.room)
    return make(Kind.INTEGER, f"({{}} {symbol} {{}})", left, right, span=span, room=room)


def integer_negation(draw: Draw, name: str, number: Expression) -> Expression:
    """`name` is "-" or "abs"."""
    number = within(number, 2**126)
    span = (-number.span[1], -number.span[0]) if name == "-" else (0, number.magnitude)
    number = with_room(draw, number, hull(span, (-1, 0)) if name == "-" else span)
    return make(Kind.INTEGER, f"({name}({{}}))", number, span=span, room=number.room)


def as_decimal(number: Expression, precision: int, scale: int) -> Expression:
    limit = min(10 ** (precision - scale) - 2, DECIMAL_MAGNITUDE)
    number = within(number, limit)
    span = (math.floor(number.span[0]) - 1, math.ceil(number.span[1]) + 1)
    return make(Kind.DECIMAL, f"{{}}::DECIMAL({precision},{scale})", number, span=span, scale=scale)


def decimal_operation(symbol: str, left: Expression, right: Expression) -> Expression:
    """`right` may be an integer."""
    limit = math.isqrt(DECIMAL_MAGNITUDE) if symbol == "*" else DECIMAL_MAGNITUDE // 2
    left, right = within(left, limit), within(right, limit)
    if symbol == "*" and left.scale + right.scale > DECIMAL_SCALE:
        symbol = "+"
    scale = left.scale + right.scale if symbol == "*" else max(left.scale, right.scale)
    span = _span_of(symbol, left, right)
    result = replace(left, span=hull(span, left.span, right.span))
    if result.magnitude * 10**scale >= _NARROW_DECIMAL_UNITS:
        left = left.guarded(f"{{}}::DECIMAL(38,{left.scale})")
    result = make(Kind.DECIMAL, f"({{}} {symbol} {{}})", left, right, span=span, scale=scale)
    # DuckDB forgets the type where an operand is a constant that comes to NULL.
    may_lose_type = "TRY_CAST" in str(result.node)
    return result.guarded(f"{{}}::DECIMAL(38,{scale})") if may_lose_type else result
