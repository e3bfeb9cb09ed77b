"""UPDATE and DELETE through the API: counts, failures, memory, and what outlives a change."""

import contextlib
import random
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest

import tqpc

ROWS = 200_000
SUMMARY = "SELECT count(*), sum(k), min(s), max(s), count(DISTINCT w) FROM t"


def create_table(con: tqpc.Connection) -> None:
    con.execute(
        "CREATE TABLE t (k BIGINT PRIMARY KEY, w VARCHAR NOT NULL, s VARCHAR CHECK (s <> ''));"
        f"INSERT INTO t SELECT i, 'w' || (i % 5), 'row ' || i FROM range({ROWS}) r(i)"
    )


def test_each_touched_row_counts_once(con: tqpc.Connection) -> None:
    con.register("t", pa.table({"k": [1, 2, 3, 4]}), copy=True)
    assert con.execute("UPDATE t SET k = k WHERE k > ?", [1]).rowcount == 3
    assert con.execute("UPDATE t SET k = 0 WHERE false").rowcount == 0
    assert con.execute("UPDATE t SET k = -k FROM range(9) WHERE k <= 2").rowcount == 2
    assert con.executemany("DELETE FROM t USING range(9) WHERE k = ?", [[-1], [7]]).rowcount == 1
    assert con.execute("FROM t").fetchall() == [(-2,), (3,), (4,)]
    assert con.execute("TRUNCATE t").rowcount == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (f"s = 'x', k = (CASE WHEN k < {ROWS - 1} THEN '1' ELSE w END)::BIGINT", "w4"),
        (f"s = 'x', w = nullif(k, {ROWS - 1})", "NOT NULL"),
        (f"w = 'x', s = CASE WHEN k < {ROWS - 1} THEN s ELSE '' END", "CHECK"),
        ("w = 'x', k = greatest(k, 1)", "duplicate key"),
    ],
)
def test_a_failed_update_changes_nothing(con: tqpc.Connection, change: str, message: str) -> None:
    create_table(con)
    before, memory = con.execute(SUMMARY).fetchall(), con.memory_in_use
    with pytest.raises(tqpc.Error, match=message):
        con.execute(f"UPDATE t SET {change}")
    assert con.memory_in_use == memory
    assert con.execute(SUMMARY).fetchall() == before


@pytest.mark.parametrize(
    "change", ["UPDATE t SET s = s || w, k = -k WHERE k % 7 = 0", "DELETE FROM t WHERE k % 7 = 0"]
)
def test_a_change_fails_cleanly_at_every_memory_limit(con: tqpc.Connection, change: str) -> None:
    """The memory is filled with ballast, which is dropped bit by bit until the change fits."""
    create_table(con)
    con.execute(change)
    ballast, failures = pa.table({"x": [0.5] * 30_000}), []
    with tqpc.connect(memory_limit="64MB", threads=2) as tight:
        create_table(tight)
        count = 0
        with contextlib.suppress(tqpc.OperationalError):
            for count in range(1000):
                tight.register(f"ballast{count}", ballast, copy=True)
        for number in range(count):
            memory = tight.memory_in_use
            try:
                tight.execute(change)
                break
            except tqpc.OperationalError as error:
                failures.append(str(error))
            assert tight.memory_in_use == memory
            tight.execute(f"DROP TABLE ballast{number}")
        tight.execute(";".join(f"DROP TABLE IF EXISTS ballast{n}" for n in range(count)))
        assert tight.execute("FROM t").fetchall() == con.execute("FROM t").fetchall()
    assert all("memory" in failure for failure in failures)
    assert any("adding rows" in failure for failure in failures)


def test_results_outlive_the_rows_that_they_came_from(con: tqpc.Connection) -> None:
    create_table(con)
    cursor = con.execute("SELECT w, s FROM t")
    table = con.execute("SELECT w, s FROM t").arrow()
    con.execute("UPDATE t SET w = 'other', s = 'text'; DELETE FROM t")
    assert cursor.fetchall() == [(f"w{i % 5}", f"row {i}") for i in range(ROWS)]
    assert table["s"][-1].as_py() == f"row {ROWS - 1}"
    del cursor, table
    assert con.memory_in_use < 100_000


