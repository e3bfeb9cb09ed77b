"""The types of CSV columns, which hold for every row and lose no digit."""

import math
import random
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import pytest

import tqpc

Column = Callable[..., tuple[object, list[object]]]

JANUARY, FEBRUARY = date(2024, 1, 31), date(2024, 2, 3)
INSTANT = datetime(2024, 1, 2, 1, 4, 5, tzinfo=timezone.utc)


@pytest.fixture
def column(con: tqpc.Connection, tmp_path: Path) -> Column:
    def type_and_values(
        fields: list[str], options: str = "", beside: str = "a"
    ) -> tuple[object, list[object]]:
        path = tmp_path / "t.csv"
        path.write_text("x;other\n" + "".join(f"{field};{beside}\n" for field in fields))
        cursor = con.execute(f"SELECT x FROM read_csv('{path}'{options and ', '}{options})")
        assert cursor.description
        return cursor.description[0][1], [x for (x,) in cursor]

    return type_and_values


@pytest.mark.parametrize(
    ("fields", "kind", "values"),
    [
        (["TRUE", "false"], "BOOLEAN", [True, False]),
        (["1", " -2 ", "", '""', "0"], "BIGINT", [1, -2, None, None, 0]),
        ([str(-(2**63)), str(2**63 - 1)], "BIGINT", [-(2**63), 2**63 - 1]),
        (["+5", "\u22123"], "BIGINT", [5, -3]),
        (["1,234,567", "12"], "BIGINT", [1234567, 12]),
        (["1", "2.5", "1e3", ".5", "5.", "-inf"], "DOUBLE", [1, 2.5, 1000, 0.5, 5, -math.inf]),
        (["1.234", "2.000"], "DOUBLE", [1.234, 2]),
        (["1,234", "0,125"], "DOUBLE", [1.234, 0.125]),
        (["1.234", "-2,5", "1,5E+3"], "DOUBLE", [1234, -2.5, 1500]),
        (["1,234", "1'000.5"], "DOUBLE", [1234, 1000.5]),
        (["0.30000000000000004", "0.10000000000000001"], "DOUBLE", [0.1 + 0.2, 0.1]),
        (["1.000000000000000056e-01"], "DOUBLE", [0.1]),
        (["1", str(2**63)], "DECIMAL(38,0)", [1, 2**63]),
        (["9007199254740993", "0.5"], "DECIMAL(38,1)", [2**53 + 1, 0.5]),
        (["123456789012345,68"], "DECIMAL(38,2)", [Decimal("123456789012345.68")]),
        (["0.12345678901234567891", "1"], "DECIMAL(38,20)", [Decimal("0.12345678901234567891"), 1]),
        (["2024-02-29", "2024/2/3"], "DATE", [date(2024, 2, 29), FEBRUARY]),
        (["03/02/2024", "31/01/2024"], "DATE", [FEBRUARY, JANUARY]),
        (["2/3/24", "1/31/24"], "DATE", [FEBRUARY, JANUARY]),
        (["03.02.2024", "03.02.24"], "DATE", [FEBRUARY, FEBRUARY]),
        (["01/01/2024"], "DATE", [date(2024, 1, 1)]),
        (["31 Jan 2024", "3-FEB-24", "January 31, 2024"], "DATE", [JANUARY, FEBRUARY, JANUARY]),
        (
            ["2024-01-02T03:04:05.500000000", "2024-01-02", "1/31/2024 12:05 AM"],
            "TIMESTAMP",
            [
                datetime(2024, 1, 2, 3, 4, 5, 500000),
                datetime(2024, 1, 2),
                datetime(2024, 1, 31, 0, 5),
            ],
        ),
        (
            ["2024-01-02T03:04:05+02:00", "2024-01-02 01:04:05Z", "2024-01-01 20:04:05 -0500"],
            "TIMESTAMP WITH TIME ZONE",
            [INSTANT] * 3,
        ),
        (["3:04", "11:59:59.5 pm"], "TIME", [time(3, 4), time(23, 59, 59, 500000)]),
        (["", '""'], "VARCHAR", [None, ""]),
    ],
)
def test_types(column: Column, fields: list[str], kind: str, values: list[object]) -> None:
    assert column(fields) == (kind, values)


@pytest.mark.parametrize(
    "fields",
    [
        ["10115", "01067"],
        ["+4930123"],
        ["1" * 39],
        ["1e999"],
        ["1e-999"],
        ["1e0", "9007199254740993"],
        ["1.5", "1,5"],
        ["1,23,4"],
        ["192.168.100.200"],
        ["123 456 789"],
        ["1.2.10"],
        ["1", "-"],
        ["1", "."],
        ["1", "n/a"],
        ["1", "true"],
        ["2023-02-29"],
        ["31/01/2024", "01/31/2024"],
        ["2024-01-02 and more"],
        ["2024-01-02 03:04:05.123456789"],
        ["2024-01-02 03:04Z", "2024-01-02"],
        ["03:04", "25:00"],
    ],
)
def test_text_stays_as_written(column: Column, fields: list[str]) -> None:
    assert column(fields) == ("VARCHAR", fields)


