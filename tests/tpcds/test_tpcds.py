"""All 99 TPC-DS queries against DuckDB.

TPCDS_SCALE_FACTOR sets the size of the generated data, and TPCDS_DATA names a folder of Parquet
files to use instead. The tests marked `cuda` need a GPU or the stand-in.
"""

from collections.abc import Iterator

import pytest

from bench import tpcds
from bench.suite import file_slices, load_statements
from tests.tools.suite_data import skip_without, tpc_data
from tests.tools.suites import Engines, open_engines, says_something

pytestmark = skip_without(tpcds.QUERIES)

NAMES = [f"q{number:02}" for number in range(1, 100)]
# Below scale factor 1, some stores, states and items that the queries name do not exist.
ITEMS_AT_SCALE_FACTOR_1 = 18_000


@pytest.fixture(scope="module")
def engines(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Engines]:
    folder = tpc_data("tpcds", tmp_path_factory, 0.01)
    with open_engines(load_statements(file_slices(folder))) as engines:
        yield engines


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_query_agrees_with_duckdb(engines: Engines, device: str, name: str) -> None:
    rows = engines.check(tpcds.QUERIES / f"{name}.sql", device=device)
    [(items,)] = engines.oracle.sql("SELECT count(*) FROM item").fetchall()
    assert says_something(rows) or items < ITEMS_AT_SCALE_FACTOR_1
