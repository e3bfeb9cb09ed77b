"""The command line of `./dev bench`."""

import argparse
import math
from collections.abc import Collection
from pathlib import Path

from bench.engines import OTHER_PEERS, REFERENCE
from bench.scaling import GROWTH

DEFAULT_SUITES = ["tpch", "ssb", "tpcds", "tpch-sparse", "mixed"]


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def amount(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError("must be above 0")
    return float(text)


def other_peers(text: str) -> list[str]:
    """DuckDB judges the results, so it always runs."""
    known = [peer.lower() for peer in (REFERENCE, *OTHER_PEERS)]
    names = text.lower().split(",")
    if unknown := [name for name in names if name not in known]:
        raise argparse.ArgumentTypeError(
            f"there is no peer {unknown[0]}; there are {', '.join(known)}"
        )
    return [peer for peer in OTHER_PEERS if peer.lower() in names]


def make_parser(names: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description="Runs tqpc and its peers, checks the results, and reports the times.",
        epilog="`./dev bench chart RUN.json... -o FILE.svg` draws saved runs.",
    )
    listing = f"{', '.join(names)} (default: {' '.join(DEFAULT_SUITES)})"
    parser.add_argument("suites", nargs="*", default=DEFAULT_SUITES, metavar="SUITE", help=listing)

    add = parser.add_argument_group("data and queries").add_argument
    add("-s", "--scale-factor", type=amount, default=1.0, metavar="N", help="default: 1")
    add("--data", type=Path, metavar="FOLDER", help="Parquet files to load")
    add("--queries", type=Path, metavar="FOLDER", help="default: the suite's own")
    add("--only", type=lambda text: text.split(","), metavar="NAMES", help="such as q01,q06")
    add("--scale-q11", action="store_true", help="divide q11's fraction by the scale factor")

    add = parser.add_argument_group("engines").add_argument
    add(
        "--peers",
        type=other_peers,
        default=[*OTHER_PEERS],
        metavar="NAMES",
        help="default: duckdb,hyper,polars",
    )
    add("--threads", type=count, default=2, metavar="N", help="default: 2")
    add("--runs", type=count, default=5, metavar="N", help="warm runs per query (default: 5)")
    add("--timeout", type=amount, default=30.0, metavar="S", help="of one run (default: 30 s)")
    add("--device", default="cpu", help="for tqpc: cpu (the default), cuda, cuda:N or cuda:all")
    add("--target", default="native", help="for tqpc: native (the default), x86-64-v3, ...")

    add = parser.add_argument_group("output").add_argument
    add("--json", type=Path, metavar="FILE", help="save the times, and DuckDB's results")
    add("--steps", action="store_true", help="print the timed steps of tqpc's queries")

    add = parser.add_argument_group("other runs").add_mutually_exclusive_group().add_argument
    add("--against", type=Path, metavar="FILE", help="run only tqpc, beside a saved run's peers")
    add("--scaling", action="store_true", help="compare tqpc on one thread and on --threads")
    add("--growth", action="store_true", help=f"compare the scale factor with {GROWTH} times it")
    return parser


def parse(
    arguments: list[str], suites: Collection[str], programs: Collection[str]
) -> argparse.Namespace:
    names = [*suites, *programs]
    parser = make_parser(names)
    options = parser.parse_args(arguments)
    for name in options.suites:
        if name not in names:
            parser.error(f"there is no suite {name}; there are {', '.join(names)}")
        for option in ("json", "steps", "against", "scaling", "growth"):
            if name in programs and getattr(options, option):
                parser.error(f"--{option} does not apply to {name}")
    if (options.queries or options.only or options.data) and len(options.suites) != 1:
        parser.error("name one suite with --queries, --only or --data")
    if (options.json or options.steps) and (options.scaling or options.growth):
        parser.error("--json and --steps do not apply to --scaling or --growth")
    if options.scaling and options.threads == 1:
        parser.error("--scaling needs at least two threads")
    if options.growth and options.data:
        parser.error("--growth generates its two sizes of data, so it takes no --data")
    if options.json and not options.json.parent.is_dir():
        parser.error(f"there is no folder {options.json.parent}")
    return options
