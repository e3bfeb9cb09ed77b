"""ClickBench, on copies of a sample of its table. The timings are not ClickBench results.

The queries are run as they are. The sample is too small and too narrow for many of them to
return rows, so `hits.sql` repeats it and alters the copies. Scale factor 1 is a million rows.
"""

import math
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from string import Template

from bench.suite import (
    SHARED_DATA,
    Slice,
    Suite,
    load_statements,
    quoted,
    read_queries,
)

QUERIES = SHARED_DATA / "clickbench" / "queries"
SAMPLE = SHARED_DATA / "clickbench" / "nano_hits.parquet"
SAMPLE_ROWS = 24_586
# With fewer, no group has the 100,000 rows that q27 and q28 ask for.
ENOUGH_COPIES = 10
COPIES_PER_SLICE = 40
# GPUs have no regular expressions.
CPU_ONLY = {"q28"}


def copies_at(scale_factor: float) -> int:
    return math.ceil(scale_factor * 1_000_000 / SAMPLE_ROWS)


def slices(copies: int) -> Iterator[Slice]:
    template = Template(Path(__file__).with_name("hits.sql").read_text())
    for begin in range(0, copies, COPIES_PER_SLICE):
        end = min(begin + COPIES_PER_SLICE, copies)
        query = template.substitute(sample=quoted(SAMPLE), begin=begin, end=end)
        yield Slice("hits", f"({query}) generated")


def for_gpus(queries: dict[str, str]) -> dict[str, str]:
    return {name: sql for name, sql in queries.items() if name not in CPU_ONLY}


def prepare(options: Namespace) -> Suite:
    queries = read_queries(options.queries or QUERIES, options.only)
    if options.device != "cpu":
        queries = for_gpus(queries)
    if options.data:
        return Suite.of_files(f"ClickBench on {options.data}", options.data, queries)
    copies = copies_at(options.scale_factor)
    title = f"ClickBench on {copies} altered copies of its sample"
    return Suite(title, list(load_statements(slices(copies))), queries)
