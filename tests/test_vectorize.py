"""`vectorize` and `guvectorize`."""

import gc
import pickle
import sys
import weakref
from fractions import Fraction

import numpy as np
import pytest
from agreement import agree, assert_same, live_objects

import jitney
from jitney import float64, guvectorize, int64, vectorize
from jitney.compat._ufuncs import DUFunc, GUVectorize, Vectorize

GRID = np.arange(24.0).reshape(2, 3, 4)


@vectorize
def distance(a, b):
    """How far apart."""
    return a - b if a > b else b - a


@vectorize(["int64(int64, int64)", float64(float64, float64)], identity=0)
def plus(a, b):
    return a + b


@vectorize([int64(int64, int64)])
def checked_ratio(a, b):
    if b == 0:
        raise ZeroDivisionError("no ratio")
    return a // b


@guvectorize(["void(float64[:], float64, float64[:], float64[:])"], "(n),()->(n),()")
def running(x, start, totals, last):
    for i in range(len(x)):
        start += x[i]
        totals[i] = start
    last[0] = start


@guvectorize("(m,n),(n)->(m)")
def times_vector(matrix, vector, out):
    for i in range(len(out)):
        out[i] = (matrix[i] * vector).sum()


def test_they_are_numpy_ufuncs():
    assert all(isinstance(each, np.ufunc) for each in (distance, plus, running))
    assert (plus.types, plus.identity, plus.__name__) == (["ll->l", "dd->d"], 0, "plus")
    assert running.signature == "(n),()->(n),()" and "How far apart." in distance.__doc__


@pytest.mark.parametrize("target", ["cpu", "parallel"])
def test_every_pattern_of_strides(target):
    subtract = vectorize(target=target)(lambda a, b: a - b)
    long = np.arange(50_000.0)
    for a, b in ((long, long[::-1]), (GRID, 2), (1.5, GRID.T), (GRID[:, ::2], GRID[0, 0]), (GRID[:0], 1), (3, 1)):
        np.testing.assert_array_equal(subtract(a, b), np.subtract(a, b), strict=True)
    assert_same(subtract.accumulate(long), np.subtract.accumulate(long))
    assert subtract.reduce(long) == np.subtract.reduce(long)
    assert_same(subtract(long[:-1], long[1:], out=long[1:]), np.full(len(long) - 1, -1.0))


def test_signatures_choose_by_safe_casting():
    assert plus(np.int8([1]), 1).dtype == np.int64 and plus(np.float32([1]), 1).dtype == np.float64
    with pytest.raises(TypeError, match="not supported for the input types"):
        plus(1j, 1)


def test_lazy_results_do_not_depend_on_earlier_calls():
    add = vectorize(lambda a, b: a + b)
    large = np.array([2**60, 1])
    assert add(0.5, large).dtype == np.float64
    assert add.reduce(large).item() == 2**60 + 1 and add(large, 1).dtype == np.int64
    assert_same(add.accumulate(np.int8([100, 100])), np.array([100, 200]))
    assert add(np.float16([1]), np.float16([2]), dtype=np.float16) == 3
    assert add(GRID, 1, dtype=np.float32).dtype == add.reduce(large, dtype=np.float32).dtype == np.float32


def test_methods():
    assert plus.reduce(GRID, axis=None) == GRID.sum() and plus.reduce(GRID[:0, 0, 0]) == 0
    for axis in range(3):
        assert_same(plus.reduce(GRID, axis), GRID.sum(axis))
        assert_same(plus.accumulate(GRID, axis), GRID.cumsum(axis))
    assert_same(plus.reduceat(GRID, [0, 1], axis=2), np.add.reduceat(GRID, [0, 1], axis=2))
    assert_same(distance.outer([1, 5], [2, 3]), np.array([[1, 2], [3, 2]]))
    counts = np.zeros(2, int)
    plus.at(counts, [1, 1, 0], 1)
    assert counts.tolist() == [1, 2]
    with pytest.raises(ValueError, match="not reorderable"):
        distance.reduce(GRID, axis=None)


def test_an_exception_reaches_the_caller_and_leaks_nothing():
    before = live_objects()
    with pytest.raises(ZeroDivisionError, match="no ratio"):
        checked_ratio(np.arange(5000), np.arange(5000)[::-1])
    assert live_objects() == before


def test_array_ufunc_dispatch():
    class Labelled:
        def __array_ufunc__(self, ufunc, method, *inputs):
            return ufunc, method

    assert distance(Labelled(), 1) == (distance, "__call__") and plus.reduce(Labelled()) == (plus, "reduce")
    assert distance(np.ma.array([1, 2], mask=[0, 1]), 5).tolist() == [4, None]


