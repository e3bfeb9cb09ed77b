"""The two ceilings, measured through the driver alone, so that they owe nothing to tqpc."""

import contextlib
import random
from collections.abc import Iterator
from ctypes import CDLL, byref, c_char_p, c_float, c_int, c_size_t, c_void_p, memmove, string_at
from typing import NamedTuple

from bundle.host import Job, PartError

# Twenty times the largest cache.
COPIED_BYTES, REHEARSED_BYTES = 1 << 30, 1 << 20
PATTERN_BYTES = 1 << 20
RUNS = 10


class Bandwidth(NamedTuple):
    """In bytes a second."""

    memory: float  # a copy within the device, counting what is read and what is written
    upload: float  # from pinned memory
    download: float


class Driver:
    def __init__(self) -> None:
        try:
            self.library = CDLL("libcuda.so.1")
        except OSError as error:
            raise PartError(f"cannot load the NVIDIA driver: {error}") from error
        self.releases = contextlib.ExitStack()

    def call(self, function: str, *arguments: object) -> None:
        if result := self.library[function](*arguments):
            name = c_char_p(b"an unknown error")
            self.library.cuGetErrorName(result, byref(name))
            raise PartError(f"{function} failed: {(name.value or b'').decode()} ({result})")

    def create(self, function: str, release: str, *arguments: object) -> c_void_p:
        handle = c_void_p()
        self.call(function, byref(handle), *arguments)
        self.releases.callback(self.library[release], handle)
        return handle


@contextlib.contextmanager
def first_device() -> Iterator[Driver]:
    driver, device, context = Driver(), c_int(), c_void_p()
    driver.call("cuInit", 0)
    driver.call("cuDeviceGet", byref(device), 0)
    driver.call("cuDevicePrimaryCtxRetain", byref(context), device)
    with driver.releases:
        driver.releases.callback(driver.library.cuDevicePrimaryCtxRelease_v2, device)
        driver.call("cuCtxSetCurrent", context)
        yield driver


def copy_rate(
    driver: Driver, function: str, target: c_void_p, source: c_void_p, size: int
) -> float:
    """Of the best run, as for queries."""
    stream = driver.create("cuStreamCreate", "cuStreamDestroy_v2", 0)
    start, end = (driver.create("cuEventCreate", "cuEventDestroy_v2", 0) for _ in range(2))
    times = [c_float() for _ in range(RUNS)]
    for milliseconds in times:
        # The first copy keeps the device busy while the second is queued.
        driver.call(function, target, source, c_size_t(size), stream)
        driver.call("cuEventRecord", start, stream)
        driver.call(function, target, source, c_size_t(size), stream)
        driver.call("cuEventRecord", end, stream)
        driver.call("cuEventSynchronize", end)
        driver.call("cuEventElapsedTime", byref(milliseconds), start, end)
    return size * 1000 / min(milliseconds.value for milliseconds in times)


def measure(job: Job) -> Bandwidth:
    """Random bytes go to the device, across it and back, and must arrive unchanged."""
    size = REHEARSED_BYTES if job.rehearsal else COPIED_BYTES
    pattern, offsets = random.randbytes(PATTERN_BYTES), range(0, size, PATTERN_BYTES)
    with first_device() as driver:
        sent, received = (
            driver.create("cuMemHostAlloc", "cuMemFreeHost", c_size_t(size), 0) for _ in range(2)
        )
        first, second = (
            driver.create("cuMemAlloc_v2", "cuMemFree_v2", c_size_t(size)) for _ in range(2)
        )
        assert sent.value
        assert received.value
        for offset in offsets:
            memmove(sent.value + offset, pattern, PATTERN_BYTES)
        upload = copy_rate(driver, "cuMemcpyHtoDAsync_v2", first, sent, size)
        within = copy_rate(driver, "cuMemcpyDtoDAsync_v2", second, first, size)
        download = copy_rate(driver, "cuMemcpyDtoHAsync_v2", received, second, size)
        if any(string_at(received.value + offset, PATTERN_BYTES) != pattern for offset in offsets):
            raise PartError("bytes that were copied through the GPU came back changed")
    return Bandwidth(2 * within, upload, download)


def report(job: Job) -> None:
    titles = ("within the device, read plus written", "from pinned memory", "to pinned memory")
    for title, rate in zip(titles, measure(job), strict=True):
        job.findings.row({"copy": title, "GB/s": rate / 1e9})
