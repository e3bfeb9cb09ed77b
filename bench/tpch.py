"""TPC-H, on data from tpcgen-cli. The timings are not official TPC results."""

import re
import subprocess
import sys
import sysconfig
import tempfile
from argparse import Namespace
from decimal import Decimal
from pathlib import Path

from bench.suite import CACHE, SHARED_DATA, Suite, file_slices, load_statements, read_queries

QUERIES = SHARED_DATA / "tpch" / "queries"
GENERATOR = Path(sysconfig.get_path("scripts")) / "tpcgen-cli"


def generate(folder: Path, scale_factor: float, *options: str, program: Path = GENERATOR) -> None:
    """The folder appears only once it is complete."""
    print(f"Generating TPC-H at scale factor {scale_factor:g} in {folder}", file=sys.stderr)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        partial = Path(scratch) / "tables"
        command = ["tpch", "parquet", "-s", str(scale_factor), "--output-dir", str(partial)]
        subprocess.run([program, *command, *options], check=True)
        partial.rename(folder)


def scale_fraction(sql: str, scale_factor: float) -> str:
    """The specification divides the fraction in q11 by the scale factor."""
    fraction = Decimal("0.0001") / Decimal(str(scale_factor))
    return re.sub(r"\b0\.00010*\b", f"{fraction:.10f}", sql)


def data_folder(options: Namespace) -> Path:
    return Path(options.data or CACHE / f"tpch-{options.scale_factor:g}")


def prepare(options: Namespace) -> Suite:
    queries = read_queries(options.queries or QUERIES, options.only)
    if options.scale_q11 and "q11" in queries:
        queries["q11"] = scale_fraction(queries["q11"], options.scale_factor)
    folder = data_folder(options)
    if not folder.exists():
        generate(folder, options.scale_factor)
    origin = f"on {folder}" if options.data else f"at scale factor {options.scale_factor:g}"
    return Suite(f"TPC-H {origin}", list(load_statements(file_slices(folder))), queries)
