"""The data of TPC-H and TPC-DS, from tpcgen-cli, which calls them `tpch` and `tpcds`."""

import subprocess
import sys
import sysconfig
from argparse import Namespace
from pathlib import Path

from bench.suite import CACHE, Suite, new_folder, origin

GENERATOR = Path(sysconfig.get_path("scripts")) / "tpcgen-cli"
TITLES = {"tpch": "TPC-H", "tpcds": "TPC-DS"}


def generate(
    name: str, folder: Path, scale_factor: float, *options: str, program: Path = GENERATOR
) -> None:
    work = f"Generating {TITLES[name]} at scale factor {scale_factor:g} in {folder}"
    print(work, file=sys.stderr)
    with new_folder(folder) as partial:
        command = [name, "parquet", "-s", str(scale_factor), "--output-dir", str(partial)]
        subprocess.run([program, *command, *options], check=True)
        # It only describes the generator's run.
        (partial / "dbgen_version.parquet").unlink(missing_ok=True)


def data_folder(name: str, scale_factor: float, given: Path | None = None) -> Path:
    """Generates the data if the folder is missing."""
    folder = given or CACHE / f"{name}-{scale_factor:g}"
    if not folder.exists():
        generate(name, folder, scale_factor)
    return folder


def prepare(name: str, queries: dict[str, str], options: Namespace) -> Suite:
    folder = data_folder(name, options.scale_factor, options.data)
    return Suite.of_files(f"{TITLES[name]} {origin(options)}", folder, queries)
