"""A call of every function and operator, for each of its overloads, and a cast for each type.

They are read from docs/sql/functions.md, which is generated from the compiler's tables, so none
is missed. An argument is a column of its type, unless its name says that it is usually a constant.
"""

import itertools
import re
from collections.abc import Container, Iterator
from pathlib import Path
from typing import NamedTuple

REFERENCE = Path(__file__).parents[2] / "docs/sql/functions.md"

# The table is made in slices, since a statement holds all its rows before it stores any.
SLICE_ROWS = 1_228_800

# Each type's values, from a number below 2^31 that has no pattern.
VALUES = {
    "BOOLEAN": "{} % 2 = 0",
    "INTEGER": "({} % 30000 + 1)::INTEGER",
    "BIGINT": "{} + 1",
    "HUGEINT": "({} + 1)::HUGEINT * 1000003",
    "DECIMAL": "(({} % 1000000 + 1) * 0.01)::DECIMAL(15, 2)",
    "FLOAT": "(({} % 9800 + 100) / 10000)::FLOAT",
    "DOUBLE": "({} % 98000000 + 1000000) / 100000000",
    "VARCHAR": "left(md5({0}::VARCHAR), 4 + {0} % 9) || ' of-' || {0}",
    "BLOB": "encode(left(md5({}::VARCHAR), 20))",
    "DATE": "DATE '1950-01-01' + ({} % 40000)::INTEGER",
    "TIME": "make_time({0} % 24, {0} % 59, {0} % 6000 / 100)",
    "TIMESTAMP": "make_timestamp({} * 1000003)",
    "TIMESTAMPTZ": "to_timestamp({})",
    "INTERVAL": "to_months(({0} % 40)::INTEGER) + to_microseconds({0} * 7)",
    "VECTOR": "[{0} % 7 + 1, {0} % 11 + 1, {0} % 13 + 1, {0} % 17 + 1]::DOUBLE[]",
    "MATRIX": "[[{0} % 7 + 1, 2, 3, 4], [5, {0} % 11 + 1, 7, 8], [1, 2, 3, 4], [4, 3, 2, 1]]"
    "::DOUBLE[][]",
}
SPELLINGS = {"DECIMAL": "DECIMAL(15, 2)", "VECTOR": "DOUBLE[]", "MATRIX": "DOUBLE[][]"}
NUMBERS = ("INTEGER", "BIGINT", "HUGEINT", "DECIMAL", "DOUBLE")
# What a word of a signature is tried as. Those that a function refuses are left out.
STAND_INS = {
    "T": ("BIGINT", "DOUBLE", "VARCHAR", "TIMESTAMP"),
    "U": ("BIGINT",),
    "NUMBER": NUMBERS,
    "WHOLE": NUMBERS[:3],
    "ARRAY": ("VECTOR", "MATRIX"),
}
SMALL = re.compile(r"n|i|j|days|month|day|hour|minute|start")
CONSTANTS = {
    **{"unit": "'hour'", "'part'": "'hour'", "'zone'": "'Europe/Paris'", "part": "'ab'"},
    **{"'pattern'": "'%Y-%m-%d %H:%M:%S'", "pattern": "'[a-c]+[0-9]'", "separator": "'-'"},
    **{"old": "'of'", "new": "'in'", "fill": "'*'", "length": "12", "digits": "1"},
    **{"year": "small + 2000", "width": "INTERVAL 15 MINUTE", "sizes": "8"},
}
# Where a line's own spelling will not do. Each {} is the next column.
FORMS = {
    "CASE": "CASE WHEN boolean_1 THEN {} ELSE {} END",
    "s [NOT] LIKE": "{} LIKE '%ab%7%'",
    "s [NOT] ILIKE": "{} ILIKE '%Ab%7%'",
    "x [NOT] IN": "{0} IN ({1}, {2}, NULL)",
    "[a, ...]": "[double_1, double_2]",
    "a[i]": "{}[small % 4 + 1]",
    "a[i:j]": "{}[2:3]",
    "strptime": "strptime(spelled_timestamp, '%Y-%m-%d %H:%M:%S.%f')",
    "try_strptime": "try_strptime(spelled_timestamp, '%Y-%m-%d %H:%M:%S.%f')",
    "json_extract(": "json_extract(document, '$.sizes[1]')",
    "json_extract_string": "json_extract_string(document, 'name')",
    "json_array_length": "json_array_length(document, '$.sizes')",
    "json_valid": "json_valid(document)",
    "from_base64": "from_base64(decode(blob_1))",
    "make_timestamptz(year": "make_timestamptz(2000, small, small, small, small, double_1)",
    "span * n": "{} * small",
    "first(": "first({} ORDER BY id)",
    "last(": "last({} ORDER BY id)",
    "string_agg": "string_agg({}, '-' ORDER BY id)",
    "percentile_disc": "percentile_disc(0.25) WITHIN GROUP (ORDER BY double_1)",
    "percentile_cont": "percentile_cont(0.25) WITHIN GROUP (ORDER BY double_1)",
    "quantile_disc": "quantile_disc({}, 0.25)",
    "quantile_cont": "quantile_cont({}, 0.25)",
    "acosh": "acosh({} + 1)",
    "ntile": "ntile(7)",
    "nth_value": "nth_value({}, 3)",
}
# Casts have cases of their own, models a benchmark of their own, and the rest reads no row.
ELSEWHERE = re.compile(r"(TRY_)?CAST|date\(|forest_scores|typeof|pi\(|now|today|localtime|age\(t\)")
# DuckDB joins two lists with the first, and estimates the second.
MEANS_ANOTHER_THING = re.compile(r"(vector|matrix)_1 \+ (vector|matrix)_2|approx_count")
# Objects refuse these.
NEEDS_THE_COMPILER = re.compile(r"regexp_| ~ |SIMILAR TO")
# By the start of the name of a type. The last fits any other.
SUMMARIES = {
    "BOOLEAN": "count_if(v)",
    "VARCHAR": "sum(strlen(v))",
    "BLOB": "sum(octet_length(v))",
    r"DOUBLE\[": "sum(len(v))",
    "DOUBLE|FLOAT": "sum(v)",
    "INTERVAL": "max(epoch_us(v))",
    "DATE|TIME": "epoch_us(max(v))",
    "": "max(v)",
}
PLACEHOLDER = re.compile(r"'[a-z]+'|\b[a-z]+\b(?![\w(])")


