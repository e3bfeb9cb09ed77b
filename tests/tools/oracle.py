"""Checks sqllogictest files against the pinned DuckDB, or fills in their results.

To add a test, write a bare `query` or `query rowsort` line and its SQL, and run
this with --fill. Records that already agree with DuckDB are left as they are.
The text after a `statement error` describes tqpc's message, so it is not checked here.
"""

import argparse
import hashlib
import itertools
import math
import re
import sys
from dataclasses import dataclass
from pathlib import Path

import duckdb

ENGINE = "duckdb"
SORT_MODES = ("nosort", "rowsort", "valuesort")
MOST_LISTED_VALUES = 100

Rows = list[list[str]]


@dataclass
class Record:
    """The lines between two blank lines."""

    line: int
    preamble: list[str]  # comments and conditions
    header: list[str]
    sql: list[str]
    expected: list[str] | None

    @classmethod
    def parse(cls, line: int, text: str) -> "Record":
        lines = text.splitlines()
        preamble = []
        while lines and lines[0].startswith(("#", "skipif ", "onlyif ")):
            preamble.append(lines.pop(0))
        header = lines.pop(0).split() if lines else []
        if "----" not in lines:
            return cls(line + len(preamble), preamble, header, lines, None)
        rule = lines.index("----")
        return cls(line + len(preamble), preamble, header, lines[:rule], lines[rule + 1 :])

    def applies(self) -> bool:
        conditions = [line.split() for line in self.preamble if not line.startswith("#")]
        return all((words[0] == "onlyif") == (words[1] == ENGINE) for words in conditions)

    def __str__(self) -> str:
        header = [" ".join(self.header)] if self.header else []
        expected = [] if self.expected is None else ["----", *self.expected]
        return "\n".join(self.preamble + header + self.sql + expected) + "\n"


def read_records(path: Path) -> list[Record]:
    text = path.read_text(encoding="utf-8")
    records, line = [], 1
    for blanks, block in re.findall(r"(\n*)((?:.+\n?)+)", text):
        records.append(Record.parse(line + len(blanks), block))
        line += len(blanks) + block.count("\n")
    return records


def in_force(records: list[Record]) -> list[Record]:
    """Those whose SQL DuckDB is to run."""
    applying = filter(Record.applies, records)
    before_halt = itertools.takewhile(lambda record: record.header[:1] != ["halt"], applying)
    return [record for record in before_halt if record.sql]


def letter_for(sql_type: str) -> str:
    """DECIMALs are compared as text, which checks their scale too."""
    if sql_type in ("FLOAT", "DOUBLE"):
        return "R"
    return "I" if sql_type.endswith(("INT", "INTEGER")) else "T"


def format_value(text: str | None, letter: str) -> str:
    if text is None:
        return "NULL"
    if letter == "T":
        return re.sub(rb"[^ -~]", b"@", text.encode()).decode() or "(empty)"
    text = {"true": "1", "false": "0"}.get(text, text)
    if letter == "R":
        return f"{float(text):.3f}"
    whole = re.fullmatch(r"(-?\d+)(\.\d*)?", text)
    return str(int(whole[1]) if whole else math.trunc(float(text)))


def run_query(connection: duckdb.DuckDBPyConnection, record: Record) -> Rows:
    """Also gives the record its column letters, if it has none."""
    relation = connection.sql("\n".join(record.sql))
    if len(record.header) == 1 or record.header[1] in SORT_MODES:
        record.header.insert(1, "".join(letter_for(str(type_)) for type_ in relation.types))
    as_text = ", ".join(f"#{index + 1}::VARCHAR" for index in range(len(relation.types)))
    rows = [
        [format_value(text, letter) for text, letter in zip(row, record.header[1], strict=True)]
        for row in relation.project(as_text).fetchall()
    ]
    if "valuesort" in record.header:
        return sorted([value] for row in rows for value in row)
    return sorted(rows) if "rowsort" in record.header else rows


def summarise(values: list[str]) -> str:
    digest = hashlib.md5("".join(value + "\n" for value in values).encode()).hexdigest()
    return f"{len(values)} values hashing to {digest}"


def check_query(connection: duckdb.DuckDBPyConnection, record: Record, fill: bool) -> str | None:
    rows = run_query(connection, record)
    values = [value for row in rows for value in row]
    if record.expected is not None:
        expected = [value for line in record.expected for value in line.split("\t")]
        if expected in (values, [summarise(values)]):
            return None
    listed = len(values) <= MOST_LISTED_VALUES
    record.expected = ["\t".join(row) for row in rows] if listed else [summarise(values)]
    return None if fill else "DuckDB gives\n" + "\n".join(record.expected)


def check_record(connection: duckdb.DuckDBPyConnection, record: Record, fill: bool) -> str | None:
    """Returns what is wrong, if anything."""
    must_fail = record.header[:2] == ["statement", "error"]
    try:
        if record.header[0] == "query":
            return check_query(connection, record, fill)
        connection.execute("\n".join(record.sql)).fetchall()
    except duckdb.Error as error:
        return None if must_fail else f"DuckDB fails: {error}"
    return "DuckDB does not fail" if must_fail else None


def check_file(path: Path, fill: bool) -> bool:
    records = read_records(path)
    agrees = True
    with duckdb.connect() as connection:
        connection.execute("SET TimeZone = 'UTC'")
        for record in in_force(records):
            if problem := check_record(connection, record, fill):
                print(f"{path}:{record.line}:", *record.sql, problem, "", sep="\n")
                agrees = False
    if fill:
        path.write_text("\n".join(map(str, records)), encoding="utf-8")
    return agrees


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--fill", action="store_true", help="write DuckDB's results to the files")
    options = parser.parse_args()
    failures = sum(not check_file(path, options.fill) for path in options.files)
    print(f"{len(options.files) - failures} of {len(options.files)} files agree with DuckDB")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
