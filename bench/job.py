"""The Join Order Benchmark, as a measure of planning, on a few rows made to suit its queries.

Each query gets a witness: one row for each of its tables, with fresh keys where the query joins
them, and values that pass its filters. It then gets a near miss for each filter, which is a witness
but for that one. Later rows have text that sorts earlier, so a near miss that is let through
usually lowers one of the query's minima.
"""

import itertools
import re
import statistics
from argparse import Namespace
from collections import defaultdict
from dataclasses import dataclass

from bench import report
from bench.compare import Answers, Database
from bench.markdown import table
from bench.query_text import for_run, outline
from bench.suite import SHARED_DATA, SuiteError, read_queries

QUERIES = SHARED_DATA / "job" / "queries"
SCHEMA = QUERIES.with_name("schema.sql")
PLANNING_TARGET_MS = 50
FIRST_NUMBER = 99_999

Values = dict[str, str]  # SQL literals, by column


@dataclass
class Relation:
    """A table under one alias of a query."""

    table: str
    keys: dict[str, int]  # columns that are joined have the same number
    filters: list[str]


def conjuncts(condition: str) -> list[str]:
    shape = re.sub(r"(BETWEEN\s+\S+\s+)AND", r"\1___", outline(condition))
    ends = [0, *(end for match in re.finditer(r"\bAND\b", shape) for end in match.span())]
    pieces = zip(ends[::2], [*ends[1::2], len(shape)], strict=True)
    return [condition[begin:end].strip() for begin, end in pieces]


def relations_of(sql: str) -> list[Relation]:
    [(tables, condition)] = re.findall(r"\bFROM\b(.*?)\bWHERE\b(.*)", sql, re.DOTALL)
    aliases = re.findall(r"(\w+) AS (\w+)", tables)
    relations = {alias: Relation(name, {}, []) for name, alias in aliases}
    equal: dict[str, set[str]] = {}
    for conjunct in conjuncts(condition):
        if join := re.fullmatch(r"(\w+\.\w+)\s*=\s*(\w+\.\w+)", conjunct):
            merged = {each for side in join.groups() for each in equal.get(side, {side})}
            equal |= dict.fromkeys(merged, merged)
        else:
            alias = conjunct.lstrip("(").partition(".")[0]
            relations[alias].filters.append(conjunct.replace(f"{alias}.", "candidate."))
    for key, members in enumerate(sorted({tuple(sorted(each)) for each in equal.values()})):
        for alias, column in (member.split(".") for member in members):
            relations[alias].keys[column] = key
    return list(relations.values())


def candidates(condition: str, is_text: bool) -> list[str]:
    """Literals on and beside those of the condition."""
    if not is_text:
        numbers = re.findall(r"\b\d+\b", re.sub(r"'[^']*'", "", condition))
        return [str(int(number) + step) for number in numbers for step in (0, -1, 1)] + ["NULL"]
    texts = [text.replace("%", "") for text in re.findall(r"'([^']*)'", condition)]
    patterns = re.findall(r"(?<!NOT )LIKE '([^']*)'", condition)
    joined = "".join(patterns).replace("%", "")
    return [f"'{text}'" for text in (*texts, joined, "0", "other")] + ["NULL"]


