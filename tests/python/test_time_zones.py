"""Time zones against Python's own reading of the same database, and the clock."""

import struct
import zoneinfo
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

import tqpc

# Between them: negative and two-hour saving, changes before midnight and after the 24th hour,
# a lost day, lists that end late, and no changes at all.
ZONES = [
    *("Europe/Dublin", "Antarctica/Troll", "America/Nuuk", "Asia/Jerusalem", "America/Santiago"),
    *("Pacific/Apia", "Pacific/Chatham", "Africa/Casablanca", "Asia/Kathmandu", "Etc/GMT-14"),
]


@pytest.mark.parametrize("name", ZONES)
def test_zone_agrees_with_python(con: tqpc.Connection, name: str) -> None:
    zone = zoneinfo.ZoneInfo(name)
    starts = [datetime(year, 1, 1, tzinfo=timezone.utc) for year in (1900, 2011, 2038, 9000)]
    instants = [start + timedelta(hours=hour) for start in starts for hour in range(366 * 24)]
    con.register("t", {"instant": instants})
    sql = """SELECT instant AT TIME ZONE $zone AS wall,
                    wall AT TIME ZONE $zone AT TIME ZONE $zone = wall FROM t"""
    expected = [(instant.astimezone(zone).replace(tzinfo=None), True) for instant in instants]
    assert con.execute(sql, {"zone": name}).fetchall() == expected


def zone_file(rule: str) -> bytes:
    """One that lists no changes."""
    block = b"TZif2" + bytes(15) + struct.pack(">6I", 0, 0, 0, 0, 1, 1) + bytes(7)
    return block + block + f"\n{rule}\n".encode()


@pytest.fixture
def folder(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> Path:
    zones = tmp_path / "zones"
    zones.mkdir()
    monkeypatch.setenv("TZDIR", str(zones))
    return zones


@pytest.mark.parametrize(
    ("rule", "offsets"),
    [
        ("", [0, 0, 0]),
        ("<-0130>1:30", [-5400, -5400, -5400]),
        ("AAA0BBB,J60,J300", [0, 0, 3600]),
        ("AAA0BBB,59,300", [0, 3600, 3600]),
        ("AAA5BBB,0/0,J365/25", [-14400, -14400, -14400]),
    ],
)
def test_rare_rules(con: tqpc.Connection, folder: Path, rule: str, offsets: list[int]) -> None:
    (folder / "Rare").write_bytes(zone_file(rule))
    con.set("timezone", "rare")
    sql = "SELECT timezone(TIMESTAMPTZ '2024-02-28 12:00' + to_days(i)) FROM range(3) r(i)"
    assert [offset for (offset,) in con.execute(sql)] == offsets


def test_damaged_zone_is_an_error(con: tqpc.Connection, folder: Path) -> None:
    whole = zone_file("AAA-1BBB,M3.5.0,M10.5.0/3")
    cut_short = [whole[:length] for length in range(1, len(whole))]
    for data in [*cut_short, zone_file("AAA99"), zone_file("AAA1BBB,M13.1.0,M1.1.0")]:
        (folder / "Damaged").write_bytes(data)
        with pytest.raises(tqpc.OperationalError, match="no valid TZif"):
            con.set("timezone", "Damaged")


def test_names_stay_inside_the_folder(con: tqpc.Connection, folder: Path) -> None:
    outside = folder.with_name("Outside")
    for path in (outside, folder / "Inside"):
        path.write_bytes(zone_file("AAA1"))
    (folder / "localtime").symlink_to(outside)
    con.set("timezone", "Inside")
    con.set("timezone", "utc")
    for name in ["../Outside", str(outside), "localtime", "./Inside", "Inside/", "", "A" * 5000]:
        with pytest.raises(tqpc.ProgrammingError, match="no time zone"):
            con.set("timezone", name)


def test_results_are_in_the_zone_of_their_statement(con: tqpc.Connection) -> None:
    con.set("timezone", "asia/tokyo")
    cursor = con.execute("SELECT TIMESTAMPTZ '2024-01-01 00:00:00+00' AS instant")
    con.set("timezone", "UTC")
    assert cursor.arrow().schema.field("instant").type.tz == "Asia/Tokyo"
    assert cursor.fetchall()[0][0].isoformat() == "2024-01-01T09:00:00+09:00"


def test_each_statement_reads_the_clock_and_reuses_its_code(con: tqpc.Connection) -> None:
    con.execute("CREATE VIEW clock AS SELECT now() FROM range(2)")
    con.execute("FROM clock")
    before = datetime.now(timezone.utc)
    cursor = con.execute("FROM clock")
    (first,), (second,) = cursor.fetchall()
    assert before <= first == second <= datetime.now(timezone.utc)
    assert cursor.timing.kernels_compiled == 0
