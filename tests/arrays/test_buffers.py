"""`memoryview`, `array.array`, and arrays over other objects' memory."""

import array
import sys

import numpy as np
import pytest
from agreement import agree, assert_same, live_objects

import jitney
from jitney import njit, types


def buffers():
    yield memoryview(b"abcdef")
    yield memoryview(bytearray(b"abcdef"))[::-2]
    yield memoryview(np.linspace(0, 1, 5, dtype=np.float32))
    yield array.array("h", [-3, 4, 5])
    yield array.array("Q", [2**63 + 1, 0, 1])
    yield array.array("d", [0.5, -1.0, 2.0])


def test_reading_agrees_with_cpython():
    @njit
    def read(b):
        return len(b), b[0], b[-1], b[True], [x for x in b], b.tolist(), b.itemsize, bytes(b), np.array(b)

    for each in buffers():
        assert_same(read(each), read.py_func(each))
    with pytest.raises(IndexError):
        read(array.array("h"))


def test_a_memoryview_has_axes_and_slices():
    @njit
    def describe(m):
        return m[1, 0], m.shape, m.strides, m.ndim, m.nbytes, m.readonly, m.c_contiguous, m.f_contiguous, m.contiguous

    matrix = np.arange(12).reshape(3, 4)
    for each in map(memoryview, (matrix, matrix.T, matrix[::2])):
        assert describe(each) == describe.py_func(each)
    assert njit(lambda m: m[1::2])(memoryview(b"abcd")) == b"bd"
    agree(lambda b: memoryview(b)[1:].tolist(), (b"abc",), (bytearray(b"abc"),), (np.arange(3),))


@pytest.mark.parametrize(
    ("make", "value", "error"),
    [
        (lambda: array.array("b", [0]), 128, OverflowError),
        (lambda: array.array("Q", [0]), -1, OverflowError),
        (lambda: memoryview(bytearray(1)), 256, ValueError),
        (lambda: memoryview(b"a"), 1, TypeError),
    ],
)
def test_stores_are_checked_as_in_cpython(make, value, error):
    @njit
    def store(b, x):
        b[0] = x

    for function in (store, store.py_func):
        with pytest.raises(error):
            function(make(), value)
    with pytest.raises(jitney.TypingError, match="cannot assign float64"):
        store(make(), 0.5)


def test_a_buffer_is_shared_and_comes_back_as_itself():
    @njit([(types.PyArray(types.int32, 1, "C"),), (types.MemoryView(types.int32, 1, "A"),)])
    def bump(b):
        b[1] += 1
        return b

    numbers = array.array("i", [1, 2])
    with memoryview(numbers) as view:
        before = sys.getrefcount(view), live_objects()
        assert bump(numbers) is numbers and bump(view) is view
        assert (sys.getrefcount(view), live_objects()) == before
    numbers.append(5)
    assert numbers.tolist() == [1, 4, 5]
    assert jitney.typeof(numbers) == types.PyArray(types.int32, 1, "C")


def test_a_global_buffer_is_frozen():
    table = array.array("l", [1, 2])
    get = njit(lambda: table)
    first = get()
    table[0] = 7
    assert get() == first == array.array("l", [1, 2])


def test_a_view_keeps_the_bytes_in_place():
    view_of = njit(lambda b: np.frombuffer(b, np.uint16))
    for source in (bytearray(4), array.array("B", bytes(4))):
        view = view_of(source)
        view[1] = 0x0101
        assert list(source) == [0, 0, 1, 1]
        with pytest.raises(BufferError):
            source.append(0)
        del view
        source.append(0)

    def grow(n):
        b = bytearray()
        b.append(n)
        view = np.frombuffer(b, np.uint8)
        b.append(2)
        return view

    agree(grow, (1,))


def test_the_base_of_a_new_array_tells_what_it_holds():
    @njit
    def make(n):
        whole = np.zeros(n)
        return whole[:1], whole

    part, whole = make(100)
    assert (part.base.size, part.base.refcount) == (800, 2)
    del whole
    assert part.base.refcount == 1
