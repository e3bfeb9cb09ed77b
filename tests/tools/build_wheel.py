"""Makes a wheel of a finished build, without compiling: build_wheel.py BUILD FOLDER."""

import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]


def build_wheel(build: Path, folder: Path) -> None:
    subprocess.run(
        [
            *(sys.executable, "-m", "pip", "wheel", "--quiet", "--disable-pip-version-check"),
            *("--no-build-isolation", "--no-deps", "--wheel-dir", folder, CHECKOUT),
            "--config-settings=cmake.source-dir=cmake/wheel",
            "--config-settings=build.targets=all",
            f"--config-settings=cmake.define.TQP_BUILD={build.resolve()}",
        ],
        check=True,
    )


if __name__ == "__main__":
    build_wheel(Path(sys.argv[1]), Path(sys.argv[2]))