def test_pickling_is_by_name(monkeypatch):
    monkeypatch.setitem(sys.modules, __name__, type("Module", (), globals()))
    for ufunc in (plus, distance, times_vector):
        assert pickle.loads(pickle.dumps(ufunc)) is ufunc


def test_an_unused_ufunc_is_freed():
    def kernel(x):
        return x + 1

    ufunc, watcher = vectorize(kernel), weakref.ref(kernel)
    assert ufunc(1) == 2
    del ufunc, kernel
    gc.collect()
    gc.collect()
    assert watcher() is None


def test_compiled_code_calls_them_and_they_fuse():
    f = agree(lambda a: plus(distance(a * 2, a[0]), 1) + distance(3, 4), (GRID,))
    assert f.inspect_ir(f.signatures[0]).count("allocate") == 1
    agree(lambda a: (plus.reduce(a, (0, 2)), distance.accumulate(a, 1), plus(a, a, out=a)), (GRID,))


def test_a_kernel_that_raises_does_so_where_it_is_called():
    def f(a, b):
        try:
            ratios = checked_ratio(a, b)
        except ZeroDivisionError:
            return -1
        return ratios.sum() + checked_ratio.reduce(a)

    agree(f, (np.array([8, 2]), np.array([2, 0])), (np.array([8, 2]), np.array([2, 1])))


def test_generalized_broadcasting_and_axes():
    for x, start in ((GRID, 1), (GRID.T, np.arange(3.0)), (GRID[0, 0], [1, 2]), (GRID[..., :0], 1)):
        totals, last = running(x, start)
        assert_same(totals, x.cumsum(-1) + np.asarray(start)[..., None])
        assert_same(last, x.sum(-1) + start)
    assert_same(running(GRID, 0, axis=1)[0], GRID.cumsum(1))


def test_without_signatures_the_outputs_are_passed():
    assert_same(times_vector(GRID, GRID[0, 0], np.empty((2, 3))), GRID @ GRID[0, 0])
    assert_same(times_vector([[1, 2]], [3, 4], out=np.empty(1, np.int32)), np.int32([11]))
    with pytest.raises(TypeError, match="inputs and outputs"):
        times_vector(GRID, GRID[0, 0])


def test_inputs_are_written_only_where_allowed():
    def clear(x, out):
        out[0] = x[0]
        x[0] = 0

    x = np.ones(2, np.float32)
    with pytest.raises(ValueError, match="read-only"):
        guvectorize([(float64[:], float64[:])], "(n)->()")(clear)(x)
    assert guvectorize([(float64[:], float64[:])], "(n)->()", writable_args=("x",))(clear)(x) == 1
    assert x.tolist() == [0, 1]


def test_compiled_code_calls_generalized_ufuncs():
    agree(lambda x, start: running(x, start), (GRID, 1), (GRID.T, np.arange(3)), (GRID[0, 0], 2), (GRID, np.ones(5)))
    f = jitney.njit(lambda a, x, out: times_vector(a, x, out))
    agree(f, (GRID, GRID[0, 0], np.zeros((2, 3))), (GRID, np.ones(5), np.zeros((2, 3))))
    agree(lambda a: times_vector(a[:, :3], a[0, :3], a[0, :3]), (GRID[0],))


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: vectorize(target="gpu")(lambda x: x), ValueError, "target"),
        (lambda: vectorize(identity="zero")(lambda x: x), ValueError, "identity"),
        (lambda: vectorize(lambda x: (x, x))(1), TypeError, "must be numbers"),
        (lambda: vectorize(lambda x: x)(np.array([None])), TypeError, "dtype object"),
        (lambda: vectorize(["f8(f8)"])(lambda x: x.missing), jitney.TypingError, "missing"),
        (lambda: guvectorize("n->n")(lambda x, y: None), ValueError, "a layout is like"),
        (lambda: guvectorize("(n)->(n)")(lambda x: None), TypeError, "2 operands"),
        (lambda: guvectorize(["(f8[:], f8)"], "(n)->()")(lambda x, y: None), TypeError, "always an array"),
    ],
)
def test_mistakes_are_named(make, error, words):
    with pytest.raises(error, match=words):
        make()


