"""TPC-H, on data from tpcgen-cli. The timings are not official TPC results."""

import re
from argparse import Namespace
from decimal import Decimal

from bench import tpc
from bench.suite import SHARED_DATA, Suite, read_queries

QUERIES = SHARED_DATA / "tpch" / "queries"


def scale_fraction(sql: str, scale_factor: float) -> str:
    """The specification divides the fraction in q11 by the scale factor."""
    fraction = Decimal("0.0001") / Decimal(str(scale_factor))
    return re.sub(r"\b0\.00010*\b", f"{fraction:.10f}", sql)


def chosen_queries(options: Namespace) -> dict[str, str]:
    queries = read_queries(options.queries or QUERIES, options.only)
    if options.scale_q11 and "q11" in queries:
        queries["q11"] = scale_fraction(queries["q11"], options.scale_factor)
    return queries


def prepare(options: Namespace) -> Suite:
    return tpc.prepare("tpch", chosen_queries(options), options)
