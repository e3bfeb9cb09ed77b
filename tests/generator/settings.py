"""The settings under which tqpc runs each query. None of them may change an answer."""

import ctypes
import functools
import itertools
import platform
from pathlib import Path

from tqpc._library import library

from .draw import Draw

PLAIN = {
    "tier": "cheap",
    "threads": "1",
    "smallest_capacities": "false",
    "disabled_passes": "",
    "trace_passes": "false",
}
PLAIN_SETUP = {"target": "native", "smallest_capacities": "false"}


@functools.cache
def optimisations() -> list[str]:
    name_at = ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_int32)(("tqp_optimisation_name", library))
    return [name.decode() for name in itertools.takewhile(bool, map(name_at, itertools.count()))]


def _target(draw: Draw) -> str:
    if platform.machine() != "x86_64" or draw.chance(0.8):
        return "native"
    has_v3 = {"avx2", "bmi2"} <= set(Path("/proc/cpuinfo").read_text().split())
    return "x86-64-v3" if has_v3 and draw.chance(0.7) else "x86-64"


def draw_setup_settings(draw: Draw) -> dict[str, str]:
    """With the smallest capacities, even a short column of text outgrows its dictionary."""
    return {"target": _target(draw), "smallest_capacities": str(draw.chance(0.3)).lower()}


def draw_settings(draw: Draw, is_optimised: bool, is_traced: bool) -> dict[str, str]:
    disabled = draw.sample(optimisations(), draw.pick(1, 1, 2, 5)) if draw.chance(0.25) else []
    return {
        "tier": "optimised" if is_optimised else draw.pick("cheap", "cheap", "cheap", "auto"),
        "threads": draw.pick("1", "1", "1", "2", "4"),
        "smallest_capacities": str(draw.chance(0.2)).lower(),
        "disabled_passes": ",".join(disabled),
        "trace_passes": str(is_traced).lower(),
    }
