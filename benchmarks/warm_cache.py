"""The first call of each kernel when its code is in the disk cache, beside Numba with `cache=True`.

One process fills the cache, and later ones time the first call, less the best of the next three. A "fresh" process has
only imported the compiler. A "started" one has also loaded a trivial function from the cache, which leaves out what
each compiler sets up once. Times are the least CPU time of the runs.
"""

import argparse
import copy
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

import harness
import numpy as np
import race

STATES = ("fresh", "started")


def trivial(x):
    return x + 1


def measure_here(name, state):
    harness.OPTIONS["cache"] = True
    race.load_kernels()
    _, make_arguments, compiled = harness.KERNELS[name]
    arguments = make_arguments(np.random.default_rng(0))
    if state == "started":
        harness.njit(trivial)(1)

    def timed():
        fresh = copy.deepcopy(arguments)
        start = time.process_time()
        compiled(*fresh)
        return time.process_time() - start

    first = timed()
    return {"time": max(first - min(timed() for _ in range(3)), 1e-4), "hit": not compiled.stats.cache_misses}


def measure(package, name, runs):
    """By state; None if the package cannot cache the kernel."""
    with tempfile.TemporaryDirectory() as cache:
        settings = {"BENCHMARK_PACKAGE": package, "NUMBA_CACHE_DIR": cache, "JITNEY_CACHE_DIR": cache}
        settings |= {"OPENBLAS_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": ""}

        def run(state):
            command = [sys.executable, __file__, name, "--here", state]
            # Numba crashes on some recursive functions that it loads from its cache.
            done = subprocess.run(command, env=os.environ | settings, stdout=subprocess.PIPE, check=package != "numba")
            return {"hit": False} if done.returncode else json.loads(done.stdout)

        run("started")
        results = [[run(state) for _ in range(runs)] for state in STATES]
    if not all(result["hit"] for each in results for result in each):
        return None
    return [min(result["time"] for result in each) for each in results]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="names of kernels, or of files in kernels/")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--here", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.here:
        return print(json.dumps(measure_here(options.only[0], options.here)))
    race.load_kernels()
    print(f"{'':22}" + "".join(f"{state + ', ms: Numba, Jitney':>32}" for state in STATES))
    ratios = []
    for name, (family, _, _) in harness.KERNELS.items():
        if options.only and not {name, family} & set(options.only):
            continue
        theirs, ours = (measure(package, name, options.runs) for package in ("numba", "jitney"))
        if not (theirs and ours):
            print(f"{name:22}{'Jitney' if theirs else 'Numba'} did not find it in its cache")
            continue
        ratios.append([a / b for a, b in zip(theirs, ours, strict=True)])
        cells = (f"{a * 1e3:12.2f}{b * 1e3:10.2f}{a / b:9.1f}x" for a, b in zip(theirs, ours, strict=True))
        print(f"{name:22}{''.join(cells)}", flush=True)
    for state, column in zip(STATES, zip(*ratios, strict=True), strict=False):
        print(f"{state}: {len(column)} kernels, {statistics.geometric_mean(column):.1f}x (worst {min(column):.1f}x)")


if __name__ == "__main__":
    main()
