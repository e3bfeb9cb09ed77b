"""The join microbenchmark, a program in C that compares hash functions."""

import subprocess

from bench import report
from bench.suite import BUILD

PROGRAM = BUILD / "bench_join"
# Tables that fit the first cache of a CPU, that fit the last, and that fit none.
POWERS_OF_TWO = (10, 16, 22)


def run() -> bool:
    print(f"\nJoin hashes, in nanoseconds a key.\n{report.hardware()}.", flush=True)
    return subprocess.run([PROGRAM, "0", *map(str, POWERS_OF_TWO)], check=False).returncode == 0
