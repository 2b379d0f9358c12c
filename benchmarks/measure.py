"""Wall-clock times and peak memory."""

import os
import statistics
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

BOTHWAYS = str(Path(sys.executable).with_name("bothways"))


def seconds(work, calls=1):
    start = time.perf_counter()
    for _ in range(calls):
        work()
    return (time.perf_counter() - start) / calls


def medians(*works, repeats, calls=1):
    """Each runs once to warm its caches. Then they take turns, to meet the same noise."""
    rounds = [[seconds(work, calls) for work in works] for _ in range(repeats + 1)]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def process(*command, **options):
    return lambda: subprocess.run(command, check=True, capture_output=True, **options)


def empty_caches(folder):
    """The environment of a process in which PyTensor and Numba have compiled nothing yet."""
    flags = {"PYTENSOR_FLAGS": f"base_compiledir={folder}", "NUMBA_CACHE_DIR": str(folder)}
    return os.environ | flags


def peak_bytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def duration(time):
    unit, size = next(((u, s) for u, s in (("s", 1), ("ms", 1e-3)) if time >= s), ("µs", 1e-6))
    return f"{time / size:.3g} {unit}"
