"""What the generator knows about each expression that it has written.

It knows enough to keep a query free of errors and its answer the same in any correct engine.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

from .tree import Node, fill

Span = tuple[float, float]  # the ends are ints for exact numbers
UNBOUNDED = (-math.inf, math.inf)


class Kind(Enum):
    """A family of types that mix without a cast. The value is one of its types, and a literal."""

    BOOLEAN = "BOOLEAN", "true"
    INTEGER = "INTEGER", "1"
    DECIMAL = "DECIMAL(9,2)", "1.5"
    FLOAT = "DOUBLE", "1e0"
    TEXT = "VARCHAR", "'a'::VARCHAR"
    BLOB = "BLOB", "'a'::BLOB"
    DATE = "DATE", "DATE '2020-01-01'"
    TIMESTAMP = "TIMESTAMP", "TIMESTAMP '2020-01-01 12:00:00'"
    INSTANT = "TIMESTAMPTZ", "TIMESTAMPTZ '2020-01-01 12:00:00+00'"
    TIME = "TIME", "TIME '12:00:00'"
    INTERVAL = "INTERVAL", "INTERVAL 1 DAY"

    def __init__(self, type_name: str, simplest: str) -> None:
        self.type_name, self.simplest = type_name, simplest


def signed_span(bits: int) -> Span:
    return -(2 ** (bits - 1)), 2 ** (bits - 1) - 1


SIGNED_TYPES = {
    "TINYINT": signed_span(8),
    "SMALLINT": signed_span(16),
    "INTEGER": signed_span(32),
    "BIGINT": signed_span(64),
    "HUGEINT": signed_span(128),
}
UNSIGNED_TYPES: dict[str, Span] = {
    "UTINYINT": (0, 2**8 - 1),
    "USMALLINT": (0, 2**16 - 1),
    "UINTEGER": (0, 2**32 - 1),
    "UBIGINT": (0, 2**64 - 1),
}
INTEGER_TYPES = SIGNED_TYPES | UNSIGNED_TYPES
ANY_INTEGER_HOLDS = (0, 127)


def holds(outer: Span, inner: Span) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def hull(*spans: Span) -> Span:
    return min(span[0] for span in spans), max(span[1] for span in spans)


@dataclass(frozen=True, slots=True)
class Expression:
    node: Node
    kind: Kind
    span: Span = UNBOUNDED  # holds every value of a number; a float in a bounded span is finite
    room: Span = ANY_INTEGER_HOLDS  # what an integer's type holds at least
    scale: int = 0  # the most digits that a decimal has after its point
    # A float that has been compared with others may come back as either zero.
    signless: bool = False
    share: float = 1.0  # of the rows, that have the commonest value
    samples: tuple[str, ...] = ()  # literals of values that it is likely to take, mostly ascending
    domain: int = 0  # columns with the same domain, other than 0, have values in common
    is_column: bool = False

    @property
    def magnitude(self) -> float:
        return max(-self.span[0], self.span[1])

    def named(self, name: str) -> "Expression":
        """The same values, as a column of a table or subquery."""
        return replace(self, node=Node((name,)), is_column=True)

    def unsure_of_zero(self) -> "Expression":
        return replace(self, signless=True) if self.kind is Kind.FLOAT else self

    def guarded(self, template: str, **facts: Any) -> "Expression":
        """Wraps it in text that keeps a query valid, and that shrinking therefore leaves."""
        return replace(self, node=fill(template, self.node), is_column=False, **facts)


def value_node(kind: Kind, *parts: Node | str) -> Node:
    return Node(parts, role=kind.name, simpler=(kind.simplest,))


def make(kind: Kind, template: str, *operands: Expression | Node, **facts: Any) -> Expression:
    nodes = [part.node if isinstance(part, Expression) else part for part in operands]
    if kind is Kind.FLOAT:
        unsure = (isinstance(part, Expression) and part.signless for part in operands)
        facts.setdefault("signless", any(unsure))
    return Expression(value_node(kind, *fill(template, *nodes).parts), kind, **facts)


def one_of(node: Node, choices: Sequence[Expression]) -> Expression:
    """An expression whose value is always one of the choices', in their common type."""
    first = choices[0]
    return Expression(
        node,
        first.kind,
        span=hull(*(choice.span for choice in choices)),
        room=hull(*(choice.room for choice in choices)),
        scale=max(choice.scale for choice in choices),
        signless=any(choice.signless for choice in choices),
        samples=first.samples,
        domain=first.domain,
    )


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
