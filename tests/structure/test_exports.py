"""libtqp, which TQP_LIBRARY names, exports its public functions and nothing else."""

import os
import re
import subprocess
from pathlib import Path

HEADER = Path(__file__).resolve().parents[2] / "include" / "tqp.h"


def test_exports_are_the_declared_functions() -> None:
    command = ["nm", "--dynamic", "--defined-only", os.environ["TQP_LIBRARY"]]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    # An absolute symbol (A) names a version of the library, and follows the @ in the others.
    exported = set(re.findall(r"^\w+ [^A] ([^@\n]+)", listing, re.M))
    declared = set(re.findall(r"^TQP_API [^(]*\b(tqp_\w+)\(", HEADER.read_text(), re.M))
    assert exported == declared
