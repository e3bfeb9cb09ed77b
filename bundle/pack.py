"""Packs one archive that tests and measures tqpc on a GPU host."""

import argparse
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import duckdb

from bench import tpc
from bench.suite import BUILD, SHARED_DATA

CHECKOUT = Path(__file__).resolve().parents[1]
NAME = "tqpc-gpu"
LARGEST_BYTES = 60_000_000
GENERATED_QUERIES = 1000

PROGRAMS = ("tqpc", "slt", "bench_join")
# libtqp comes along under its soname, as a dependency of the programs.
LIBRARIES = ("libtqp_formats_arrow.so",)
SUITES = ("tpch", "ssb", "tpcds", "clickbench")
PUBLIC_DATA = (*SUITES, "traps")
# These must be the host's own, since its driver and its Python share a process with tqpc.
HOST_LIBRARIES = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so")


class PackError(Exception):
    """The bundle cannot be made."""


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def dependencies(binaries: list[Path]) -> list[Path]:
    found = map(Path, re.findall(r" => (/.*) \(0x", output_of("ldd", *binaries)))
    return [path for path in found if not HOST_LIBRARIES.match(path.name)]


def copy_stripped(binaries: list[Path], folder: Path) -> None:
    folder.mkdir()
    for name, path in {path.name: path for path in binaries}.items():
        subprocess.run(["strip", "-o", folder / name, path], check=True)


def requirements(root: Path) -> str:
    """The newest versions of the host's libraries that any symbol asks for."""
    headers = output_of("objdump", "--private-headers", *root.glob("bin/*"), *root.glob("lib/*"))

    def newest(family: str) -> str:
        versions: list[str] = re.findall(rf"\b{family}_([\d.]+)", headers)
        return max(versions, key=lambda version: [int(part) for part in version.split(".")])

    return (
        f"Linux on {platform.machine()}, glibc {newest('GLIBC')} or later, "
        f"and a libstdc++ with GLIBCXX_{newest('GLIBCXX')}"
    )


def describe_suite(name: str) -> dict[str, object]:
    """What the host would need DuckDB to work out: the columns of each table."""
    with duckdb.connect() as connection:
        connection.execute((SHARED_DATA / name / "schema.sql").read_text())
        tables = [table for (table,) in connection.sql("SHOW TABLES").fetchall()]
        columns = {table: connection.sql(f'FROM "{table}"').columns for table in tables}
    return {"columns": columns}


def generate_queries(folder: Path, build: Path, count: int) -> None:
    """With DuckDB's answers, which the CPU has matched."""
    options = ["--queries", str(count), "--optimised", "0", "--write", str(folder)]
    run = subprocess.run(
        [sys.executable, "-m", "tests.generator", "run", *options],
        cwd=CHECKOUT,
        env=os.environ | {"PYTHONPATH": str(build.resolve() / "python")},
        capture_output=True,
        text=True,
        check=False,
    )
    if run.returncode:
        raise PackError(f"the query generator failed:\n{run.stdout}{run.stderr}")


def assemble(root: Path, build: Path, generated_queries: int) -> None:
    programs = [*(build / name for name in PROGRAMS), tpc.GENERATOR]
    libraries = [build / name for name in LIBRARIES]
    public_data = [SHARED_DATA / name for name in PUBLIC_DATA]
    if missing := [path for path in programs + libraries + public_data if not path.exists()]:
        raise PackError(f"{missing[0]} is missing")

    root.mkdir()
    copy_stripped(programs, root / "bin")
    copy_stripped(dependencies(programs + libraries) + libraries, root / "lib")
    unwanted = shutil.ignore_patterns("__pycache__", "*.c", "*.h", "*.cu", "run")
    for package in ("python/tqpc", "bench", "bundle", "tests/generator"):
        shutil.copytree(CHECKOUT / package, root / "python" / Path(package).name, ignore=unwanted)
    [library] = root.glob("lib/libtqp.so*")
    (root / "python/tqpc/libtqp.so").symlink_to(f"../../lib/{library.name}")
    shutil.copy(build / "python/tqpc/_native.abi3.so", root / "python/tqpc")
    shutil.copytree(CHECKOUT / "tests/sql", root / "tests/sql")
    generate_queries(root / "tests/generated", build, generated_queries)
    # From there, `bench` finds them as it does beside a checkout.
    for folder in public_data:
        shutil.copytree(folder, root / "shared/data" / folder.name)
    shutil.copy(CHECKOUT / "bundle/run", root)
    shutil.copy(CHECKOUT / "docs/gpu-bundle.md", root / "README.md")

    revision = output_of("git", "-C", CHECKOUT, "describe", "--always", "--dirty").strip()
    manifest = {"revision": revision or "unknown"} | {name: describe_suite(name) for name in SUITES}
    (root / "manifest.json").write_text(json.dumps(manifest))
    (root / "REQUIREMENTS").write_text(requirements(root) + "\n")


def pack(build: Path, archive: Path, generated_queries: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root, packed = Path(scratch) / NAME, Path(scratch) / "archive"
        assemble(root, build, generated_queries)
        with tarfile.open(packed, "w:gz", compresslevel=3) as tar:
            tar.add(root, NAME)
        size = packed.stat().st_size
        if size > LARGEST_BYTES:
            raise PackError(f"the archive has {size} bytes, and may have {LARGEST_BYTES}")
        shutil.copyfile(packed, archive)
        print(f"{archive}: {size / 1e6:.1f} MB, for {(root / 'REQUIREMENTS').read_text()}", end="")


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bundle", description=__doc__)
    add = parser.add_argument
    add("archive", nargs="?", type=Path, help=f"default: {NAME}.tar.gz in the build folder")
    add("--build", type=Path, default=BUILD, metavar="FOLDER", help="default: build")
    add("--generated", type=int, default=GENERATED_QUERIES, metavar="N", help="random queries")
    options = parser.parse_args()
    try:
        pack(options.build, options.archive or options.build / f"{NAME}.tar.gz", options.generated)
    except (PackError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
