"""All 22 TPC-H queries as objects, with a sample and from the schema alone, against the JIT."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import tqpc
from bench import tpc, tpch
from bench.compare import Answers
from bench.objects import Programs, compile_object, named_queries
from bench.suite import file_slices, load_statements, read_queries

pytestmark = pytest.mark.skipif(not tpch.QUERIES.is_dir(), reason=f"{tpch.QUERIES} is absent")


@pytest.fixture(scope="module")
def data(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("tpch") / "tables"
    tpc.generate("tpch", folder, 0.03)
    return folder


@pytest.fixture(scope="module")
def loaded(data: Path) -> Iterator[tqpc.Connection]:
    with tqpc.connect(threads=2) as connection:
        for statement in load_statements(file_slices(data)):
            connection.execute(statement)
        yield connection


@pytest.fixture(scope="module")
def programs(data: Path) -> Programs:
    """Each object has the name of the variant that it should run."""
    sql = named_queries(read_queries(tpch.QUERIES, None))
    options = ["--schema", tpch.QUERIES.with_name("schema.sql"), "--target", "native"]
    with ThreadPoolExecutor() as pool:
        jobs = [
            pool.submit(compile_object, data.with_name(name), sql, *options, *sample)
            for name, sample in (("specialised.o", ["--data", data]), ("general.o", []))
        ]
    return Programs(*(job.result() for job in jobs))


@pytest.mark.parametrize("variant", ["specialised", "general"])
@pytest.mark.parametrize("name", [f"q{number:02}" for number in range(1, 23)])
def test_object_agrees_with_the_jit(
    loaded: tqpc.Connection, programs: Programs, name: str, variant: str
) -> None:
    sql = (tpch.QUERIES / f"{name}.sql").read_text()
    expected = loaded.execute(sql)
    actual, code = programs.run(loaded, f"{variant}_{name}")
    assert code.startswith(variant)
    assert actual.arrow().column_names == expected.arrow().column_names
    assert Answers.of(loaded, sql).difference(actual.fetchall()) is None
