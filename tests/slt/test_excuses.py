"""The script that runs SQLite's corpus excuses only what DuckDB fails too."""

import os
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[1] / "tools" / "sqllogictest.py"

# The row that only tqpc inserts makes it fail the first query alone.
RECORDS = """\
statement ok
CREATE TABLE t AS SELECT 7 AS n

onlyif tqpc
statement ok
INSERT INTO t VALUES (8)

query I nosort
SELECT max(n) FROM t
----
7

query I nosort
SELECT min(n) FROM t
----
6

query R nosort
SELECT min(n) / 2 FROM t
----
3.000
"""


def test_only_a_shared_failure_is_excused(tmp_path: Path) -> None:
    path = tmp_path / "planted.test"
    path.write_text(RECORDS, newline="\r\n")
    slt = Path(os.environ["TQPC"]).with_name("slt")
    command = [sys.executable, SCRIPT, "--slt", slt, path]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 1
    assert run.stdout.startswith(f"{path}:8: failed")
    assert run.stdout.endswith("In all: 3 passed, 1 failed, 1 excused\n")
