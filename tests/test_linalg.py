"""What the table of NumPy's functions does not reach: errors, overlap, odd memory, fusion and threads."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from agreement import agree, define

import jitney
from jitney import njit

RNG = np.random.default_rng(5)
SQUARE = RNG.uniform(1, 2, (12, 12)) + 20 * np.eye(12)


def unaligned(array):
    memory = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    memory[...] = array
    return memory


def record_field(array):
    records = np.zeros(array.shape, [("item", array.dtype), ("padding", np.int32)])
    records["item"] = array
    return records["item"]


@pytest.mark.parametrize("source", ["a @ a", "a @ a[0]", "a[0] @ a", "np.linalg.solve(a, a[1])", "np.fft.fft2(a)"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex128])
def test_memory_that_blas_cannot_walk(source, dtype):
    function = define(f"lambda a: {source}")
    compiled = njit(function)
    a = SQUARE.astype(dtype)
    repeated = np.broadcast_to(a[0], a.shape)
    for odd in [unaligned(a), record_field(a), a[::-1], a[:, ::-1]] + [repeated] * ("solve" not in source):
        want = function(odd.copy())
        np.testing.assert_allclose(compiled(odd), want, rtol=0, atol=64 * np.finfo(dtype).eps * abs(want).max())


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "i8", "e", "f", "D"])
def test_large_products_of_each_dtype(dtype):
    a, b = (RNG.integers(0, 100 if dtype[0] in "iu" else 2, shape).astype(dtype) for shape in [(2, 9, 20), (20, 17)])
    agree(lambda a, b: (a @ b, b.T @ b, np.dot(a[0, 0], b[:, 0])), (a, b))


def test_output_may_overlap_an_input():
    def f(a):
        a[1:] = a[:-1] @ a
        a[:, :2] = a[:, :2] @ np.array([[0, 1], [1, 0]])
        a[:2, :2] = a[:2, :2] @ a[:2, :2]
        a[0] = np.fft.fftshift(a[0])
        a[...] = np.outer(a[0], a[:, 1]) % 7
        a[...] = np.einsum("ij->ji", a)
        a[2] = np.einsum("ij,ij->i", a, a) % 5
        a @= a
        return np.dot(a, a, out=a)

    agree(f, (RNG.integers(0, 3, (5, 5)),))


@pytest.mark.parametrize(
    "source",
    [
        "a @ a[1:]",
        "np.dot(a[0], a[0, 1:])",
        "a @ 2.0",
        "np.matmul(a, a, out=a[1:])",
        "np.dot(a, a, out=a.T)",
        "np.einsum('ij,j', a, a[0, 1:])",
        "np.einsum('ii', a[1:])",
        "np.linalg.inv(a * 0)",
        "np.linalg.inv(a[1:])",
        "np.linalg.det(a[0])",
        "np.linalg.solve(a, a[0, 1:])",
        "np.linalg.cholesky(-a)",
        "np.linalg.eigvals(a * np.nan)",
        "np.linalg.svd(a * np.nan)",
        "np.linalg.lstsq(a, a[1:])",
        "np.linalg.norm(a, 3)",
        "np.linalg.norm(a[0], 'fro')",
        "np.fft.fft(a, 4, axis=len(a))",
        "np.fft.irfft(a[:, :1])",
    ],
)
def test_errors(source):
    function = define(f"lambda a: {source}")
    with pytest.raises(ValueError) as expected:
        function(SQUARE.copy())
    with pytest.raises(ValueError) as raised:
        njit(function)(SQUARE.copy())
    assert type(raised.value) is type(expected.value)
    agree(function, (SQUARE,))


def test_singular_matrix_can_be_caught_and_earlier_nans_are_no_error():
    def f(a):
        nan = np.sqrt(-np.abs(a[0]))
        try:
            return np.linalg.inv(a), nan
        except np.linalg.LinAlgError:
            return a, nan

    agree(f, (SQUARE,), (np.ones((3, 3)),))
    agree(lambda a: np.linalg.cond(a, 1), (np.stack([np.ones((2, 2)), np.eye(2)]),))


def test_complex_eigenvalues_of_a_real_matrix():
    rotation = np.array([[0.0, -1.0], [1.0, 0.0]])
    values = njit(lambda a: np.linalg.eig(a).eigenvalues)
    if np.linalg.eigvals(np.eye(1)).dtype.kind == "c":
        agree(values, (rotation,))
    else:
        with pytest.raises(ValueError, match="complex eigenvalues"):
            values(rotation)
    agree(values, (rotation + 0j,), (SQUARE + SQUARE.T,))
    with pytest.raises(ValueError, match="complex"):
        njit(lambda p: np.roots(p))(np.array([1.0, 0.0, 1.0]))


@pytest.mark.parametrize(
    ("subscripts", "cause"),
    [("ij,jk", "2 operand"), ("i", "do not fit"), ("ij->ii", "repeated"), ("i1", "letters"), ("...->", "needs '...'")],
)
def test_bad_subscripts(subscripts, cause):
    with pytest.raises(jitney.TypingError, match=cause):
        njit(lambda a: np.einsum(subscripts, a))(SQUARE)


@pytest.mark.parametrize(
    "source",
    ["np.dot(a + b, a * b)", "np.linalg.norm(a - b)", "np.einsum('i,i,i', a, b, a)", "np.outer(a, b).sum()"],
)
def test_sums_over_vectors_allocate_nothing(source):
    compiled = agree(define(f"lambda a, b: {source}"), (SQUARE[0], SQUARE[1]), ulps=16)
    assert "allocate" not in compiled.inspect_ir(compiled.signatures[0])


def test_polynomial_class():
    def f(p, x):
        made = np.polynomial.Polynomial([1, 2, 0], domain=(0, 4))
        return made, p, p(x), made(1.5), made.degree(), p.coef, made.window

    given = np.polynomial.Polynomial([1j, 2, 3], window=[0, 2], symbol="t")
    assert all(map(np.array_equal, njit(f)(given, np.arange(3)), f(given, np.arange(3))))
    agree(lambda n: np.polynomial.Polynomial(np.ones(n), np.arange(n)).domain, (2,), (0,), (3,))


def test_threads_without_the_gil():
    @njit(nogil=True)
    def f(a):
        try:
            return np.fft.irfft(np.fft.rfft(np.linalg.inv(a) @ a)).sum()
        except np.linalg.LinAlgError:
            return -1.0

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(f, [SQUARE, SQUARE * 0] * 20)) == pytest.approx([12, -1] * 20)


def test_condition_numbers_of_singular_and_complex_matrices():
    stack = np.array([[[1.0, 2], [2, 4]], [[1, 2], [3, 4]], [[np.nan, 2], [3, 4]]])
    matrices = stack, stack[0], stack[1] * 1j, stack.astype(np.complex64)
    agree(lambda a: (np.linalg.cond(a, 1), np.linalg.cond(a, "fro")), *((each,) for each in matrices), ulps=16)
