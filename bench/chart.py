"""Draws the warm ratios of saved runs as one SVG chart.

Each suite has a row for each engine, on a logarithmic axis on which DuckDB is 1. A dot is a query,
and a bar is their geometric mean. The picture has its own background, and follows the reader's
choice of light or dark.
"""

import argparse
import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from bench import record
from bench.comparison import Comparison
from bench.engines import REFERENCE, SUBJECT
from bench.ratios import ratios_of
from bench.suite import SuiteError

WIDTH, MARGIN = 820, 20
LEFT, RIGHT = 100, 620  # the ends of the axis
TOP, LINE, GAP = 80, 22, 10
# Ratios beyond these are drawn at the ends of the axis, so that one query cannot squeeze the rest.
LEAST_POWER, GREATEST_POWER = -4, 7

STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.page { fill: #ffffff } .grid { stroke: #d8dee4 } .one { stroke: #59636e }
.title { font-size: 16px; font-weight: 600 } .suite { font-weight: 600 } .note { fill: #59636e }
.ours { fill: #0969da } .theirs { fill: #bc4c00 } circle { fill-opacity: 0.4 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 }
  .page { fill: #0d1117 } .grid { stroke: #30363d } .one { stroke: #9198a1 } .note { fill: #9198a1 }
  .ours { fill: #58a6ff } .theirs { fill: #f0883e }
}
"""


@dataclass(frozen=True)
class Axis:
    powers: range  # of two

    @classmethod
    def covering(cls, ratios: Sequence[float]) -> "Axis":
        least = max(LEAST_POWER, math.floor(math.log2(min(0.5, *ratios))))
        greatest = min(GREATEST_POWER, math.ceil(math.log2(max(2, *ratios))))
        return cls(range(least, greatest + 1))

    def x(self, ratio: float) -> float:
        along = (math.log2(ratio) - self.powers[0]) / (len(self.powers) - 1)
        return LEFT + (RIGHT - LEFT) * min(max(along, 0), 1)


def text(x: float, y: float, words: str, style: str = "", anchor: str = "start") -> str:
    return (
        f'<text x="{x:.1f}" y="{y}" class="{style}" text-anchor="{anchor}">{escape(words)}</text>'
    )


def rows_of(comparison: Comparison) -> dict[str, dict[str, float]]:
    reference = comparison.reference.seconds("warm")
    engines = comparison.subject, *comparison.others
    return {
        each.engine: ratios_of(each.seconds("warm"), reference) for each in engines if each.runs
    }


def caption(comparison: Comparison) -> str:
    settings = comparison.rules.settings
    notes = [note for note in (settings.device, settings.target) if note not in ("cpu", "native")]
    return ", ".join([comparison.title, f"{settings.threads} threads", *notes])


def draw_grid(axis: Axis, top: int, bottom: int) -> Iterator[str]:
    for power in axis.powers:
        x, style = axis.x(2**power), "grid" if power else "one"
        yield f'<line x1="{x:.1f}" x2="{x:.1f}" y1="{top}" y2="{bottom}" class="{style}"/>'


def draw_row(
    axis: Axis, y: int, engine: str, ratios: dict[str, float], count: int
) -> Iterator[str]:
    style, mean = (
        "ours" if engine == SUBJECT else "theirs",
        statistics.geometric_mean(ratios.values()),
    )
    yield text(LEFT - GAP, y + 4, engine, anchor="end")
    for ratio in ratios.values():
        yield f'<circle cx="{axis.x(ratio):.1f}" cy="{y}" r="3.5" class="{style}"/>'
    yield f'<rect x="{axis.x(mean) - 1.5:.1f}" y="{y - 9}" width="3" height="18" class="{style}"/>'
    yield text(RIGHT + 56, y + 4, f"{mean:.1f}x", "suite", "end")
    rest = f"worst {min(ratios.values()):.2f}x"
    yield text(
        RIGHT + 66,
        y + 4,
        rest if len(ratios) == count else f"{len(ratios)} of {count} queries",
        "note",
    )


def draw(comparisons: Sequence[Comparison], hardware: str) -> str:
    suites = [rows_of(comparison) for comparison in comparisons]
    axis = Axis.covering(
        [x for rows in suites for ratios in rows.values() for x in ratios.values()]
    )
    title = f"Speed as a multiple of {REFERENCE}'s"
    parts = [
        text(MARGIN, 30, title, "title"),
        text(
            MARGIN,
            50,
            "Warm, with tables in memory. A dot is a query, and a bar is the geometric mean.",
            "note",
        ),
    ]
    y = TOP
    for comparison, rows in zip(comparisons, suites, strict=True):
        parts.append(text(MARGIN, y, caption(comparison), "suite"))
        parts += draw_grid(axis, y + 7, y + 7 + LINE * len(rows))
        for engine, ratios in rows.items():
            y += LINE
            parts += draw_row(axis, y - 4, engine, ratios, len(comparison.queries))
        y += LINE + GAP
    for power in axis.powers:
        label = f"{2**power}x" if power >= 0 else f"1/{2**-power}"
        parts.append(text(axis.x(2**power), y - GAP, label, "note" if power else "", "middle"))
    parts.append(text(MARGIN, y + 2 * GAP, hardware, "note"))
    size = f'width="{WIDTH}" height="{y + 2 * MARGIN}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {WIDTH} {y + 2 * MARGIN}" '
        f'role="img">\n<title>{title}</title>\n<style>{STYLE}</style>\n'
        f'<rect {size} rx="6" class="page"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="./dev bench chart", description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN.json", help="from --json")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.svg")
    options = parser.parse_args(arguments)
    records = [record.read(path) for path in options.runs]
    comparisons = [comparison for each in records for comparison in each.comparisons]
    if not all(comparison.same_run for comparison in comparisons):
        raise SuiteError("a run made with --against cannot be drawn, as its peers ran earlier")
    if len({each.hardware for each in records}) > 1:
        raise SuiteError("the runs were made on different machines")
    options.output.write_text(draw(comparisons, records[0].hardware))
