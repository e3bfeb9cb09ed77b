"""The Star Schema Benchmark, on data that each engine generates from the SQL in this folder.

A table's file is a query for its rows from $begin to $end, in which the name of a table, such as
$part, is that table's size. `draw('name', number, count)` is a random integer below `count`, which
depends only on the name and the number. It expands to arithmetic that every engine does alike.
"""

import hashlib
import math
import re
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from string import Template

from bench.suite import (
    SHARED_DATA,
    Slice,
    Suite,
    SuiteError,
    load_statements,
    origin,
    read_queries,
)

QUERIES = SHARED_DATA / "ssb" / "queries"

# Its square fits a BIGINT, and cubing permutes its residues, as it is 2 more than a multiple of 3.
PRIME = 2**31 - 69
# Beyond this, row numbers come near the prime and order keys overflow the schema's INTEGER.
LARGEST_SCALE_FACTOR = 300
# An engine may hold a query's whole result, at full width, before it stores it.
SLICE_ROWS = 12_000_000
CITIES, BRANDS = 250, 1000


def table_sizes(scale_factor: float) -> dict[str, int]:
    """Dimensions are rounded up, so that every city and brand is equally common at any scale."""

    def multiple(rows: float, unit: int) -> int:
        return max(1, math.ceil(round(rows) / unit)) * unit

    part_scale = math.floor(1 + math.log2(scale_factor)) if scale_factor >= 1 else scale_factor
    return {
        "date": 2556,
        "supplier": multiple(2_000 * scale_factor, CITIES),
        "customer": multiple(30_000 * scale_factor, CITIES),
        "part": multiple(200_000 * part_scale, BRANDS),
        "lineorder": multiple(6_000_000 * scale_factor, 1),
    }


def expand_draw(call: re.Match[str]) -> str:
    name, number, count = call.groups()
    offset, factor = divmod(int(hashlib.sha256(name.encode()).hexdigest(), 16), PRIME)
    root = f"((({number}) * {factor} + {offset % PRIME}) % {PRIME})"
    return f"({root} * {root} % {PRIME} * {root} % {PRIME} % {count})"


def fill_in(name: str, values: dict[str, object]) -> str:
    return Template(Path(__file__).with_name(f"{name}.sql").read_text()).substitute(values)


def slices(scale_factor: float, slice_rows: int = SLICE_ROWS) -> Iterator[Slice]:
    if not 0 < scale_factor <= LARGEST_SCALE_FACTOR:
        raise SuiteError(f"the scale factor must be above 0 and at most {LARGEST_SCALE_FACTOR}")
    sizes = table_sizes(scale_factor)
    for table, rows in sizes.items():
        for begin in range(0, rows, slice_rows):
            values = {**sizes, "table": table, "begin": begin, "end": min(begin + slice_rows, rows)}
            query = fill_in(table, {**values, "party": fill_in("party", values)})
            expanded = re.sub(r"draw\('(.+?)', (.+?), (\d+)\)", expand_draw, query)
            yield Slice(table, f"({expanded}) generated")


def prepare(options: Namespace) -> Suite:
    queries = read_queries(options.queries or QUERIES, options.only)
    title = f"The Star Schema Benchmark {origin(options)}"
    if options.data:
        return Suite.of_files(title, options.data, queries)
    return Suite(title, list(load_statements(slices(options.scale_factor))), queries)
