"""Statements that change a table, and so break the facts that earlier code assumed."""

from dataclasses import replace

from .draw import Draw
from .expressions import condition
from .patterns import awkward_row, scatter
from .scope import Scope, Statement
from .tables import ROW_NUMBER, Column, Table
from .tree import Node, fill, optional, some_of
from .values import Kind


def _stray(draw: Draw, column: Column) -> str:
    """One value: a duplicate, one out of order or beyond the range, or the first NULL."""
    if draw.chance(0.03 if "NOT NULL" in column.constraint else 0.25):
        return "NULL"
    return column.encode(f"{draw.pick(0, column.reach, column.reach)}::BIGINT")


def _other_values(draw: Draw, column: Column) -> str:
    return column.encode(scatter(draw, column.reach + 1, f"{ROW_NUMBER}::BIGINT"))


def _insert(draw: Draw, table: Table, number: int) -> Node:
    """Each change has row numbers of its own. One that breaks a constraint must change nothing."""
    most = table.row_count + 3
    first, count = table.row_count + number * most, draw.pick(1, 1, 3, most // 2)
    values = ((_stray if count <= 3 else _other_values)(draw, c) for c in table.columns[1:])
    source = f"range({first}, {first + count}) r(i)"
    return Node((f"INSERT INTO {table.name} SELECT i, {', '.join(values)} FROM {source}",))


def _rows(statement: Statement, table: Table) -> Node:
    columns = tuple(column.facts.named(column.name) for column in table.columns)
    return condition(Scope(statement, columns, table.row_count), 1).node


def _assignment(column: Column, value: str) -> str:
    """DuckDB leaves a value as it is if the new one is equal, as the other zero is."""
    if column.encoding.kind is Kind.FLOAT:
        value = f"CASE WHEN {column.name} = {value} THEN {column.name} ELSE {value} END"
    return f"{column.name} = {value}"


def _update(statement: Statement, table: Table) -> Node:
    draw = statement.draw
    # DuckDB checks uniqueness before an UPDATE is complete.
    free = [column for column in table.columns[1:] if column.constraint != " UNIQUE"]
    columns = draw.sample(free, min(draw.pick(1, 2, 4), len(free)))
    if draw.chance(0.6):
        value, rows = _stray, Node((f"{ROW_NUMBER} = {awkward_row(draw, table.row_count)}",))
    else:
        value, rows = _other_values, _rows(statement, table)
    assignments = some_of(_assignment(column, value(draw, column)) for column in columns)
    return fill(f"UPDATE {table.name} SET {{}}{{}}", assignments, optional(" WHERE ", rows))


def _delete(statement: Statement, table: Table) -> Node:
    every = statement.draw.pick(1, 2, 3, 3)
    template = f"DELETE FROM {table.name} WHERE {ROW_NUMBER} % {every} = 0 AND {{}}"
    return fill(template, _rows(statement, table))


def draw_change(statement: Statement, table: Table, number: int) -> Node:
    """`number` counts the changes before this one, and is at most 2."""
    draw = statement.draw
    if draw.chance(0.6, "changes"):
        return draw.pick(_update, _update, _delete)(replace(statement, macros=[]), table)
    return _insert(draw, table, number)