class Generator:
    """Finds the values that pass filters by asking DuckDB."""

    def __init__(self, connection: Database) -> None:
        self.connection = connection
        self.connection.execute(SCHEMA.read_text())
        self.is_text: dict[str, dict[str, bool]] = defaultdict(dict)
        self.required: set[tuple[str, str]] = set()
        listing = "SELECT table_name, column_name, data_type, is_nullable FROM duckdb_columns()"
        for name, column, type_, nullable in self.connection.execute(listing).fetchall():
            self.is_text[name][column] = type_ == "VARCHAR"
            if not nullable:
                self.required.add((name, column))
        self.numbers = itertools.count(FIRST_NUMBER, -1)
        self.rows: dict[str, list[str]] = defaultdict(list)

    def solve(self, name: str, filters: list[str]) -> Values | None:
        if not filters:
            return {}
        condition = " AND ".join(filters)
        columns = sorted(set(re.findall(r"candidate\.(\w+)", condition)))
        choices = []
        for column in columns:
            literals = candidates(condition, self.is_text[name][column])
            choices.append(literals[:-1] if (name, column) in self.required else literals)
        trials = list(itertools.product(*choices))
        rows = ", ".join(f"({index}, {', '.join(trial)})" for index, trial in enumerate(trials))
        [(found,)] = self.connection.execute(
            f"SELECT min(trial) FROM (VALUES {rows}) candidate(trial, {', '.join(columns)}) "
            f"WHERE {condition}"
        ).fetchall()
        return None if found is None else dict(zip(columns, trials[found], strict=True))

    def add_row(self, name: str, given: Values) -> None:
        number = next(self.numbers)
        row = [
            given.get(column, f"'{column} {number}'" if is_text else str(number))
            for column, is_text in self.is_text[name].items()
        ]
        self.rows[name].append(f"({', '.join(row)})")

    def add_joined_rows(self, relations: list[Relation], values: list[Values]) -> None:
        keys: dict[int, str] = defaultdict(lambda: str(next(self.numbers)))
        for relation, given in zip(relations, values, strict=True):
            joined = {column: keys[key] for column, key in relation.keys.items()}
            self.add_row(relation.table, joined | given)

    def add_query(self, sql: str) -> None:
        relations = relations_of(sql)
        passing = [self.solve(each.table, each.filters) or {} for each in relations]
        self.add_joined_rows(relations, passing)
        for place, relation in enumerate(relations):
            for missed in relation.filters:
                others = [each for each in relation.filters if each != missed]
                if near := self.solve(relation.table, [*others, f"({missed}) IS NOT TRUE"]):
                    self.add_joined_rows(relations, [*passing[:place], near, *passing[place + 1 :]])


def loading() -> list[str]:
    """The statements that make the tables."""
    import duckdb

    with duckdb.connect(config={"threads": 1}) as connection:
        generator = Generator(connection)
        for sql in read_queries(QUERIES, None).values():
            generator.add_query(sql)
    inserts = [
        f"INSERT INTO {name} VALUES {', '.join(rows)}" for name, rows in generator.rows.items()
    ]
    return [SCHEMA.read_text(), *inserts]


def run(options: Namespace) -> bool:
    """Succeeds if every result agrees with DuckDB's, and every query is planned in time."""
    import duckdb

    import tqpc

    queries = read_queries(options.queries or QUERIES, options.only)
    first, best = {}, {}
    with tqpc.connect(threads=options.threads) as subject, duckdb.connect() as oracle:
        for statement in loading():
            subject.execute(statement)
            oracle.execute(statement)
        for name, sql in queries.items():
            results = [subject.execute(for_run(sql, run)) for run in range(1 + options.runs)]
            if problem := Answers.of(oracle, sql).difference(results[0].fetchall()):
                raise SuiteError(f"{name} differs from DuckDB: {problem}")
            first[name], *later = (1000 * result.timing.plan for result in results)
            best[name] = min(later)

    slowest = max(first, key=first.__getitem__)
    times = {"first ms": first.values(), f"best of {options.runs} ms": best.values()}
    print(
        f"\nPlanning the Join Order Benchmark. All results agree.\n{report.hardware()}.",
        table({"query": [*queries]} | {key: [f"{ms:.2f}" for ms in times[key]] for key in times}),
        f"- first runs: the median is {statistics.median(first.values()):.2f} ms; the worst query "
        f"is {slowest}, at {first[slowest]:.2f} ms, where the target is {PLANNING_TARGET_MS}",
        sep="\n\n",
    )
    return first[slowest] <= PLANNING_TARGET_MS
