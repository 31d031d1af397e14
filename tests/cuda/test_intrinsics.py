"""What only kernels have."""

import ctypes

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from jitney import cuda, int32

pytestmark = pytest.mark.usefixtures("device")
ALL = 0xFFFFFFFF
TABLE = np.arange(12.0).reshape(3, 4).T
LARGE = np.arange(9000)


def test_indexes():
    @cuda.jit
    def where(out):
        x, y, z = cuda.grid(3)
        thread, block, size, blocks = cuda.threadIdx, cuda.blockIdx, cuda.blockDim, cuda.gridDim
        out[x, y, z, 0] = thread.x, thread.y, thread.z
        out[x, y, z, 1] = block.x, block.y, block.z
        out[x, y, z, 2] = size.x, size.y, size.z
        out[x, y, z, 3] = blocks.x, blocks.y, blocks.z
        out[x, y, z, 4] = cuda.gridsize(3)

    grid, block, out = (1, 2, 3), (3, 2, 1), np.empty((3, 4, 3, 5, 3), int)
    where[grid, block](out)
    for index in np.ndindex(3, 4, 3):
        assert_array_equal(out[index], [np.mod(index, block), np.floor_divide(index, block), block, grid, (3, 4, 3)])


def test_memory_spaces():
    @cuda.jit
    def spaces(out):
        i = cuda.threadIdx.x
        first, second = cuda.shared.array(2, int32), cuda.shared.array(2, int32)
        own = cuda.local.array((2, 3), np.float32)
        own[:] = i
        own[i] = cuda.const.array_like(TABLE)[i + 1]
        first[i], second[i] = i + 1, i + 10
        cuda.syncthreads()
        for _ in range(len(out) + 1):
            first, second = second, first
        out[i] = first[1 - i], second[1 - i], own[0, 2], own[1, 2], LARGE[-1 - i]

    out = np.empty((2, 5))
    spaces[1, 2](out)
    assert_array_equal(out, [[11, 2, 9, 0, 8999], [10, 1, 1, 10, 8998]])
    assert list(spaces.get_const_mem_size().values()) == [TABLE.nbytes]


@pytest.mark.parametrize("dtype", ["i4", "u8", "f4", "f8"])
def test_atomic_arithmetic(dtype):
    @cuda.jit
    def update(items, olds):
        i = cuda.grid(1)
        olds[i, 0] = cuda.atomic.add(items, (0, 0), 1)
        cuda.atomic.sub(items, (0, -1), i)
        cuda.atomic.max(items, (1, 0), i)
        cuda.atomic.min(items, (1, 1), i + 3)
        olds[i, 1] = cuda.atomic.exch(items, (2, 0), i + 1)

    items, olds = np.array([[0, 100], [2, 50], [0, 0]], dtype), np.empty((8, 2))
    update[2, 4](items, olds)
    assert items[:2].tolist() == [[8, 72], [7, 3]]
    assert sorted(olds[:, 0]) == list(range(8))
    assert sorted([*olds[:, 1], items[2, 0]]) == list(range(9))


def test_atomic_extremes_and_nan():
    @cuda.jit
    def update(items, values):
        value = values[cuda.grid(1)]
        for k in range(2):
            cuda.atomic.max(items, (0, k), value)
            cuda.atomic.nanmax(items, (1, k), value)
            cuda.atomic.nanmin(items, (2, k), value)

    items = np.array([[0, np.nan]] * 3)
    update[1, 3](items, np.array([2, np.nan, -1]))
    assert_array_equal(items, [[2, np.nan], [2, 2], [-1, -1]])


@pytest.mark.parametrize("dtype", ["u4", "u8"])
def test_atomic_bits_and_a_lock(dtype):
    @cuda.jit
    def update(items):
        i = cuda.grid(1)
        cuda.atomic.and_(items, 1, 255 - (1 << i))
        cuda.atomic.or_(items, 2, 1 << i)
        cuda.atomic.xor(items, 3, i)
        cuda.atomic.inc(items, 4, 3)
        cuda.atomic.dec(items, 5, 3)
        while cuda.atomic.compare_and_swap(items, 0, 1):
            cuda.nanosleep(10)
        cuda.threadfence()
        seen = items[6]
        cuda.threadfence_block()
        items[6] = seen + 1
        cuda.threadfence_system()
        cuda.atomic.cas(items, 0, 1, 0)

    items = np.array([0, 255, 0, 0, 0, 0, 0], dtype)
    update[1, 6](items)
    assert items.tolist() == [0, 192, 63, 1, 2, 2, 6]


