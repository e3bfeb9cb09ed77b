"""Runs benchmark suites on tqpc and its peers, checks the results, and reports the times."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from bench import aot, clickbench, job, join, mixed, report, sparse, ssb, tpcds, tpch
from bench.engines import PEERS, SUBJECT
from bench.measure import Measurement, Rules, measure, rows_of
from bench.suite import Suite, SuiteError

SUITES: dict[str, Callable[[argparse.Namespace], Suite]] = {
    "tpch": tpch.prepare,
    "ssb": ssb.prepare,
    "tpcds": tpcds.prepare,
    "clickbench": clickbench.prepare,
    "tpch-sparse": sparse.prepare,
    "mixed": mixed.FIRST.prepare,
}
# Each of these reports for itself, and returns whether it succeeded.
PROGRAMS: dict[str, Callable[[argparse.Namespace], bool]] = {
    "aot": aot.run,
    "job": job.run,
    "join": lambda _: join.run(),
}
NAMES = [*SUITES, *PROGRAMS]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"{', '.join(NAMES)} (default: all)")
    add("-s", "--scale-factor", type=float, default=1.0, metavar="N", help="default: 1")
    add("--device", default="cpu", help="for tqpc: cpu (the default), cuda, cuda:N or cuda:all")
    add("--threads", type=positive, default=2, metavar="N", help="default: 2")
    add("--runs", type=positive, default=5, metavar="N", help="warm runs per query (default: 5)")
    add("--queries", type=Path, metavar="FOLDER", help="default: the suite's, in ../shared/data")
    add("--only", type=lambda text: text.split(","), metavar="NAMES", help="such as q01,q06")
    add("--data", type=Path, metavar="FOLDER", help="Parquet files to load")
    add("--scale-q11", action="store_true", help="divide q11's fraction by the scale factor")
    options = parser.parse_args()
    for name in options.suites:
        if name not in NAMES:
            parser.error(f"there is no suite {name}; there are {', '.join(NAMES)}")
    if (options.queries or options.only or options.data) and len(options.suites) != 1:
        parser.error("name one suite with --queries, --only or --data")
    return options


def check_device(device: str) -> None:
    """Fails before any data is made. tqpc is loaded only where it is asked about a GPU."""
    if device == "cpu":
        return
    import tqpc

    try:
        tqpc.connect(device=device).close()
    except tqpc.Error as error:
        raise SuiteError(str(error).removeprefix("error: ")) from error


def differences(subject: Measurement, peer: Measurement) -> list[str]:
    return [
        f"{name} differs from {peer.engine}: {problem}"
        for name, answers in peer.answers.items()
        if (problem := answers.difference(rows_of(subject.queries[name].result)))
    ]


def benchmark(suite: Suite, rules: Rules) -> bool:
    """Reports no time unless every result agrees."""
    measurements = []
    for engine in (SUBJECT, *PEERS):
        print(f"Running {engine}", file=sys.stderr)
        measurements.append(measure(engine, suite, rules))
    subject, *peers = measurements

    if problems := [problem for peer in peers for problem in differences(subject, peer)]:
        print(*problems, sep="\n", file=sys.stderr)
        return False
    gpus = "" if rules.device == "cpu" else f"\n{SUBJECT} ran on {rules.device}: {report.gpus()}."
    print(
        f"\n{suite.title}, {rules.threads} threads, best of {rules.runs} warm runs. "
        f"All results agree.\n{report.hardware()}.{gpus}",
        *(report.times(subject, peer) for peer in peers),
        report.resources(measurements),
        *(report.summary(subject, peer) for peer in peers),
        sep="\n\n",
    )
    return True


def main() -> int:
    options = parse_options()
    names = options.suites or NAMES
    try:
        check_device(options.device)
        suites = [SUITES[name](options) for name in names if name in SUITES]
        rules = Rules(options.threads, options.runs, options.device)
        outcomes = [benchmark(suite, rules) for suite in suites]
        outcomes += [PROGRAMS[name](options) for name in names if name in PROGRAMS]
    except SuiteError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
