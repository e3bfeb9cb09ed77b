"""Compares tqpc with DuckDB on generated queries. The exit status is 1 if they differ."""

import argparse
import functools
import os
import sys
from pathlib import Path
from typing import Any

from .backends import BACKENDS
from .draw import FEATURES
from .replay import replay
from .tables import SIZES

say = functools.partial(print, flush=True)


def features(text: str) -> frozenset[str]:
    names = frozenset(filter(None, text.split(",")))
    if unknown := names - FEATURES.keys():
        raise argparse.ArgumentTypeError(f"{min(unknown)} is none of {', '.join(FEATURES)}")
    return names


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tests.generator", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)

    add = commands.add_parser(
        "run", help="generate queries, and run them in both engines"
    ).add_argument
    add("--backend", choices=BACKENDS, default="jit")
    add("--queries", type=int, default=1000, metavar="N", help="to compare (default: 1000)")
    add("--seed", type=int, default=1, metavar="N", help="of the first database (default: 1)")
    add("--size", choices=SIZES, help="of every database (default: mostly small)")
    add("--optimised", type=float, default=0.1, metavar="SHARE", help="(default: 0.1)")
    add("--without", type=features, default=frozenset(), metavar="NAMES", help=", ".join(FEATURES))
    add("--differences", type=int, default=1, metavar="N", help="to stop after (default: 1)")
    add("--shrink-seconds", type=float, default=60, metavar="N", help="for each (default: 60)")
    add("--write", type=Path, metavar="FOLDER", help="keep the cases and answers, for replay")
    add(
        "--show",
        choices=("BOTH_EMPTY", "BOTH_FAIL", "ARBITRATED", "NO_ORACLE"),
        nargs="+",
        default=(),
        help="print the statements with these verdicts",
    )

    add = commands.add_parser("replay", help="run what --write kept, without DuckDB").add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="a folder, or files in it")
    add("--backend", choices=BACKENDS, default="jit")
    add("--processes", type=int, default=1, metavar="N", help="(default: 1)")
    return parser.parse_args()


def run(arguments: dict[str, Any]) -> bool:
    # A replay must not need DuckDB.
    from .hunt import Hunt, Options

    hunt = Hunt(Options(**arguments), say)
    passed = hunt.run()
    say(hunt.counters.report())
    return passed


def replay_files(paths: list[Path], backend: str, processes: int) -> bool:
    files = [
        f for path in paths for f in (sorted(path.glob("*.json.gz")) if path.is_dir() else [path])
    ]
    replayed = replay(files, backend, processes, say)
    say(replayed)
    return bool(replayed.queries) and not replayed.failures


def main() -> int:
    arguments = vars(parse_options())
    passed = run(arguments) if arguments.pop("command") == "run" else replay_files(**arguments)
    say(f"{sum(os.times()[:4]):.0f} seconds of CPU time, in all processes")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
