"""TPC-DS, on data from tpcgen-cli. The timings are not official TPC results."""

from argparse import Namespace

from bench import tpc
from bench.suite import SHARED_DATA, Suite, read_queries

QUERIES = SHARED_DATA / "tpcds" / "queries"


def prepare(options: Namespace) -> Suite:
    return tpc.prepare("tpcds", read_queries(options.queries or QUERIES, options.only), options)
