"""`stencil`, against the same kernels run item by item in the interpreter."""

import gc
import math
import weakref

import numpy as np
import pytest
from agreement import assert_same, live_objects

import jitney
from jitney import stencil

RNG = np.random.default_rng(0)
LINE = RNG.random(40)
GRID = RNG.random((9, 21))


class Window:
    def __init__(self, array, centre):
        self.array, self.centre = array, centre

    def __getitem__(self, index):
        def shifted(each, at):
            return np.arange(each.start, each.stop, each.step) + at if isinstance(each, slice) else each + at

        part = self.array
        for axis, each in reversed(list(enumerate(index if isinstance(index, tuple) else (index,)))):
            part = part.take(shifted(each, self.centre[axis]), axis)
        return part


def interpreted(kernel, neighborhood, *arrays, cval=0, dtype=float):
    out = np.full(arrays[0].shape, cval, dtype)
    for centre in np.ndindex(out.shape):
        if all(-low <= at < n - high for at, n, (low, high) in zip(centre, out.shape, neighborhood, strict=True)):
            out[centre] = kernel(*(Window(each, centre) for each in arrays))
    return out


def cross(a):
    return 0.25 * (a[0, 1] + a[1, 0] + a[0, -1] + a[-2, 0])


CROSS = ((-2, 1), (-1, 1))


def moving_sum(a):
    total = 0
    for k in range(-3, 2):
        total += a[k]
    return total


@pytest.mark.parametrize(
    "grid", [GRID, GRID.T, GRID[::-1, ::2], GRID[:3], GRID[:, :1], GRID[:0], (GRID * 9).astype("i4")]
)
def test_layouts_and_sizes(grid):
    assert_same(stencil(cross)(grid), interpreted(cross, CROSS, grid))


@pytest.mark.parametrize(
    ("kernel", "neighborhood", "arrays", "dtype"),
    [
        (lambda a: a[1] + a[2], ((0, 2),), [np.arange(6)], "i8"),
        (lambda a: a[0], ((0, 0),), [LINE.astype("f4")], "f4"),
        (lambda a: a[-1] < a[0], ((-1, 0),), [LINE], "?"),
        (lambda a: a[-1] * 1j, ((-1, 0),), [LINE], "c16"),
        (lambda a: a[1] if a[0] > 0.5 else 1, ((0, 1),), [LINE], "f8"),
        (lambda a, b: a[0, -1] - b[2, 0], ((0, 2), (-1, 0)), [GRID[:5, :7], GRID], "f8"),
        (lambda a: a[-1, 0, 1] + a[0, 1, 0], ((-1, 0), (0, 1), (0, 1)), [GRID.reshape(3, 7, 9)], "f8"),
        (lambda a: np.max(a[-1:2, -2:1]), ((-1, 1), (-2, 0)), [GRID], "f8"),
        (lambda a: a[1, 2:-3:-2][2] + len(a[5:5, 0]), ((0, 1), (-2, 2)), [GRID], "f8"),
        (lambda a: cross(a) + 1, CROSS, [GRID], "f8"),
    ],
)
def test_inferred_neighborhood_and_dtype(kernel, neighborhood, arrays, dtype):
    compiled = stencil(kernel)
    assert compiled.neighborhood is None
    assert_same(compiled(*arrays), interpreted(kernel, neighborhood, *arrays, dtype=dtype))
    assert compiled.neighborhood == neighborhood


@pytest.mark.parametrize("neighborhood", [((-3, 1),), [[-5, 2]], ((-(2**63), 2**63 - 1),)])
def test_given_neighborhood(neighborhood):
    compiled = stencil("constant", neighborhood=neighborhood, cval=math.nan)(moving_sum)
    assert_same(compiled(LINE), interpreted(moving_sum, neighborhood, LINE, cval=math.nan))


def test_standard_indexing_and_other_arguments():
    @stencil(standard_indexing=("gewichte",))
    def smooth(a, gewichte, scale, shift=1):
        """Weighted."""
        return (a[-1] * gewichte[0] + a[0] * gewichte[-1]) * scale + shift * len(a) / a.shape[0]

    want = interpreted(lambda a: (a[-1] * 2 + a[0] * 5) * 3 + 1, ((-1, 0),), LINE)
    assert_same(smooth(LINE, np.array([2, 5]), 3), want)
    assert (smooth.__name__, smooth.__doc__) == ("smooth", "Weighted.")


def test_out_keeps_its_margins_unless_cval_is_given():
    out = np.full(GRID.shape, 9, np.float32, "F")
    assert stencil(cross)(GRID, out=out) is out
    assert_same(out, interpreted(cross, CROSS, GRID, cval=9, dtype="f4"))
    stencil(cross, cval=-1)(GRID, out=out)
    assert_same(out, interpreted(cross, CROSS, GRID, cval=-1, dtype="f4"))


