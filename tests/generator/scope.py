"""What a part of a query may read, and how many rows it may make."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from .draw import Draw
from .tree import Node
from .values import Expression, Kind


@dataclass(frozen=True)
class Relation:
    """A table, a view, a CTE or a query, whose columns are bare names."""

    node: Node
    columns: tuple[Expression, ...]
    rows: float  # an estimate, on the high side
    is_table: bool = False  # then its first column is unique and never NULL

    def named(self, name: str) -> Relation:
        return replace(self, node=Node((name,)))


@dataclass(frozen=True)
class Macro:
    name: str
    arguments: tuple[Expression, ...]  # a call must keep within their spans
    body: Expression


@dataclass
class Statement:
    """What all parts of one statement share."""

    draw: Draw
    relations: list[Relation]
    macros: list[Macro]
    row_limit: float
    subqueries_left: int = 2
    has_ctes: bool = False
    # The type and the text of each. None where a statement can have no parameters.
    parameters: dict[str, tuple[str, str]] | None = None


# Writes a subquery that gives a value of some kind.
Nest = Callable[["Scope", Kind], Expression]


@dataclass(frozen=True)
class Scope:
    statement: Statement
    columns: tuple[Expression, ...] = ()
    rows: float = 1
    # The columns of each table, of which the first decides the rest.
    tables: tuple[tuple[Expression, ...], ...] = ()
    nest: Nest | None = None  # where a subquery is allowed

    @property
    def draw(self) -> Draw:
        return self.statement.draw

    def of_kind(self, kind: Kind) -> list[Expression]:
        return [column for column in self.columns if column.kind is kind]

    def kind(self) -> Kind:
        """Mostly one that some column has."""
        if self.columns and self.draw.chance(0.85):
            return self.draw.choice(self.columns).kind
        return self.draw.kind()

    def beside(self, other: Scope, rows: float) -> Scope:
        columns, tables = self.columns + other.columns, self.tables + other.tables
        return Scope(self.statement, columns, rows, tables)

    def reading(self, columns: tuple[Expression, ...]) -> Scope:
        return replace(self, columns=columns, tables=())

    def flat(self) -> Scope:
        """The same, without subqueries."""
        return replace(self, nest=None)
