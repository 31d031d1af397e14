"""The cost of importing and compiling a first function, and of one call, beside Numba's. Each is the best of five."""

import importlib
import json
import os
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def measure_here(package):
    memory, start = resident_megabytes(), time.perf_counter()
    njit = importlib.import_module(package).njit
    njit(lambda x: x + 1)(1)
    figures = {"import and first function, ms": (time.perf_counter() - start) * 1e3}
    figures["memory that they add, MB"] = resident_megabytes() - memory
    calls = {
        "call with two scalars, ns": (lambda a, b: a + b, "f(1, 2.0)"),
        "call with one array, ns": (lambda a: a[0], "f(array)"),
        "call with a default omitted, ns": (lambda a, b=2: a + b, "f(1)"),
        "call that returns a new array, ns": (lambda n: np.zeros(n), "f(3)"),
    }
    for name, (function, statement) in calls.items():
        timer = timeit.Timer(statement, globals={"f": njit(function), "array": np.ones(10)})
        figures[name] = min(timer.repeat(5, 20_000)) / 20_000 * 1e9
    return figures


def measure(package):
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, __file__, package]
        return json.loads(subprocess.check_output(command, env=os.environ | {"XDG_CACHE_HOME": cache}))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(json.dumps(measure_here(sys.argv[1])))
    else:
        theirs, ours = ([measure(package) for _ in range(5)] for package in ("numba", "jitney"))
        print(f"{'':36}{'Numba':>10}{'Jitney':>10}")
        for name in ours[0]:
            print(f"{name:36}" + "".join(f"{min(run[name] for run in runs):10.1f}" for runs in (theirs, ours)))
