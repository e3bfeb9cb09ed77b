"""Where the bundle's files are on the host, and what a part is given to work with."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bundle.report import Findings

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "bin"
PROCESSORS = len(os.sched_getaffinity(0))


class PartError(Exception):
    """The part cannot go on, for a reason that needs no traceback."""


@dataclass(frozen=True)
class Job:
    findings: Findings
    scratch: Path  # removed afterwards, however the part ends
    scale_factor: float
    runs: int
    only: list[str] | None
    rehearsal: bool


def manifest() -> Any:
    return json.loads((ROOT / "manifest.json").read_text())


def capture(*command: str | Path, seconds: float | None = None) -> tuple[bool, str]:
    """Returns whether the command succeeded, and all that it printed."""
    try:
        run = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=seconds, check=False
        )
    except subprocess.TimeoutExpired as expired:
        printed = (expired.output or b"").decode(errors="replace")
        return False, f"{printed}\nstopped after {seconds:.0f} seconds"
    ending = f"\nexit status {run.returncode}" if run.returncode else ""
    return run.returncode == 0, run.stdout.decode(errors="replace") + ending