class Case(NamedTuple):
    line: str  # of the reference. At least one of its cases must run
    name: str
    rows: str  # a query with one column, `v`


def column(kind: str, number: int) -> str:
    return f"{kind.lower()}_{number % 2 + 1}"


def summary_of(kind: str) -> str:
    """One number that depends on all of `v`."""
    return next(summary for start, summary in SUMMARIES.items() if re.match(start, kind))


def setup_for(rows: int, wanted: Container[str] | None = None) -> str:
    """Statements for any engine that make `t`, with two columns of each type or those wanted."""
    draws = "i * 48271 % 2147483647 AS r1, (i * 69621 + 12345) % 2147483647 AS r2"
    mixed = "r1 * r2 % 2147483647 AS x1, (r1 + r2) * r1 % 2147483629 AS x2"
    columns = {
        "id": "i",
        "small": "(x2 % 12 + 1)::INTEGER",
        "part": "x1 % 997",
        "spelled_timestamp": "strftime(make_timestamp(x1 * 1000003), '%Y-%m-%d %H:%M:%S.%f')",
        "document": """'{"id": ' || x1 || ', "sizes": [1, ' || x2 % 99 || '], "name": "n' || x2"""
        """ || '"}'""",
        **{
            column(kind, number): value.format(f"x{number + 1}")
            for kind, value in VALUES.items()
            for number in range(2)
        },
    }
    listed = [f"{each} AS {name}" for name, each in columns.items() if not wanted or name in wanted]
    statements = ["SET TimeZone = 'UTC'"]
    for first in range(0, rows, SLICE_ROWS):
        numbers = f"SELECT i, {draws} FROM range({first}, {min(first + SLICE_ROWS, rows)}) r(i)"
        query = f"SELECT {', '.join(listed)} FROM (SELECT i, {mixed} FROM ({numbers}))"
        statements.append(f"INSERT INTO t {query}" if first else f"CREATE TABLE t AS {query}")
    return "; ".join(statements)


