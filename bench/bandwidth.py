"""How near the scans of TPC-H's q01 and q06 come to the rate at which memory can be read."""

import re
import subprocess
from argparse import Namespace
from dataclasses import replace

from bench import report, tpc, tpch
from bench.engines import SUBJECT, Tqpc
from bench.markdown import table
from bench.measure import Rules, check, measure_reference, required
from bench.suite import BUILD, SuiteError, read_queries

SCANS = ["q01", "q06"]
TABLE = "lineitem"
# Several times the largest caches.
MEBIBYTES = 2048


def memory_rate(threads: int) -> float:
    """In bytes a second."""
    command = [str(BUILD / "bench_read_memory"), str(threads), str(MEBIBYTES)]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode != 0:
        raise SuiteError(f"cannot measure the bandwidth: {run.stderr.strip()}")
    return float(run.stdout)


def bytes_per_row(kernels: str, name: str) -> int:
    """The kernels' text declares the columns that they read of a table, as they are stored."""
    declared = re.search(rf"^table @{name} .*?{{\n(.*?)^}}", kernels, re.MULTILINE | re.DOTALL)
    lines = declared[1].splitlines() if declared else []
    widths = [int(found[1]) for line in lines if (found := re.match(r" +\w+ [if](\d+)\b", line))]
    if not lines or len(widths) < len(lines):
        raise SuiteError(f"the kernels do not give the widths of {name}'s columns")
    return sum(-(-bits // 8) for bits in widths)


def run(options: Namespace, rules: Rules) -> bool:
    if rules.settings.device != "cpu":
        raise SuiteError("bandwidth is for the CPU; the GPU bundle measures a device's")
    suite = tpc.prepare("tpch", read_queries(options.queries or tpch.QUERIES, SCANS), options)
    suite = replace(suite, loading=[sql for sql in suite.loading if f'"{TABLE}"' in sql])
    _, expected = measure_reference(suite, replace(rules, runs=0))
    ceiling = memory_rate(rules.settings.threads)
    sizes = {}
    with required(SUBJECT, suite, rules) as session:
        call = session.worker.call
        rows = call(Tqpc.fetch, f"SELECT count(*) FROM {TABLE}")[0][0].as_py()
        for name, sql in suite.queries.items():
            session.run(name, expected[name])
            check(session.measurement)
            sizes[name] = rows * bytes_per_row(call(Tqpc.kernels, sql), TABLE)

    seconds = session.measurement.seconds("warm")
    rates = [sizes[name] / seconds[name] for name in SCANS]
    columns = {
        "query": SCANS,
        "bytes a row": [str(sizes[name] // rows) for name in SCANS],
        "MB": [f"{sizes[name] / 1e6:.0f}" for name in SCANS],
        "warm ms": report.milliseconds(SCANS, seconds),
        "GB/s": [f"{rate / 1e9:.1f}" for rate in rates],
        "share": [f"{rate / ceiling:.0%}" for rate in rates],
    }
    print(
        report.heading(f"Scans of {suite.title}", rules),
        f"The threads can read {ceiling / 1e9:.1f} GB/s from memory. A query's bytes are those of "
        "its columns as they are stored. Where they fit in the cache, or a kernel skips some, "
        "the share can pass 100%.",
        table(columns),
        sep="\n\n",
    )
    return True
