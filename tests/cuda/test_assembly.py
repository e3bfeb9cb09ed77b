"""Puts generated kernels through the real NVRTC, and the ptxas inside it."""

import ctypes
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[3] / "shared" / "data"
OPTIONS = ["-std=c++17", "-default-device", "--device-int128", "--fmad=false", "-w", "--ptxas-options=-v"]


def assemble(nvrtc, text, architecture):
    """Returns ptxas's report on each function."""
    library, program, size = ctypes.CDLL(nvrtc), ctypes.c_void_p(), ctypes.c_size_t()
    assert library.nvrtcCreateProgram(ctypes.byref(program), text.encode(), None, 0, None, None) == 0
    options = [option.encode() for option in [*OPTIONS, f"--gpu-architecture={architecture}"]]
    status = library.nvrtcCompileProgram(
        program, len(options), (ctypes.c_char_p * len(options))(*options)
    )
    library.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value)
    library.nvrtcGetProgramLog(program, log)
    library.nvrtcDestroyProgram(ctypes.byref(program))
    assert status == 0, log.value.decode()
    return log.value.decode()


def in_parallel(function, items):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(function, items))


def test_the_assembler_can_fail(nvrtc):
    with pytest.raises(AssertionError, match="undeclared"):
        assemble(nvrtc, 'extern "C" __global__ void kernel() { undeclared(); }', "sm_90")


def test_every_kernel_that_ran_on_the_stand_in_assembles(nvrtc):
    kept = sorted(Path(os.environ.get("TQP_STAND_IN_KEEP", "absent")).glob("*.cu"))
    if not kept:
        pytest.skip("no test on the stand-in has run before this one")
    reports = in_parallel(lambda path: assemble(nvrtc, path.read_text(), "sm_90"), kept)
    assert all("Compiling entry function" in report for report in reports)


def spills(report):
    return any(int(size) > 0 for size in re.findall(r"(\d+) bytes spill stores", report))


@pytest.mark.parametrize("architecture", ["sm_80", "sm_90"])
def test_benchmark_queries_assemble_with_few_spills(benchmark_texts, nvrtc, architecture):
    reports = in_parallel(lambda text: assemble(nvrtc, text, architecture), benchmark_texts.values())
    assert len(reports) == 22 + 13
    spilling = [name for name, report in zip(benchmark_texts, reports, strict=True) if spills(report)]
    assert len(spilling) <= 2, spilling
