"""From measurements, which are made up here, to reports, saved runs and charts."""

from dataclasses import replace
from datetime import datetime
from xml.etree import ElementTree

import duckdb
import pytest

from bench import bandwidth, chart, record, report, scaling
from bench.comparison import Comparison, find_earlier, loading_hash
from bench.engines import Settings
from bench.expected import Digest, Expected, difference, expect
from bench.measure import Loaded, Measurement, Rules
from bench.options import parse
from bench.suite import Suite, SuiteError

SUITE = Suite("Made <up>", ["CREATE TABLE t (a INTEGER)"], {"a": "SELECT 1", "b": "SELECT 2"})
RULES = Rules(Settings(threads=2), runs=2, timeout=30)


def measured(engine, peak_bytes=10**9, failures=(), **runs):
    return Measurement(engine, Loaded("1.0", 1.0, None), peak_bytes, runs, dict(failures))


COMPARISON = Comparison(
    SUITE.title,
    loading_hash(SUITE),
    SUITE.queries,
    RULES,
    subject=measured("tqpc", 5 * 10**8, a=[4, 2, 1], b=[0.5, 1, 3]),
    reference=measured("DuckDB", a=[8, 8, 8], b=[4, 2, 2]),
    others=[
        measured("Hyper", a=[9, 9, 9], b=[1, 1, 1]),
        measured("Polars", failures={"b": "unsupported function"}, a=[4, 4, 4]),
    ],
    absent={"Another": "the package another is not installed"},
    expected={},
)


def save(path, *comparisons, hardware="A machine"):
    record.write(record.Record("./dev bench", datetime(2024, 1, 1), hardware, [*comparisons]), path)
    return str(path)


def test_the_report_has_ratios_and_gaps(capsys):
    report.show(COMPARISON)
    printed = capsys.readouterr().out
    for line in [
        "- warm: 4.00x DuckDB (geometric mean of 2); the worst query is b, at 2.00x",
        "- cold: 4.00x DuckDB (geometric mean of 2); the worst query is a, at 2.00x",
        "- warm: 4.00x Polars (geometric mean of 1)",
        "- warm: 2.00x the fastest other peer at each query (geometric mean of 2)",
        "- Polars has no time for b: unsupported function",
        "- Another did not run: the package another is not installed",
        "- peak memory: 50% of DuckDB's",
    ]:
        assert line in printed
    assert "NOT THE SAME RUN" not in printed


def test_figures_from_two_runs_are_marked(capsys):
    report.show(replace(COMPARISON, same_run=False))
    assert "NOT THE SAME RUN" in capsys.readouterr().out


def test_a_saved_run_still_judges_results(tmp_path):
    sql = (
        "SELECT 1.50, 1 / 3, 'nan'::DOUBLE, 2::HUGEINT << 100, NULL, true, 'é', 'a'::BLOB, "
        "DATE '2024-02-29', TIMESTAMP '2024-02-29 01:02:03.4', TIME '01:02:03'"
    )
    with duckdb.connect() as trusted:
        right, wrong = (
            trusted.execute(q).to_arrow_table() for q in (sql, sql.replace("1.50", "1.5"))
        )
        expected = {
            "a": expect(trusted, sql, right),
            "b": Expected(right.schema, Digest.of(right, [0])),
        }
    save(tmp_path / "run.json", replace(COMPARISON, expected=expected))
    [kept] = record.read(tmp_path / "run.json").comparisons
    assert replace(kept, expected={}) == COMPARISON
    for name in expected:
        assert difference(kept.expected[name], right) is None
        assert difference(kept.expected[name], wrong)


@pytest.mark.parametrize(
    "text", ["", "[]", '{"type": "Record"}', '{"type": "Decimal", "value": "x"}']
)
def test_another_file_is_refused(tmp_path, text):
    (tmp_path / "run.json").write_text(text)
    with pytest.raises(SuiteError, match="is not what --json writes"):
        record.read(tmp_path / "run.json")


def test_an_earlier_run_must_be_of_the_same_work():
    assert (
        find_earlier(replace(SUITE, queries={"b": "SELECT 2"}), RULES, [COMPARISON]) is COMPARISON
    )
    for suite, rules in [
        (replace(SUITE, queries={"b": "SELECT 3"}), RULES),
        (replace(SUITE, loading=[]), RULES),
        (SUITE, RULES.with_threads(1)),
    ]:
        with pytest.raises(SuiteError, match="the earlier run does not have"):
            find_earlier(suite, rules, [COMPARISON])


def test_the_chart_puts_each_query_at_its_ratio(tmp_path):
    chart.main([save(tmp_path / "run.json", COMPARISON), "-o", str(tmp_path / "chart.svg")])
    picture = ElementTree.parse(tmp_path / "chart.svg").getroot()
    labels = {label.text: label.get("x") for label in picture.iterfind("{*}text")}
    dots = [dot.get("cx") for dot in picture.iterfind("{*}circle[@class='ours']")]
    assert dots == [labels["8x"], labels["2x"]]
    assert {"Made <up>, 2 threads", "4.0x", "worst 2.00x", "1 of 2 queries"} <= labels.keys()


def test_the_chart_refuses_runs_that_cannot_be_compared(tmp_path):
    output = ["-o", str(tmp_path / "chart.svg")]
    with pytest.raises(SuiteError, match="--against"):
        chart.main([save(tmp_path / "a.json", replace(COMPARISON, same_run=False)), *output])
    runs = [save(tmp_path / f"{name}.json", COMPARISON, hardware=name) for name in "ab"]
    with pytest.raises(SuiteError, match="different machines"):
        chart.main([*runs, *output])


@pytest.mark.parametrize(("speed_up", "threads", "share"), [(2, 2, 0), (1, 8, 1), (1.6, 2, 0.25)])
def test_the_serial_share_follows_amdahl(speed_up, threads, share):
    assert scaling.serial_share(speed_up, threads) == pytest.approx(share)


def test_the_step_that_loses_most_is_not_the_longest():
    steps = "{:9.3f} ms   100 rows  scan t [{}]\n{:9.3f} ms  5 rows  merge groups\n0.1 ms  plan\n"
    alone, together = steps.format(100, "cheap", 4), steps.format(51, "optimised", 6)
    assert scaling.worst_step(alone, together, 2) == "merge groups: 4.0 to 6.0 ms"


def test_a_scan_reads_the_stored_widths():
    kernels = "table @t rows 9 {\n  a i16 [1, 2]\n  b f64\n}\ntable @u rows 1 {\n  c text\n}\n"
    assert bandwidth.bytes_per_row(kernels, "t") == 10
    for table in "uv":
        with pytest.raises(SuiteError, match="do not give the widths"):
            bandwidth.bytes_per_row(kernels, table)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("tpch --peers sqlite", "there is no peer sqlite"),
        ("tpch -s 0", "must be above 0"),
        ("latency --json run.json", "--json does not apply to latency"),
        ("tpch --scaling --threads 1", "at least two threads"),
        ("tpch --growth --data here", "takes no --data"),
        ("tpch --growth --scaling", "not allowed with"),
        ("tpch --json absent/run.json", "there is no folder absent"),
    ],
)
def test_options_that_make_no_sense_are_refused(arguments, message, capsys):
    with pytest.raises(SystemExit):
        parse(arguments.split(), ["tpch"], ["latency"])
    assert message in capsys.readouterr().err
