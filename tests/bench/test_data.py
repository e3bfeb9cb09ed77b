"""The generated suites are what they claim to be."""

import duckdb
import pytest

from bench import latency, mixed, sparse, tpc, tpch
from bench.compare import Answers
from bench.suite import Suite, SuiteError, read_queries, read_script


def connect(loading):
    connection = duckdb.connect()
    for statement in loading:
        connection.execute(statement)
    return connection


@pytest.fixture(scope="module")
def plain_and_sparse(tmp_path_factory):
    folders = [tmp_path_factory.mktemp("tpch") / name for name in ("plain", "sparse")]
    tpc.generate("tpch", folders[0], 0.01)
    sparse.generate(*folders)
    loadings = [Suite.of_files("", folder, {}).loading for folder in folders]
    with connect(loadings[0]) as plain, connect(loadings[1]) as hashed:
        yield plain, hashed


def test_keys_stay_distinct_but_lose_their_density_and_order(plain_and_sparse):
    counts = "SELECT count(DISTINCT COLUMNS('key$')) FROM lineitem, nation WHERE n_name = 'PERU'"
    plain, hashed = plain_and_sparse
    assert hashed.execute(counts).fetchall() == plain.execute(counts).fetchall()
    [(span, neighbours)] = hashed.execute(
        "SELECT max(l_orderkey)::HUGEINT - min(l_orderkey), count_if(l_orderkey = previous) "
        "FROM (SELECT l_orderkey, lag(l_orderkey) OVER () AS previous FROM lineitem)"
    ).fetchall()
    assert span > 2**63
    assert neighbours < 50


@pytest.mark.skipif(not tpch.QUERIES.is_dir(), reason=f"{tpch.QUERIES} is absent")
def test_the_queries_keep_their_answers_apart_from_the_keys(plain_and_sparse):
    queries = read_queries(tpch.QUERIES, None)
    sparse.check_meaning(queries)
    for name, sql in queries.items():
        rest = f"SELECT COLUMNS(name -> NOT suffix(name, 'key')) FROM ({sql.rstrip().rstrip(';')})"
        plain, hashed = plain_and_sparse
        assert Answers.of(plain, rest).difference(hashed.execute(rest).fetchall()) is None, name


@pytest.mark.parametrize(
    "condition",
    ["o_orderkey < 100", "7 = n.n_nationkey", "p_partkey IN (1, 2)", "C_CUSTKEY BETWEEN 1 AND 9"],
)
def test_a_key_compared_with_a_number_is_refused(condition):
    with pytest.raises(SuiteError, match="means something else on hashed keys"):
        sparse.check_meaning({"q": f"SELECT 1 FROM t WHERE {condition}"})


@pytest.mark.parametrize("batch", [mixed.FIRST, mixed.FRESH], ids=lambda batch: batch.name)
def test_every_mixed_query_finds_something(batch, tmp_path):
    batch.generate(tmp_path / "tables", 0.004)
    queries = batch.queries()
    assert len(queries) == (batch.sources / "queries.sql").read_text().count("-- name:") >= 30
    with connect(Suite.of_files("", tmp_path / "tables", {}).loading) as connection:
        for name, sql in queries.items():
            assert any(any(row) for row in connection.execute(sql).fetchmany(10)), name


def test_every_latency_query_finds_something():
    suite = latency.prepare(None)
    with connect(suite.loading) as connection:
        for name, sql in suite.queries.items():
            assert any(any(row) for row in connection.execute(sql).fetchall()), name


def test_a_script_is_split_at_its_names(tmp_path):
    path = tmp_path / "queries.sql"
    path.write_text("-- About.\n\n-- name: one\nSELECT ';',\n  1;\n\n-- name: two\nSELECT 2;\n")
    assert read_script(path, None) == {"one": "SELECT ';',\n  1", "two": "SELECT 2"}
    with pytest.raises(SuiteError, match="there is no query three; there are one, two"):
        read_script(path, ["three"])
