"""Time each expression of tests/numpy_table beside NumPy and Numba, and list those that lag behind the better one."""

import argparse
import functools
import json
import math
import os
import statistics
import sys
import time
import warnings
from pathlib import Path

# BLAS's threads spin after a call, and that CPU time would go to whichever function is timed next.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import jitney

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from agreement import clone
from numpy_table import cases, topics

ALLOWED_RATIO = 1.2
BATCH_SECONDS = 0.002
LONG_CALL_SECONDS = 0.02
#: The last cache takes several calls to hold a large result's memory. Without them, whoever follows a peer that has the
#: same allocator finds that memory warm, and seems up to 1.6 times as fast.
WARMING_CALLS = 6
ROUNDS = 5
ROUNDS_FOR_A_MISS = 40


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
    # A fast call may have a large input, which takes memory to copy.
    most = 1 + 10**7 // (1 + sum(getattr(each, "nbytes", 0) for each in args)) if mutates else math.inf
    count = min(math.ceil(BATCH_SECONDS / max(once, 1e-6)), most)

    def batch():
        if once < LONG_CALL_SECONDS / WARMING_CALLS:
            batch_seconds(function, args, min(WARMING_CALLS, most), mutates)
        return batch_seconds(function, args, count, mutates)

    return batch


def peer_timer(function, args, mutates):
    """None for what the peer refuses, which Numba does with many classes of exception."""
    try:
        return timer(function, args, mutates)
    except Exception:
        return None


def seconds(timers, rounds):
    """CPU time per call, in the best batch. The timers take turns, so they meet the same disturbances."""
    best = [each() if each else math.inf for each in timers]
    for number in range(1, rounds):
        for k, each in enumerate(timers):
            # A long call evens out disturbances by itself, and gets a fifth of the rounds.
            if each and (best[k] < LONG_CALL_SECONDS or number % 5 == 0):
                best[k] = min(best[k], each())
    return best


def numba_function(function):
    import numba

    return numba.njit(function)


def compare(title, case, sizes, numba_ratios):
    """Yields each size that NumPy accepts, with the times of Jitney, NumPy and Numba.

    `numba_ratios` has Numba's time over NumPy's, which depends less on the moment than a time does. It gets the ones
    that it lacks. With None, Numba is left out. What seems to miss the limit is timed again, for longer and with no
    kept ratio, and that timing counts.
    """
    function, mutates = case.function(), case.row.mutates
    compiled, peer = jitney.njit(function), functools.cache(lambda: numba_function(function))
    for size in sizes:
        args, key = case.sized_arguments(size), f"{size} {title}"
        numpy_timer = peer_timer(function, args, mutates)
        if not numpy_timer:
            continue
        timers = [timer(compiled, args, mutates), numpy_timer]
        kept_ratio = math.inf if numba_ratios is None else numba_ratios.get(key)
        if kept_ratio is None:
            timers.append(peer_timer(peer(), args, mutates))
        times = seconds(timers, ROUNDS)
        if kept_ratio is not None:
            times.append(times[1] * kept_ratio)
        if times[0] > ALLOWED_RATIO * min(times[1:]):
            if kept_ratio is not None:
                timers.append(peer_timer(peer(), args, mutates) if kept_ratio < math.inf else None)
            times = seconds(timers, ROUNDS_FOR_A_MISS)
        if numba_ratios is not None:
            numba_ratios[key] = times[2] / times[1]
        yield size, times


def print_means(size, rows):
    for column, peer in [(1, "NumPy"), (2, "Numba")]:
        if speedups := [times[column] / times[0] for times in rows if times[column] < math.inf]:
            mean = statistics.geometric_mean(speedups)
            print(f"Up to {size} elements: {mean:.2f}x as fast as {peer}, in the geometric mean of {len(speedups)}")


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
    slow, by_size = [], {size: [] for size in options.sizes}
    for name, topic in topics().items():
        for case in cases(topic):
            title = f"{name}: {case.text}"
            if not any(text in title for text in options.filters or [""]):
                continue
            for size, times in compare(title, case, options.sizes, numba_ratios):
                by_size[size].append(times)
                ratio = times[0] / min(times[1:])
                columns = " ".join(f"{each * 1e6:11.2f}" if each < math.inf else f"{'-':>11}" for each in times)
                line = f"{min(size, case.row.largest):9} {columns} {ratio:6.2f}  {title}"
                print(line, flush=True)
                if ratio > ALLOWED_RATIO:
                    slow.append(line)
            if kept:
                kept.write_text(json.dumps(numba_ratios, indent=0))
    print()
    for size, rows in by_size.items():
        print_means(size, rows)
    print(f"\nMore than {ALLOWED_RATIO}x slower than the better peer: {len(slow)}")
    if slow:
        print(header, *slow, sep="\n")


if __name__ == "__main__":
    main()
