"""Frames that are large enough to be read in parallel and in place.

A copy is appended row by row, by other code, so each query must give the same on both.
"""

import ctypes
import mmap
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import tqpc

CHUNK = 65_536
ROWS = 2 * CHUNK + 77
RANDOM = np.random.default_rng(1)
SMALL = RANDOM.integers(-50, 50, ROWS)
HOLES = RANDOM.random(ROWS) < 0.2
WORDS = np.array(["", "a", "a\0", "größe", "x" * 16, "x" * 17, "x" * 17 + "y"], object)[SMALL % 7]
MANY = np.array([f"é{n:x}" * (n % 5) for n in RANDOM.integers(0, 10**6, ROWS)], object)


def changed(values: np.ndarray, row: int, value: object) -> np.ndarray:
    values = values.copy()
    values[row] = value
    return values


def chunked(array: pa.Array) -> pa.ChunkedArray:
    cuts = [0, 1, 1, 1030, CHUNK, CHUNK + 3, ROWS]
    return pa.chunked_array([array[begin:end] for begin, end in pairwise(cuts)])


def only_valid(row: int) -> np.ndarray:
    return changed(np.ones(ROWS, bool), row, False)


COLUMNS = {
    "in place": lambda: SMALL,
    "narrow in place": lambda: SMALL.astype("i2"),
    "rising": lambda: np.arange(ROWS),
    "repeats between chunks": lambda: changed(np.arange(ROWS), CHUNK, CHUNK - 1),
    "falls between chunks": lambda: changed(np.arange(ROWS), CHUNK, 5),
    "falls between pieces": lambda: changed(np.arange(ROWS, dtype="i4"), 1024, 5),
    "wider than guessed": lambda: chunked(pa.array(changed(SMALL, 5000, 2**40))),
    "nulls": lambda: pa.array(SMALL + 10**6, mask=HOLES),
    "nulls in one chunk": lambda: pa.array(SMALL.astype("i4"), mask=~only_valid(CHUNK + 1)),
    "one value among nulls": lambda: pa.array(SMALL + 1000, mask=only_valid(5000)),
    "only nulls": lambda: pa.nulls(ROWS, pa.int64()),
    "late NaT": lambda: changed(SMALL.astype("M8[us]"), ROWS - 1, "NaT"),
    "unsigned": lambda: SMALL.astype("u8"),
    "booleans": lambda: pa.array(SMALL > 0, mask=HOLES),
    "decimals": lambda: pa.array(SMALL.astype("i1")).cast(pa.decimal128(12, 2)),
    "NaN as NULL": lambda: np.where(HOLES, np.nan, SMALL / 4),
    "floats under nulls": lambda: pa.array(SMALL / 4, mask=HOLES),
    "chunked floats": lambda: chunked(pa.array(SMALL.astype("f4"), mask=HOLES)),
    "words": lambda: chunked(pa.array(WORDS, mask=HOLES)),
    "a late word": lambda: pa.array(changed(WORDS, ROWS - 1, "late"), pa.string_view()),
    "categories": lambda: pd.Series(np.where(HOLES, None, WORDS), dtype="category"),
    "a dictionary per chunk": lambda: pa.chunked_array(
        [chunk.dictionary_encode() for chunk in chunked(pa.array(WORDS, mask=HOLES)).chunks]
    ),
    "a large dictionary": lambda: pa.array(MANY).dictionary_encode(),
    "texts in place": lambda: pa.array(["cut off", *MANY], mask=np.append(False, HOLES))[1:],
    "large texts in place": lambda: pa.array(MANY, pa.large_string()),
    "texts that grow many": lambda: np.concatenate([WORDS[:CHUNK], MANY[CHUNK:]]),
    "views": lambda: chunked(pa.array(MANY, pa.string_view(), mask=HOLES)),
}
QUERIES = [
    "SELECT x FROM {0}",
    "SELECT x, count(*) FROM {0} GROUP BY x ORDER BY x",
    "SELECT min(x), max(x), count(x), count(*) FILTER (x::VARCHAR LIKE '%1a%') FROM {0}",
    "SELECT count(*) FROM {0} a JOIN (SELECT x FROM {0} LIMIT 9 OFFSET 65530) b ON a.x = b.x",
]