def test_a_table_of_files_cannot_change(con: tqpc.Connection, tmp_path: Path) -> None:
    path = tmp_path / "f.csv"
    path.write_text("a\n1\n")
    con.attach(path)
    for change in "UPDATE f SET a = 2", "DELETE FROM f", "CREATE UNIQUE INDEX i ON f (a)":
        with pytest.raises(tqpc.ProgrammingError, match="read from files"):
            con.execute(change)


def test_registering_respects_foreign_keys_and_drops_indexes(con: tqpc.Connection) -> None:
    con.execute(
        "CREATE TABLE p (a BIGINT PRIMARY KEY); CREATE TABLE c (a BIGINT REFERENCES p);"
        "CREATE UNIQUE INDEX i ON c (a)"
    )
    twins = pa.table({"a": [1, 1]})
    with pytest.raises(tqpc.ProgrammingError, match='foreign key of "c"'):
        con.register("p", twins)
    con.register("c", twins, copy=True)
    con.register("p", twins)
    assert con.execute("INSERT INTO c VALUES (1)").rowcount == 1


def test_a_folder_fills_parents_first(con: tqpc.Connection, tmp_path: Path) -> None:
    for name in "abc":
        (tmp_path / f"{name}.csv").write_text("k\n1\n")
    con.execute(
        "CREATE TABLE c (k INT PRIMARY KEY REFERENCES c);"
        "CREATE TABLE b (k INT PRIMARY KEY REFERENCES c); CREATE TABLE a (k INT REFERENCES b)"
    )
    con.attach(tmp_path)
    assert con.execute("FROM a, b, c").fetchall() == [(1, 1, 1)]


def test_macros_cannot_grow_without_bound(con: tqpc.Connection) -> None:
    con.execute(
        "CREATE MACRO twice(x) AS x + x; CREATE MACRO deep(x) AS " + "abs(" * 300 + "x" + ")" * 300
    )
    with pytest.raises(tqpc.NotSupportedError, match="1000000 nodes"):
        con.execute("SELECT " + "twice(" * 40 + "1" + ")" * 40)
    with pytest.raises(tqpc.NotSupportedError, match="500 levels"):
        con.execute("SELECT deep(deep(1))")


def test_random_changes_agree_with_duckdb(con: tqpc.Connection) -> None:
    oracle, choose = duckdb.connect(), random.Random(5).choice
    values = {
        "a": ["a + 1", "NULL", "id % 3", "3000000000", "-id", "DEFAULT"],
        "s": ["NULL", "'x'", "'t' || id", "left(s, 2)"],
        "f": ["f * 2", "a", "NULL"],
    }
    conditions = ["id % 7 = 3", "a IS NULL", "s < 't3'", "a > (SELECT avg(a) FROM t)", "id > 900"]
    statements = ["CREATE TABLE t (id BIGINT, a BIGINT DEFAULT 8, s VARCHAR, f DOUBLE)"]
    for step in range(40):
        column = choose(list(values))
        rows = f"range({step * 50}, {step * 50 + 50}) r(i)"
        statements += [
            f"INSERT INTO t SELECT i, i, 's' || i, i / 2 FROM {rows}",
            f"UPDATE t SET {column} = {choose(values[column])} WHERE {choose(conditions)}",
            f"DELETE FROM t WHERE {choose(conditions)} AND id % 3 = {step % 3}",
        ]
    query = "SELECT *, (SELECT count(*) FROM t u WHERE u.a = t.a AND u.s = t.s) FROM t ORDER BY id"
    for statement in statements:
        counts = oracle.execute(statement).fetchall() or [(0,)]
        assert [(con.execute(statement).rowcount,)] == counts, statement
        assert con.execute(query).fetchall() == oracle.execute(query).fetchall(), statement
