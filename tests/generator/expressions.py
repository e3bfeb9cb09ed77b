"""Scalar expressions and conditions that cannot fail."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal

from . import numbers
from .encodings import DECIMAL_MAGNITUDE, WORDS
from .forms import APPROXIMATE, EXACT, Form
from .numbers import as_double, as_integer, within
from .scope import Scope
from .tree import Node, listed, some_of
from .values import (
    ANY_INTEGER_HOLDS,
    INTEGER_TYPES,
    SIGNED_TYPES,
    Expression,
    Kind,
    hull,
    make,
    one_of,
    quoted,
    value_node,
)

COMPARISONS = ("=", "<>", "<>", "<", "<=", "<=", ">", ">=", ">=")
_LITERALS = {
    Kind.BOOLEAN: ("true", "false"),
    Kind.INTEGER: (
        *("0", "1", "1", "2", "2", "3", "5", "7", "10", "(-1)", "(-3)", "100", "127", "128"),
        *("255", "1000", "32768", "(-32769)", "8388608", "2147483647", "4294967296"),
    ),
    Kind.DECIMAL: ("0.0", "0.5", "1.25", "(-2.0)", "10.001", "99.99"),
    Kind.FLOAT: ("0e0", "5e-1", "2e0", "(-1e0)", "1e-1", "1e10"),
    Kind.TEXT: tuple(f"{quoted(word)}::VARCHAR" for word in WORDS),
    Kind.DATE: ("DATE '2020-01-03'", "DATE '1999-12-31'", "DATE '1970-01-01'"),
}
_PATTERNS = (
    "a%",
    "%b%",
    "%1",
    "_%",
    "%",
    "a%b%",
    "%_1%",
    "__",
    "%é%",
    "_b_%",
    "%A%",
    "%1%2%",
    "ab",
)
_REGEXES = ("a+", "^a.*c$", "[0-9]+", "b|é", "(a)(b)?", "[^a-z]", r"\d\d", "^.", ".*1.*")


# Leaves


def _constant(kind: Kind, text: str) -> Expression:
    node = value_node(kind, text)
    if kind not in (Kind.INTEGER, Kind.DECIMAL):
        return Expression(node, kind)
    value = Decimal(text.strip("()"))
    whole, scale = int(value), len(text.strip("()").partition(".")[2])
    span = (whole - 1, whole + 1) if scale else (whole, whole)
    return Expression(node, kind, span, hull(ANY_INTEGER_HOLDS, span), scale)


def _parameter(scope: Scope, constant: Expression) -> Expression:
    parameters, kind, text = scope.statement.parameters, constant.kind, str(constant.node)
    type_name = {Kind.INTEGER: "BIGINT", Kind.DECIMAL: f"DECIMAL(18,{constant.scale})"}.get(kind)
    is_too_wide = type_name and constant.magnitude > 10**12
    if parameters is None or is_too_wide or kind in (Kind.INTERVAL, Kind.INSTANT, Kind.BLOB):
        return constant
    type_name = type_name or kind.type_name
    quotation = re.search("'(.*)'", text)
    name = scope.draw.name("p")
    parameters[name] = type_name, quotation[1].replace("''", "'") if quotation else text.strip("()")
    node = Node((f"${name}::{type_name}",), role=kind.name, simpler=(f"{text}::{type_name}",))
    return replace(constant, node=node, room=SIGNED_TYPES["BIGINT"])


def literal(scope: Scope, kind: Kind, like: Expression | None = None) -> Expression:
    """With `like`, mostly one of its values."""
    draw = scope.draw
    texts = like.samples if like and like.samples and draw.chance(0.9) else _LITERALS.get(kind)
    constant = _constant(kind, draw.choice(texts or (kind.simplest,)))
    return _parameter(scope, constant) if draw.chance(0.06, "parameters") else constant


def used(column: Expression) -> Expression:
    """One use of a column, which may shrink apart from the others."""
    return replace(column, node=value_node(column.kind, column.node))


def leaf(scope: Scope, kind: Kind) -> Expression:
    columns = scope.of_kind(kind)
    return used(scope.draw.choice(columns)) if columns else literal(scope, kind)


# Functions


def _small(scope: Scope, depth: int, limit: int) -> Expression:
    if scope.draw.chance(0.5):
        return _constant(Kind.INTEGER, f"({scope.draw.randint(-limit // 2, limit)})")
    return as_integer(within(expression(scope, Kind.INTEGER, depth), limit), "INTEGER")


def _exact(scope: Scope, depth: int) -> Expression:
    number = expression(scope, scope.draw.pick(Kind.INTEGER, Kind.DECIMAL), depth)
    return within(number, max(2**24 // 10**number.scale, 1))


def _double(scope: Scope, depth: int) -> Expression:
    kind = scope.draw.pick(Kind.FLOAT, Kind.FLOAT, Kind.INTEGER, Kind.DECIMAL)
    return as_double(expression(scope, kind, depth))


def _quoted_choice(texts: Sequence[str]) -> Callable[[Scope, int], Expression]:
    return lambda scope, _: _constant(Kind.TEXT, quoted(scope.draw.choice(texts)))


def _word(scope: Scope, depth: int) -> Expression:
    if scope.draw.chance(0.3):
        return expression(scope, Kind.TEXT, depth)
    return _constant(Kind.TEXT, quoted(scope.draw.pick("a", "b", "1", "ab", " ", ",", "é", "")))


def _digits(scope: Scope, depth: int) -> Expression:
    if scope.draw.chance(0.5):
        return leaf(scope, Kind.TEXT)
    return expression(scope, Kind.INTEGER, depth).guarded("{}::VARCHAR", kind=Kind.TEXT)


_OPERANDS: dict[str, Callable[[Scope, int], Expression]] = {
    "tiny": lambda scope, depth: _small(scope, depth, 5),
    "count": lambda scope, depth: _small(scope, depth, 5).guarded("abs({})"),
    "offset": lambda scope, depth: _small(scope, depth, 999),
    "bigint": lambda scope, depth: as_integer(
        within(expression(scope, Kind.INTEGER, depth), 2**62), "BIGINT"
    ),
    "exact": _exact,  # an integer or a decimal that any float holds
    "double": _double,
    "signed": lambda scope, depth: numbers.with_known_zero(expression(scope, Kind.FLOAT, depth)),
    "moderate": lambda scope, depth: within(_double(scope, depth), 1000),
    "positive": lambda scope, depth: within(_double(scope, depth), 1000).guarded("(abs({}) + 0.5)"),
    "unit": lambda scope, depth: within(_double(scope, depth), 1),
    "word": _word,
    "digits": _digits,
    "pattern": _quoted_choice(_PATTERNS),
    "regex": _quoted_choice(_REGEXES),
}


def operand(scope: Scope, name: str, depth: int) -> Expression:
    if name in _OPERANDS:
        return _OPERANDS[name](scope, depth)
    return expression(scope, Kind[name.upper()], depth)


def instantiate(scope: Scope, kind: Kind, forms: Sequence[Form], depth: int) -> Expression:
    """Fills in one of the forms."""
    draw = scope.draw
    form = draw.weighted({form: form.weight for form in forms if draw.has(form.needs)})
    text = re.sub(r"\[(.*?)\]", lambda found: draw.choice(found[1].split("|")), form.template)
    operands = [operand(scope, name, depth) for name in re.findall(r"\{(\w+)\}", text)]
    template = re.sub(r"\{\w+\}", "{}", text)
    return make(kind, template, *operands, span=form.span, room=hull(form.span, ANY_INTEGER_HOLDS))


def approximation(scope: Scope) -> Expression:
    return instantiate(scope, Kind.FLOAT, APPROXIMATE, 1)


def _other(scope: Scope, first: Expression, depth: int) -> Expression:
    """Something to go with `first`, of its kind."""
    others = [column for column in scope.of_kind(first.kind) if column.node not in first.node.parts]
    related = [column for column in others if column.domain == first.domain]
    if related and scope.draw.chance(0.3):
        return used(scope.draw.choice(related))
    if scope.draw.chance(0.6) or not others:
        return literal(scope, first.kind, first)
    return expression(scope, first.kind, depth)


def _integer(scope: Scope, depth: int) -> Expression:
    draw, left = scope.draw, expression(scope, Kind.INTEGER, depth)
    if draw.chance(0.15):
        return numbers.integer_negation(draw, draw.pick("-", "abs"), left)
    right = literal(scope, Kind.INTEGER) if draw.chance(0.4) else _other(scope, left, depth)
    return numbers.integer_operation(draw, draw.pick("+", "+", "-", "*", "//", "%"), left, right)


def _decimal(scope: Scope, depth: int) -> Expression:
    draw = scope.draw
    other = expression(scope, draw.pick(Kind.DECIMAL, Kind.INTEGER), depth)
    if draw.chance(0.3) or not scope.of_kind(Kind.DECIMAL):
        return numbers.as_decimal(other, *draw.pick((4, 1), (9, 2), (18, 0), (18, 3), (38, 5)))
    left = expression(scope, Kind.DECIMAL, depth)
    if draw.chance(0.7):
        return numbers.decimal_operation(draw.pick("+", "-", "*"), left, other)
    template = draw.pick("abs({})", "(- {})", "floor({})", "ceil({})", "round({})", "round({}, 1)")
    span = (-left.magnitude - 1, left.magnitude + 1)
    return make(Kind.DECIMAL, template, left, span=span, scale=left.scale)


def _choice(scope: Scope, kind: Kind, depth: int) -> Expression:
    draw, first = scope.draw, expression(scope, kind, depth)
    second = _other(scope, first, depth)
    way = draw.pick("when", "when", "case", "coalesce", "coalesce", "nullif", "least", "greatest")
    # DuckDB chooses between intervals by their fields, which its own < does not.
    if kind is Kind.INTERVAL and way in ("least", "greatest"):
        way = "coalesce"
    if way == "when":
        template = draw.pick("CASE WHEN {} THEN {} ELSE {} END", "if({}, {}, {})")
        node = make(kind, template, condition(scope, depth), first, second).node
    elif way == "case":
        subject = expression(scope, scope.kind(), 0)
        one, two = (literal(scope, subject.kind, subject) for _ in range(2))
        template = "CASE {} WHEN {} THEN {} WHEN {} THEN {} END"
        node = make(kind, template, subject, one, first, two, second).node
    else:
        node = make(kind, way + "({}, {})", first, second).node
    result = one_of(node, [first] if way == "nullif" else [first, second])
    return result.unsure_of_zero() if way in ("least", "greatest") else result


def _macro_call(scope: Scope, kind: Kind, depth: int) -> Expression | None:
    macros = [macro for macro in scope.statement.macros if macro.body.kind is kind]
    if not macros:
        return None
    macro, arguments = scope.draw.choice(macros), []
    for declared in macro.arguments:
        argument = expression(scope.flat(), declared.kind, depth)
        is_integer = declared.kind is Kind.INTEGER
        arguments.append(within(argument, int(declared.magnitude)) if is_integer else argument)
    node = value_node(kind, macro.name, "(", listed(argument.node for argument in arguments), ")")
    return replace(macro.body, node=node, is_column=False)


def expression(scope: Scope, kind: Kind, depth: int) -> Expression:
    draw = scope.draw
    if kind is Kind.BOOLEAN and draw.chance(0.7):
        return condition(scope, depth - 1)
    # Without a column of its kind, an expression goes on for a while in search of one.
    if (depth <= 0 or draw.chance(0.2)) and (depth < -1 or scope.of_kind(kind)):
        return leaf(scope, kind)
    depth -= 1
    if scope.nest and scope.statement.subqueries_left > 0 and draw.chance(0.2):
        return scope.nest(scope, kind)
    if depth >= 0 and draw.chance(0.2):
        return _choice(scope, kind, depth)
    if draw.chance(0.15) and (call := _macro_call(scope, kind, depth)):
        return call
    if kind is Kind.DECIMAL:
        return _decimal(scope, depth)
    if kind is Kind.INTEGER and depth >= 0 and draw.chance(0.55):
        return _integer(scope, depth)
    return instantiate(scope, kind, EXACT[kind], depth)


def fallible(scope: Scope) -> Expression:
    """An unguarded operation on columns, which fails if a row overflows."""
    draw = scope.draw
    left = leaf(scope, Kind.INTEGER)
    right = used(draw.choice(scope.of_kind(Kind.INTEGER) + scope.of_kind(Kind.DECIMAL)))
    if draw.chance(0.5):
        return make(Kind.INTEGER, f"({{}} {draw.pick('+', '-', '*')} {{}})", left, right)
    types = INTEGER_TYPES if draw.has("unsigned") else SIGNED_TYPES
    return make(Kind.INTEGER, f"{{}}::{draw.pick(*types, 'DECIMAL(4,1)', 'DECIMAL(18,9)')}", right)


# Conditions


def _comparable(scope: Scope, left: Expression, depth: int) -> tuple[Expression, Expression]:
    """Now and then, the two sides are of different kinds."""
    if scope.draw.chance(0.1):
        if left.kind is Kind.DECIMAL:
            return left, within(expression(scope, Kind.INTEGER, depth), DECIMAL_MAGNITUDE)
        if left.kind is Kind.FLOAT:
            return left, _exact(scope, depth)
        if left.kind is Kind.DATE:
            return left, expression(scope, Kind.TIMESTAMP, depth)
    return left, _other(scope, left, depth)


def _row_comparison(scope: Scope) -> Expression:
    draw = scope.draw
    left = [leaf(scope, scope.kind()) for _ in range(draw.pick(2, 2, 3))]
    right = [_other(scope, value, 0) for value in left]
    sides = (listed(value.node for value in side) for side in (left, right))
    symbol = draw.pick(*COMPARISONS, "IS DISTINCT FROM")
    return make(Kind.BOOLEAN, f"(({{}}) {symbol} ({{}}))", *sides)


def _predicate(scope: Scope, depth: int) -> Expression:
    draw = scope.draw
    if depth >= 0 and draw.chance(0.15):
        return instantiate(scope, Kind.BOOLEAN, EXACT[Kind.BOOLEAN], depth)
    if draw.chance(0.05, "rows"):
        return _row_comparison(scope)
    kind = scope.kind()
    left = expression(scope, kind, depth) if depth > 0 else leaf(scope, kind)
    way = draw.weighted({"compare": 10, "null": 2, "between": 2, "in": 2})
    if way == "null":
        return make(Kind.BOOLEAN, draw.pick("({} IS NULL)", *["({} IS NOT NULL)"] * 3), left)
    if way == "between":
        low = literal(scope, kind, replace(left, samples=left.samples[:3]))
        high = _other(scope, replace(left, samples=left.samples[2:]), depth)
        template = draw.pick("({} BETWEEN {} AND {})", "({} NOT BETWEEN {} AND {})")
        return make(Kind.BOOLEAN, template, left, low, high)
    if way == "in":
        items: list[Node | str] = [
            literal(scope, kind, left).node for _ in range(draw.pick(2, 3, 7))
        ]
        items += ["NULL"] * draw.chance(0.1)
        return make(
            Kind.BOOLEAN, draw.pick("({} IN ({}))", "({} NOT IN ({}))"), left, some_of(items)
        )
    symbol = draw.pick(*COMPARISONS, "IS DISTINCT FROM", "IS NOT DISTINCT FROM")
    return make(Kind.BOOLEAN, f"({{}} {symbol} {{}})", *_comparable(scope, left, depth))


def condition(scope: Scope, depth: int) -> Expression:
    draw = scope.draw
    if scope.nest and scope.statement.subqueries_left > 0 and draw.chance(0.4):
        return scope.nest(scope, Kind.BOOLEAN)
    if depth <= 0 or draw.chance(0.5):
        return _predicate(scope, depth)
    template = draw.weighted(
        {
            "({} AND {})": 2,
            "({} OR {})": 4,
            "(NOT {})": 1,
            "({} IS NOT FALSE)": 0.5,
            "({} IS NOT TRUE)": 0.5,
            "(({} AND {}) OR ({} AND {}))": 1,
        }
    )
    holes = template.count("{}")
    parts = [condition(scope, depth - (2 if holes > 2 else 1)) for _ in range(holes)]
    if holes > 2 and draw.chance(0.5):
        parts[2] = parts[0]
    return make(Kind.BOOLEAN, template, *parts)


def lenient(scope: Scope, depth: int) -> Node:
    """A condition that seldom drops every row."""
    test = condition(scope, depth)
    if scope.draw.chance(0.35):
        test = make(Kind.BOOLEAN, "({} OR {})", test, condition(scope, 0))
    return test.node


def link(left: Scope, right: Scope) -> tuple[Expression, Expression]:
    """A value from each scope, such that they are likely to be equal in some rows."""
    draw = left.draw
    pairs = [(a, b) for a in left.columns for b in right.columns if a.kind is b.kind]
    related = [(a, b) for a, b in pairs if a.domain == b.domain != 0]
    if not pairs or draw.chance(0.05 if related else 0.7):
        a, b = (within(expression(side.flat(), Kind.INTEGER, 1), 3) for side in (left, right))
        return a, b
    a, b = draw.choice(related if related and draw.chance(0.97) else pairs)
    return used(a), used(b)
