"""Fixtures that compile objects, and that install the build."""

import os
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

import tqpc
from bench.objects import COMMAND, compile_object

# Python needed the sanitizer's runtime loaded first. The programs that it starts bring their own.
SANITIZED = "asan" in os.environ.pop("LD_PRELOAD", "")


@pytest.fixture
def connection() -> Iterator[tqpc.Connection]:
    with tqpc.connect(threads=2) as opened:
        yield opened


@pytest.fixture
def compile_sql(tmp_path: Path) -> Callable[..., Path]:
    """Returns the object, which is queries.o unless it is given another name."""

    def run(sql: str, *options: str | Path, schema: str = "", name: str = "queries") -> Path:
        output = tmp_path / f"{name}.o"
        output.parent.mkdir(exist_ok=True)
        schema_file = output.with_name("schema.sql")
        schema_file.write_text(schema, encoding="utf-8")
        return compile_object(output, sql, "--schema", schema_file, *options)

    return run


@pytest.fixture(scope="session")
def linkable() -> None:
    if SANITIZED:
        pytest.skip("ordinary programs cannot link sanitized libraries")


@pytest.fixture(scope="session")
def prefix(linkable: None, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """An installation that has been moved, to a path with a space in it."""
    first = tmp_path_factory.mktemp("installed") / "first"
    subprocess.run(["cmake", "--install", COMMAND.parent, "--prefix", first], check=True)
    return first.rename(first.with_name("moved prefix"))