@pytest.mark.parametrize("signatures", [(), (["(f8, f8, f8[:])"],), (["(f8[:], f8[:], f8[:])"],)])
def test_a_layout_without_core_dimensions(signatures):
    @guvectorize(*signatures, "(),()->()")
    def subtract(x, y, out):
        out[:] = x - y

    a, out = np.arange(5.0) ** 2, np.empty(5)
    assert_same(subtract(a, 1.0, out), a - 1)
    assert_same(jitney.njit(lambda a, out: subtract(a, 2.0, out))(a, out), a - 2)
    assert subtract.reduce(a) == np.subtract.reduce(a)
    assert_same(subtract.accumulate(a), np.subtract.accumulate(a))


def test_forceobj_has_the_interpreter_run_the_kernel():
    @vectorize(["i8(f8)"], forceobj=True)
    def denominator(x):
        return Fraction(x).denominator

    @guvectorize(["(f8[:], f8[:])"], "(n)->(n)", forceobj=True)
    def descending(row, out):
        out[:] = sorted(map(Fraction, row), reverse=True)

    assert denominator([0.5, 0.125]).tolist() == [2, 8]
    assert descending([[1.0, 2.0], [4.0, 3.0]]).tolist() == [[2, 1], [4, 3]]


def test_numbas_builder_classes():
    builder = Vectorize(lambda x, y: x + y, identity=0)
    builder.add("f4(f4, f4)")
    add = builder.build_ufunc()
    assert add.types == ["ff->f"] and isinstance(add, DUFunc) and not isinstance(np.add, DUFunc)
    assert DUFunc(lambda x: -x)(2) == -2
    builder = GUVectorize(lambda row, out: out.fill(row.sum()), "(n)->()")
    builder.add("(i8[:], i8[:])")
    assert builder.build_ufunc()(np.ones((2, 3), int)).tolist() == [3, 3]


@pytest.mark.skipif(not hasattr(np.add, "__dict__"), reason="ufuncs take attributes since NumPy 2.2")
def test_loops_can_be_added_and_compiling_stopped():
    half = vectorize(lambda x: x / 2)
    half.add("f4(f8)")
    half.disable_compile()
    assert_same(half(np.arange(3)), np.float32([0, 0.5, 1]))
    assert half.types == ["d->f"]
    with pytest.raises(TypeError):
        half(1j)


@pytest.mark.filterwarnings("error")
def test_idle_lanes_raise_no_floating_point_exception():
    @guvectorize(["(f8[:], f8[:])"], "(n)->(n)")
    def invert(row, out):
        out[:] = 1 / row

    x = np.arange(1.0, 12.0)
    for ufunc in (vectorize(lambda x: 1 / x), invert):
        for each in (x, x[::2], x[::-1]):
            np.testing.assert_array_equal(ufunc(each), 1 / each)
    np.testing.assert_allclose(vectorize(lambda x: np.log(x))(x), np.log(x))


@pytest.mark.filterwarnings("error")
def test_a_parallel_ufunc_on_many_items():
    ufunc = jitney.vectorize(["f8(f8, f8)"], target="parallel")(lambda x, y: x / y)
    x = np.arange(1.0, 600_001.0)
    for first, second in ((x, 4.0), (x[::-3], x[::3]), (8.0, x)):
        np.testing.assert_array_equal(ufunc(first, second), first / second)
    np.testing.assert_array_equal(ufunc.accumulate(x[:50]), np.divide.accumulate(x[:50]))
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        ufunc(1.0, x - 400_000)
    ufunc(x, x, out=x)
    assert (x == 1).all()


@pytest.mark.parametrize("dtype", ["uint8", "int32", "float32", "float64"])
@pytest.mark.parametrize("target", ["cpu", "parallel"])
def test_each_item_is_updated_in_place_once(dtype, target):
    add = jitney.vectorize([f"{dtype}({dtype}, {dtype})"], target=target)(lambda a, b: a + b)
    fade = jitney.vectorize([f"{dtype}({dtype})"], target=target)(lambda a: np.exp(-(a / 9)) * 50)
    for length in (7, 43, 77):
        table = (np.arange(3 * length).reshape(3, length) % 50).astype(dtype)
        np.testing.assert_array_equal(add.reduce(table, dtype=dtype), table.sum(axis=0))
        np.testing.assert_array_equal(add.accumulate(table, dtype=dtype), table.cumsum(axis=0))
        row, faded = table[0].copy(), fade(table[1])
        np.testing.assert_array_equal(add(row, row, out=row), 2 * table[0])
        np.testing.assert_allclose(fade(table[1], out=table[1]), faded, rtol=1e-6)
