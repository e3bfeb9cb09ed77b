"""The generator of the Star Schema Benchmark, and its 13 queries against DuckDB.

The tests marked `cuda` need a GPU or the stand-in.
"""

import math
import re
from collections.abc import Iterator

import duckdb
import pytest

import tqpc
from bench import ssb
from bench.suite import SuiteError, load_statements
from tests.tools.suite_data import skip_without
from tests.tools.suites import Engines

pytestmark = skip_without(ssb.QUERIES)

# Query 3.4 finds one row in a million. At this scale the generator gives it one.
SCALE_FACTOR = 0.04
SIZES = ssb.table_sizes(SCALE_FACTOR)

# The published filter factors. The paper rounds the 24 quantities of q1.1 to a half, takes the
# week of q1.3 and its 10 quantities as 1/364 and 0.1, and gives q4.3 a customer region that the
# public text of that query lacks. These three are worked out from the queries instead.
SELECTIVITIES = {
    "q1.1": 1 / 7 * 3 / 11 * 24 / 50,
    "q1.2": 1 / 84 * 3 / 11 * 0.2,
    "q1.3": 1 / 364 * 3 / 11 * 0.2,
    "q2.1": 1 / 125,
    "q2.2": 1 / 625,
    "q2.3": 1 / 5000,
    "q3.1": 6 / 175,
    "q3.2": 6 / 4375,
    "q3.3": 6 / 109375,
    "q3.4": 1 / 1312500,
    "q4.1": 2 / 125,
    "q4.2": 4 / 875,
    "q4.3": 2 / 4375,
}


@pytest.fixture(scope="module")
def oracle() -> Iterator[duckdb.DuckDBPyConnection]:
    with duckdb.connect() as connection:
        for statement in load_statements(ssb.slices(SCALE_FACTOR)):
            connection.execute(statement)
        yield connection


@pytest.fixture(scope="module")
def subject() -> Iterator[tqpc.Connection]:
    """Generates in several slices, which must not change the rows."""
    with tqpc.connect() as connection:
        for statement in load_statements(ssb.slices(SCALE_FACTOR, slice_rows=100_000)):
            connection.execute(statement)
        yield connection


def test_tables_have_the_published_sizes() -> None:
    assert ssb.table_sizes(100) == {
        "date": 2556,
        "supplier": 200_000,
        "customer": 3_000_000,
        "part": 1_400_000,
        "lineorder": 600_000_000,
    }


@pytest.mark.parametrize("scale_factor", [0, -1, 301, math.nan])
def test_scale_factor_is_checked(scale_factor: float) -> None:
    with pytest.raises(SuiteError, match="scale factor"):
        list(ssb.slices(scale_factor))


def test_last_rows_of_the_largest_scale_do_not_overflow() -> None:
    rows = ssb.table_sizes(ssb.LARGEST_SCALE_FACTOR)["lineorder"]
    *_, last = ssb.slices(ssb.LARGEST_SCALE_FACTOR, slice_rows=rows - 1000)
    sql = f"SELECT * FROM {last.source}"
    with tqpc.connect() as connection:
        assert connection.execute(sql).fetchall() == duckdb.sql(sql).fetchall()


@pytest.mark.parametrize("table", SIZES)
def test_engines_generate_the_same_rows(
    subject: tqpc.Connection, oracle: duckdb.DuckDBPyConnection, table: str
) -> None:
    sql = f'SELECT * FROM "{table}"'
    actual = subject.execute(sql).arrow()
    assert actual.num_rows == SIZES[table]
    assert actual.equals(oracle.execute(sql).to_arrow_table().cast(actual.schema))


@pytest.mark.parametrize("table", SIZES)
def test_rows_fit_the_schema(oracle: duckdb.DuckDBPyConnection, table: str) -> None:
    generated = oracle.sql(f'FROM "{table}"')
    with duckdb.connect() as declared:
        declared.execute((ssb.QUERIES.parent / "schema.sql").read_text())
        assert generated.description == declared.sql(f'FROM "{table}"').description
        declared.register("generated", generated.to_arrow_table())
        # This checks the primary key.
        declared.execute(f'INSERT INTO "{table}" FROM generated')


@pytest.mark.parametrize("name", SELECTIVITIES)
def test_query_has_its_selectivity(oracle: duckdb.DuckDBPyConnection, name: str) -> None:
    sql = (ssb.QUERIES / f"{name}.sql").read_text()
    [joins] = re.findall(r"\bfrom .*?(?=group by|;)", sql, re.DOTALL)
    [(found,)] = oracle.sql(f"select count(*) {joins}").fetchall()
    expected = SELECTIVITIES[name] * SIZES["lineorder"]
    assert found == pytest.approx(expected, abs=4 * math.sqrt(expected))


@pytest.mark.parametrize("name", SELECTIVITIES)
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_query_agrees_with_duckdb(
    subject: tqpc.Connection, oracle: duckdb.DuckDBPyConnection, device: str, name: str
) -> None:
    rows = Engines(subject, oracle).check(ssb.QUERIES / f"{name}.sql", device=device)
    assert rows
    assert None not in rows[0]
