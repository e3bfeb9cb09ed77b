"""TPC-H straight from Parquet files, and loading them, as each of four programs writes them.

The writers differ in codec, encodings and the size of a row group. Each keeps its own defaults.
"""

import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from bench import report, tpc, tpch
from bench.markdown import table
from bench.measure import Rules, measure_reference, measure_subject
from bench.ratios import Seconds, ratios_of, summarise
from bench.suite import CACHE, Suite, SuiteError, file_slices, new_folder, origin, quoted

# Both engines must have loaded the same rows.
LOADED = {
    "lineitem": "SELECT count(*), sum(l_extendedprice), max(l_comment) FROM lineitem",
    "orders": "SELECT count(*), sum(o_custkey), max(o_orderdate) FROM orders",
}


def by_duckdb(source: Path, target: Path) -> None:
    import duckdb

    duckdb.execute(f"COPY (FROM {quoted(source)}) TO {quoted(target)}")


def by_polars(source: Path, target: Path) -> None:
    try:
        import polars
    except ModuleNotFoundError as error:
        raise SuiteError("the package polars is not installed") from error

    polars.scan_parquet(source).sink_parquet(target)


def by_pyarrow(source: Path, target: Path) -> None:
    """Batches of this length are the row groups that `write_table` makes."""
    from pyarrow import parquet

    file = parquet.ParquetFile(source)
    with parquet.ParquetWriter(target, file.schema_arrow) as writer:
        for batch in file.iter_batches(batch_size=1 << 20):
            writer.write_batch(batch)


@dataclass(frozen=True)
class Writer:
    name: str
    rewrite: Callable[[Path, Path], None] | None = None

    def folder(self, options: Namespace) -> Path:
        """Writes the generator's files again, unless that has been done."""
        source = tpc.data_folder("tpch", options.scale_factor, options.data).resolve()
        if not self.rewrite:
            return source
        folder = CACHE / f"by-{self.name.lower()}{source.as_posix().replace('/', '-')}"
        if not folder.exists():
            print(f"Writing {source} with {self.name} in {folder}", file=sys.stderr)
            with new_folder(folder) as partial:
                for path in source.glob("*.parquet"):
                    self.rewrite(path, partial / path.name)
        return folder

    def prepare(self, options: Namespace) -> Suite:
        """A view keeps nothing, so each run of a query reads its files."""
        folder = self.folder(options)
        views = [f'CREATE VIEW "{name}" AS FROM {source}' for name, source in file_slices(folder)]
        title = f"TPC-H {origin(options)}, straight from Parquet that {self.name} wrote"
        return Suite(title, views, tpch.chosen_queries(options), folder, loads_tables=False)


WRITERS = {
    "parquet": Writer("tpcgen"),
    "parquet-duckdb": Writer("DuckDB", by_duckdb),
    "parquet-polars": Writer("Polars", by_polars),
    "parquet-pyarrow": Writer("pyarrow", by_pyarrow),
}


def time_loading(options: Namespace, rules: Rules) -> bool:
    """Each run is a new process, which loads all eight tables."""
    ours: Seconds = {}
    theirs: Seconds = {}
    once = replace(rules, runs=0)
    for writer in WRITERS.values():
        suite = Suite.of_files(writer.name, writer.folder(options), LOADED)
        pairs = []
        for _ in range(rules.runs):
            reference, expected = measure_reference(suite, once)
            pairs.append((measure_subject(suite, once, expected), reference))
        ours[writer.name] = min(subject.loaded.seconds for subject, _ in pairs)
        theirs[writer.name] = min(reference.loaded.seconds for _, reference in pairs)

    names, ratios = list(ours), ratios_of(ours, theirs)
    columns = {
        "writer": names,
        "tqpc ms": report.milliseconds(names, ours),
        "DuckDB ms": report.milliseconds(names, theirs),
        "ratio": report.multiples(names, ratios),
    }
    print(
        f"\nLoading TPC-H {origin(options)} from Parquet, {rules.settings.threads} threads, the "
        f"best of {rules.runs} processes. All results agree.\n{report.hardware()}.",
        table(columns),
        f"- {summarise(ratios, 'DuckDB').replace('query', 'writer')}",
        sep="\n\n",
    )
    return True
