"""The bundle's report, with made-up figures, which no rehearsal gives it."""

import json
from pathlib import Path

import pytest

from bundle.report import Findings, Report


def begin(report: Report, name: str) -> Findings:
    findings = Findings(report, name)
    findings.begin("abc123", "a made-up GPU")
    return findings


@pytest.mark.parametrize(
    ("part", "figure", "value", "line", "verdict"),
    [
        ("tpch-100", "total", 349.0, 0, "met"),
        ("tpch-100", "total", 351.0, 0, "missed"),
        ("tpch-10", "total", 35.0, 0, "not measured"),
        ("scans-100", "q01 share", 71.0, 2, "met"),
        ("scans-100", "q01 share", 69.0, 2, "missed"),
    ],
)
def test_figure_is_judged(
    tmp_path: Path, part: str, figure: str, value: float, line: int, verdict: str
) -> None:
    report = Report(tmp_path, rehearsal=False)
    begin(report, part).figure(figure, value)
    assert json.loads(report.path("json").read_text())["targets"][line]["verdict"] == verdict
    assert (str(value) in report.path("md").read_text()) == (verdict != "not measured")


def test_part_replaces_only_its_own_earlier_run(tmp_path: Path) -> None:
    for name, note in [("sql", "stale"), ("join", "kept"), ("sql", "fresh")]:
        begin(Report(tmp_path, rehearsal=False), name).note(note)
    parts = Report(tmp_path, rehearsal=False).parts()
    assert [part["notes"] for part in parts.values()] == [["fresh"], ["kept"]]


@pytest.mark.parametrize("rehearsal", [False, True])
def test_only_a_rehearsal_withholds_timings(tmp_path: Path, rehearsal: bool) -> None:
    report = Report(tmp_path, rehearsal)
    findings = begin(report, "ssb-100")
    findings.figure("total", 12.5)
    findings.row({"rows": 777, "warm ms": 12.5})
    findings.timed_text("steps", "12.500 ms 777 rows")
    for suffix in ("md", "json"):
        text = report.path(suffix).read_text()
        assert text.count("777") == 2
        assert ("12.5" in text) != rehearsal
