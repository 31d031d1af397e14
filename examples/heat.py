"""Heat spreading over a plate, compiled and interpreted."""

import time

import numpy as np

from jitney import njit


@njit
def spread_heat(plate, steps):
    spare = plate.copy()
    for _ in range(steps):
        for i in range(1, plate.shape[0] - 1):
            for j in range(1, plate.shape[1] - 1):
                spare[i, j] = 0.25 * (plate[i - 1, j] + plate[i + 1, j] + plate[i, j - 1] + plate[i, j + 1])
        plate, spare = spare, plate
    return plate


def timed(function):
    plate = np.zeros((150, 150))
    plate[0] = 100.0
    start = time.perf_counter()
    result = function(plate, 100)
    return time.perf_counter() - start, result


if __name__ == "__main__":
    first, _ = timed(spread_heat)
    compiled, result = timed(spread_heat)
    interpreted, expected = timed(spread_heat.py_func)
    print(f"compile   {(first - compiled) * 1e3:9.2f} ms")
    print(f"run       {compiled * 1e3:9.2f} ms")
    print(f"CPython   {interpreted * 1e3:9.2f} ms")
    print(f"speed-up  {interpreted / compiled:9.0f} x")
    print(f"identical {np.array_equal(result, expected)!s:>9}")
