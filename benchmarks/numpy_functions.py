"""Time each expression of tests/numpy_table beside NumPy and Numba, and list those that lag behind the better one."""

import argparse
import math
import sys
import time
import warnings
from pathlib import Path

import jitney

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from agreement import clone
from numpy_table import cases, topics

ALLOWED_RATIO = 1.2
BATCH_SECONDS = 0.002


def batch_seconds(function, args, count, mutates):
    calls = [clone(args) for _ in range(count)] if mutates else [args] * count
    start = time.process_time()
    for each in calls:
        function(*each)
    return (time.process_time() - start) / count


def seconds(function, args, mutates):
    """CPU time per call, in the best of five batches. The first call compiles."""
    function(*clone(args))
    once = batch_seconds(function, args, 1, mutates)
    # A fast call may have a large input, which takes memory to copy.
    most = 1 + 10**7 // (1 + sum(getattr(each, "nbytes", 0) for each in args)) if mutates else math.inf
    count = min(math.ceil(BATCH_SECONDS / max(once, 1e-6)), most)
    return min(batch_seconds(function, args, count, mutates) for _ in range(5))


def peer_seconds(function, args, mutates):
    """Infinite for what the peer refuses, which Numba does with many classes of exception."""
    try:
        return seconds(function, args, mutates)
    except Exception:
        return math.inf


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", help="time only what has one of these in its topic or expression")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10, 1_000_000], help="numbers of elements")
    parser.add_argument("--no-numba", action="store_true", help="compare with NumPy alone")
    options = parser.parse_args()
    if not options.no_numba:
        import numba
    warnings.simplefilter("ignore")

    header = f"{'elements':>9} {'Jitney µs':>11} {'NumPy µs':>11} {'Numba µs':>11} {'ratio':>6}  expression"
    print(header)
    slow = []
    for name, topic in topics().items():
        for case in cases(topic):
            if not any(text in f"{name}: {case.text}" for text in options.filters or [""]):
                continue
            function, mutates = case.function(), case.row.mutates
            compiled = jitney.njit(function)
            peer = None if options.no_numba else numba.njit(function)
            for size in options.sizes:
                args = case.sized_arguments(size)
                numpy_time = peer_seconds(function, args, mutates)
                if numpy_time == math.inf:
                    continue
                numba_time = peer_seconds(peer, args, mutates) if peer else math.inf
                times = seconds(compiled, args, mutates), numpy_time, numba_time
                ratio = times[0] / min(times[1:])
                columns = " ".join(f"{each * 1e6:11.2f}" if each < math.inf else f"{'-':>11}" for each in times)
                line = f"{min(size, case.row.largest):9} {columns} {ratio:6.2f}  {name}: {case.text}"
                print(line, flush=True)
                if ratio > ALLOWED_RATIO:
                    slow.append(line)
    print(f"\nMore than {ALLOWED_RATIO}x slower than the better peer: {len(slow)}")
    if slow:
        print(header, *slow, sep="\n")


if __name__ == "__main__":
    main()
