"""The source of every random choice, and the parts of the language that may be left out."""

import itertools
from collections.abc import Mapping
from random import Random
from typing import TypeVar

from .values import Kind

T = TypeVar("T")

FEATURES = {
    "bags": "INTERSECT ALL and EXCEPT ALL",
    "blobs": "BLOB",
    "changes": "UPDATE and DELETE",
    "functions": "functions of numbers and text beyond the commonest",
    "grouping-sets": "GROUPING SETS, ROLLUP and CUBE",
    "lateral": "LATERAL",
    "macros": "CREATE MACRO",
    "ordered-aggregates": "arg_min, arg_max and string_agg",
    "parameters": "$name",
    "quantiles": "median and quantiles",
    "recursion": "WITH RECURSIVE",
    "regex": "regular expressions",
    "rows": "row comparisons",
    "statistics": "variance, correlation, and aggregates of booleans and bits",
    "time": "TIME",
    "time-functions": "functions of dates and times beyond the commonest",
    "time-zones": "TIMESTAMPTZ",
    "unsigned": "unsigned integers",
    "windows": "window functions and QUALIFY",
}

# The weight of each kind, and the feature that it needs.
_KINDS = {
    Kind.INTEGER: (16, ""),
    Kind.TEXT: (7, ""),
    Kind.DECIMAL: (4, ""),
    Kind.FLOAT: (4, ""),
    Kind.DATE: (2, ""),
    Kind.TIMESTAMP: (2, ""),
    Kind.BOOLEAN: (2, ""),
    Kind.INTERVAL: (1, ""),
    Kind.TIME: (1, "time"),
    Kind.INSTANT: (1, "time-zones"),
    Kind.BLOB: (1, "blobs"),
}


class Draw(Random):
    def __init__(self, seed: str, without: frozenset[str] = frozenset()) -> None:
        super().__init__(seed)
        self._without = without
        self._numbers = itertools.count(1)
        self._kinds = [
            kind for kind, (weight, need) in _KINDS.items() if self.has(need) for _ in range(weight)
        ]

    def has(self, features: str) -> bool:
        return self._without.isdisjoint(features.split())

    def chance(self, probability: float, features: str = "") -> bool:
        return self.random() < probability and self.has(features)

    def pick(self, *choices: T) -> T:
        return self.choice(choices)

    def weighted(self, weights: Mapping[T, float]) -> T:
        return self.choices(list(weights), list(weights.values()))[0]

    def kind(self) -> Kind:
        return self.choice(self._kinds)

    def number(self) -> int:
        """One that this has not given before."""
        return next(self._numbers)

    def name(self, prefix: str) -> str:
        return f"{prefix}{self.number()}"
