"""Time each expression of tests/numpy_table beside NumPy and Numba, and list those that lag behind the better one."""

import argparse
import json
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
LONG_CALL_SECONDS = 0.02


def batch_seconds(function, args, count, mutates):
    calls = [clone(args) for _ in range(count)] if mutates else [args] * count
    start = time.process_time()
    for each in calls:
        function(*each)
    return (time.process_time() - start) / count


def timer(function, args, mutates):
    """Makes the first call, which compiles. Gives a function that times one batch of calls."""
    function(*(clone(args) if mutates else args))
    once = batch_seconds(function, args, 1, mutates)
    if once > LONG_CALL_SECONDS:
        return lambda: once
    # A fast call may have a large input, which takes memory to copy.
    most = 1 + 10**7 // (1 + sum(getattr(each, "nbytes", 0) for each in args)) if mutates else math.inf
    count = min(math.ceil(BATCH_SECONDS / max(once, 1e-6)), most)
    return lambda: batch_seconds(function, args, count, mutates)


def peer_timer(function, args, mutates):
    """None for what the peer refuses, which Numba does with many classes of exception."""
    try:
        return timer(function, args, mutates)
    except Exception:
        return None


def seconds(*timers):
    """CPU time per call, in the best of five batches. The timers take turns, so they meet the same disturbances."""
    rounds = [[each() if each else math.inf for each in timers] for _ in range(5)]
    return [min(column) for column in zip(*rounds, strict=True)]


def compare(title, case, sizes, numba_ratios):
    """Yields the ratio to the better peer, and a line of the report, for each size that NumPy accepts.

    `numba_ratios` has Numba's time over NumPy's, which depends less on the moment than a time does. It gets the ones
    that it lacks. With None, Numba is left out.
    """
    function, mutates = case.function(), case.row.mutates
    compiled, peer = jitney.njit(function), None
    for size in sizes:
        args, key = case.sized_arguments(size), f"{size} {title}"
        timers = [peer_timer(function, args, mutates)]
        if not timers[0]:
            continue
        timers.append(timer(compiled, args, mutates))
        if numba_ratios is not None and key not in numba_ratios:
            import numba

            peer = peer or numba.njit(function)
            timers.append(peer_timer(peer, args, mutates))
        numpy_time, own_time, *measured = seconds(*timers)
        if measured:
            numba_ratios[key] = measured[0] / numpy_time
        times = own_time, numpy_time, numpy_time * numba_ratios[key] if numba_ratios else math.inf
        ratio = own_time / min(times[1:])
        columns = " ".join(f"{each * 1e6:11.2f}" if each < math.inf else f"{'-':>11}" for each in times)
        yield ratio, f"{min(size, case.row.largest):9} {columns} {ratio:6.2f}  {title}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", help="time only what has one of these in its topic or expression")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10, 1_000_000], help="numbers of elements")
    peers = parser.add_mutually_exclusive_group()
    peers.add_argument("--no-numba", action="store_true", help="compare with NumPy alone")
    peers.add_argument(
        "--numba-times", type=Path, metavar="FILE", help="keep Numba's times here, as it compiles slowly"
    )
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    kept = options.numba_times
    numba_ratios = None if options.no_numba else json.loads(kept.read_text()) if kept and kept.exists() else {}

    header = f"{'elements':>9} {'Jitney µs':>11} {'NumPy µs':>11} {'Numba µs':>11} {'ratio':>6}  expression"
    print(header)
    slow = []
    for name, topic in topics().items():
        for case in cases(topic):
            title = f"{name}: {case.text}"
            if not any(text in title for text in options.filters or [""]):
                continue
            for ratio, line in compare(title, case, options.sizes, numba_ratios):
                print(line, flush=True)
                if ratio > ALLOWED_RATIO:
                    slow.append(line)
            if kept:
                kept.write_text(json.dumps(numba_ratios, indent=0))
    print(f"\nMore than {ALLOWED_RATIO}x slower than the better peer: {len(slow)}")
    if slow:
        print(header, *slow, sep="\n")


if __name__ == "__main__":
    main()
