"""Makes a case smaller for as long as it shows the same kind of difference.

Each stage proposes smaller cases, and the first that still differs takes the old one's place.
A proposal need not be valid SQL: DuckDB then has no answer, and it is dropped.
"""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from .answers import Difference, Outcome, Row
from .episodes import Command, Database
from .judge import Judge, Judgement, Verdict
from .settings import PLAIN, PLAIN_SETUP, optimisations
from .steps import Setup
from .tables import Table
from .tree import Node
from .values import quoted

_MOST_HOISTS = 6
_MOST_LITERAL_ROWS = 12
_MOST_RUNS = 16


@dataclass(frozen=True)
class Case:
    """The command runs before each of the changes too, so that stale code is there to be used."""

    database: Database
    changes: tuple[Node, ...]
    command: Command
    settings: dict[str, str]
    setup_settings: dict[str, str]

    def with_table(self, old: Table, *new: Table) -> "Case":
        tables = tuple(
            t for table in self.database.tables for t in (new if table is old else [table])
        )
        return replace(self, database=replace(self.database, tables=tables))


def _smaller_trees(root: Node) -> Iterator[Node]:
    def hoists(node: Node) -> Iterator[Node]:
        similar = (inner for inner in node.walk() if inner is not node and inner.role == node.role)
        return islice(similar, _MOST_HOISTS if node.role else 0)

    yield from hoists(root)
    nodes = list(dict.fromkeys(root.walk()))
    for node in nodes[1:]:
        if node.optional and str(node):
            tied = [other for other in nodes if node.tie and other.tie == node.tie]
            yield root.edited(dict.fromkeys([node, *tied]))
        for inner in hoists(node):
            yield root.edited({node: inner})
        for text in node.simpler:
            if "$" in str(node) or len(text) < len(str(node)):
                yield root.edited({node: Node((text,), role=node.role)})


def _simpler_settings(case: Case) -> Iterator[Case]:
    for name, value in PLAIN_SETUP.items():
        if case.setup_settings[name] != value:
            yield replace(case, setup_settings=case.setup_settings | {name: value})
    for name, value in PLAIN.items():
        if case.settings[name] != value:
            yield replace(case, settings=case.settings | {name: value})
    disabled = case.settings["disabled_passes"].split(",")
    for name in disabled if len(disabled) > 1 else ():
        others = ",".join(other for other in disabled if other != name)
        yield replace(case, settings=case.settings | {"disabled_passes": others})


def _fewer_statements(case: Case) -> Iterator[Case]:
    for change in case.changes:
        yield replace(case, changes=tuple(other for other in case.changes if other is not change))
    for definition in case.database.definitions:
        others = tuple(other for other in case.database.definitions if other is not definition)
        yield replace(case, database=replace(case.database, definitions=others))
    for table in case.database.tables:
        yield case.with_table(table)


def _smaller_statements(case: Case) -> Iterator[Case]:
    for node in _smaller_trees(case.command.node):
        yield replace(case, command=replace(case.command, node=node))
    for node in _smaller_trees(Node(case.changes)):
        yield replace(case, changes=tuple(node.children()))
    for node in _smaller_trees(Node(case.database.definitions)):
        yield replace(case, database=replace(case.database, definitions=tuple(node.children())))


def _fewer_columns(case: Case) -> Iterator[Case]:
    for table in case.database.tables:
        for column in table.columns:
            others = tuple(other for other in table.columns if other is not column)
            yield case.with_table(table, replace(table, columns=others))
        if any(column.constraint for column in table.columns):
            free = tuple(replace(column, constraint="") for column in table.columns)
            yield case.with_table(table, replace(table, columns=free))


