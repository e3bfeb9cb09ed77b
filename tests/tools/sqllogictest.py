"""Runs SQLite's sqllogictest files side by side: select1 to select5, and all of random/.

Their answers follow SQLite, and a few of their queries are not standard SQL. A record that
tqpc fails is therefore put to DuckDB, and is excused only if DuckDB fails it too.
"""

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import duckdb
from oracle import check_record, in_force, read_records

CHECKOUT = Path(__file__).resolve().parents[2]
CORPUS = CHECKOUT.parent / "shared" / "data" / "sqllogictest"
AS_SQLITE = {"integer_division": "true", "default_null_order": "nulls_first_on_asc_last_on_desc"}


@dataclass
class Outcome:
    passed: int = 0
    excused: int = 0
    failures: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.passed} passed, {len(self.failures)} failed, {self.excused} excused"


def failed_by_duckdb(path: Path, lines: set[int]) -> set[int]:
    """Runs the queries that start on these lines, and every statement."""
    with duckdb.connect(config={"threads": 1, **AS_SQLITE}) as connection:
        return lines & {
            record.line
            for record in in_force(read_records(path))
            if record.line in lines or record.header[0] == "statement"
            if check_record(connection, record, fill=False)
        }


def run_file(command: list[str], path: Path) -> Outcome:
    run = subprocess.run([*command, path], capture_output=True, errors="replace", check=False)
    tally = re.search(r"^(\d+) passed, (\d+) failed\n\Z", run.stdout, re.MULTILINE)
    if not tally or run.stderr:
        return Outcome(failures=[f"{path}: slt ended with status {run.returncode}\n{run.stderr}"])

    heading = rf"^(?={re.escape(str(path))}:(\d+): failed)"
    _, *parts = re.split(heading, run.stdout[: tally.start()], flags=re.MULTILINE)
    reports = dict(zip(map(int, parts[::2]), parts[1::2], strict=True))
    assert len(reports) == int(tally[2])
    excused = failed_by_duckdb(path, set(reports)) if reports else set()
    failures = [report for line, report in reports.items() if line not in excused]
    return Outcome(int(tally[1]), len(excused), failures)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="FILE", help=f"default: those in {CORPUS}")
    add("--slt", default=str(CHECKOUT / "build" / "slt"), metavar="PROGRAM")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="a setting of tqpc")
    add("--records", metavar="N", help="stop after the first N records of each file")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), metavar="N")
    options = parser.parse_args()
    options.files = options.files or [
        *sorted(CORPUS.glob("select*.test")),
        *sorted(CORPUS.glob("random/*/*.test")),
    ]
    if not options.files:
        parser.error(f"{CORPUS} is absent")
    return options


def main() -> int:
    options = parse_options()
    settings = [*(f"{name}={value}" for name, value in AS_SQLITE.items()), *options.set]
    command = [options.slt, *(f"--set={setting}" for setting in settings)]
    if options.records:
        command.append(f"--records={options.records}")

    total = Outcome()
    with ThreadPoolExecutor(options.jobs) as pool:
        outcomes = pool.map(partial(run_file, command), options.files)
        for path, outcome in zip(options.files, outcomes, strict=True):
            print(*outcome.failures, f"{path}: {outcome}", sep="", flush=True)
            total.passed += outcome.passed
            total.excused += outcome.excused
            total.failures += outcome.failures
    print(f"In all: {total}")
    return 1 if total.failures else 0


if __name__ == "__main__":
    sys.exit(main())
