"""Decides whether two results of a query are the same answer.

Exact values must be equal, and decimals must have the same scale too. Doubles may
differ by the order in which they were summed. Rows may differ in order only where
ORDER BY leaves them tied.
"""

import itertools
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

RELATIVE_TOLERANCE = 1e-12

Row = tuple[Any, ...]


@dataclass(frozen=True)
class Ordering:
    """What a query promises about the order of its rows."""

    columns: list[int]
    limit: int | None

    @classmethod
    def of(cls, sql: str, column_names: Sequence[str]) -> "Ordering":
        """Takes the sort keys up to the first that is not a column of the result."""
        import duckdb  # which a GPU host, where the rest of this file runs, does not have

        [(tree,)] = duckdb.execute("SELECT json_serialize_sql(?)", [sql]).fetchall()
        [statement] = json.loads(tree)["statements"]
        modifiers = {modifier["type"]: modifier for modifier in statement["node"]["modifiers"]}
        columns = []
        for order in modifiers.get("ORDER_MODIFIER", {}).get("orders", []):
            name = order["expression"].get("column_names", [None])[-1]
            if name not in column_names:
                break
            columns.append(column_names.index(name))
        limit = modifiers.get("LIMIT_MODIFIER", {}).get("limit")
        return cls(columns, limit["value"]["value"] if limit else None)

    def key(self, row: Row) -> Row:
        return tuple(row[column] for column in self.columns)


def values_agree(expected: object, actual: object) -> bool:
    if isinstance(expected, float) and isinstance(actual, float):
        both_nan = math.isnan(expected) and math.isnan(actual)
        return both_nan or math.isclose(expected, actual, rel_tol=RELATIVE_TOLERANCE)
    if isinstance(expected, Decimal) and isinstance(actual, Decimal):
        return expected.as_tuple() == actual.as_tuple()
    return expected == actual


def rows_agree(expected: Row, actual: Row) -> bool:
    return len(expected) == len(actual) and all(map(values_agree, expected, actual))


def canonical(rows: Sequence[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: [(value is None, value) for value in row])


def difference(expected: Sequence[Row], actual: Sequence[Row], ordering: Ordering) -> str | None:
    """Describes the first difference, if there is one."""
    if len(expected) != len(actual):
        return f"expected {len(expected)} rows, got {len(actual)}"
    end = 0
    for _, tied in itertools.groupby(expected, ordering.key):
        wanted = list(tied)
        begin, end = end, end + len(wanted)
        found = actual[begin:end]
        # A LIMIT may cut through the last tie, and then any of the tied rows will do.
        if end == ordering.limit and len(wanted) > 1:
            wanted, found = list(map(ordering.key, wanted)), list(map(ordering.key, found))
        for wanted_row, found_row in zip(canonical(wanted), canonical(found), strict=True):
            if not rows_agree(wanted_row, found_row):
                return f"near row {begin + 1}: expected {wanted_row}, got {found_row}"
    return None
