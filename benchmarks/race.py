"""Compile time and run time of the kernels, beside Numba's.

Each kernel runs in a fresh process that has compiled one trivial function, so start-up is left out; startup.py has
that. Run time is the best of seven calls, and compile time is the first call less that.
"""

import argparse
import copy
import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import harness
import numpy as np

TIMES = ("compile", "run")


def digest(result):
    """Sums that tell two results apart."""
    if isinstance(result, tuple):
        return [each for item in result for each in digest(item)]
    values = np.abs(np.ravel(result) * 1.0)
    return [values.size, float(values.sum()), float(values @ (np.arange(values.size) % 7))]


def measure_here(name):
    _, make_arguments, compiled = harness.KERNELS[name]
    harness.njit(lambda x: x + 1)(1)
    arguments = make_arguments(np.random.default_rng(0))

    def timed():
        fresh = copy.deepcopy(arguments)
        start = time.perf_counter()
        result = compiled(*fresh)
        return time.perf_counter() - start, result

    first, result = timed()
    run = min(timed()[0] for _ in range(7))
    return {"compile": max(first - run, 1e-4), "run": run, "digest": digest(result)}


def measure(package, name, fastmath=False):
    with tempfile.TemporaryDirectory() as cache:
        settings = {"BENCHMARK_PACKAGE": package, "BENCHMARK_FASTMATH": "1" * fastmath, "XDG_CACHE_HOME": cache}
        if harness.KERNELS[name][0] != "parallel":
            settings |= {"OPENBLAS_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "1"}
        command = [sys.executable, __file__, "--here", name]
        done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=False)
    if done.returncode:
        errors = [line for line in done.stderr.splitlines() if "Error" in line]
        return {"error": f"{package}: {(errors or [done.returncode])[-1]}"[:150]}
    return json.loads(done.stdout)


def race(names, fastmath):
    ratios = {}
    failures = 0
    print(f"{'':38}{'compile, ms: Numba, Jitney':>30}{'run, ms: Numba, Jitney':>32}")
    for name in names:
        family = harness.KERNELS[name][0]
        theirs, ours = (measure(package, name, fastmath) for package in ("numba", "jitney"))
        problem = theirs.get("error") or ours.get("error")
        if not problem and not np.allclose(theirs["digest"], ours["digest"], rtol=1e-5):
            problem = "the results differ"
        failures += bool(problem)
        if not problem:
            ratios.setdefault(family, []).append([theirs[what] / ours[what] for what in TIMES])
        cells = (
            f"{theirs[what] * 1e3:10.2f}{ours[what] * 1e3:10.2f}{theirs[what] / ours[what]:9.2f}x" for what in TIMES
        )
        print(f"{family:16}{name:22}{problem or '  '.join(cells)}", flush=True)
    ratios["all"] = [row for each in ratios.values() for row in each]
    for family, rows in ratios.items():
        means = (
            f"{what} {statistics.geometric_mean(column):.2f}x (worst {min(column):.2f}x)"
            for what, column in zip(TIMES, zip(*rows, strict=True), strict=False)
        )
        print(f"{family:16}{len(rows):3} kernels: {', '.join(means)}")
    return failures


def load_kernels():
    for path in sorted(Path(__file__).with_name("kernels").glob("*.py")):
        importlib.import_module(f"kernels.{path.stem}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="names of kernels, or of files in kernels/")
    parser.add_argument("--fastmath", action="store_true", help="on both sides")
    parser.add_argument("--here", help=argparse.SUPPRESS)
    options = parser.parse_args()
    load_kernels()
    if options.here:
        print(json.dumps(measure_here(options.here)))
        return 0
    names = [
        name
        for name, (family, _, _) in harness.KERNELS.items()
        if not options.only or {name, family} & set(options.only)
    ]
    return int(race(names, options.fastmath) > 0)


if __name__ == "__main__":
    sys.exit(main())
