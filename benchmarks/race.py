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


def timed(function, arguments):
    fresh = copy.deepcopy(arguments)
    start = time.perf_counter()
    result = function(*fresh)
    return time.perf_counter() - start, result


def measure_here(name, scales):
    _, make_arguments, compiled = harness.KERNELS[name]
    harness.njit(lambda x: x + 1)(1)
    arguments = make_arguments(np.random.default_rng(0))
    first, result = timed(compiled, arguments)
    run = min(timed(compiled, arguments)[0] for _ in range(7))
    times = {"compile": max(first - run, 1e-4), "run": run}
    for harness.SCALE in scales:
        arguments = make_arguments(np.random.default_rng(0))
        times[f"run at {harness.SCALE}"] = min(
            timed(compiled, arguments)[0] for _ in range(3 if harness.SCALE > 1 else 7)
        )
    return {"times": times, "digest": digest(result)}


def measure(package, name, options):
    with tempfile.TemporaryDirectory() as cache:
        settings = {"BENCHMARK_PACKAGE": package, "BENCHMARK_FASTMATH": "1" * options.fastmath, "XDG_CACHE_HOME": cache}
        if harness.KERNELS[name][0] != "parallel":
            settings |= {"OPENBLAS_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "1"}
        if options.avx2:
            settings |= {"NUMBA_CPU_NAME": "x86-64-v3", "NUMBA_CPU_FEATURES": "+avx2"}
        command = [sys.executable, __file__, "--here", name, "--scales", *map(str, options.scales)]
        done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=False)
    if done.returncode:
        errors = [line for line in done.stderr.splitlines() if "Error" in line]
        return {"error": f"{package}: {(errors or [done.returncode])[-1]}"[:150]}
    return json.loads(done.stdout)


def race(names, options):
    """Gives the ratios of each kernel on which the two agree, and how many failed."""
    ratios = {}
    failures = 0
    print(f"{'':38}{'compile, ms: Numba, Jitney':>30}{'run, ms: Numba, Jitney':>32}")
    for name in names:
        theirs, ours = (measure(package, name, options) for package in ("numba", "jitney"))
        line = theirs.get("error") or ours.get("error")
        failures += bool(line)
        if not line and not np.allclose(theirs["digest"], ours["digest"], rtol=1e-5):
            line = "the results differ"
            # fastmath leaves open what becomes of NaN, and of a chaotic iteration.
            failures += not options.fastmath
        if not line:
            theirs, ours = theirs["times"], ours["times"]
            ratios[name] = {what: theirs[what] / ours[what] for what in ours}
            line = "  ".join(
                (f"{theirs[what] * 1e3:10.2f}{ours[what] * 1e3:10.2f}" if what in TIMES else "") + f"{ratio:9.2f}x"
                for what, ratio in ratios[name].items()
            )
        print(f"{harness.KERNELS[name][0]:16}{name:22}{line}", flush=True)
    return ratios, failures


def summarise(ratios):
    families = {}
    for name, row in ratios.items():
        families.setdefault(harness.KERNELS[name][0], []).append(row)
    for family, rows in (families | {"all": list(ratios.values())}).items():
        columns = {what: [row[what] for row in rows] for what in rows[0]}
        means = (
            f"{what} {statistics.geometric_mean(column):.2f}x (worst {min(column):.2f}x)"
            for what, column in columns.items()
        )
        print(f"{family:16}{len(rows):3} kernels: {', '.join(means)}")


def draw(ratios, path):
    from matplotlib import pyplot

    pyplot.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "jitney"}
    figure, panels = pyplot.subplots(1, 2, figsize=(9, 3.2), layout="constrained")
    for panel, what in zip(panels, TIMES, strict=True):
        column = sorted(row[what] for row in ratios.values())
        mean = statistics.geometric_mean(column)
        panel.stairs(column, baseline=1, fill=True)
        panel.axhline(mean, color="black", linewidth=0.8)
        panel.set(yscale="log", xlabel=f"{len(column)} kernels, in order", ylabel="times as fast as Numba")
        panel.set(title=f"{what.capitalize()}: geometric mean {mean:.3g}", xticks=[], xmargin=0)
        panel.yaxis.set_major_formatter("{x:g}")
    figure.savefig(path, metadata={"Date": None})


def load_kernels():
    for path in sorted(Path(__file__).with_name("kernels").glob("*.py")):
        importlib.import_module(f"kernels.{path.stem}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="names of kernels, or of files in kernels/")
    parser.add_argument("--fastmath", action="store_true", help="on both sides")
    parser.add_argument("--avx2", action="store_true", help="limit both sides to it")
    parser.add_argument("--scales", nargs="*", type=float, default=[], help="also run at these multiples of the work")
    parser.add_argument("--chart", help="an SVG file to draw the ratios in")
    parser.add_argument("--here", help=argparse.SUPPRESS)
    options = parser.parse_args()
    load_kernels()
    if options.here:
        print(json.dumps(measure_here(options.here, options.scales)))
        return 0
    names = [
        name
        for name, (family, _, _) in harness.KERNELS.items()
        if not options.only or {name, family} & set(options.only)
    ]
    ratios, failures = race(names, options)
    if ratios:
        summarise(ratios)
    if options.chart:
        draw(ratios, options.chart)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
