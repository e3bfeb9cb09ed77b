"""The data of TPC-H and TPC-DS, from tpcgen-cli, which calls them `tpch` and `tpcds`."""

import subprocess
import sys
import sysconfig
import tempfile
from argparse import Namespace
from pathlib import Path

from bench.suite import CACHE, Suite, file_slices, load_statements

GENERATOR = Path(sysconfig.get_path("scripts")) / "tpcgen-cli"
TITLES = {"tpch": "TPC-H", "tpcds": "TPC-DS"}


def generate(
    name: str, folder: Path, scale_factor: float, *options: str, program: Path = GENERATOR
) -> None:
    """The folder appears only once it is complete."""
    work = f"Generating {TITLES[name]} at scale factor {scale_factor:g} in {folder}"
    print(work, file=sys.stderr)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        partial = Path(scratch) / "tables"
        command = [name, "parquet", "-s", str(scale_factor), "--output-dir", str(partial)]
        subprocess.run([program, *command, *options], check=True)
        # It only describes the generator's run.
        (partial / "dbgen_version.parquet").unlink(missing_ok=True)
        partial.rename(folder)


def data_folder(name: str, options: Namespace) -> Path:
    return Path(options.data or CACHE / f"{name}-{options.scale_factor:g}")


def prepare(name: str, queries: dict[str, str], options: Namespace) -> Suite:
    folder = data_folder(name, options)
    if not folder.exists():
        generate(name, folder, options.scale_factor)
    origin = f"on {folder}" if options.data else f"at scale factor {options.scale_factor:g}"
    return Suite(f"{TITLES[name]} {origin}", list(load_statements(file_slices(folder))), queries)