@pytest.mark.parametrize("dtype", ["i1", "f4", "c16"])
def test_shuffles(dtype):
    @cuda.jit
    def shuffle(values, out):
        i = cuda.laneid
        out[0, i] = cuda.shfl_sync(ALL, values[i], 5)
        out[1, i] = cuda.shfl_up_sync(ALL, values[i], 2)
        out[2, i] = cuda.shfl_down_sync(ALL, values[i], 2)
        cuda.syncwarp()
        out[3, i] = cuda.shfl_xor_sync(ALL, values[i], 3)

    lanes = np.arange(32)
    values, out = (lanes * (-1.1 + 0.3j if dtype == "c16" else -1.1)).astype(dtype), np.empty((4, 32), dtype)
    shuffle[1, 32](values, out)
    sources = [lanes * 0 + 5, np.where(lanes < 2, lanes, lanes - 2), np.where(lanes > 29, lanes, lanes + 2), lanes ^ 3]
    assert_array_equal(out, values[np.array(sources)])


def test_votes():
    @cuda.jit
    def vote(out):
        i = cuda.threadIdx.x
        out[i, 0] = cuda.all_sync(ALL, i < 40)
        out[i, 1] = cuda.any_sync(ALL, i == 40)
        out[i, 2] = cuda.eq_sync(ALL, i > 40)
        out[i, 3] = cuda.ballot_sync(ALL, i % 2)
        out[i, 4] = cuda.match_any_sync(ALL, i // 16 * 0.5)
        out[i, 5], out[i, 6] = cuda.match_all_sync(ALL, int32(i > 40))
        out[i, 7] = cuda.lanemask_lt()
        out[i, 8] = cuda.activemask() >> cuda.laneid & 1
        out[i, 9] = cuda.syncthreads_count(i < 40)
        out[i, 10] = cuda.syncthreads_and(i < 40)
        out[i, 11] = cuda.syncthreads_or(i < 40)

    out = np.empty((64, 12), int)
    vote[1, 64](out)
    assert out[3].tolist() == [1, 0, 1, 0xAAAAAAAA, 0xFFFF, ALL, 1, 7, 1, 40, 0, 1]
    assert out[49].tolist() == [0, 1, 0, 0xAAAAAAAA, 0xFFFF0000, 0, 0, 2**17 - 1, 1, 40, 0, 1]


@pytest.mark.parametrize("dtype", ["u1", "u4", "u8"])
def test_bits(dtype):
    @cuda.jit
    def bits(values, out):
        i = cuda.grid(1)
        x = values[i]
        out[i, 0], out[i, 1], out[i, 2], out[i, 3] = cuda.popc(x), cuda.clz(x), cuda.ffs(x), cuda.brev(x)

    width = 8 * np.dtype(dtype).itemsize
    values, out = [0, 1, 44, 2**width - 2], np.empty((4, 4), np.uint64)
    bits[1, 4](np.array(values, dtype), out)
    expected = [
        [x.bit_count(), width - x.bit_length(), (x & -x).bit_length(), int(f"{x:0{width}b}"[::-1], 2)] for x in values
    ]
    assert out.tolist() == expected


@pytest.mark.usefixtures("libdevice")
def test_fma_cbrt_and_selp():
    @cuda.jit
    def compute(x, out):
        out[:] = cuda.fma(x, x, -1.0), x * x - 1.0, cuda.cbrt(len(out) * 2), cuda.selp(x > 2, 1, x)

    x, out = 1 + 2.0**-30, np.empty(4)
    compute[1, 1](x, out)
    assert out.tolist() == [2.0**-29 + 2.0**-60, 2.0**-29, 2, x]


def test_print(capfd):
    @cuda.jit
    def show(a):
        print("100% é", a[0], np.uint64(2**64 - 1), -3, a[0] > 1, (1, None), 1 - 2j, sep="|", end="!\n")
        print()

    show[1, 1](np.array([2.5], np.float32))
    cuda.synchronize()
    ctypes.CDLL(None).fflush(None)
    assert capfd.readouterr().out == "100% é|2.500000|18446744073709551615|-3|True|(1, None)|(1.000000-2.000000j)!\n\n"
