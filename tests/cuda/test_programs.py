"""Whole programs, compared with NumPy."""

import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from jitney import cuda, float32, njit, vectorize
from jitney.cuda import random

pytestmark = pytest.mark.usefixtures("device")
TILE = 4


@pytest.fixture
def rng():
    return np.random.default_rng(10)


def test_vector_addition(rng):
    @cuda.jit
    def add(a, b, out):
        i = cuda.grid(1)
        if i < out.size:
            out[i] = a[i] + b[i]

    a, b = rng.random((2, 100), np.float32)
    out = cuda.device_array_like(a)
    add[4, 32](cuda.to_device(a), cuda.to_device(b), out)
    assert_array_equal(out.copy_to_host(), a + b)


def test_reduction(rng):
    @cuda.jit
    def total(values, out):
        sums = cuda.shared.array(32, np.int64)
        own = 0
        for i in range(cuda.grid(1), len(values), cuda.gridsize(1)):
            own += values[i]
        for distance in (16, 8, 4, 2, 1):
            own += cuda.shfl_down_sync(0xFFFFFFFF, own, distance)
        if cuda.laneid == 0:
            sums[cuda.threadIdx.x // cuda.warpsize] = own
        cuda.syncthreads()
        if cuda.threadIdx.x == 0:
            cuda.atomic.add(out, 0, sums[: cuda.blockDim.x // 32].sum())

    values, out = rng.integers(-(2**50), 2**50, 500), np.zeros(1, np.int64)
    total[2, 64](values, out)
    assert out[0] == values.sum()


def test_tiled_matrix_product(rng):
    @cuda.jit
    def product(a, b, out):
        left = cuda.shared.array((TILE, TILE), float32)
        right = cuda.shared.array(shape=(TILE, TILE), dtype=float32)
        column, row = cuda.grid(2)
        x, y = cuda.threadIdx.x, cuda.threadIdx.y
        total = float32(0)
        for start in range(0, a.shape[1], TILE):
            left[y, x] = a[row, start + x] if row < a.shape[0] and start + x < a.shape[1] else 0
            right[y, x] = b[start + y, column] if column < b.shape[1] and start + y < b.shape[0] else 0
            cuda.syncthreads()
            for k in range(TILE):
                total += left[y, k] * right[k, x]
            cuda.syncthreads()
        if row < out.shape[0] and column < out.shape[1]:
            out[row, column] = total

    a, b, out = rng.random((7, 10), np.float32), rng.random((5, 10), np.float32).T, np.empty((7, 5), np.float32)
    product[(2, 2), (TILE, TILE)](a, b, out)
    assert_allclose(out, a @ b, rtol=1e-6)


def test_histogram(rng):
    @cuda.jit
    def histogram(values, counts):
        own = cuda.shared.array(0, np.uint32)
        for k in range(cuda.threadIdx.x, len(own), cuda.blockDim.x):
            own[k] = 0
        cuda.syncthreads()
        for i in range(cuda.grid(1), len(values), cuda.gridsize(1)):
            cuda.atomic.add(own, int(values[i] * len(own)), 1)
        cuda.syncthreads()
        for k in range(cuda.threadIdx.x, len(own), cuda.blockDim.x):
            cuda.atomic.add(counts, k, own[k])

    values, counts = rng.random(300), np.zeros(16, np.uint32)
    histogram[3, 10, 0, counts.nbytes](values, counts)
    assert_array_equal(counts, np.histogram(values, 16, (0, 1))[0])


def test_stencil(rng):
    @cuda.jit
    def smooth(u, out):
        j, i = cuda.grid(2)
        if 0 < i < u.shape[0] - 1 and 0 < j < u.shape[1] - 1:
            out[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])

    u = rng.random((9, 11))
    here, there = cuda.to_device(u), cuda.to_device(u)
    for _ in range(2):
        smooth[(3, 3), (4, 4)](here, there)
        here, there = there, here
        u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    assert_array_equal(here.copy_to_host(), u)


@pytest.mark.usefixtures("libdevice")
def test_black_scholes(rng):
    @njit
    def normal(x):
        return 0.5 * math.erfc(-x / math.sqrt(2))

    @cuda.jit(device=True)
    def call(spot, strike, years, rate, volatility=0.3):
        spread = volatility * math.sqrt(years)
        d = (math.log(spot / strike) + (rate + volatility**2 / 2) * years) / spread
        return spot * normal(d) - strike * math.exp(-rate * years) * normal(d - spread)

    @cuda.jit
    def price(spots, strikes, years, rate, out):
        i = cuda.grid(1)
        if i < len(out):
            out[i] = call(spots[i], strikes[i], years[i], rate)

    spots, strikes, years, out = rng.uniform(5, 30, 20), rng.uniform(5, 30, 20), rng.uniform(0.25, 10, 20), np.empty(20)
    price.forall(20)(spots, strikes, years, 0.02, out)
    spread, cdf = 0.3 * np.sqrt(years), np.vectorize(normal.py_func)
    d = (np.log(spots / strikes) + 0.065 * years) / spread
    assert_allclose(out, spots * cdf(d) - strikes * np.exp(-0.02 * years) * cdf(d - spread), rtol=1e-11)


def test_reduce(rng):
    values = rng.integers(-1000, 0, 300)
    total = cuda.reduce(lambda a, b: a + b)
    assert total(values) == values.sum()
    assert total(cuda.to_device(values), size=5, init=7) == values[:5].sum() + 7
    assert total(values[:0], init=3) == 3
    result = cuda.device_array(1, np.int64)
    assert total(values[:3], res=result) is None and result[0] == values[:3].sum()
    with pytest.raises(TypeError, match="1-d"):
        total(np.ones((2, 2)))


def test_vectorize(rng):
    @vectorize(["int32(int32, int32)", "float32(float32, float32)", "float64(float64, float64)"], target="cuda")
    def combine(a, b):
        return a * b + 1

    a, b = rng.random((3, 1), np.float32), rng.random(4, np.float32)
    assert_allclose(combine(a, b), a * b + 1, rtol=1e-7, strict=True)
    assert_array_equal(combine(np.arange(3, dtype=np.int32), 2), np.array([1, 3, 5], np.int32), strict=True)
    result = combine(cuda.to_device(np.arange(4.0)), 0.5)
    assert isinstance(result, cuda.DeviceNDArray)
    assert combine(result[::-1], 2.0, out=result) is result
    assert_array_equal(result.copy_to_host(), [6, 5, 4, 3])
    assert combine(np.empty(0), 1.0).shape == (0,)
    with pytest.raises(TypeError, match=r"no signature of combine\(\) takes \(complex128, float64\)"):
        combine(1j, 2.0)
    with pytest.raises(ValueError, match="broadcast"):
        combine(np.ones(2), np.ones(3))


def test_vectorize_without_signatures():
    largest = vectorize(target="cuda")(lambda a, b: max(a, b))
    assert_array_equal(largest(np.array([1, 5], np.int16), np.int16(3)), np.array([3, 5], np.int16), strict=True)
    assert largest.reduce(np.array([-3, -1, -2], np.int16)) == -1
    largest, out = pickle.loads(pickle.dumps(largest)), np.array([2.0])
    cuda.jit(lambda a: a.fill(largest(a[0], 5)))[1, 1](out)
    assert out[0] == 5


@cuda.jit
def draw(states, uniform, normal):
    i = cuda.grid(1)
    uniform[i] = random.xoroshiro128p_uniform_float64(states, i), random.xoroshiro128p_uniform_float32(states, i)
    normal[i] = random.xoroshiro128p_normal_float64(states, i), random.xoroshiro128p_normal_float32(states, i)


def reference_states(seed, count):
    """From the published definitions of SplitMix64 and xoroshiro128+, in Python's ints."""
    mask = 2**64 - 1
    z = (seed + 0x9E3779B97F4A7C15) & mask
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & mask
    z = (z ^ z >> 27) * 0x94D049BB133111EB & mask
    state = (z ^ z >> 31,) * 2
    for _ in range(count):
        yield state
        total = (0, 0)
        for bit in range(128):
            if 0xD86B048B86AA9922_BEAC0467EBA5FACB >> bit & 1:
                total = total[0] ^ state[0], total[1] ^ state[1]
            a, b = state[0], state[0] ^ state[1]
            state = ((a << 55 | a >> 9) ^ b ^ b << 14) & mask, (b << 36 | b >> 28) & mask
        state = total


@pytest.mark.usefixtures("libdevice")
def test_random_numbers():
    states = random.create_xoroshiro128p_states(3, seed=7, subsequence_start=1)
    on_host, expected = states.copy_to_host(), list(reference_states(7, 4))[1:]
    assert on_host.tolist() == expected
    uniform, normal = np.empty((2, 3, 2))
    draw[1, 3](states, uniform, normal)
    assert uniform[:, 0].tolist() == [(sum(state) % 2**64 >> 11) / 2**53 for state in expected]
    kinds = "uniform_float64", "uniform_float32", "normal_float64", "normal_float32"
    on_cpu = [[getattr(random, f"xoroshiro128p_{kind}")(on_host, i) for kind in kinds] for i in range(3)]
    assert_allclose(np.hstack([uniform, normal]), on_cpu, atol=1e-6)
    assert_array_equal(states.copy_to_host(), on_host)
