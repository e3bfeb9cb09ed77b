"""All 43 ClickBench queries against DuckDB. The tests marked `cuda` need a GPU or the stand-in."""

from collections.abc import Iterator

import duckdb
import pytest

import tqpc
from bench import clickbench
from bench.suite import load_statements
from tests.tools.suite_data import skip_without
from tests.tools.suites import Engines, open_engines, says_something

pytestmark = skip_without(clickbench.QUERIES)

NAMES = [f"q{number:02}" for number in range(43)]


@pytest.fixture(scope="module")
def engines() -> Iterator[Engines]:
    with open_engines(load_statements(clickbench.slices(clickbench.ENOUGH_COPIES))) as engines:
        yield engines


def test_rows_fit_the_schema(engines: Engines) -> None:
    with duckdb.connect() as declared:
        declared.execute(clickbench.QUERIES.with_name("schema.sql").read_text())
        assert engines.oracle.table("hits").description == declared.table("hits").description


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_query_returns_rows_and_agrees_with_duckdb(
    engines: Engines, device: str, name: str
) -> None:
    query = clickbench.QUERIES / f"{name}.sql"
    if device == "cuda" and name in clickbench.CPU_ONLY:
        with pytest.raises(tqpc.NotSupportedError, match="regular expression"):
            engines.check(query, device=device)
    else:
        assert says_something(engines.check(query, device=device))
