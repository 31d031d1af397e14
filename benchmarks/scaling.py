"""How compile time and memory grow with the size of a function, for several shapes of code.

Each size runs in a fresh process with the disk cache off. Times are CPU time.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import time

import numpy as np


def straight(n):
    return [f"{'xy'[k % 2]} = ({'xy'[k % 2]} * {2 * k + 3} + {'yx'[k % 2]}) & 0xFFFFF" for k in range(n)]


def checked(n):
    return [f"x = (x + y * {k}) // {k % 7 + 2}" for k in range(n)]


def indexing(n):
    return [f"a[{k % 61}] = a[{k * 7 % 64}] * 0.5 + b[x + {k % 50}]" for k in range(n)]


def branches(n):
    return [f"if (x ^ y) & {1 << k % 8}: {line}" for k, line in enumerate(straight(n // 2))]


def returns(n):
    return [f"if x == {k + 9}: return y + {k}, s" for k in range(n // 2)]


def loops(n):
    bodies = ["a[i] = a[i] * 0.5 + b[i] * {}", "s += a[i] * {}", "b[i] = b[i - 1] * 0.5 + {}"]
    return [f"for i in range(y): {bodies[k % 3].format(k)}" for k in range(n // 2)]


def long_loop(n):
    return ["for i in range(y):", *(f"  a[i] = a[i] * 0.5 + b[i] * {k}; s += a[i]" for k in range(n // 2))]


def arrays(n):
    forms = ["c = a * 0.5 + b * 0.{}", "a = c - b", "b[:] = a * 0.001 + {}", "s += c[3]"]
    return [forms[k % 4].format(k) for k in range(n)]


def fused(n):
    return [*(f"a = a * 0.5 + {k}" for k in range(n)), "s = a[0]"]


def variables(n):
    """All are alive at once."""
    made = [f"v{k} = v{k - 1} * 0.5 + {k}" for k in range(1, n // 2)]
    return ["v0 = a[0]", *made, *(f"s += v{k}" for k in range(n // 2))]


def branching_variables(n):
    made = [line for k in range(1, n // 4) for line in (f"v{k} = v{k - 1} * 0.5", f"if v{k} < {k}: v{k} += 1.5")]
    return ["v0 = a[0]", *made, *(f"s += v{k}" for k in range(n // 4))]


def temporaries(n):
    return [line for k in range(n // 3) for line in (f"v{k} = s * 0.5", f"if v{k} < {k}: s = v{k} + {k}")]


def calls(n):
    return [f"s = helper(s, {k})" for k in range(n)]


def helper(s, k):
    return s * 0.5 if s > k else s + 1.0


SHAPES = {
    shape.__name__: shape
    for shape in (
        *(straight, checked, indexing, branches, returns, loops, long_loop, arrays, fused),
        *(variables, branching_variables, temporaries, calls),
    )
}


def define(shape, statements):
    namespace = {"helper": helper}
    exec("\n ".join(["def f(a, b, x, y):", "s = 0.0", *SHAPES[shape](statements), "return x + y, s"]), namespace)
    return namespace["f"]


def measure_here(shape, statements):
    from jitney import njit

    def arguments():
        return np.ones(64), np.ones(64), 3, 4

    njit(define(shape, 8))(*arguments())
    function = define(shape, statements)
    compiled = njit(function)
    memory, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    result = compiled(*arguments())
    seconds = time.process_time() - start
    assert result == function(*arguments())
    return seconds, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - memory) / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=list(SHAPES))
    parser.add_argument("--sizes", nargs="+", type=int, default=[1000, 10_000], help="in statements")
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.here:
        return print(json.dumps(measure_here(options.shapes[0], options.sizes[0])))
    print(f"{'':20}" + "".join(f"{size:>20}" for size in options.sizes) + "   growth of time")
    for shape in options.shapes:
        command = [sys.executable, __file__, shape, "--here", "--sizes"]
        settings = os.environ | {"JITNEY_CACHE_MEGABYTES": "0"}
        runs = [json.loads(subprocess.check_output([*command, str(size)], env=settings)) for size in options.sizes]
        cells = "".join(f"{seconds:10.2f} s{megabytes:5.0f} MB" for seconds, megabytes in runs)
        print(f"{shape:20}{cells}{runs[-1][0] / runs[0][0]:10.1f}", flush=True)


if __name__ == "__main__":
    main()
