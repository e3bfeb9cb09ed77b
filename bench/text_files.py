"""How fast CSV and JSON lines are loaded, and queried where they lie."""

import sys
import time
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bench import report, tpc
from bench.engines import REFERENCE, SUBJECT, Engine
from bench.markdown import table
from bench.measure import Rules, required
from bench.ratios import Seconds, ratios_of, summarise
from bench.suite import CACHE, Suite, SuiteError, choose, new_folder, quoted, table_files


class Case(NamedTuple):
    file: str
    rows: str  # a query, in which the tables of TPC-H are views
    written_with: str
    summed: str  # the column that the query in place reads


MEASURES = """
    SELECT hash(o_orderkey) % 100000 AS sensor,
        o_orderdate + to_seconds(o_custkey % 86400) AS taken,
        o_totalprice / 7 AS level, CASE WHEN o_custkey % 5 > 0 THEN sin(o_custkey) END AS drift,
        o_orderstatus = 'F' AS closed
    FROM orders"""
CASES = {
    "lineitem": Case("lineitem.csv", "FROM lineitem", "FORMAT csv", "l_partkey"),
    "all_quoted": Case("quoted.csv", "FROM orders", "DELIMITER ';', FORCE_QUOTE *", "o_custkey"),
    "measures": Case("measures.csv", MEASURES, "FORMAT csv", "sensor"),
    "json_lines": Case("orders.jsonl", "FROM orders", "FORMAT json", "o_custkey"),
}


def write_files(folder: Path, parquet: Path) -> None:
    import duckdb

    print(f"Writing text files in {folder}", file=sys.stderr)
    with duckdb.connect() as connection, new_folder(folder) as partial:
        for name, paths in table_files(parquet).items():
            connection.read_parquet([str(path) for path in paths]).create_view(name)
        for case in CASES.values():
            target = quoted(partial / case.file)
            connection.execute(f"COPY ({case.rows}) TO {target} ({case.written_with})")


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def summary(engine: Engine) -> list[object]:
    """Of each column of the loaded table: its name, and a few exact aggregates."""
    names = engine.fetch("FROM t LIMIT 0").column_names
    forms = ["count({})", "count(DISTINCT {})", "min({})", "max({})"]
    items = ", ".join(form.format(name) for name in names for form in forms)
    values = engine.fetch(f"SELECT {items} FROM t").columns
    return [*names, *(column[0].as_py() for column in values)]


def run_case(engine: Engine, case: Case, folder: Path, runs: int) -> tuple[float, float, object]:
    """The best times of loading and of querying, and what both gave."""
    path = quoted(folder / case.file)
    dropping = Suite("", ["DROP TABLE IF EXISTS t"], {})
    loading = Suite("", [f"CREATE TABLE t AS FROM {path}"], {})
    sql = f"SELECT CAST(sum({case.summed}) AS BIGINT) AS total FROM {path}"
    loads, queries = [], []
    for _ in range(runs):
        engine.load(dropping)
        loads.append(seconds_of(lambda: engine.load(loading)))
        queries.append(seconds_of(lambda: engine.fetch(sql)))
    return min(loads), min(queries), (summary(engine), engine.fetch(sql).to_pylist())


def run(options: Namespace, rules: Rules) -> bool:
    if options.data:
        raise SuiteError("csv writes its own files, so it takes no --data")
    names = list(choose(dict.fromkeys(CASES, ""), options.only))
    folder = CACHE / f"csv-{options.scale_factor:g}"
    if not folder.exists():
        write_files(folder, tpc.data_folder("tpch", options.scale_factor))

    rules = replace(rules, settings=replace(rules.settings, device="cpu"))
    loading: dict[str, Seconds] = {REFERENCE: {}, SUBJECT: {}}
    querying: dict[str, Seconds] = {REFERENCE: {}, SUBJECT: {}}
    expected: dict[str, object] = {}
    for engine in (REFERENCE, SUBJECT):
        with required(engine, Suite("", [], {}), rules) as session:
            for name in names:
                outcome = session.worker.call(run_case, CASES[name], folder, rules.runs)
                loading[engine][name], querying[engine][name], answer = outcome
                if expected.setdefault(name, answer) != answer:
                    raise SuiteError(f"{name} differs from {REFERENCE}, so no time is reported")

    print(report.heading(f"Text files at scale factor {options.scale_factor:g}", rules))
    for title, seconds in (("Loading", loading), ("Summing one column in place", querying)):
        ratios = ratios_of(seconds[SUBJECT], seconds[REFERENCE])
        columns = {
            "file": names,
            "MB": [f"{(folder / CASES[name].file).stat().st_size / 1e6:.0f}" for name in names],
            **{f"{engine} ms": report.milliseconds(names, seconds[engine]) for engine in seconds},
            "ratio": [f"{ratios[name]:.2f}" for name in names],
        }
        print("", f"{title}: {summarise(ratios, REFERENCE)}.", "", table(columns), sep="\n")
    return True
