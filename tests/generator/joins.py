"""The FROM clause: joins of every kind, whose estimated rows stay within a limit."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from .draw import Draw
from .expressions import lenient, link
from .numbers import integer_negation, integer_operation
from .scope import Nest, Relation, Scope, Statement
from .tables import KEY
from .tree import Node, fill, keyword, optional, some_of
from .values import ANY_INTEGER_HOLDS, Expression, Kind, make, one_of

Kinds = dict[str, float]  # with their weights
_KINDS: Kinds = {"INNER": 8, "LEFT": 4, "RIGHT": 1.5, "FULL": 1.5, "SEMI": 1, "ANTI": 0.8}
# DuckDB may look at every pair to join on a band.
_BAND_PAIRS = 3e6
_BAND_WIDTHS = {
    Kind.INTEGER: "{}",
    Kind.DATE: "{}",
    Kind.FLOAT: "{} / 4",
    Kind.TIMESTAMP: "INTERVAL {} MINUTE",
}
_ATTEMPTS = 4


@dataclass(frozen=True)
class Source:
    node: Node
    scope: Scope
    is_table: bool = False

    def nesting(self, nest: Nest | None) -> "Source":
        return replace(self, scope=replace(self.scope, nest=nest))


def kinds_but(*unwanted: str) -> Kinds:
    return {kind: weight for kind, weight in _KINDS.items() if kind not in unwanted}


def aliased(statement: Statement, relation: Relation) -> Source:
    alias = statement.draw.name("x")
    columns = tuple(column.named(f"{alias}.{column.node}") for column in relation.columns)
    scope = Scope(statement, columns, relation.rows, (columns,) * relation.is_table)
    return Source(Node((relation.node, " ", alias)), scope, relation.is_table)


def equality(left: Scope, right: Scope) -> tuple[Node, float]:
    """Returns the condition, and the share of pairs that may meet it."""
    a, b = link(left, right)
    symbol = left.draw.weighted({"=": 12, "IS NOT DISTINCT FROM": 1})
    return make(Kind.BOOLEAN, f"({{}} {symbol} {{}})", a, b).node, min(a.share, b.share)


def _integer_band(draw: Draw, a: Expression, b: Expression, width: int) -> Expression:
    if draw.chance(0.3):
        distance = integer_negation(draw, "abs", integer_operation(draw, "-", a, b))
        return make(Kind.BOOLEAN, f"({{}} {draw.pick('<', '<=')} {width})", distance)
    offset = Expression(Node((str(width),)), Kind.INTEGER, (width, width))
    low, high = (integer_operation(draw, symbol, b, offset) for symbol in "-+")
    if draw.chance(0.5):
        return make(Kind.BOOLEAN, "({} BETWEEN {} AND {})", a, low, high)
    return make(Kind.BOOLEAN, "({} >= {} AND {} < {})", a, b, a, high)


def _band(draw: Draw, a: Expression, b: Expression, width: int) -> Expression:
    if a.kind is Kind.INTEGER:
        return _integer_band(draw, a, b, width)
    if a.kind is Kind.FLOAT and draw.chance(0.5):
        return make(Kind.BOOLEAN, f"(abs({{}} - {{}}) <= {width} / 4)", a, b)
    offset = _BAND_WIDTHS[a.kind].format(width)
    return make(Kind.BOOLEAN, f"({{}} BETWEEN {{}} - {offset} AND {{}} + {offset})", a, b, b)


def inequality(left: Scope, right: Scope) -> tuple[Node, float]:
    draw, (a, b) = left.draw, link(left, right)
    if a.kind not in _BAND_WIDTHS or left.rows * right.rows > _BAND_PAIRS or draw.chance(0.5):
        symbol = draw.pick("<", "<=", ">", ">=", "<>")
        return make(Kind.BOOLEAN, f"({{}} {symbol} {{}})", a, b).node, 1
    width = draw.pick(0, 1, 2, 5)
    share = (2 * width + 1) * min(a.share, b.share) if a.kind in (Kind.INTEGER, Kind.DATE) else 1
    return _band(draw, a, b, width).node, min(share, 1)


def _on(left: Scope, right: Scope) -> tuple[Node, float]:
    draw = left.draw
    first, share = (inequality if draw.chance(0.18) else equality)(left, right)
    conditions = [first]
    if draw.chance(0.1):
        conditions.append(draw.pick(equality, inequality)(left, right)[0])
    if draw.chance(0.15):
        both = replace(left.beside(right, left.rows * right.rows), nest=left.nest)
        conditions.append(lenient(draw.pick(left, right, both), 1))
    return fill(" ON {}", some_of(conditions, " AND ")), share


def _using_key(left: Source, right: Source) -> tuple[Node, float]:
    keys = (side.scope.columns[1] for side in (left, right))
    return Node((f" USING ({KEY})",)), min(key.share for key in keys)


def attach(left: Source, kind: str, right: Source, clause: Node, pairs: float) -> Source:
    """`pairs` is how many rows may match."""
    node = Node(
        (left.node, optional(" ", keyword(kind, ""), " JOIN ", right.node, clause)), role="from"
    )
    if kind in ("SEMI", "ANTI"):
        return Source(node, left.scope)
    rows = pairs
    rows += left.scope.rows * (kind in ("LEFT", "FULL"))
    rows += right.scope.rows * (kind in ("RIGHT", "FULL"))
    scope = left.scope.beside(right.scope, rows)
    if kind not in ("INNER", "CROSS"):
        # The rows without a match all have NULL.
        padded = 0 if kind != "LEFT" else len(left.scope.columns)
        columns = [replace(column, share=1.0) for column in scope.columns[padded:]]
        scope = replace(scope, columns=(*scope.columns[:padded], *columns))
    return Source(node, scope)


def join(left: Source, next_source: Callable[[], Source], limit: float, kinds: Kinds) -> Source:
    """Returns `left` alone if no attempt keeps within the limit."""
    draw = left.scope.draw
    kind = draw.weighted(kinds)
    for _ in range(_ATTEMPTS):
        right = next_source()
        if left.is_table and right.is_table and draw.chance(0.08):
            clause, share = _using_key(left, right)
        elif kind == "INNER" and draw.chance(0.05):
            clause, share = Node(()), 1
        else:
            # DuckDB refuses a subquery in the condition of any other join.
            clause, share = _on(left.scope if kind == "INNER" else left.scope.flat(), right.scope)
        pairs = left.scope.rows * right.scope.rows * share
        if pairs <= limit:
            return attach(left, kind if clause.parts else "CROSS", right, clause, pairs)
    return left


def join_by_name(statement: Statement, left: Relation, right: Relation, kinds: Kinds) -> Source:
    """NATURAL or USING, for two queries whose first columns alone have the same name."""
    draw, shared = statement.draw, left.columns[0]
    kind = draw.choice([kind for kind in kinds if kind not in ("SEMI", "ANTI")])
    one, two = aliased(statement, left), aliased(statement, right)
    if draw.chance(0.5):
        words, clause = f"NATURAL {kind}", ""
    else:
        words, clause = kind, f" USING ({shared.node})"
    node = Node((one.node, f" {words} JOIN ", two.node, clause), role="from")
    rows = left.rows * right.rows + left.rows + right.rows
    merged = replace(one_of(shared.node, [shared, right.columns[0]]), room=ANY_INTEGER_HOLDS)
    columns = (*one.scope.columns, *two.scope.columns, merged)
    return Source(node, Scope(statement, tuple(replace(c, share=1.0) for c in columns), rows))
