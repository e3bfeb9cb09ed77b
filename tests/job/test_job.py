"""All 113 queries of the Join Order Benchmark against DuckDB, on a few generated rows."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from bench import job
from tests.tools.suite_data import skip_without
from tests.tools.suites import Engines, open_engines

pytestmark = skip_without(job.QUERIES)

QUERIES = sorted(job.QUERIES.glob("*.sql"))


@pytest.fixture(scope="module")
def engines() -> Iterator[Engines]:
    with open_engines(job.loading()) as engines:
        yield engines


def test_no_query_is_missing() -> None:
    assert len(QUERIES) == 113


@pytest.mark.parametrize("query", QUERIES, ids=lambda query: query.stem)
def test_query_finds_rows_and_agrees_with_duckdb(engines: Engines, query: Path) -> None:
    [minima] = engines.check(query)
    assert None not in minima