@pytest.mark.parametrize("name", COLUMNS)
def test_frame_agrees_with_its_copy(con: tqpc.Connection, name: str) -> None:
    data = {"x": COLUMNS[name]()}
    con.register("frame", data)
    con.register("copied", data, copy=True)
    for query in QUERIES:
        read, copied = (con.execute(query.format(table)).arrow() for table in ("frame", "copied"))
        assert read.columns == copied.columns, query


@pytest.mark.parametrize("tier", ["cheap", "optimised"])
def test_what_lies_under_a_null_is_never_used(con: tqpc.Connection, tier: str) -> None:
    con.set("tier", tier)
    con.register("t", {"x": np.where(HOLES, np.nan, SMALL), "k": SMALL % 3})
    query = """SELECT k, sum(x), max(x), sum(x::TINYINT), sum(coalesce(x, 0))
        FROM t GROUP BY k ORDER BY k"""
    groups = [SMALL[~HOLES & (k == SMALL % 3)] for k in range(3)]
    assert con.execute(query).fetchall() == [
        (k, kept.sum(), kept.max(), kept.sum(), kept.sum()) for k, kept in enumerate(groups)
    ]


def test_only_the_columns_used_are_read_and_not_copied() -> None:
    values = np.arange(4_001_000, dtype="f8")
    start = -values.ctypes.data % mmap.PAGESIZE // 8
    used = values[start : start + 3_999_745]
    with tqpc.connect(memory_limit="16MB", threads=2) as con:
        con.register("t", {"used": used, "unused": used[::-1]})
        assert con.execute("SELECT max(used) FROM t").fetchall() == [(used[-1],)]
        with pytest.raises(tqpc.OperationalError, match="memory"):
            con.execute("SELECT max(unused) FROM t")
        assert con.memory_in_use == 0


def test_nothing_is_read_past_the_last_page(con: tqpc.Connection) -> None:
    size = CHUNK * 8
    memory = np.frombuffer(mmap.mmap(-1, size + mmap.PAGESIZE), "u1")
    guard = ctypes.c_void_p(memory.ctypes.data + size)
    assert ctypes.CDLL(None).mprotect(guard, mmap.PAGESIZE, 0) == 0
    memory[:size] = ord("a")
    rows = CHUNK - 3
    offsets = pa.py_buffer(np.arange(size - rows, size + 1, dtype="i4"))
    texts = pa.Array.from_buffers(pa.string(), rows, [None, offsets, pa.py_buffer(memory[:size])])
    con.set("tier", "optimised")
    con.register("t", {"n": memory[:size].view("f8")[3:], "s": texts})
    assert con.execute("SELECT count(*), max(s) FROM t WHERE n > 0").fetchall() == [(rows, "a")]


def test_bad_text_is_reported_with_its_row(con: tqpc.Connection) -> None:
    whole = pa.array(changed(MANY, slice(100_000, 100_002), "é"))
    offsets = np.frombuffer(whole.buffers()[1], "i4", ROWS + 1)
    for shift, message in [(-1, "not valid UTF-8"), (10**9, "outside its buffer")]:
        moved = pa.py_buffer(changed(offsets, 100_001, offsets[100_001] + shift))
        con.register(
            "t", {"s": pa.Array.from_buffers(pa.string(), ROWS, [None, moved, whole.buffers()[2]])}
        )
        with pytest.raises(tqpc.DataError, match=f"{message} .row 100001"):
            con.execute("SELECT max(s) FROM t")


@pytest.mark.parametrize("name", ["nulls", "words", "views"])
def test_a_load_fails_cleanly_at_every_memory_limit(name: str) -> None:
    data, answers = {"x": COLUMNS[name]()}, []
    for kilobytes in (50, 150, 300, 500, 800, 1200, 1700, 2300, 3000, 64_000):
        with tqpc.connect(memory_limit=1000 * kilobytes, threads=2) as con:
            con.register("t", data)
            try:
                answers += con.execute("SELECT max(x), count(x) FROM t").fetchall()
            except tqpc.OperationalError as error:
                answers.append("memory" in str(error))
            assert con.memory_in_use == 0
    valid = [value for value in data["x"].to_pylist() if value is not None]
    assert set(answers) == {True, (max(valid), len(valid))}
