"""One suite on tqpc and its peers."""

import hashlib
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bench.expected import Expected
from bench.measure import Measurement, Rules, measure_peer, measure_reference, measure_subject
from bench.suite import Suite, SuiteError
from bench.worker import EngineError


@dataclass(frozen=True)
class Comparison:
    title: str
    loading: str  # a hash of the statements that made the tables
    queries: dict[str, str]
    rules: Rules
    subject: Measurement
    reference: Measurement
    others: list[Measurement]
    absent: dict[str, str]  # why a peer did not run at all
    expected: dict[str, Expected]
    same_run: bool = True  # or else the peers' figures are from an earlier one

    @property
    def peers(self) -> list[Measurement]:
        return [self.reference, *self.others]


def loading_hash(suite: Suite) -> str:
    return hashlib.sha256(";".join(suite.loading).encode()).hexdigest()


def compare(suite: Suite, rules: Rules, peers: Sequence[str]) -> Comparison:
    """The other peers cannot run a suite's own SQL to make its tables, so they load DuckDB's."""
    others, absent = [], {}
    peers = peers if suite.loads_tables else []
    with tempfile.TemporaryDirectory(prefix="tqpc-bench-") as scratch:
        tables = Path(scratch) if peers and not suite.folder else None
        reference, expected = measure_reference(suite, rules, tables)
        subject = measure_subject(suite, rules, expected)
        from_files = replace(suite, folder=suite.folder or tables)
        for peer in peers:
            try:
                others.append(measure_peer(peer, from_files, rules, expected))
            except EngineError as error:
                absent[peer] = str(error)
    identity = suite.title, loading_hash(suite), suite.queries, rules
    return Comparison(*identity, subject, reference, others, absent, expected)


def find_earlier(suite: Suite, rules: Rules, earlier: Sequence[Comparison]) -> Comparison:
    for each in earlier:
        same_threads = each.rules.settings.threads == rules.settings.threads
        same_queries = suite.queries.items() <= each.queries.items()
        if each.loading == loading_hash(suite) and same_threads and same_queries:
            return each
    raise SuiteError(
        f"the earlier run does not have {suite.title} with the same data, queries and threads"
    )


def compare_again(suite: Suite, rules: Rules, earlier: Sequence[Comparison]) -> Comparison:
    """Runs only tqpc."""
    kept = find_earlier(suite, rules, earlier)
    subject = measure_subject(suite, rules, kept.expected)
    return replace(kept, queries=suite.queries, rules=rules, subject=subject, same_run=False)