def test_out_may_be_an_input():
    grid = GRID.copy()
    stencil(cross, cval=7)(grid, out=grid)
    assert_same(grid, interpreted(cross, CROSS, GRID, cval=7))


@pytest.mark.parametrize("parallel", [False, True])
def test_from_compiled_code(parallel):
    kernel = stencil(cross)

    @jitney.njit(parallel=parallel)
    def relax(a, steps):
        for _ in range(steps):
            a = kernel(a + 1)
        kernel(a, out=a)
        return a

    want = GRID
    for _ in range(3):
        want = interpreted(cross, CROSS, want + 1)
    assert_same(relax(GRID, 3), interpreted(cross, CROSS, want))
    assert ("parallel" in relax.inspect_ir()[relax.signatures[0]]) == parallel
    before = live_objects()
    relax(GRID, 3)
    assert live_objects() <= before


def test_own_options():
    assert_same(stencil(cross, parallel=True)(GRID), interpreted(cross, CROSS, GRID))
    assert np.isinf(stencil(lambda a: 1 / a[0], error_model="numpy")(np.zeros(2))).all()


def test_made_in_compiled_code():
    @jitney.njit
    def window_sums(line, width):
        def kernel(a):
            return a[-width : width + 1].max()

        shifted = jitney.stencil(lambda a: a[0] - a[2], index_offsets=(-1,))
        return jitney.stencil(kernel, neighborhood=((-width, width),), cval=-1)(line), shifted(line)

    want = interpreted(lambda a: a[-4:5].max(), ((-4, 4),), LINE, cval=-1)
    assert_same(window_sums(LINE, 4), (want, interpreted(lambda a: a[-1] - a[1], ((-1, 1),), LINE)))


def test_an_array_that_is_all_margin_has_the_kernels_dtype():
    kernel = stencil(moving_sum, neighborhood=((-3, 1),))
    assert_same(jitney.njit(lambda: kernel(np.arange(3)))(), np.zeros(3, int))


@pytest.mark.parametrize("offset", [-2, 2, 2**63 - 1, -(2**63)])
@pytest.mark.parametrize("kernel", [lambda a, k: a[k], lambda a, k: a[k : 0 : -1 if k > 0 else 1].max()])
def test_an_index_outside_the_neighborhood_raises(kernel, offset):
    compiled = stencil(kernel, neighborhood=((-1, 1),))
    before = live_objects()
    with pytest.raises(IndexError, match="outside the stencil's neighborhood"):
        compiled(LINE, offset)
    assert live_objects() <= before


def test_a_constant_index_outside_the_neighborhood_raises():
    with pytest.raises(IndexError, match="relative index -2"):
        stencil(cross, neighborhood=((-1, 1), (-1, 1)))(GRID)
    assert not stencil(lambda a: a[-(2**62)] + a[2**62])(LINE).any()


def test_shapes_are_checked():
    kernel = stencil(lambda a, b: a[0] + b[1])
    with pytest.raises(ValueError, match="smaller"):
        kernel(LINE, LINE[1:])
    with pytest.raises(ValueError, match="out differs"):
        kernel(LINE, LINE, out=np.zeros(3))
    with pytest.raises(ValueError, match="read-only"):
        kernel(LINE, LINE, out=np.broadcast_to(0.0, LINE.shape))


def assigns(a):
    a[0] = 1
    return 0


@pytest.mark.parametrize(
    ("kernel", "options", "arguments", "message"),
    [
        (moving_sum, {}, [LINE], "not a constant"),
        (moving_sum, {"neighborhood": CROSS}, [LINE], "tuple of 1 item"),
        (cross, {}, [LINE], "as many relative indexes"),
        (cross, {}, [1.5], "first argument"),
        (cross, {"standard_indexing": ["a"]}, [GRID], "first argument"),
        (cross, {"standard_indexing": "b"}, [GRID], "no parameter of cross"),
        (lambda a, b: a[0] + b[0, 0], {}, [LINE, GRID], "arrays of 1 dimension"),
        (lambda a: a[:1].max(), {}, [LINE], "start and a stop"),
        (lambda a: a[0:2], {}, [LINE], "must return a number"),
        (assigns, {}, [LINE], "cannot assign"),
    ],
)
def test_refusals_name_the_cause(kernel, options, arguments, message):
    with pytest.raises(jitney.TypingError, match=message):
        stencil(kernel, **options)(*arguments)


def test_bad_decorator_arguments():
    with pytest.raises(ValueError, match="'constant'"):
        stencil("wrap")
    with pytest.raises(TypeError, match="neighbourhood"):
        stencil(cross, neighbourhood=CROSS)


def test_a_stencil_is_freed():
    kernel = stencil(cross)
    kernel(GRID)
    watch = weakref.ref(kernel)
    del kernel
    gc.collect()
    assert watch() is None
