"""The benchmark's command from end to end, on a little of the mixed suites' data."""

import pytest

from bench import mixed
from bench.__main__ import main


@pytest.mark.parametrize("batch", [mixed.FIRST, mixed.FRESH], ids=lambda batch: batch.name)
def test_every_result_agrees_in_a_run_and_against_it(batch, tmp_path, capsys):
    command = [batch.name, "-s", "0.005", "--data", str(tmp_path / "tables"), "--runs", "1"]
    saved, queries = str(tmp_path / "run.json"), list(batch.queries())
    assert main([*command, "--peers", "duckdb", "--json", saved]) == 0
    assert f"DuckDB (geometric mean of {len(queries)})" in capsys.readouterr().out

    assert main([*command, "--against", saved, "--only", queries[0], "--steps"]) == 0
    printed = capsys.readouterr().out
    assert "NOT THE SAME RUN" in printed
    assert " rows  scan " in printed
