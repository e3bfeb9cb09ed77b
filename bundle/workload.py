"""A benchmark's tables in a connection, and its queries timed on the GPU once they prove right."""

import math
import re
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import tqpc
from bench import clickbench, ssb, tpc, tpch
from bench.compare import Answers, Row
from bench.counters import read_counters
from bench.suite import SHARED_DATA, Slice, file_slices, load_statements, read_queries
from bundle.host import PROGRAMS, Job, PartError, manifest

ORIGINS = {
    "tpch": "TPC-H data from tpcgen-cli, with q11's fraction divided by the scale factor. "
    "These are not official TPC results.",
    "ssb": "Star schema data from tqpc's generator in SQL. It has the published distributions, "
    "but is not dbgen's.",
    "tpcds": "TPC-DS data from tpcgen-cli. These are not official TPC results.",
    "clickbench": "Altered copies of a sample of ClickBench's table, a million rows to each unit "
    "of the scale factor. These are not ClickBench results. q28 is left out, since GPUs "
    "have no regular expressions.",
}
# So that the files on disk at any time take under 10 GB.
SCALE_FACTOR_PER_PART = 10


def tpch_slices(job: Job, tables: list[str]) -> Iterator[Slice]:
    """Generates the next part of the data while the last is being loaded."""
    count = max(2, math.ceil(job.scale_factor / SCALE_FACTOR_PER_PART))

    def generate(number: int) -> Path:
        folder = job.scratch / str(number)
        options = f"--quiet --parts {count} --part {number} --tables {','.join(tables)}".split()
        tpc.generate("tpch", folder, job.scale_factor, *options, program=PROGRAMS / "tpcgen-cli")
        return folder

    with ThreadPoolExecutor(1) as generator:
        coming = generator.submit(generate, 1)
        for number in range(1, count + 1):
            folder = coming.result()
            if number < count:
                coming = generator.submit(generate, number + 1)
            yield from file_slices(folder)
            shutil.rmtree(folder)


def slices(job: Job, suite: str, tables: list[str]) -> Iterator[Slice]:
    if suite == "tpch":
        return tpch_slices(job, tables)
    if suite == "ssb":
        return ssb.slices(job.scale_factor)
    if suite == "clickbench":
        return clickbench.slices(clickbench.copies_at(job.scale_factor))
    folder = job.scratch / suite
    tpc.generate(suite, folder, job.scale_factor, "--quiet", program=PROGRAMS / "tpcgen-cli")
    return file_slices(folder)


def columns_read(suite: str, queries: dict[str, str]) -> dict[str, list[str]]:
    """In each benchmark a column's name is its table's alone. ClickBench also reads `*`."""
    words = set(re.findall(r"\w+", " ".join(queries.values())))
    return {
        table: wanted
        for table, columns in manifest()[suite]["columns"].items()
        if (wanted := [column for column in columns if column in words or table == "hits"])
    }


@dataclass(frozen=True)
class Timed:
    """Times are in seconds, from the call until the result is in the host's memory."""

    cold: float  # with the compiling and the upload
    warm: list[float]
    first: dict[str, int]  # the counters of the cold run
    counters: dict[str, int]
    timing: tqpc.Timing  # of a further run, which waits for each step in order to time it

    @property
    def best(self) -> float:
        return min(self.warm)


class Workload:
    """Loads only the columns that the queries read, and takes their answers from the CPU."""

    def __init__(self, job: Job, suite: str, only: list[str] | None) -> None:
        self.job = job
        self.queries = read_queries(SHARED_DATA / suite / "queries", only)
        if suite == "tpch" and "q11" in self.queries:
            self.queries["q11"] = tpch.scale_fraction(self.queries["q11"], job.scale_factor)
        if suite == "clickbench":
            self.queries = clickbench.for_gpus(self.queries)
        # Without a GPU, making the data would be a waste of minutes.
        self.connection = tqpc.connect(device="cuda", cache=job.rehearsal)
        self.connection.set("device", "cpu")
        self.load(suite)

        self.expected: dict[str, list[Row]] = {}
        self.cpu_seconds: dict[str, float] = {}
        for name in self.queries:
            self.cpu_seconds[name], result = self.run(name)
            self.expected[name] = result.fetchall()
        self.answers = {
            name: Answers.of(self.connection, sql) for name, sql in self.queries.items()
        }
        self.connection.set("device", "cuda")

    def load(self, suite: str) -> None:
        job, columns = self.job, columns_read(suite, self.queries)
        job.findings.note(f"{ORIGINS[suite]} Scale factor {job.scale_factor:g}.")
        start = time.perf_counter()
        for statement in load_statements(slices(job, suite, [*columns]), columns):
            self.connection.execute(statement)
        took = "" if job.rehearsal else f", and {time.perf_counter() - start:.0f} s to make"
        size = self.connection.memory_in_use // 10**6
        job.findings.note(f"The columns that the queries read took {size} MB on the host{took}.")

    def run(self, name: str, *, time_steps: bool = False) -> tuple[float, tqpc.Cursor]:
        start = time.perf_counter()
        result = self.connection.execute(self.queries[name], time_steps=time_steps)
        return time.perf_counter() - start, result

    def run_checked(self, name: str, *, time_steps: bool = False) -> tuple[float, tqpc.Timing]:
        seconds, result = self.run(name, time_steps=time_steps)
        if problem := self.answers[name].difference(result.fetchall()):
            raise PartError(f"the GPU's rows differ from the CPU's: {problem}")
        return seconds, result.timing

    def reopen_gpu(self) -> None:
        """Forgets the columns that it holds, and any fault."""
        self.connection.set("device", "cuda")

    def time(self, name: str) -> Timed | None:
        """Records a failure, and returns nothing, unless every run gives the CPU's rows."""
        try:
            cold, first = self.run_checked(name, time_steps=True)
            warm = [self.run_checked(name)[0] for _ in range(self.job.runs)]
            _, last = self.run_checked(name, time_steps=True)
        except (PartError, tqpc.Error) as error:
            self.job.findings.fail(f"{name}: {error}")
            self.reopen_gpu()
            return None
        return Timed(cold, warm, read_counters(first.steps), read_counters(last.steps), last)