def _fewer_rows(case: Case) -> Iterator[Case]:
    """Removes a run of rows, then each half of it, then each quarter, and so on."""
    for table in case.database.tables:
        for pieces in (1, 2, 4, 8, 16):
            for index, run in enumerate(table.runs):
                length = -(-len(run) // pieces)
                for start in range(0, len(run), length) if 2 * len(run) > pieces else ():
                    rest = (run[:start], run[start + length :])
                    runs = (*table.runs[:index], *filter(None, rest), *table.runs[index + 1 :])
                    if len(runs) <= _MOST_RUNS:
                        yield case.with_table(table, replace(table, runs=runs))


def _literals(texts: Sequence[str | None]) -> list[str]:
    """Of one column of VALUES, in which all must be numbers or all be text."""
    are_whole = all(text is None or re.fullmatch(r"-?[1-9]\d*|0", text) for text in texts)
    return ["NULL" if text is None else text if are_whole else quoted(text) for text in texts]


def _values(rows: Sequence[Row]) -> str:
    columns = map(_literals, zip(*rows, strict=True))
    return "VALUES " + ", ".join(f"({', '.join(row)})" for row in zip(*columns, strict=True))


class Shrinker:
    def __init__(self, judge: Judge, case: Case, difference: Difference, seconds: float) -> None:
        self.case, self.difference = case, difference
        self._judge, self._deadline = judge, time.monotonic() + seconds
        self._loaded: Setup | None = None  # if both engines hold just that

    def shrink(self) -> bool:
        """Returns false if the case does not differ when it runs alone."""
        if not self._try(self.case):
            return False
        stages = (
            _simpler_settings,
            _fewer_statements,
            _smaller_statements,
            _fewer_columns,
            _fewer_rows,
        )
        while sum(map(self._exhaust, stages)):
            pass
        for table in self.case.database.tables:
            if 0 < table.row_count <= _MOST_LITERAL_ROWS:
                self._spell_out(table)
        return True

    def suspects(self) -> list[str]:
        """The passes without any one of which the difference goes."""
        disabled = self.case.settings["disabled_passes"]

        def agrees_without(name: str) -> bool:
            settings = self.case.settings | {"disabled_passes": f"{disabled},{name}"}
            return not self._run(replace(self.case, settings=settings)).difference

        return list(filter(agrees_without, optimisations()))

    def _exhaust(self, stage: Callable[[Case], Iterator[Case]]) -> bool:
        """After a success it goes on from the same position, since earlier proposals failed."""
        before, position = self.case, 0
        while True:
            for candidate in islice(stage(self.case), position, None):
                if time.monotonic() > self._deadline:
                    return False
                if self._try(candidate):
                    break
                position += 1
            else:
                return self.case is not before

    def _spell_out(self, table: Table) -> None:
        self._run(self.case)
        names = ", ".join(column.name for column in table.columns)
        answer = self._judge.ask_oracle(
            f"SELECT COLUMNS(*)::VARCHAR FROM ({table.contents()}) r({names})"
        )
        if answer.outcome is Outcome.ROWS:
            spelled_out = replace(table, literal_rows=_values(answer.rows))
            self._try(self.case.with_table(table, spelled_out))

    def _try(self, case: Case) -> bool:
        difference = self._run(case).difference
        if not difference or difference.kind != self.difference.kind:
            return False
        self.case, self.difference = case, difference
        return True

    def _run(self, case: Case) -> Judgement:
        step = case.command.step(case.settings)
        is_ahead_of_time = self._judge.backend == "objects" and not step.is_change
        setup = Setup(
            case.database.statements(), [step.sql] * is_ahead_of_time, case.setup_settings
        )
        if case.changes or setup != self._loaded:
            self._loaded = None
            if (opened := self._judge.open(setup)).verdict is not Verdict.SAME_ROWS:
                return opened
        for change in case.changes:
            if not step.is_change:
                self._judge.run(step)
            self._judge.run(Command(change, is_change=True).step(case.settings))
        judgement = self._judge.run(step)
        self._loaded = None if case.changes or step.is_change or judgement.ends_episode else setup
        return judgement
