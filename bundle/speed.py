"""The parts that time queries against the targets."""

import importlib.util
import statistics

from bench import ssb
from bundle import bandwidth
from bundle.host import Job, PartError
from bundle.workload import Workload

STREAMED_QUERY = "q3.2"
# No column of that query is narrower, and a device keeps a scanned column only with room to spare.
STREAMED_BYTES_PER_ROW = 2
LEAST_DEVICE_BYTES = 150_000


def run_suite(job: Job, suite: str) -> None:
    workload = Workload(job, suite, job.only)
    job.findings.note(
        f"Every run gave the CPU's rows, or is listed as a failure. Warm is the best of {job.runs} "
        "runs, with planning. Cold adds compiling and uploading. The CPU's time is its first run."
    )
    best = []
    for name in workload.queries:
        if not (timed := workload.time(name)):
            continue
        best.append(timed.best)
        job.findings.row(
            {
                "query": name,
                "rows": len(workload.expected[name]),
                "warm ms": 1000 * timed.best,
                "median ms": 1000 * statistics.median(timed.warm),
                "planning ms": 1000 * timed.timing.plan,
                "cold ms": 1000 * timed.cold,
                "CPU ms": 1000 * workload.cpu_seconds[name],
                "launches": timed.counters["launches"],
                "regrowths": timed.counters["regrowths"],
                "warm bytes uploaded": timed.counters["bytes uploaded"],
            }
        )
        job.findings.timed_text(name, timed.timing.steps)
    if not job.only and len(best) == len(workload.queries):
        job.findings.figure("total", 1000 * sum(best))
        job.findings.timed_text("total", f"{1000 * sum(best):.3f} ms warm")


def tpch_suite(job: Job) -> None:
    run_suite(job, "tpch")


def ssb_suite(job: Job) -> None:
    run_suite(job, "ssb")


def tpcds_suite(job: Job) -> None:
    run_suite(job, "tpcds")


def clickbench_suite(job: Job) -> None:
    run_suite(job, "clickbench")


def scans(job: Job) -> None:
    ceiling = bandwidth.measure(job).memory
    workload = Workload(job, "tpch", ["q01", "q06"])
    job.findings.note(
        "The bytes are those of the query's columns as the device stores them. A kernel that "
        "skips some of them can pass 100%. The time is that of the whole warm query."
    )
    best = {}
    for name in workload.queries:
        # The first run then uploads all that the query reads.
        workload.reopen_gpu()
        if not (timed := workload.time(name)):
            continue
        best[name], size = timed.best, timed.first["bytes uploaded"]
        share = 100 * size / timed.best / ceiling
        job.findings.figure(f"{name} share", share)
        rates = {"GB/s": size / timed.best / 1e9, "memory GB/s": ceiling / 1e9, "share %": share}
        job.findings.row({"query": name, "bytes": size, "warm ms": 1000 * timed.best, **rates})
        job.findings.timed_text(name, timed.timing.steps)

    if not importlib.util.find_spec("torch"):
        job.findings.note("This Python has no PyTorch to compare with. PYTHON names another.")
        return
    from bundle import tensors

    workload.connection.set("device", "cpu")
    for name, seconds in tensors.time_queries(workload).items():
        if name in best:
            job.findings.figure(f"{name} speed-up", seconds / best[name])


def streamed(job: Job) -> None:
    link = bandwidth.measure(job).upload
    workload = Workload(job, "ssb", [STREAMED_QUERY])
    job.findings.note(
        "The bytes are those that cross the link when the fact table's columns are copied. With "
        "zero_copy a kernel fetches only those that it needs, so that share can pass 100%."
    )
    rows = ssb.table_sizes(job.scale_factor)["lineorder"]
    limit = max(STREAMED_BYTES_PER_ROW * rows, LEAST_DEVICE_BYTES)
    workload.connection.set("device_memory_limit", str(limit))
    for mode in ("copied", "zero_copy"):
        workload.connection.set("zero_copy", str(mode == "zero_copy"))
        if not (timed := workload.time(STREAMED_QUERY)):
            return
        if mode == "copied":
            size = timed.counters["bytes uploaded"]
        if size < 4 * STREAMED_BYTES_PER_ROW * rows:
            raise PartError(f"the fact table did not stream: {timed.counters}")
        share = 100 * size / timed.best / link
        job.findings.figure(mode, share)
        rates = {"GB/s": size / timed.best / 1e9, "link GB/s": link / 1e9, "share %": share}
        sizes = {"device bytes": limit, "bytes": size, "chunks": timed.counters["streamed chunks"]}
        job.findings.row({"columns": mode, **sizes, "warm ms": 1000 * timed.best, **rates})
        job.findings.timed_text(mode, timed.timing.steps)
