"""Random numbers in kernels: Blackman and Vigna's xoroshiro128+, with a state for each thread.

The states are 2**64 steps apart. The functions that draw numbers work in `@njit` code too, on states on the host.
"""

import math
from typing import Any

import numpy as np

from jitney.core.decorators import njit
from jitney.core.types import from_dtype

xoroshiro128p_dtype = np.dtype([("s0", np.uint64), ("s1", np.uint64)], align=True)
xoroshiro128p_type = from_dtype(xoroshiro128p_dtype)

#: The polynomial that is worth 2**64 steps.
_JUMP = np.uint64(0xBEAC0467EBA5FACB), np.uint64(0xD86B048B86AA9922)
_TURN = np.float32(2 * math.pi)


@njit
def _step(s0: Any, s1: Any) -> Any:
    s1 ^= s0
    return (s0 << 55 | s0 >> 9) ^ s1 ^ (s1 << 14), s1 << 36 | s1 >> 28


@njit
def _jump(s0: Any, s1: Any) -> Any:
    t0 = t1 = np.uint64(0)
    for word in _JUMP:
        for bit in range(64):
            if word >> bit & 1:
                t0, t1 = t0 ^ s0, t1 ^ s1
            s0, s1 = _step(s0, s1)
    return t0, t1


@njit
def _fill(states: Any, seed: Any, subsequence_start: int) -> None:
    # SplitMix64 spreads the seed over the bits.
    z = seed + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ z >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> 27) * np.uint64(0x94D049BB133111EB)
    s0 = s1 = z ^ z >> 31
    for _ in range(subsequence_start):
        s0, s1 = _jump(s0, s1)
    for state in states:
        state["s0"], state["s1"] = s0, s1
        s0, s1 = _jump(s0, s1)


def init_xoroshiro128p_states(states: Any, seed: int, subsequence_start: int = 0, stream: Any = 0) -> None:
    """Seed an array of states, on a device or on the host. Another `subsequence_start` skips that many of them."""
    on_host = states if isinstance(states, np.ndarray) else np.empty(states.shape, xoroshiro128p_dtype)
    _fill(on_host, np.uint64(int(seed) % 2**64), subsequence_start)
    if on_host is not states:
        states.copy_to_device(on_host, stream)


def create_xoroshiro128p_states(n: int, seed: int, subsequence_start: int = 0, stream: Any = 0) -> Any:
    """A device array of `n` states."""
    from jitney.cuda._allocation import device_array

    states = device_array(n, xoroshiro128p_dtype, stream=stream)
    init_xoroshiro128p_states(states, seed, subsequence_start, stream)
    return states


@njit
def xoroshiro128p_next(states: Any, index: int) -> Any:
    """64 random bits."""
    state = states[index]
    s0, s1 = state["s0"], state["s1"]
    state["s0"], state["s1"] = _step(s0, s1)
    return s0 + s1


@njit
def xoroshiro128p_jump(states: Any, index: int) -> None:
    """Skip 2**64 numbers."""
    state = states[index]
    state["s0"], state["s1"] = _jump(state["s0"], state["s1"])


@njit
def xoroshiro128p_uniform_float64(states: Any, index: int) -> Any:
    """In [0, 1)."""
    return np.float64(xoroshiro128p_next(states, index) >> 11) * 2.0**-53


@njit
def xoroshiro128p_uniform_float32(states: Any, index: int) -> Any:
    """In [0, 1)."""
    return min(np.float32(xoroshiro128p_uniform_float64(states, index)), np.float32(1 - 2.0**-24))


# Box and Muller's method, which has no branch for threads to part at. The logarithm of 0 is kept out.


@njit
def xoroshiro128p_normal_float64(states: Any, index: int) -> Any:
    radius = math.sqrt(-2 * math.log(max(xoroshiro128p_uniform_float64(states, index), 2.0**-54)))
    return np.float64(radius * math.cos(2 * math.pi * xoroshiro128p_uniform_float64(states, index)))


@njit
def xoroshiro128p_normal_float32(states: Any, index: int) -> Any:
    uniform = max(xoroshiro128p_uniform_float32(states, index), np.float32(2.0**-54))
    radius = math.sqrt(np.float32(-2) * math.log(uniform))
    return np.float32(radius * math.cos(_TURN * xoroshiro128p_uniform_float32(states, index)))
