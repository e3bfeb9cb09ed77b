"""Recursive CTEs that are sure to end: they count their rounds, or have few rows to find."""

from dataclasses import replace

from .aggregates import aggregate
from .expressions import condition, expression, leaf
from .numbers import within
from .queries import Place, query, step_source
from .scope import Relation, Scope
from .selects import draw_output
from .tree import Node, fill, listed, optional
from .values import SIGNED_TYPES, Expression, Kind

_ANCHOR_ROWS = 8
_LARGEST = 29


def _settled(value: Expression) -> Expression:
    """Every round has the same types and the same few values."""
    if value.kind is Kind.TEXT:
        return value.guarded("right({}, 6)", share=1.0)
    facts = {"span": (-_LARGEST, _LARGEST), "room": SIGNED_TYPES["INTEGER"], "share": 1.0}
    return within(value, _LARGEST).guarded("{}::INTEGER", **facts)


def _step_values(scope: Scope, kinds: list[Kind], is_grouped: bool) -> tuple[list[Node], Node]:
    """The select list of the recursive term, and its group key."""
    first, *others = kinds
    key = _settled(leaf(scope, first) if is_grouped else expression(scope, first, 1)).node
    rest = (aggregate(scope, kind) if is_grouped else expression(scope, kind, 1) for kind in others)
    return [key, *(_settled(value).node for value in rest)], key


def recursive_cte(place: Place, name: str) -> tuple[Node, Relation]:
    """Returns its definition, and what a query that reads it sees."""
    draw = place.draw
    counts_rounds = draw.chance(0.7)
    kinds = [Kind.INTEGER, *[draw.pick(Kind.INTEGER, Kind.TEXT)] * counts_rounds]
    outputs = [draw_output(draw, kind) for kind in kinds]
    start = query(place.inner(), outputs)
    settled = [_settled(column) for column in start.columns]
    columns = [value.named(draw.name("v")) for value in settled]
    anchor = fill(
        f"SELECT * FROM (SELECT {{}}{', 0' * counts_rounds} FROM ({{}}) s "
        f"ORDER BY ALL LIMIT {_ANCHOR_ROWS}) s",
        listed(value.node for value in settled),
        start.node,
    )
    round_name = draw.name("round")
    source = step_source(place, Relation(Node((name,)), tuple(columns), _ANCHOR_ROWS))
    growth = max(source.scope.rows / _ANCHOR_ROWS, 1)
    is_grouped = counts_rounds and (growth > 6 or draw.chance(0.4))
    values, key = _step_values(source.scope, kinds, is_grouped)
    rounds = draw.randint(1, 5 if is_grouped or growth < 2 else 2)

    parts: list[Node | str] = ["SELECT ", listed(values), f", {round_name} + 1" * counts_rounds]
    parts += (
        " FROM ",
        source.node,
        f" WHERE {f'{round_name} < {rounds}' if counts_rounds else 'true'}",
    )
    if draw.chance(0.3):
        parts.append(optional(" AND ", condition(source.scope, 1).node))
    if is_grouped:
        parts += " GROUP BY ", key, f", {round_name}"
    if counts_rounds:
        columns.append(replace(columns[0], samples=("1", "2"), domain=-1).named(round_name))
    union = "UNION ALL" if counts_rounds and draw.chance(0.6) else "UNION"
    header = f"{name}({', '.join(str(column.node) for column in columns)})"
    definition = fill(f"{header} AS ({{}} {union} {{}})", anchor, Node(tuple(parts)))
    few = is_grouped or not counts_rounds
    rows = (2 * _LARGEST + 2) * rounds if few else _ANCHOR_ROWS * (rounds + 1) * growth**rounds
    return definition, Relation(Node((name,)), tuple(columns), rows)
