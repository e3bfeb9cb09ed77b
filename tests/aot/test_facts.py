"""One object, compiled against one sample, on data that departs from it or from the schema."""

from collections.abc import Iterator

import duckdb
import pytest

import tqpc
from bench.objects import Programs, compile_object, named_queries

SCHEMA = """
CREATE TABLE shops (id INTEGER PRIMARY KEY, code INTEGER, town VARCHAR);
CREATE TABLE sales (
    receipt INTEGER NOT NULL,
    shop    INTEGER,
    units   INTEGER CHECK (units BETWEEN 0 AND 1000000000),
    cents   BIGINT,
    label   VARCHAR,
    day     DATE NOT NULL CHECK (day >= DATE '2000-01-01'),
    UNIQUE (receipt, shop));
"""
QUERIES = {
    "towns": """SELECT town, count(cents), sum(units * cents), min(id), max(day)
        FROM sales JOIN shops ON shop = code GROUP BY town ORDER BY town""",
    "receipts": """SELECT receipt, sum(cents) AS total, count(shop)
        FROM sales GROUP BY receipt ORDER BY total DESC, receipt LIMIT 20""",
    "units": "SELECT units, count(*) FROM sales GROUP BY units ORDER BY units",
    "takings": "SELECT sum(cents), count(*) FROM sales",
    "labels": "SELECT label, count(*) AS n FROM sales GROUP BY label ORDER BY n, label LIMIT 20",
}
# Each column is an expression of the row number i.
SAMPLE = {
    "id": "i::INTEGER",
    "code": "(i * 7 % 50)::INTEGER",
    "town": "'town ' || i % 5",
    "sale_count": "4000",
    "receipt": "(i // 4 * 100000)::INTEGER",
    "shop": "(i % 50)::INTEGER",
    "units": "(i % 9)::INTEGER",
    "cents": "(i % 1000)::BIGINT",
    "label": "'label ' || i % 3",
    "day": "DATE '2020-01-01' + (i % 30)::INTEGER",
}
TABLES = {
    "shops": "SELECT {id} AS id, {code} AS code, {town} AS town FROM range(50) r(i)",
    "sales": """SELECT {receipt} AS receipt, {shop} AS shop, {units} AS units, {cents} AS cents,
        {label} AS label, {day} AS day FROM range({sale_count}) r(i)""",
}


def but_one(column: str, value: str) -> dict[str, str]:
    return {column: f"CASE WHEN i = 33 THEN {value} ELSE {SAMPLE[column]} END"}


# A query that reads the changed columns, and the change.
BROKEN_FACTS = {
    "range": ("units", but_one("units", "100")),
    "width": ("towns", but_one("cents", "5000000000000")),
    "nulls": ("towns", but_one("cents", "NULL")),
    "unique": ("towns", but_one("code", "7")),
    "sorted": ("receipts", {"receipt": "(i % 999 * 100000)::INTEGER"}),
    "dictionary": (
        "labels",
        {"sale_count": "40000", "receipt": "i::INTEGER", "label": "'label ' || i"},
    ),
    "dictionary size": ("labels", {"label": "'label ' || i % 100"}),
    "row count": ("takings", {"sale_count": "3000000", "receipt": "i::INTEGER"}),
}
# Likewise, with the column that the error must name.
BROKEN_RULES = {
    "not null": ("towns", but_one("day", "NULL"), "day"),
    "null key": ("towns", but_one("id", "NULL"), "id"),
    "primary key": ("towns", but_one("id", "7"), "id"),
    "composite key": ("receipts", but_one("shop", "32"), "receipt"),
    "above a check": ("towns", but_one("units", "1000000001"), "units"),
    "below a check": ("towns", but_one("day", "DATE '1999-12-31'"), "day"),
    "type": ("towns", {"cents": "'many'"}, "cents"),
}


@pytest.fixture(scope="module")
def programs(tmp_path_factory: pytest.TempPathFactory) -> Programs:
    folder = tmp_path_factory.mktemp("facts")
    (folder / "schema.sql").write_text(SCHEMA)
    options = ["--schema", folder / "schema.sql", "--target", "native"]
    for name, sql in TABLES.items():
        path = folder / f"{name}.parquet"
        duckdb.sql(sql.format_map(SAMPLE)).write_parquet(str(path))
        options += ["--data", path]
    return Programs(compile_object(folder / "q.o", named_queries(QUERIES), *options))


@pytest.fixture
def oracle() -> Iterator[duckdb.DuckDBPyConnection]:
    with duckdb.connect() as opened:
        yield opened


def load(connection: tqpc.Connection, oracle: duckdb.DuckDBPyConnection, changes: dict) -> None:
    for name, sql in TABLES.items():
        oracle.execute(f"CREATE OR REPLACE VIEW {name} AS {sql.format_map(SAMPLE | changes)}")
        connection.register(name, oracle.table(name).to_arrow_table(), copy=True)


@pytest.mark.parametrize("fact", BROKEN_FACTS)
def test_a_broken_fact_runs_the_general_variant(
    programs: Programs, connection: tqpc.Connection, oracle: duckdb.DuckDBPyConnection, fact: str
) -> None:
    query, changes = BROKEN_FACTS[fact]
    for data, variant in (({}, "specialised"), (changes, "general"), ({}, "specialised")):
        load(connection, oracle, data)
        cursor, code = programs.run(connection, f"q_{query}")
        assert cursor.fetchall() == oracle.sql(QUERIES[query]).fetchall()
        assert code.startswith(variant)


@pytest.mark.parametrize("query", QUERIES)
@pytest.mark.parametrize(
    "changes",
    [{"sale_count": "0"}, {"sale_count": "9"}, {"label": "'other ' || i % 2", "town": "'a'"}],
    ids=["empty", "narrower", "other texts"],
)
def test_data_within_the_facts_gives_the_right_rows(
    programs: Programs,
    connection: tqpc.Connection,
    oracle: duckdb.DuckDBPyConnection,
    query: str,
    changes: dict,
) -> None:
    load(connection, oracle, changes)
    rows = programs.run(connection, f"q_{query}").cursor.fetchall()
    assert rows == oracle.sql(QUERIES[query]).fetchall()


@pytest.mark.parametrize("rule", BROKEN_RULES)
def test_a_broken_rule_names_its_column(
    programs: Programs, connection: tqpc.Connection, oracle: duckdb.DuckDBPyConnection, rule: str
) -> None:
    query, changes, column = BROKEN_RULES[rule]
    load(connection, oracle, changes)
    with pytest.raises(tqpc.DataError, match=rf"\b{column}\b"):
        programs.run(connection, f"q_{query}")


def test_what_is_missing_is_named(programs: Programs, connection: tqpc.Connection) -> None:
    with pytest.raises(tqpc.Error, match='"sales"'):
        programs.run(connection, "q_takings")
    connection.register("sales", {"units": [1]}, copy=True)
    with pytest.raises(tqpc.Error, match='"cents"'):
        programs.run(connection, "q_takings")


def test_an_insert_is_checked_too(programs: Programs, connection: tqpc.Connection) -> None:
    connection.execute("CREATE TABLE sales AS SELECT i AS cents FROM range(1000) r(i)")
    assert programs.run(connection, "q_takings").code.startswith("specialised")
    connection.execute("INSERT INTO sales VALUES (NULL), (1000000000000)")
    cursor, code = programs.run(connection, "q_takings")
    assert cursor.fetchall() == [(1_000_000_499_500, 1002)]
    assert code.startswith("general")
