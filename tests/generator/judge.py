"""Runs a statement in both engines, and gives it exactly one verdict."""

from dataclasses import dataclass, replace
from enum import Enum

from .answers import Answer, Difference, Outcome, compare
from .backends import BACKENDS, SECONDS
from .oracle import UNOPTIMISED, Oracle
from .remote import Remote
from .steps import Setup, Step

_ORACLE_SECONDS = 20
_USABLE = (Outcome.ROWS, Outcome.DATA_ERROR)


class Verdict(Enum):
    SAME_ROWS = "the same rows"
    BOTH_EMPTY = "no rows in either"
    BOTH_FAIL = "a data error in both"
    ARBITRATED = "the same as DuckDB's with its optimiser off"
    NO_ORACLE = "no answer from DuckDB"
    DIFFERENT = "a difference"


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    expected: Answer
    actual: Answer | None = None
    difference: Difference | None = None
    ends_episode: bool = False  # an engine must be opened again


def _is_spent(answer: Answer) -> bool:
    return answer.outcome in (Outcome.LOST, Outcome.FAULT)


def _agreement(answer: Answer) -> Verdict:
    if answer.outcome is Outcome.DATA_ERROR:
        return Verdict.BOTH_FAIL
    return Verdict.SAME_ROWS if answer.rows else Verdict.BOTH_EMPTY


class Judge:
    def __init__(self, backend: str) -> None:
        self.backend = backend
        self._oracle = Remote(Oracle, _ORACLE_SECONDS)
        self._subject = Remote(BACKENDS[backend], SECONDS[backend])

    def close(self) -> int:
        """Returns the exit status of tqpc's process."""
        self._oracle.close()
        return self._subject.close()

    def open(self, setup: Setup) -> Judgement:
        expected = self._oracle.open(replace(setup, queries=[]))
        if expected.outcome is not Outcome.ROWS:
            return Judgement(Verdict.NO_ORACLE, expected)
        actual = self._subject.open(setup)
        difference = compare(expected, actual, is_ordered=False)
        return Judgement(
            Verdict.DIFFERENT if difference else Verdict.SAME_ROWS, expected, actual, difference
        )

    def run(self, step: Step) -> Judgement:
        first = expected = self._oracle.run(step)
        if first.outcome is Outcome.FAULT:
            expected = self._second_opinion(step, first)
        if expected.outcome not in _USABLE:
            return Judgement(Verdict.NO_ORACLE, first, ends_episode=_is_spent(expected))
        actual = self._subject.run(step)
        difference = compare(expected, actual, step.is_ordered)
        if not difference:
            verdict = _agreement(expected) if expected is first else Verdict.ARBITRATED
            return Judgement(verdict, expected, actual)

        second = self._second_opinion(step, expected) if actual.outcome in _USABLE else expected
        if not compare(second, actual, step.is_ordered):
            return Judgement(Verdict.ARBITRATED, second, actual)
        ends_episode = _is_spent(second) or _is_spent(actual)
        # The query is written so that it cannot fail.
        if (
            not step.may_fail
            and expected.outcome is Outcome.DATA_ERROR
            and actual.outcome is Outcome.ROWS
        ):
            if second.outcome is not Outcome.ROWS:
                return Judgement(Verdict.NO_ORACLE, expected, actual, None, ends_episode)
            expected, difference = second, compare(second, actual, step.is_ordered)
        return Judgement(Verdict.DIFFERENT, expected, actual, difference, ends_episode)

    def _second_opinion(self, step: Step, first: Answer) -> Answer:
        """A change cannot be made twice, so DuckDB makes it with its optimiser off at once."""
        return first if step.is_change else self._oracle.run(replace(step, settings=UNOPTIMISED))

    def ask_oracle(self, sql: str) -> Answer:
        return self._oracle.run(Step(sql))
