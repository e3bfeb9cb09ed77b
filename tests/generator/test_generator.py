"""Quick seeded runs on each back end, and proof that a run can fail."""

import gzip
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from bench.objects import COMMAND

from .counters import CONSTRUCTS, Counters
from .episodes import draw_episode
from .hunt import Hunt, Options
from .judge import Verdict
from .settings import optimisations

QUERIES = 1200
# DuckDB has nothing to compare these with, so tests/ml puts them beside NumPy.
BEYOND_DUCKDB = ("fuse-descents", "sum-products", "cut-products")
SPECIALISATIONS = (
    *(f"build {kind}" for kind in ("all", "range", "bitmap", "array", "ranked", "hashed")),
    *("build sorted", "build sorted tree", "begin in a loop"),
    *(f"merge {strategy}" for strategy in ("direct", "runs", "hashed")),
    *("scan skipped chunks", "scan vector", "search read of the rows"),
)
SHAPES = (
    *("small database", "medium database", "large database", "empty table", "all NULL"),
    *("sorted but for one", "unique but for one", "one hot key"),
)


def hunt(options: Options) -> Counters:
    run = Hunt(options)
    passed = run.run()
    assert passed, run.counters.report()
    return run.counters


def generator(*arguments: object, **environment: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "tests.generator", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


@pytest.fixture(scope="module")
def counters() -> Counters:
    return hunt(Options(queries=QUERIES, optimised=0.04))


def test_most_queries_give_rows(counters: Counters) -> None:
    assert counters.compared == QUERIES
    assert counters.share_with_rows > 0.65
    assert counters.verdicts[Verdict.BOTH_FAIL] < QUERIES / 50
    assert counters.later[Verdict.SAME_ROWS] > QUERIES / 10


def test_every_specialisation_fires(counters: Counters) -> None:
    passes = [f"pass {name}" for name in optimisations() if name not in BEYOND_DUCKDB]
    wanted = [*passes, *SPECIALISATIONS]
    assert [name for name in wanted if not counters.fired[name]] == []


def test_the_data_and_the_language_are_covered(counters: Counters) -> None:
    assert [name for name in SHAPES if not counters.data[name]] == []
    wanted = (*CONSTRUCTS, "INSERT", "UPDATE", "DELETE")
    assert [name for name in wanted if not counters.language[name]] == []


def test_objects_run_both_variants() -> None:
    fired = hunt(Options(backend="objects", queries=14, seed=7)).fired
    assert fired["variant specialised"] > 0
    assert fired["variant general"] > 0


@pytest.mark.cuda
def test_cuda_agrees() -> None:
    counters = hunt(Options(backend="cuda", queries=6, seed=5))
    assert counters.verdicts[Verdict.SAME_ROWS] > 0
    assert counters.fired["GPU regrowths"] > 0


def test_a_seed_gives_one_episode() -> None:
    def text(seed: int) -> tuple[list[str], list[str]]:
        episode = draw_episode(seed, "small", frozenset())
        return episode.database.statements(), [str(command.node) for command in episode.commands]

    assert text(7) == text(7) != text(9)


def test_a_replay_needs_no_duckdb_and_notices_a_wrong_answer(tmp_path: Path) -> None:
    cases = tmp_path / "cases"
    hunt(Options(queries=60, seed=4, optimised=0, write=cases))
    for module in ("duckdb", "pyarrow"):
        (tmp_path / f"{module}.py").write_text("raise ImportError")
    bare = {"PYTHONPATH": os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])}
    done = generator("replay", cases, "--processes", 2, **bare)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.match(r"60 queries in \d+ runs; 0 differences", done.stdout)

    path = min(cases.iterdir())
    stored = json.loads(gzip.decompress(path.read_bytes()))
    next(answer for _, answer in stored["steps"] if answer["rows"])["rows"].pop()
    path.write_bytes(gzip.compress(json.dumps(stored).encode()))
    done = generator("replay", path, **bare)
    assert done.returncode == 1
    assert "; 1 differences" in done.stdout


def test_a_planted_fault_is_found_and_shrunk(tmp_path: Path) -> None:
    planted = os.environ.get("TQP_PLANTED", str(COMMAND.with_name("planted")))
    done = generator("run", "--seed", 4, "--queries", 300, "--optimised", 0, PYTHONPATH=planted)
    assert done.returncode == 1, done.stderr
    record = done.stdout.partition("\n\n    ")[0]
    assert re.search(r"without any one of these passes: .*\bnarrow\b", record)
    assert re.search(r"^query.*\n.{,250}\n----", record, re.MULTILINE)
    assert re.search(r"INSERT INTO \w+ VALUES", record)

    path = tmp_path / "case.test"
    path.write_text(record + "\n", encoding="utf-8")
    assert subprocess.run([COMMAND.with_name("slt"), path]).returncode == 0
