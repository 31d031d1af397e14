"""Compiled functions on a Dask cluster: `python examples/cluster.py [scheduler address]`.

Without an address, it starts two worker processes on this machine. Workers need Jitney, but not this file.
"""

import sys

import dask.array as da
import numpy as np
from distributed import Client

from jitney import guvectorize, njit, vectorize

LIMIT = 200


@njit(nogil=True)
def escape_time(c):
    z = 0j
    for step in range(LIMIT):
        z = z * z + c
        if z.real * z.real + z.imag * z.imag > 4.0:
            return step
    return LIMIT


@vectorize(["int32(complex128)"])
def escape_times(c):
    return escape_time(c)


@guvectorize(["void(int32[:], int64[:])"], "(n)->()")
def longest_stay(times, out):
    """The longest run of points that never escape."""
    out[0] = run = 0
    for time in times:
        run = run + 1 if time == LIMIT else 0
        out[0] = max(out[0], run)


@njit(nogil=True)
def sampled_area(seed, samples):
    np.random.seed(seed)
    inside = 0
    for _ in range(samples):
        inside += escape_time(complex(np.random.uniform(-2.0, 1.0), np.random.uniform(-1.5, 1.5))) == LIMIT
    return 9.0 * inside / samples


def main(client, side=1000):
    axis = da.linspace(-1.5, 1.5, side, chunks=side // 4)
    plane = (axis - 0.5).rechunk(side) + 1j * axis[:, None]
    times = plane.map_blocks(escape_times, dtype=np.int32)
    widths = da.apply_gufunc(longest_stay, "(n)->()", times, output_dtypes=np.int64)
    area, width = da.compute(9.0 * (times == LIMIT).mean(), 3.0 * widths.max() / side)
    estimates = client.gather(client.map(sampled_area, range(8), samples=side**2 // 8))
    print(f"area of the Mandelbrot set: {area:.2f} on a grid, {np.mean(estimates):.2f} by sampling")
    print(f"widest run along a row: {width:.2f}")


if __name__ == "__main__":
    local = {"n_workers": 2, "host": "127.0.0.1", "dashboard_address": None}
    with Client(sys.argv[1]) if len(sys.argv) > 1 else Client(**local) as client:
        main(client)
