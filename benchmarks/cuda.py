"""`jitney.cuda` beside numba-cuda, each in a process of its own. Without a GPU, only the time to make PTX is measured.

No cache is used, neither a compiler's nor the driver's. Jitney checks every index; numba-cuda checks none.
"""

import argparse
import importlib
import json
import math
import os
import statistics
import subprocess
import sys
import time

import numpy as np

TILE = 16
THREADS = 256


def define(package, side):
    """By name: a new function of three float32 arrays, their rank, and its grid and block."""
    cuda, float32 = importlib.import_module(f"{package}.cuda"), np.float32

    def add(a, b, out):
        i = cuda.grid(1)
        if i < out.size:
            out[i] = a[i] + b[i]

    def reduction(a, b, out):
        sums = cuda.shared.array(THREADS, float32)
        thread, own = cuda.threadIdx.x, float32(0)
        for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
            own += a[i]
        sums[thread] = own
        half = THREADS // 2
        while half:
            cuda.syncthreads()
            if thread < half:
                sums[thread] += sums[thread + half]
            half //= 2
        if thread == 0:
            out[cuda.blockIdx.x] = sums[0]

    def matrix_product(a, b, out):
        left, right = cuda.shared.array((TILE, TILE), float32), cuda.shared.array((TILE, TILE), float32)
        column, row = cuda.grid(2)
        x, y, total = cuda.threadIdx.x, cuda.threadIdx.y, float32(0)
        for tile in range(a.shape[1] // TILE):
            left[y, x], right[y, x] = a[row, tile * TILE + x], b[tile * TILE + y, column]
            cuda.syncthreads()
            for k in range(TILE):
                total += left[y, k] * right[k, x]
            cuda.syncthreads()
        out[row, column] = total

    def histogram(a, b, out):
        for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
            cuda.atomic.add(out, int(a[i] * float32(256)), 1)

    def stencil(a, b, out):
        j, i = cuda.grid(2)
        if 0 < i < a.shape[0] - 1 and 0 < j < a.shape[1] - 1:
            out[i, j] = float32(0.25) * (a[i - 1, j] + a[i + 1, j] + a[i, j - 1] + a[i, j + 1])

    def black_scholes(a, b, out):
        i = cuda.grid(1)
        if i < out.size:
            spot, years, scale = a[i] + float32(0.5), b[i] + float32(0.25), float32(-(0.5**0.5))
            spread = float32(0.3) * math.sqrt(years)
            d = (math.log(spot) + float32(0.065) * years) / spread
            discount = math.exp(float32(-0.02) * years)
            out[i] = float32(0.5) * (spot * math.erfc(d * scale) - discount * math.erfc((d - spread) * scale))

    each, some, tiles = side**2 // THREADS, min(side**2 // THREADS, 2048), ((side // TILE,) * 2, (TILE, TILE))
    return {
        "add": (add, 1, (each, THREADS)),
        "reduction": (reduction, 1, (some, THREADS)),
        "matrix_product": (matrix_product, 2, tiles),
        "histogram": (histogram, 1, (some, THREADS)),
        "stencil": (stencil, 2, tiles),
        "black_scholes": (black_scholes, 1, (each, THREADS)),
    }


def seconds(clock, work):
    start = clock()
    work()
    return clock() - start


def time_ptx(package, cuda, repeats):
    """The median leaves out the first compilation of the process."""
    times = {}
    for _ in range(repeats):
        for name, (function, rank, _) in define(package, TILE).items():
            signature = "void({0}, {0}, {0})".format("f4[::1]" if rank == 1 else "f4[:, ::1]")
            taken = seconds(time.process_time, lambda: cuda.compile_ptx(function, signature, cc=(7, 5)))  # noqa: B023
            times.setdefault(f"PTX of {name}", []).append(taken)
    return {name: statistics.median(each) for name, each in times.items()}


def time_on_device(cuda, work, repeats):
    """Between events, with enough queued ahead that the device does not wait for the host."""
    start, end = cuda.event(), cuda.event()
    for _ in range(repeats):
        work()
    start.record()
    for _ in range(repeats):
        work()
    end.record()
    end.synchronize()
    return start.elapsed_time(end) / 1000 / repeats


def time_kernel(cuda, function, shape, arrays, repeats):
    launch = cuda.jit(function)[shape]
    first = seconds(time.perf_counter, lambda: launch(*arrays))
    checksum = float(arrays[2].copy_to_host().sum(dtype=float))
    return first, time_on_device(cuda, lambda: launch(*arrays), repeats), checksum


def time_gpu(package, cuda, side, repeats):
    found, checksums = {}, {}
    a, b = map(cuda.to_device, np.random.default_rng(0).random((2, side, side), np.float32))
    small = [cuda.to_device(np.ones(1, np.float32)) for _ in range(3)]
    add = cuda.jit(define(package, side)["add"][0])

    def launch_many():
        for _ in range(20 * repeats):
            add[1, 1](*small)

    def time_launch():
        cuda.synchronize()
        return seconds(time.perf_counter, launch_many) / (20 * repeats)

    found["a launch"] = min(time_launch() for _ in range(5))
    for name, (function, rank, shape) in define(package, side).items():
        out = cuda.to_device(np.zeros((side, side), np.float32))
        arrays = [each.reshape(side**2) if rank == 1 else each for each in (a, b, out)]
        found[f"first launch of {name}"], found[f"run of {name}"], checksums[name] = time_kernel(
            cuda, function, shape, arrays, repeats
        )
    stream = cuda.legacy_default_stream()
    copy = time_on_device(cuda, lambda: out.copy_to_device(a, stream), repeats)
    bandwidths = {"add": 3 * a.nbytes / found["run of add"], "copy": 2 * a.nbytes / copy}
    return {"times": found, "checksums": checksums, "bandwidths": bandwidths, "device": str(cuda.gpus[0].name)}


def measure(package, side, repeats):
    cuda = importlib.import_module(f"{package}.cuda")
    result = time_gpu(package, cuda, side, repeats) if cuda.is_available() else {"times": {}}
    result["times"] = time_ptx(package, cuda, min(repeats, 7)) | result["times"]
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=8192, help="of the square arrays; a multiple of 16")
    parser.add_argument("--repeats", type=int, default=20)
    parser.add_argument("--package", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.package:
        # This folder has a `cuda` that would hide NVIDIA's.
        sys.path.remove(os.path.dirname(os.path.abspath(__file__)))
        return print(json.dumps(measure(options.package, options.side, options.repeats)))

    settings = {"JITNEY_CACHE_MEGABYTES": "0", "CUDA_CACHE_DISABLE": "1", "NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS": "0"}
    ours, theirs = (
        json.loads(
            subprocess.check_output([sys.executable, *sys.argv, "--package", package], env=os.environ | settings)
        )
        for package in ("jitney", "numba")
    )
    print(f"Device: {ours.get('device', 'none')}\n\n{'ms':32}{'Jitney':>10}{'numba-cuda':>12}{'ratio':>8}")
    for name, own in ours["times"].items():
        other = theirs["times"].get(name, math.nan)
        print(f"{name:32}{1000 * own:10.4f}{1000 * other:12.4f}{other / own:8.1f}")
    if rates := ours.get("bandwidths"):
        print(
            f"\nAddition moves {rates['add'] / 1e9:.0f} GB/s, {rates['add'] / rates['copy']:.0%} of what a copy does."
        )
    for name, other in theirs.get("checksums", {}).items():
        if not math.isclose(ours["checksums"][name], other, rel_tol=1e-4):
            sys.exit(f"The results of {name} differ: {ours['checksums'][name]} and {other}")


if __name__ == "__main__":
    main()
