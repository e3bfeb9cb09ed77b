"""What a run has covered: verdicts, data, language, and the specialisations that fired."""

import re
from collections import Counter
from dataclasses import dataclass, field

from .episodes import Episode
from .judge import Judgement, Verdict
from .steps import Step

# Each is counted by its text, in queries that gave rows.
CONSTRUCTS = (
    *("LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "SEMI JOIN", "ANTI JOIN", "NATURAL", "USING"),
    *("LATERAL", "EXISTS", "IN (SELECT", "ANY (", "UNION", "EXCEPT", "EXCEPT ALL", "INTERSECT"),
    *("INTERSECT ALL", "GROUP BY", "HAVING", "ROLLUP", "CUBE", "GROUPING SETS", "DISTINCT"),
    *(
        "FILTER",
        "OVER (",
        "ROWS BETWEEN",
        "RANGE BETWEEN",
        "GROUPS BETWEEN",
        "DISTINCT ON",
        "QUALIFY",
        "WITH",
        "RECURSIVE",
    ),
    *("LIMIT", "arg_m", "string_agg", "quantile", "stddev", "regexp", "$p"),
)


def _listing(title: str, counts: Counter[str]) -> str:
    return f"{title}: " + ", ".join(f"{name} {count}" for name, count in sorted(counts.items()))


@dataclass
class Counters:
    verdicts: Counter[Verdict] = field(default_factory=Counter)  # of each query's first run
    later: Counter[Verdict] = field(default_factory=Counter)  # of changes, and of runs after them
    unanswered: Counter[str] = field(default_factory=Counter)  # by DuckDB's message
    data: Counter[str] = field(default_factory=Counter)
    language: Counter[str] = field(default_factory=Counter)
    fired: Counter[str] = field(default_factory=Counter)
    optimised: int = 0

    @property
    def compared(self) -> int:
        return self.verdicts.total() - self.verdicts[Verdict.NO_ORACLE]

    def total(self, verdict: Verdict) -> int:
        return self.verdicts[verdict] + self.later[verdict]

    @property
    def share_with_rows(self) -> float:
        return self.verdicts[Verdict.SAME_ROWS] / max(self.compared, 1)

    def count_episode(self, episode: Episode) -> None:
        self.data[f"{episode.size} database"] += 1
        for table in episode.database.tables:
            self.data["empty table"] += table.row_count == 0
            self.data.update(shape for column in table.columns for shape in column.shapes)

    def count(self, step: Step, judgement: Judgement, is_first_run: bool) -> None:
        (self.verdicts if is_first_run else self.later)[judgement.verdict] += 1
        if judgement.verdict is Verdict.NO_ORACLE:
            self.unanswered[re.sub(r"\d+", "N", str(judgement.expected))[:100]] += 1
            return
        self.optimised += is_first_run and step.settings["tier"] == "optimised"
        if step.is_change:
            self.language[step.sql.partition(" ")[0]] += 1
        elif judgement.verdict is Verdict.SAME_ROWS:
            self.language.update(text for text in CONSTRUCTS if text in step.sql)
        if judgement.actual:
            self.fired.update(judgement.actual.notes)

    def report(self) -> str:
        lines = [f"{'':46}{'queries':>8}{'changes and second runs':>25}"]
        lines += (f"{v.value:46}{self.verdicts[v]:8}{self.later[v]:25}" for v in Verdict)
        lines += (f"  DuckDB gave {why} ({count})" for why, count in self.unanswered.most_common())
        lines += _listing("data", self.data), _listing("language", self.language)
        lines.append(_listing("fired", self.fired))
        lines.append(
            f"{self.compared} queries compared, {self.optimised} with optimised code forced; "
            f"{self.share_with_rows:.0%} gave rows; {self.total(Verdict.DIFFERENT)} differences"
        )
        return "\n".join(lines)