def overloads(signature: str) -> Iterator[list[str]]:
    """The types of the arguments that have no default."""
    given = [word.strip() for word in re.sub(r"'[^']*'", "", signature).split("->")[0].split(",")]
    words = [word for word in given if word and "=" not in word]
    words = [words[place - 1] if word == "..." else word for place, word in enumerate(words)]
    choices = [word.split("/") for word in words]
    for number in range(max(map(len, choices), default=1)):
        kinds = [each[number % len(each)] for each in choices]
        open_words = sorted(STAND_INS.keys() & set(kinds))
        for chosen in itertools.product(*(STAND_INS[word] for word in open_words)):
            yield [dict(zip(open_words, chosen, strict=True)).get(kind, kind) for kind in kinds]


def argument(name: str, kind: str, place: int) -> str:
    if name in CONSTANTS:
        return CONSTANTS[name]
    is_small = SMALL.fullmatch(name) and kind in NUMBERS[:3]
    return f"small::{kind}" if is_small else column(kind, place)


def spell(call: str, kinds: list[str]) -> str:
    for start, form in FORMS.items():
        if call.startswith(start):
            return form.format(*(column(kinds[0], place) for place in range(3) if kinds))
    call = re.sub(r" ?\[[^]]*\]", "", call).replace("...", "x")
    values = [
        argument(name, kind, place)
        for place, (name, kind) in enumerate(zip(PLACEHOLDER.findall(call), kinds, strict=False))
    ]
    if function := re.match(r"\w+\(", call):
        return f"{function[0]}{', '.join(values)})"
    return PLACEHOLDER.sub(lambda _: values.pop(0), call)


def cases_of_line(section: str, call: str, signatures: list[str]) -> Iterator[Case]:
    for kinds in itertools.chain(*map(overloads, signatures or ["T, T"])):
        value = spell(call, kinds)
        if section == "Aggregates":
            yield Case(call, value, f"SELECT {value} AS v FROM t")
            yield Case(call, f"{value} by group", f"SELECT {value} AS v FROM t GROUP BY part")
        elif section == "Window functions":
            yield Case(call, value, f"SELECT {value} OVER (PARTITION BY part ORDER BY id) v FROM t")
        else:
            yield Case(call, value, f"SELECT {value} AS v FROM t")


def function_cases() -> Iterator[Case]:
    for section in REFERENCE.read_text().split("\n## ")[1:]:
        title, *lines = section.splitlines()
        for line in lines:
            cells = [cell.replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", line)]
            call = cells[1].strip(" `") if line.startswith("| `") else None
            if call and not ELSEWHERE.match(call):
                yield from cases_of_line(title, call, re.findall("`([^`]*)`", cells[2]))


def cast_cases() -> Iterator[Case]:
    """Each type to text and back again, and each number or time to the others of its kind."""
    times = ("DATE", "TIMESTAMP", "TIMESTAMPTZ")
    pairs = [*itertools.permutations((*NUMBERS, "FLOAT"), 2), *itertools.permutations(times, 2)]
    values = [
        f"TRY_CAST({column(one, 0)} AS {SPELLINGS.get(other, other)})" for one, other in pairs
    ]
    for kind in VALUES:
        text = f"{column(kind, 0)}::VARCHAR"
        values += [text, f"({text} || '')::{SPELLINGS.get(kind, kind)}"]
    return (Case(value, value, f"SELECT {value} AS v FROM t") for value in values)


def all_cases() -> list[Case]:
    return list({case.name: case for case in (*function_cases(), *cast_cases())}.values())
