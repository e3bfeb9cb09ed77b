"""Functions of dates and times against DuckDB, on seeded values that crowd around the ends of
months and the changes of the clocks."""

import random
from datetime import datetime, timedelta

import duckdb
import pyarrow as pa
import pytest

import tqpc

ROWS = 1000
ZONES = ["UTC", "Europe/Paris", "America/New_York", "Australia/Lord_Howe"]

CLOCK_UNITS = ["hour", "minute", "second", "millisecond", "microsecond"]
LENGTHS = ["millennium", "century", "decade", "year", "quarter", "month", "day", *CLOCK_UNITS]
UNITS = [*LENGTHS, "week", "isoyear"]
PARTS = [*UNITS, "era", "dow", "isodow", "doy", "yearweek", "timezone_minute"]
PATTERN = "%a %A %w %u %d %-d %b %B %m %y %Y %G %H %I %-I %p %M %S %f %g %j %U %W %V %c %z"
WIDTHS = ["7 minutes", "5 hours", "1 day", "2 weeks", "5 months"]

# Left out for instants are the few cases that docs/sql/types.md lists as differences.
WHOLE_SECONDS = "date_trunc('second', least(x, y)), date_trunc('second', greatest(x, y))"
ON_ANY_MOMENT = [
    *(f"date_part('{part}', x)" for part in PARTS),
    *(f"date_trunc('{unit}', x)" for unit in UNITS if unit != "hour"),
    *(f"date_diff('{unit}', x, y)" for unit in UNITS if unit != "hour"),
    *(f"date_sub('{unit}', {WHOLE_SECONDS})" for unit in LENGTHS),
    *(f"time_bucket(INTERVAL '{width}', x)" for width in WIDTHS),
    *(f"time_bucket(INTERVAL '{width}', x, y)" for width in WIDTHS),
    "time_bucket(INTERVAL '1 month', x, INTERVAL '3 days 1 hour')",
    f"strftime(x, '{PATTERN}')",
    *("x + span", "x - span", "x - y", "age(x, y)", "x::DATE", "last_day(x)", "epoch_ms(x)"),
    *("dayname(x)", "monthname(x)", "x::VARCHAR::TIMESTAMPTZ", "x AT TIME ZONE 'Asia/Tehran'"),
]
WITHOUT_ZONE = [
    *(f"date_sub('{unit}', x, y)" for unit in UNITS),
    *(f"date_part('{part}', span)" for part in [*LENGTHS, "epoch"]),
    *(f"date_trunc('{unit}', span)" for unit in UNITS),
    *(f"date_{how}('{u}', x::TIME, y::TIME)" for how in ("diff", "sub") for u in CLOCK_UNITS),
    *(
        f"strptime(strftime(x, '{pattern}'), '{pattern}')"
        for pattern in ["%c.%f", "%A %-d %b %y %I%p", "%Y %j", "%Y %U %w", "%Y %W %w", "%G %V %u"]
    ),
    *(
        "date_trunc('hour', x)",
        "date_diff('hour', x, y)",
        "julian(x)",
        "epoch(x)",
        "x::TIME - span",
    ),
    *("span * factor", "span / factor", "epoch_ms(span)", "epoch_us(span)"),
    *("to_timestamp(factor * 1e7)", "make_time(hour(x), minute(x), abs(factor))"),
]


def make_moment(chance: random.Random) -> datetime:
    year = chance.choice([1985, 2007, 2021, 2037, 2038, 2400]) + chance.randrange(4)
    month = chance.choice([2, 3, 4, 4, 10, 11, 11, chance.randint(1, 12)])
    hours = chance.choice([0, 1, 2, 3, 23, chance.randrange(24)])
    fraction = chance.choice([0, 1, 1800_000_000, chance.randrange(3600_000_000)])
    return datetime(year, month, 1) + timedelta(chance.randint(-8, 14), 3600 * hours, fraction)


def make_rows() -> pa.Table:
    chance = random.Random(1)
    first = [make_moment(chance) for _ in range(ROWS)]
    near = [moment + timedelta(hours=chance.randint(-80, 80)) for moment in first]

    def part(limit: int) -> int:
        return chance.choice([0, 1, -1, chance.randint(-limit, limit)])

    return pa.table(
        {
            "id": range(ROWS),
            "x": first,
            "y": [chance.choice([moment, make_moment(chance), None]) for moment in near],
            "span": [pa.MonthDayNano([part(30), part(40), 1000 * part(10**11)]) for _ in first],
            "factor": [chance.choice([0, 3, 0.1, chance.uniform(-50, 50)]) for _ in first],
        }
    )


def compare(con: tqpc.Connection, zone: str, moments: str, expressions: list[str]) -> None:
    items = ", ".join(f"({expression})::VARCHAR" for expression in expressions)
    answers = []
    with duckdb.connect() as oracle:
        for engine in (con, oracle):
            engine.register("given", make_rows())
            engine.execute(f"SET TimeZone = '{zone}'")
            engine.execute(f"CREATE TABLE t AS SELECT id, {moments}, span, factor FROM given")
            query = (
                f"SELECT concat(x, ', ', y, ', ', span, ', ', factor), {items} FROM t ORDER BY id"
            )
            answers.append(engine.execute(query).fetchall())
    differences = {
        expression: (ours[0], our_value, their_value)
        for ours, theirs in zip(*answers, strict=True)
        for expression, our_value, their_value in zip(
            ["inputs", *expressions], ours, theirs, strict=True
        )
        if our_value != their_value
    }
    assert differences == {}


def test_timestamps_times_and_intervals(con: tqpc.Connection) -> None:
    compare(con, "Europe/Paris", "x, y", ON_ANY_MOMENT + WITHOUT_ZONE)


@pytest.mark.parametrize("zone", ZONES)
def test_instants(con: tqpc.Connection, zone: str) -> None:
    buckets = [f"time_bucket(INTERVAL '{width}', x, '{zone}')" for width in WIDTHS]
    moments = "x::TIMESTAMPTZ AS x, y AT TIME ZONE 'UTC' AS y"
    compare(con, zone, moments, [*ON_ANY_MOMENT, *buckets, "timezone(x)", "strftime(x, '%Z')"])
