"""Loading text files, which starts on the types of their first rows. Whatever comes later, the
table is what a query of the same files gives."""

import gzip
import re
from collections.abc import Iterator
from pathlib import Path

import pytest

import tqpc

# More than the part of a file that the first try looks at.
FILLER, COUNT = "f" * 200, 12_000


@pytest.fixture
def small() -> Iterator[tqpc.Connection]:
    """Reads a file in many parts."""
    with tqpc.connect(threads=2, memory_limit="8MB") as connection:
        yield connection


def outcome(con: tqpc.Connection, *statements: str) -> object:
    try:
        cursor = [con.execute(statement) for statement in statements][-1]
        return [column[:2] for column in cursor.description or []], cursor.fetchall()
    except tqpc.Error as error:
        return re.findall("cannot read.*|has the type.*", str(error))[0]


def assert_loads_as_queried(con: tqpc.Connection, path: Path) -> None:
    summary = "SELECT DISTINCT * FROM {} ORDER BY ALL"
    loaded = outcome(con, f"CREATE TABLE t AS FROM '{path}'", summary.format("t"))
    assert loaded == outcome(con, summary.format(f"'{path}'"))


@pytest.mark.parametrize(
    ("usual", "last"),
    [
        ("1;2", "3;4"),
        ("1;2", "0.5;2"),
        ("1;2", "007;2"),
        ("1;2", "+5;2"),
        ("0.5;2", "9007199254740993;2"),
        (";2", "5;2"),
        ("1;", "1;x"),
        ("1.234;2", "1,5;2"),
        ("1.234;2.000", "1.234;2,5"),
        ("1,234;2", "1,5;2"),
        ("1.234.567;2,000", "1.234.567;2,5"),
        ("01/01/2024;2", "01/31/2024;2"),
        ("01/01/2024;2", "01/02/2024;2"),
        ("2024-01-01;2", "2024-01-01 10:00;2"),
        ("true;2", "yes;2"),
        ("1;2", "1"),
        ("1;2", '1;"2'),
    ],
)
def test_late_row_of_csv(con: tqpc.Connection, tmp_path: Path, usual: str, last: str) -> None:
    path = tmp_path / "t.csv"
    path.write_text("filler;a;\n" + f"{FILLER};{usual}\n" * COUNT + f"{FILLER};{last}\n")
    assert_loads_as_queried(con, path)


@pytest.mark.parametrize("last", ['"a": 2', '"a": "2"', '"b": 2', '"filler": [1]'])
def test_late_row_of_json(con: tqpc.Connection, tmp_path: Path, last: str) -> None:
    path = tmp_path / "t.jsonl"
    path.write_text(f'{{"filler": "{FILLER}", "a": 1}}\n' * COUNT + f"{{{last}}}\n")
    assert_loads_as_queried(con, path)


def test_late_row_raises_a_doubt_in_another_file(con: tqpc.Connection, tmp_path: Path) -> None:
    (tmp_path / "1.csv").write_text("filler,a,b\nx,03/04/2024,\n")
    usual, last = f"{FILLER},31/01/2024,2024-01-31\n", "x,,01/31/2024\n"
    (tmp_path / "2.csv").write_text("filler,a,b\n" + usual * COUNT + last)
    with pytest.raises(tqpc.Error, match=r"1\.csv.*03/04/2024"):
        con.execute(f"CREATE TABLE t AS FROM '{tmp_path}/*.csv'")


@pytest.mark.parametrize("kind", ["BIGINT", "DOUBLE", "DOUBLE CHECK (a > 0)"])
def test_second_try_stores_each_row_once(small: tqpc.Connection, tmp_path: Path, kind: str) -> None:
    path = tmp_path / "t.csv.gz"
    path.write_bytes(gzip.compress(("filler,a\n" + f"{FILLER},1\n" * COUNT + "x,2.0\n").encode()))
    small.execute(f"CREATE TABLE t (filler VARCHAR, a {kind}); INSERT INTO t VALUES ('old', 10)")
    small.execute(f"INSERT INTO t SELECT * FROM '{path}'")
    assert small.execute("SELECT count(*), sum(a) FROM t").fetchall() == [(COUNT + 2, COUNT + 12)]


def test_file_far_larger_than_the_memory_limit(small: tqpc.Connection, tmp_path: Path) -> None:
    path = tmp_path / "t.csv"
    path.write_text("filler,a\n" + f'"{FILLER}",1\n' * 200_000)
    assert small.execute(f"SELECT sum(a) FROM '{path}'").fetchall() == [(200_000,)]
    assert small.execute(f"SELECT count(*) FROM '{path}'").fetchall() == [(200_000,)]