@pytest.mark.parametrize(
    ("field", "beside", "message", "option", "value"),
    [
        ("03/04/2024", "a", "day or the month", "dateformat = '%d/%m/%Y'", date(2024, 4, 3)),
        ("3-4-2024 5:06", "a", "day or", "dateformat = '%m-%d-%Y'", datetime(2024, 3, 4, 5, 6)),
        ("31/01/24", "a", "day or the year", "dateformat = '%d/%m/%y'", JANUARY),
        ("1,234", "a", "decimal or separate thousands", "decimal_separator = ','", 1.234),
        ("1,234", "a", "decimal or separate thousands", "decimal_separator = '.'", 1234),
        ("1.234", "2,5", "decimal or separate thousands", "decimal_separator = ','", 1234),
    ],
)
def test_doubt_names_the_option_that_settles_it(
    column: Column, field: str, beside: str, message: str, option: str, value: object
) -> None:
    with pytest.raises(tqpc.Error, match=f'(?s)column "x".*"{field}".*{message}.*{option}'):
        column([field], beside=beside)
    assert column([field], option, beside)[1] == [value]


@pytest.mark.parametrize(
    ("field", "beside", "value"),
    [
        ("03/02/2024", "31/01/2024", FEBRUARY),
        ("02/03/2024", "01/31/2024", FEBRUARY),
        ("1,234", "2,5", 1.234),
        ("1,234", "2.5", 1234),
        ("7", "03/04/2024", 7),
    ],
)
def test_other_columns_settle_a_doubt(
    column: Column, field: str, beside: str, value: object
) -> None:
    assert column([field], beside=beside)[1] == [value]


@pytest.mark.parametrize(
    ("kind", "field", "value"),
    [
        ("BOOLEAN", "yes", True),
        ("TINYINT", "-128", -128),
        ("USMALLINT", "007", 7),
        ("INTEGER", "+12.0", 12),
        ("UBIGINT", str(2**64 - 1), 2**64 - 1),
        ("HUGEINT", str(2**127 - 1), 2**127 - 1),
        ("DECIMAL(6,2)", "1.234,5", Decimal("1234.50")),
        ("FLOAT", "0,25", 0.25),
        ("DOUBLE", "9007199254740993", 2**53),
        ("DATE", "31 Jan 2024", JANUARY),
        ("TIMESTAMP", "31.1.2024", datetime(2024, 1, 31)),
        ("TIMESTAMPTZ", "2024-01-02 01:04:05", INSTANT),
        ("TIME", "01:02:03.1234567", time(1, 2, 3, 123456)),
        ("INTERVAL", "2 days 01:00:00", timedelta(days=2, hours=1)),
        ("BLOB", r"a\xFF", b"a\xff"),
        ("VARCHAR", "03/04/2024", "03/04/2024"),
    ],
)
def test_declared_types(column: Column, kind: str, field: str, value: object) -> None:
    assert column([field, ""], f"types = {{'X': '{kind}'}}")[1] == [value, None]


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("UTINYINT", "1", "-1"),
        ("DECIMAL(3,1)", "1", "100"),
        ("DOUBLE", "1,5", "1.5"),
        ("DATE", "31/01/2024", "31/02/24"),
        ("BLOB", "a", r"\x"),
    ],
)
def test_field_that_is_not_of_its_declared_type(
    column: Column, kind: str, good: str, bad: str
) -> None:
    with pytest.raises(tqpc.Error, match=r'line 3 has ".*" in column "x", which is not a value'):
        column([good, bad], f"types = ['{kind}']")


def test_timestamp_format(column: Column) -> None:
    options = "timestampformat = '%H.%M.%S%z on %d %B %Y'"
    assert column(["02.04.05+01 on 2 January 2024"], options)[1] == [INSTANT]


def test_numbers_of_every_length(column: Column) -> None:
    chance = random.Random(3)
    whole = [chance.randint(-(10**digits), 10**digits) for digits in range(19) for _ in range(50)]
    assert column([str(number) for number in whole]) == ("BIGINT", whole)
    short = [f"{Decimal(n).scaleb(-chance.randint(1, 18)):f}" for n in whole if abs(n) < 10**15]
    printed = [f"{chance.uniform(-1, 1) * 10 ** chance.randint(-20, 20)}" for _ in range(2000)]
    assert column(short + printed) == ("DOUBLE", [float(text) for text in short + printed])


def test_every_day_of_four_years(column: Column) -> None:
    days = [date(1999, 1, 1) + timedelta(count) for count in range(1461)]
    assert column([day.isoformat() for day in days]) == ("DATE", days)


@pytest.mark.parametrize(
    ("usual", "last", "kind", "least"),
    [
        ("1", "0.5", "DOUBLE", 0.5),
        ("1", "007", "VARCHAR", "007"),
        ("", "5", "BIGINT", 5),
        ("3/2/2024", "13/2/2024", "DATE", FEBRUARY),
    ],
)
def test_type_changes_after_a_million_rows(
    con: tqpc.Connection, tmp_path: Path, usual: str, last: str, kind: str, least: object
) -> None:
    path = tmp_path / "t.csv"
    path.write_bytes(("x,y\r\n" + f"{usual},a\r\n" * 1_100_000 + f"{last},a\r\n").encode())
    cursor = con.execute(f"SELECT min(x), count(*) FROM '{path}'")
    assert cursor.description
    assert (cursor.description[0][1], cursor.fetchall()) == (kind, [(least, 1_100_001)])
