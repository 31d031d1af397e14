"""What the table cannot show: which results share memory, and what is never written."""

import itertools

import numpy as np
import pytest
from agreement import agree, define

import jitney
from jitney.core import numpy_behaviour

CUBE = np.arange(24.0).reshape(2, 3, 4)
VIEWS = [
    CUBE,
    CUBE.T,
    CUBE[:, :, ::2],
    CUBE[::-1],
    CUBE[:, ::2],
    CUBE[::-1, ::-1, ::-1],
    CUBE.swapaxes(0, 1),
    CUBE[:1, :, :1],
]


@pytest.mark.parametrize("order", "CF")
def test_reshape_gives_a_view_whenever_numpy_does(order):
    reshape = define(f"lambda a, shape: a.reshape(shape, order='{order}')")
    compiled = jitney.njit(reshape)
    for a, shape in itertools.product(VIEWS, itertools.product(range(1, 25), repeat=2)):
        if a.size % (shape[0] * shape[1]) == 0:
            got, want = compiled(a, (*shape, -1)), reshape(a, (*shape, -1))
            assert np.array_equal(got, want) and np.shares_memory(got, a) == np.shares_memory(want, a)


def test_views_that_are_contiguous_only_at_run_time():
    f = define(
        "lambda a, k: (a[::k].ravel(), np.ascontiguousarray(a[::k]), np.asarray(a[::k], order='C'), a.flatten())"
    )
    for k in 1, -1:
        shared = [[np.shares_memory(each, CUBE) for each in g(CUBE, k)] for g in (f, jitney.njit(f))]
        assert shared[0] == shared[1]


def test_nditer_follows_memory():
    f = define("lambda a, b: [(x.item(), y.item()) for x, y in np.nditer([a, b])]")
    agree(f, *((a, b) for a in VIEWS for b in (a, a.copy(), a[:1, :, ::-1], a[:, :1])))


@pytest.mark.parametrize(
    "statement",
    [
        "a[[0]] = 1",
        "a[a > 0] = 1",
        "a.flat[0] = 1",
        "a.flat[:] = 1",
        "a.reshape(-1)[0] = 1",
        "a.view(np.int64)[0] = 1",
        "np.put(a, 0, 1)",
        "np.putmask(a, a > 0, 1)",
        "np.place(a, a > 0, 1)",
        "np.copyto(a, 1)",
        "np.fill_diagonal(a, 1)",
        "np.put_along_axis(a, np.array([[0]]), 1, 0)",
        "np.broadcast_to(a, (2, 2))[0] = 1",
        "np.diag(a)[0] = 1",
        "for x in np.nditer(a, op_flags=['readwrite']): x[...] = 1",
        "np.lib.stride_tricks.as_strided(a, (1,), (8,))[0] = 1",
    ],
)
def test_read_only_arrays_stay_unchanged(statement):
    a = np.arange(2.0, 6.0).reshape(2, 2)
    frozen = a.copy()
    frozen.flags.writeable = False
    agree(define(f"def f(a):\n {statement}"), (a,), (frozen,))


@pytest.mark.parametrize(
    "statement",
    [
        "a[:] = a[a]",
        "b = a[a]; a[0] = 3; a[1:] = b[:-1]",
        "a[(a > 1)[::-1]] = 0",
        "a[a[::-1] > 1] = 0",
        "a[a < 3] = a[:3]",
        "a[[0, 1, 9]] = 7",
        "np.put(a, a, a[::-1])",
        "np.take(a, a, out=a)",
    ],
)
def test_sources_are_read_as_they_were(statement):
    agree(define(f"def f(a):\n {statement}"), (np.array([2, 0, 4, 1, 3]),))


@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize(
    ("statement", "role"),
    [
        ("a[a] = a[::-1] + 0", "indexes"),
        ("a[a] += 1", "indexes"),
        ("a[1:][a[:2]] = 7", "indexes"),
        ("np.put_along_axis(a, a, 0, 0)", "indexes"),
        ("a[a.copy()] = a", "values"),
        ("np.put_along_axis(a, a + 0, a[::-1], 0)", "values"),
    ],
)
def test_an_overlapping_scatter_is_numpys_or_raises(statement, role, is_old, monkeypatch):
    probe = f"copies_overlapping_{role}"
    if is_old:
        monkeypatch.setattr(numpy_behaviour, probe, lambda: False)
    function, a = define(f"def f(a):\n {statement}"), np.array([2, 0, 4, 1, 3])
    if getattr(numpy_behaviour, probe)():
        agree(function, (a,))
    else:
        with pytest.raises(ValueError, match=f"the {role} overlap the array"):
            jitney.njit(function)(a)
        assert a.tolist() == [2, 0, 4, 1, 3]
    agree(define("def f(a):\n a[:3][a[3:4]] = a[4:]"), (a,))


def test_a_gather_needs_no_buffer():
    f = agree(lambda a, i: (a[i] * a[i - 1]).max(), (np.arange(5.0), np.array([4, 0, 2])))
    assert "allocate" not in f.inspect_ir(f.signatures[0])


def test_as_strided_stays_in_bounds():
    f = jitney.njit(lambda a, n, step: np.lib.stride_tricks.as_strided(a, (n,), (step,)))
    for n, step in (5, 8), (2, -8), (3, 2**63 - 1):
        with pytest.raises(ValueError, match="outside the memory"):
            f(np.zeros(4), n, step)


def test_iterators_resume():
    def f(a):
        items = a.flat
        for x in items:
            if x > 4:
                break
        return next(items), [(y, index) for y, index in zip(items, np.ndindex(2, 3), strict=False)]

    agree(f, *((a,) for a in VIEWS[:4]))


def test_pndindex():
    def f(a):
        for i, j, k in jitney.pndindex(a.shape):
            a[i, j, k] = i - j * k

    agree(f, (CUBE,), parallel=True)


def test_ctypes_and_buffers():
    agree(lambda a: a[1].ctypes.data - a.ctypes.data, (CUBE,))
    agree(lambda b, n, k: np.frombuffer(b, np.int16, n, k), *itertools.product([b"abcdef"], [-1, 2, 4], [0, 1, 6, 7]))
