"""Compiled code on disk, the choice of tier, and kept plans, as a user meets them."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

import tqpc

SETUP = "CREATE TABLE t AS SELECT i % 3 AS k, i AS n FROM range(10) r(i)"
QUERY = "SELECT k, sum(n) FROM t GROUP BY k ORDER BY k"
ANSWER = [(0, 18), (1, 12), (2, 15)]


@pytest.fixture(autouse=True)
def folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "tqpc"


def entries(folder: Path) -> list[Path]:
    return sorted(folder.glob("*/*"))


def first_run(*, cache: bool = True, **settings: str) -> tqpc.Timing:
    with tqpc.connect(threads=2, cache=cache) as con:
        for name, value in settings.items():
            con.execute(f"SET {name} = '{value}'")
        con.execute(SETUP)
        cursor = con.execute(QUERY, time_steps=True)
        assert cursor.fetchall() == ANSWER
        return cursor.timing


def tiers(timing: tqpc.Timing) -> list[str]:
    return re.findall(r"\[(cheap|optimised)", timing.steps)


def start_process(**variables: str) -> subprocess.Popen[str]:
    """It prints how many kernels it compiled."""
    program = (
        f"import tqpc; con = tqpc.connect(threads=2); con.execute({SETUP!r});"
        f"cursor = con.execute({QUERY!r}); assert cursor.fetchall() == {ANSWER};"
        "print(cursor.timing.kernels_compiled)"
    )
    return subprocess.Popen(
        [sys.executable, "-c", program],
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | variables,
    )


def compiled_by(process: subprocess.Popen[str]) -> int:
    printed, _ = process.communicate(timeout=120)
    assert process.returncode == 0
    return int(printed)


def test_another_connection_compiles_nothing() -> None:
    first, second = first_run(), first_run()
    assert (first.kernels_compiled, first.kernels_cached) == (3, 0)
    assert (second.kernels_compiled, second.kernels_cached) == (0, 3)


def test_the_cache_can_be_turned_off(folder: Path) -> None:
    first_run(cache=False)
    assert not folder.exists()
    first_run()
    assert first_run(cache=False).kernels_compiled == 3
    with tqpc.connect() as con:
        con.execute(f"{SETUP}; SET cache = false")
        assert con.execute(QUERY).timing.kernels_compiled == 3


def test_a_kernel_starts_on_the_best_code_there_is() -> None:
    assert tiers(first_run()) == ["cheap"] * 3
    assert first_run(tier="optimised").kernels_compiled == 3
    found = first_run()
    assert (found.kernels_compiled, tiers(found)) == (0, ["optimised"] * 3)
    assert tiers(first_run(tier="cheap")) == ["cheap"] * 3


def test_each_target_has_its_own_code() -> None:
    first_run()
    baseline = os.uname().machine.replace("_", "-")
    assert first_run(target=baseline).kernels_compiled == 3
    assert first_run(target=baseline).kernels_compiled == 0


def test_each_build_has_its_own_code(tmp_path: Path) -> None:
    package = tmp_path / "other" / "tqpc"
    shutil.copytree(Path(tqpc.__file__).parent, package)
    first_run()
    assert compiled_by(start_process(PYTHONPATH=str(package.parent))) == 0

    header = b"\4\0\0\0\x14\0\0\0\3\0\0\0GNU\0"  # of a build ID's note
    with (package / "libtqp.so").open("r+b") as library:
        library.seek(library.read(1 << 16).index(header) + len(header))
        library.write(bytes(20))
    assert compiled_by(start_process(PYTHONPATH=str(package.parent))) == 3
    shutil.rmtree(package)


@pytest.mark.parametrize(
    "damage",
    [
        lambda code: b"",
        lambda code: code[: len(code) // 2],
        lambda code: code + b"\0",
        lambda code: code[:99] + bytes([code[99] ^ 1]) + code[100:],
    ],
    ids=["empty", "truncated", "extended", "flipped"],
)
def test_damaged_code_is_replaced(folder: Path, damage: Callable[[bytes], bytes]) -> None:
    first_run()
    for entry in entries(folder):
        entry.write_bytes(damage(entry.read_bytes()))
    assert first_run().kernels_compiled == 3
    assert first_run().kernels_compiled == 0


def test_a_folder_that_others_can_write_is_left_alone(folder: Path) -> None:
    first_run()
    before = entries(folder)
    folder.chmod(0o777)
    assert first_run().kernels_compiled == 3
    first_run(tier="optimised")
    assert entries(folder) == before


def test_queries_run_without_a_folder(folder: Path) -> None:
    with tqpc.connect() as con:
        con.execute(SETUP)
        shutil.rmtree(folder)
        assert con.execute(QUERY).fetchall() == ANSWER
    folder.write_text("in the way")
    assert first_run().kernels_compiled == first_run().kernels_compiled == 3


def test_processes_share_the_cache(folder: Path) -> None:
    processes = [start_process() for _ in range(4)]
    assert sum(map(compiled_by, processes)) >= 3
    assert not any(entry.suffix for entry in entries(folder)), "a draft was left"
    assert compiled_by(start_process()) == 0


@pytest.mark.parametrize("tier", ["cheap", "optimised"])
def test_kernels_that_differ_in_one_thing_do_not_share_code(tier: str) -> None:
    values = ["n + 1", "n + 2", "n - 1", "n + 0.5::DOUBLE", "n + 1.5::DOUBLE", "n || 'a'"]
    values += ["n || 'b'", f"n + {2**64}", f"n + {2**65}", "sin(n)", "cos(n)"]
    queries = [f"SELECT {value} FROM t" for value in values]
    queries += [f"SELECT {aggregate}(n) FROM t" for aggregate in ("min", "max", "sum")]
    queries += [f"SELECT n % {groups}, sum(n) FROM t GROUP BY 1 ORDER BY 1" for groups in (2, 3)]
    queries += [
        f"SELECT count(*) FROM t a {kind} JOIN t b ON a.n = b.k"
        for kind in ("INNER", "LEFT", "SEMI", "ANTI")
    ]

    def answer(sql: str, cache: bool) -> object:
        with tqpc.connect(cache=cache) as con:
            con.execute(f"{SETUP}; SET tier = '{tier}'")
            return con.execute(sql).fetchall()

    for sql in queries:
        assert answer(sql, cache=True) == answer(sql, cache=False), sql


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (1000, ["cheap", "cheap"]),
        (200_000, ["cheap", "optimised"]),
        (20_000_000, ["optimised", "optimised"]),
    ],
)
def test_a_kernel_is_optimised_when_that_pays(rows: int, expected: list[str]) -> None:
    sql = f"SELECT sum(i % 7 * 3 + i % 5) FROM range({rows}) r(i)"
    with tqpc.connect(threads=1, cache=False) as con:
        assert [tiers(con.execute(sql, time_steps=True).timing)[0] for _ in expected] == expected


def test_a_repeat_sees_a_newly_registered_table(con: tqpc.Connection) -> None:
    for values in ([1, 2], [10**12, None], [0.5]):
        con.register("t", {"n": values})
        for _ in range(2):
            assert con.execute("SELECT sum(n) FROM t").fetchall() == [(sum(filter(None, values)),)]


def test_a_repeat_sees_a_changed_file(con: tqpc.Connection, tmp_path: Path) -> None:
    path = tmp_path / "t.csv"
    path.write_text("n\n1\n")
    con.attach(path)
    for total in (1, 22, 333):
        path.write_text(f"n\n{total}\n")
        assert con.execute("SELECT sum(n) FROM t").fetchall() == [(total,)]
        assert con.execute(f"SELECT sum(n) FROM '{path}'").fetchall() == [(total,)]
