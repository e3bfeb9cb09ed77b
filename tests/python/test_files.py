"""Parquet files, read in a process that has also imported pyarrow."""

from datetime import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tqpc


def read(con: tqpc.Connection, path: Path) -> list[tuple[object, ...]]:
    return con.execute(f"SELECT * FROM '{path}'").fetchall()


@pytest.mark.parametrize("threads", [1, 3])
def test_parquet_folder_keeps_its_order(tmp_path: Path, threads: int) -> None:
    folder = tmp_path / "odd [name]"
    (folder / "b").mkdir(parents=True)
    (folder / "_SUCCESS").touch()
    first = pa.table({"n": range(5000), "word": ["even", "odd"] * 2500})
    words = pa.array([str(n) for n in range(5000, 6000)], pa.large_string())
    second = pa.table({"word": words, "n": pa.array(range(5000, 6000), pa.int32())})
    pq.write_table(first, folder / "a.parquet", row_group_size=700)
    pq.write_table(second, folder / "b" / "c.parquet", use_dictionary=False)
    with tqpc.connect(threads=threads) as con:
        expected = [(row["n"], row["word"]) for row in first.to_pylist() + second.to_pylist()]
        assert read(con, folder) == expected
        assert con.execute(f"SELECT count(*) FROM '{folder}'").fetchall() == [(6000,)]


def test_parquet_delta_encoded_text(con: tqpc.Connection, tmp_path: Path) -> None:
    path, table = tmp_path / "t.parquet", pa.table({"x": ["same"] * 1000})
    pq.write_table(table, path, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY")
    assert read(con, path) == [("same",)] * 1000


def test_parquet_unsigned_times_and_blobs(con: tqpc.Connection, tmp_path: Path) -> None:
    table = pa.table(
        {
            "small": pa.array([255, None], pa.uint8()),
            "large": pa.array([2**64 - 1, 0], pa.uint64()),
            "clock": pa.array([time.max, None]),
            "instant": pa.array([0, -1], pa.timestamp("us", "UTC")),
            "blob": [b"\xff\0", b""],
        }
    )
    pq.write_table(table, tmp_path / "1.parquet")
    wider = table.set_column(4, "blob", table["blob"].cast(pa.large_binary()))
    pq.write_table(wider, tmp_path / "2.parquet")
    assert con.execute(f"SELECT * FROM '{tmp_path}'").arrow() == pa.concat_tables([table, table])


def test_parquet_files_must_agree_on_types(con: tqpc.Connection, tmp_path: Path) -> None:
    pq.write_table(pa.table({"x": [1]}), tmp_path / "1.parquet")
    pq.write_table(pa.table({"x": [1.5]}), tmp_path / "2.parquet")
    with pytest.raises(tqpc.OperationalError, match=r'2\.parquet": column "x" is double'):
        read(con, tmp_path)


def test_unsupported_column_is_refused_only_when_used(con: tqpc.Connection, tmp_path: Path) -> None:
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"point": [{"x": 1, "y": 2}], "n": [7]}), path)
    assert con.execute(f"SELECT n FROM '{path}'").fetchall() == [(7,)]
    with pytest.raises(tqpc.NotSupportedError, match=r"point.*STRUCT"):
        read(con, path)


def test_attached_file_loads_what_is_used_and_follows_changes(
    con: tqpc.Connection, tmp_path: Path
) -> None:
    path = tmp_path / "t.parquet"
    rows = range(100_000)
    pq.write_table(pa.table({"wide": [f"{n:040}" for n in rows], "n": rows}), path)
    con.attach(path)
    assert con.memory_in_use == 0
    assert con.execute("SELECT max(n) FROM t").fetchall() == [(99_999,)]
    narrow = con.memory_in_use
    assert 0 < narrow < 2_000_000
    assert con.execute("SELECT max(length(wide)) FROM t").fetchall() == [(40,)]
    assert con.memory_in_use > 4_000_000

    pq.write_table(pa.table({"n": [5]}), path)
    assert con.execute("SELECT * FROM t").fetchall() == [(5,)]
    con.execute("DROP TABLE t")
    assert con.memory_in_use == 0


def test_loading_a_file_streams_it_and_keeps_one_copy(con: tqpc.Connection, tmp_path: Path) -> None:
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"a": range(1000), "b": ["x"] * 1000}), path)
    read(con, path)
    assert con.memory_in_use == 0
    loaded = con.execute(f"CREATE TABLE t AS SELECT b, a AS renamed, a FROM '{path}'")
    assert loaded.rowcount == 1000
    assert loaded.timing.kernels_compiled + loaded.timing.kernels_cached == 0
    assert con.execute("SELECT * FROM t WHERE a = 7").fetchall() == [("x", 7, 7)]
    con.execute("DROP TABLE t")
    assert con.memory_in_use == 0
