"""Plays episodes one after another, and reports each difference."""

import itertools
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

from .answers import Answer, Difference
from .counters import Counters
from .draw import Draw
from .episodes import Command, Episode, draw_episode, size_of
from .judge import Judge, Judgement, Verdict
from .record import records
from .replay import write_episode
from .settings import PLAIN, draw_settings, draw_setup_settings
from .shrink import Case, Shrinker
from .steps import Setup, Step
from .tree import Node

# A run fails if DuckDB leaves more of its statements than this without an answer.
_MOST_UNANSWERED = 0.01
# Of the queries that read a changed table. For an object, running all again costs nothing.
_REPEATED_SHARE = 0.25
# To learn which passes change a query takes as long as planning it, so later ones are not asked.
_TRACED_QUERIES = 3000


@dataclass(frozen=True)
class Options:
    queries: int = 1000
    seed: int = 1
    backend: str = "jit"
    size: str | None = None
    optimised: float = 0.1
    without: frozenset[str] = frozenset()
    differences: int = 1  # to stop after
    shrink_seconds: float = 60
    write: Path | None = None
    show: Collection[str] = ()  # names of verdicts

    def episode(self, seed: int) -> Episode:
        """Only the JIT on a CPU has regular expressions."""
        is_portable = self.backend != "jit" or self.write
        without = self.without | {"regex"} if is_portable else self.without
        return draw_episode(seed, self.size or size_of(seed), without)


@dataclass(frozen=True)
class Finding:
    seed: int
    case: Case
    difference: Difference
    remark: str

    def __str__(self) -> str:
        lines = f"Seed {self.seed} shows {self.difference}\n{self.remark}".splitlines()
        return "".join(f"# {line}\n" for line in lines) + "\n" + records(self.case)


@dataclass
class Hunt:
    options: Options
    say: Callable[[str], None] = print
    counters: Counters = field(default_factory=Counters)
    findings: list[Finding] = field(default_factory=list)

    def run(self) -> bool:
        """Returns whether all is well."""
        judge = Judge(self.options.backend)
        try:
            for seed in itertools.count(self.options.seed):
                if self._has_failed() or self.counters.compared >= self.options.queries:
                    break
                for case, difference in self._play(judge, seed):
                    self._report(judge, seed, case, difference)
        finally:
            status = judge.close()
        if status:
            self.say(f"tqpc's process ended with status {status}")
        return not (self.findings or status or self._lacks_oracle())

    def _lacks_oracle(self) -> bool:
        unanswered = self.counters.total(Verdict.NO_ORACLE)
        return unanswered > _MOST_UNANSWERED * self.options.queries + 1

    def _has_failed(self) -> bool:
        differences = self.counters.total(Verdict.DIFFERENT)
        return differences >= self.options.differences or self._lacks_oracle()

    def _schedule(self, episode: Episode, draw: Draw) -> list[tuple[Command, Step, bool]]:
        """The commands to run, each with its step and whether it is the first run of a query."""
        options, schedule = self.options, []
        steps: dict[Node, Step] = {}
        is_traced = self.counters.compared < _TRACED_QUERIES
        wanted = options.queries - self.counters.compared
        for command in episode.commands:
            if command.node in steps:
                if draw.chance(_REPEATED_SHARE) or options.backend == "objects":
                    schedule.append((command, steps[command.node], False))
            elif command.is_change or wanted > 0:
                is_optimised = draw.chance(options.optimised) and options.backend == "jit"
                steps[command.node] = command.step(draw_settings(draw, is_optimised, is_traced))
                schedule.append((command, steps[command.node], not command.is_change))
                wanted -= not command.is_change
        return schedule

    def _play(self, judge: Judge, seed: int) -> list[tuple[Case, Difference]]:
        episode, draw = self.options.episode(seed), Draw(f"settings {seed}")
        loading, schedule = draw_setup_settings(draw), self._schedule(episode, draw)
        queries = [step.sql for _, step, is_first_run in schedule if is_first_run]
        setup = Setup(episode.database.statements(), queries, loading)
        self.counters.count_episode(episode)
        opened = judge.open(setup)
        if opened.verdict is not Verdict.SAME_ROWS:
            self._count(seed, Step("\n".join(setup.statements), settings=PLAIN), opened, False)
            case = Case(episode.database, (), Command(Node(("SELECT 1 AS one",))), PLAIN, loading)
            return [(case, opened.difference)] if opened.difference else []

        found = []
        changes: list[Node] = []
        answered: list[tuple[Step, Answer]] = []
        for command, step, is_first_run in schedule:
            judgement = judge.run(step)
            self._count(seed, step, judgement, is_first_run)
            if judgement.difference:
                case = Case(episode.database, tuple(changes), command, step.settings, loading)
                found.append((case, judgement.difference))
            is_settled = judgement.verdict not in (Verdict.NO_ORACLE, Verdict.DIFFERENT)
            if is_settled:
                answered.append((step, judgement.expected))
            if judgement.ends_episode or self._has_failed() or (step.is_change and not is_settled):
                break
            changes += [command.node] * step.is_change
        if self.options.write:
            write_episode(self.options.write / f"{seed:06}.json.gz", setup, answered)
        return found

    def _count(self, seed: int, step: Step, judgement: Judgement, is_first_run: bool) -> None:
        self.counters.count(step, judgement, is_first_run)
        if judgement.verdict.name in self.options.show:
            self.say(
                f"# Seed {seed}, {judgement.verdict.value}: {judgement.expected}\n{step.sql}\n"
            )

    def _report(self, judge: Judge, seed: int, case: Case, difference: Difference) -> None:
        shrinker = Shrinker(judge, case, difference, self.options.shrink_seconds)
        if not shrinker.shrink():
            remark = "It does not show when the query runs alone."
        elif self.options.backend != "objects" and (suspects := shrinker.suspects()):
            remark = f"It goes without any one of these passes: {', '.join(suspects)}."
        else:
            remark = ""
        self.findings.append(Finding(seed, shrinker.case, shrinker.difference, remark))
        self.say(str(self.findings[-1]))
