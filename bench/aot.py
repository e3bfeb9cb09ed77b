"""Ahead-of-time compilation: TPC-H as object files, and the size and start of samples/aot."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from pathlib import Path

import pyarrow

from bench import report, tpc, tpch
from bench.compare import Answers
from bench.engines import Engine, Tqpc
from bench.markdown import table
from bench.measure import QueryRun, Rules, measure, rows_of, run_query
from bench.suite import Suite

SAMPLE = Path(__file__).resolve().parents[1] / "samples" / "aot"
STARTS = 300

# The runs of each query, by engine.
Runs = dict[str, dict[str, QueryRun]]


class Compiled(Tqpc):
    """Answers each query of a suite with its program, on the tables that the JIT has loaded."""

    def __init__(self, jit: Tqpc, suite: Suite, output: Path, *options: str | Path) -> None:
        from bench.objects import Programs, compile_object, named_queries

        print(f"Compiling {output.name}", file=sys.stderr)
        self.connection = jit.connection
        self.programs = Programs(compile_object(output, named_queries(suite.queries), *options))
        self.names = {sql: f"{output.stem}_{name}" for name, sql in suite.queries.items()}

    def fetch(self, sql: str) -> pyarrow.Table:
        return self.programs.run(self.connection, self.names[sql]).cursor.arrow()


def run_tqpc(suite: Suite, options: Namespace, scratch: Path) -> Runs:
    """The three take turns at each query, so that a slow spell of the machine hits them alike."""
    jit = Tqpc(options.threads)
    schema = "--schema", (options.queries or tpch.QUERIES).with_name("schema.sql")
    sample = "--data", tpc.data_folder("tpch", options.scale_factor, options.data)
    engines: dict[str, Engine] = {
        "JIT": jit,
        "sample": Compiled(jit, suite, scratch / "sample.o", *schema, *sample),
        "schema": Compiled(jit, suite, scratch / "schema_only.o", *schema),
    }
    print("Running tqpc", file=sys.stderr)
    for statement in suite.loading:
        jit.execute(statement)
    runs: Runs = {engine: {} for engine in engines}
    for query, sql in suite.queries.items():
        for name, engine in engines.items():
            runs[name][query] = run_query(engine, sql, options.runs)
    return runs


def disagreements(answers: dict[str, Answers], runs: Runs) -> list[str]:
    return [
        f"{query} ({engine}) differs from DuckDB: {problem}"
        for engine, results in runs.items()
        for query, run in results.items()
        if (problem := answers[query].difference(rows_of(run.result)))
    ]


def times(runs: Runs) -> str:
    columns = {"query": list(runs["JIT"])}
    for engine, results in runs.items():
        columns[f"{engine} ms"] = [f"{run.warm_seconds * 1000:.1f}" for run in results.values()]
    return table(columns)


def summary(runs: Runs, engine: str, peer: str) -> str:
    ratios = {
        query: runs[peer][query].warm_seconds / run.warm_seconds
        for query, run in runs[engine].items()
    }
    worst = min(ratios, key=ratios.__getitem__)
    return (
        f"- {engine}: {statistics.geometric_mean(ratios.values()):.2f}x {peer} (geometric mean); "
        f"the worst query is {worst}, at {ratios[worst]:.2f}x"
    )


def process_milliseconds(program: Path) -> float:
    """The median time from before the process exists until it has exited."""
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    seconds = []
    for _ in range(STARTS):
        start = time.perf_counter()
        _, status = os.waitpid(os.posix_spawn(program, (program,), {}, file_actions=quiet), 0)
        seconds.append(time.perf_counter() - start)
        if status != 0:
            raise ChildProcessError(f"{program} failed")
    return statistics.median(seconds) * 1000


def measure_sample(scratch: Path) -> str:
    from bench.objects import COMMAND

    prefix, folder, empty = scratch / "prefix", scratch / "sample", scratch / "empty"
    program = folder / "revenue"
    empty.with_suffix(".c").write_text("int main(void) { return 0; }\n")
    settings = f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_BUILD_TYPE=Release"
    commands: list[list[str | Path]] = [
        ["cmake", "--install", COMMAND.parent, "--prefix", prefix],
        ["cmake", "-G", "Ninja", "-S", SAMPLE, "-B", folder, *settings],
        ["cmake", "--build", folder],
        ["strip", program],
        ["cc", empty.with_suffix(".c"), "-o", empty],
    ]
    for command in commands:
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return (
        f"samples/aot is {program.stat().st_size / 1000:.0f} kB, stripped. As a whole process, "
        f"it starts, prints its result and exits in {process_milliseconds(program):.2f} ms, where "
        f"an empty C program takes {process_milliseconds(empty):.2f} ms (medians of {STARTS})."
    )


def run(options: Namespace) -> bool:
    """Reports no time unless every result agrees."""
    suite = tpch.prepare(options)
    print("Running DuckDB", file=sys.stderr)
    peer = measure("DuckDB", suite, Rules(options.threads, options.runs, "cpu"))
    with tempfile.TemporaryDirectory() as scratch:
        sample = measure_sample(Path(scratch))
        runs = run_tqpc(suite, options, Path(scratch)) | {"DuckDB": peer.queries}
    if problems := disagreements(peer.answers, runs):
        print(*problems, sep="\n", file=sys.stderr)
        return False

    pairs = [("sample", "JIT"), *((engine, "DuckDB") for engine in ("JIT", "sample", "schema"))]
    print(
        f"\n{suite.title}, {options.threads} threads, best of {options.runs} warm runs, by the JIT "
        "and by objects compiled with the data as their sample, and from the schema alone. "
        f"All results agree.\n{report.hardware()}.",
        times(runs),
        "\n".join(summary(runs, *pair) for pair in pairs),
        sample,
        sep="\n\n",
    )
    return True
