"""An object carries its time zones, and never the time at which it was compiled."""

import subprocess
from collections.abc import Callable
from datetime import datetime, timezone
from pathlib import Path

import pytest

import tqpc
from bench.objects import Programs

SCHEMA = "CREATE TABLE events (instant TIMESTAMPTZ)"


def test_zones_need_no_database_at_run_time(
    compile_sql: Callable[..., Path],
    connection: tqpc.Connection,
    monkeypatch: pytest.MonkeyPatch,
    tmp_path: Path,
) -> None:
    sql = """SET TimeZone = 'Europe/Paris';
        SELECT instant::VARCHAR, hour(instant AT TIME ZONE 'America/New_York') FROM events"""
    programs = Programs(compile_sql(sql, schema=SCHEMA))
    monkeypatch.setenv("TZDIR", str(tmp_path))
    instants = [datetime(2500, month, 1, 12, tzinfo=timezone.utc) for month in (1, 7)]
    connection.register("events", {"instant": [*instants, None]}, copy=True)
    assert programs.run(connection, "queries_query").cursor.fetchall() == [
        ("2500-01-01 13:00:00+01", 7),
        ("2500-07-01 14:00:00+02", 8),
        (None, None),
    ]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("instant < now()", "cannot read the current time"),
        ("age(instant)", "cannot read the current time"),
        ("instant AT TIME ZONE $zone::VARCHAR", "not a string constant"),
    ],
)
def test_what_is_unknown_until_run_time_is_refused(
    compile_sql: Callable[..., Path],
    capfd: pytest.CaptureFixture[str],
    expression: str,
    message: str,
) -> None:
    with pytest.raises(subprocess.CalledProcessError):
        compile_sql(f"SELECT {expression} FROM events", schema=SCHEMA)
    assert message in capfd.readouterr().err
