"""The functions of `np.linalg` that are composed of products and decompositions."""

import operator
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError
from numpy.linalg._linalg import SVDResult

from jitney.core.numpy_behaviour import gives_real_condition_numbers
from jitney.core.overloads import implements, overload

CONDITION_IS_REAL = gives_real_condition_numbers()


def as_inexact(x: Any) -> Any:
    x = np.asarray(x)
    return x if x.dtype.kind in "fc" else x.astype(np.float64)


def _transposed(matrices: Any) -> Any:
    return np.swapaxes(matrices, -1, -2)


def _require_matrices(a: Any) -> None:
    if a.ndim < 2:
        raise LinAlgError("Array must be at least two-dimensional")


def _root_of_squares(x: Any, axis: Any, keepdims: bool) -> Any:
    squares = np.square(x.real) + np.square(x.imag) if x.dtype.kind == "c" else np.square(x)
    return np.sqrt(np.sum(squares, axis=axis, keepdims=keepdims))


def _vector_norm(x: Any, order: Any, axis: Any, keepdims: bool) -> Any:
    if isinstance(order, str):
        raise ValueError("Invalid norm order for vectors")
    if order is None or order == 2:
        return _root_of_squares(x, axis, keepdims)
    if order == np.inf:
        return np.max(np.abs(x), axis=axis, keepdims=keepdims, initial=0)
    if order == -np.inf:
        return np.min(np.abs(x), axis=axis, keepdims=keepdims)
    if order == 1:
        return np.sum(np.abs(x), axis=axis, keepdims=keepdims)
    real = np.finfo(x.dtype).dtype.type
    if order == 0:
        return np.sum(x != 0, axis=axis, dtype=real, keepdims=keepdims)
    return np.power(np.sum(np.abs(x) ** real(order), axis=axis, keepdims=keepdims), real(1 / order))


def _extreme(values: Any, is_greatest: bool) -> Any:
    return np.max(values, axis=-1, initial=0) if is_greatest else np.min(values, axis=-1)


def _matrix_norm(matrices: Any, order: Any) -> Any:
    """Of the last two axes."""
    if order is None:
        return _root_of_squares(matrices, (-2, -1), False)
    if isinstance(order, str):
        if order == "fro" or order == "f":
            return _root_of_squares(matrices, (-2, -1), False)
        if order == "nuc":
            return np.sum(np.linalg.svdvals(matrices), axis=-1)
    elif abs(order) == 2:
        return _extreme(np.linalg.svdvals(matrices), order > 0)
    elif abs(order) == 1:
        return _extreme(np.sum(np.abs(matrices), axis=-2), order > 0)
    elif abs(order) == np.inf:
        return _extreme(np.sum(np.abs(matrices), axis=-1), order > 0)
    raise ValueError("Invalid norm order for matrices.")


@implements(np.linalg.norm)
def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x = as_inexact(x)
    if axis is None:
        if ord is None:
            return _root_of_squares(x, None, keepdims)
        if x.ndim == 0 or x.ndim > 2:
            raise ValueError("Improper number of dimensions to norm.")
        axis = (0, 1) if x.ndim == 2 else 0
    if not isinstance(axis, tuple) or len(axis) == 1:
        return _vector_norm(x, ord, axis, keepdims)
    if len(axis) != 2:
        raise ValueError("Improper number of dimensions to norm.")
    norms = _matrix_norm(np.moveaxis(x, axis, (-2, -1)), ord)
    return np.expand_dims(norms, axis) if keepdims else norms


@implements(np.linalg.vector_norm)
def _any_vector_norm(x: Any, /, *, axis: Any = None, keepdims: bool = False, ord: Any = 2) -> Any:
    return _vector_norm(as_inexact(x), ord, axis, keepdims)


@implements(np.linalg.matrix_norm)
def _any_matrix_norm(x: Any, /, *, keepdims: bool = False, ord: Any = "fro") -> Any:
    return _norm(x, ord, (-2, -1), keepdims)


@implements(np.linalg.svd)
def _hermitian_svd(a: Any, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False) -> Any:
    """The compiler's own `svd` passes on only the case of `hermitian=True`."""
    if not compute_uv:
        return np.sort(np.abs(np.linalg.eigvalsh(a)))[..., ::-1]
    values, vectors = np.linalg.eigh(a)
    order = np.argsort(np.abs(values))[..., ::-1]
    values = np.take_along_axis(values, order, -1)
    u = np.take_along_axis(vectors, order[..., None, :], -1)
    return SVDResult(u, np.abs(values), _transposed(np.conjugate(u * np.copysign(1.0, values)[..., None, :])))


def _per_matrix(threshold: Any) -> Any:
    return np.asarray(threshold)[..., None]


@implements(np.linalg.pinv)
def _pinv(a: Any, rcond: Any = None, hermitian: bool = False, *, rtol: Any = ()) -> Any:
    a = as_inexact(a)
    _require_matrices(a)
    if not isinstance(rtol, tuple):
        if rcond is not None:
            raise ValueError("`rtol` and `rcond` can't be both set.")
        rcond = max(a.shape[-2:]) * np.finfo(a.dtype).eps if rtol is None else rtol
    u, s, vh = np.linalg.svd(np.conjugate(a), full_matrices=False, hermitian=hermitian)
    cutoff = _per_matrix(1e-15 if rcond is None else rcond) * np.max(s, axis=-1, keepdims=True, initial=0)
    return _transposed(vh) @ (np.where(s > cutoff, 1 / s, 0)[..., None] * _transposed(u))


@implements(np.linalg.matrix_rank)
def _matrix_rank(A: Any, tol: Any = None, hermitian: bool = False, *, rtol: Any = None) -> Any:
    if rtol is not None and tol is not None:
        raise ValueError("`tol` and `rtol` can't be both set.")
    a = np.asarray(A)
    if a.ndim < 2:
        return int(np.any(a != 0))
    s = np.linalg.svd(a, compute_uv=False, hermitian=hermitian)
    if tol is not None:
        return np.count_nonzero(s > _per_matrix(tol), axis=-1)
    relative = max(a.shape[-2:]) * np.finfo(s.dtype).eps if rtol is None else _per_matrix(rtol)
    return np.count_nonzero(s > np.max(s, axis=-1, keepdims=True, initial=0) * relative, axis=-1)


@implements(np.linalg.cond)
def _cond(x: Any, p: Any = None) -> Any:
    x = as_inexact(x)
    _require_matrices(x)
    if x.shape[-1] == 0 or x.shape[-2] == 0:
        raise LinAlgError("cond is not defined on empty arrays")
    # Each way gives an array, so that a `p` that is not constant cannot make a real result complex.
    if p is None or p == 2 or p == -2:
        s = np.linalg.svdvals(x)
        ratio = np.asarray(np.divide(s[..., -1], s[..., 0]) if p == -2 else np.divide(s[..., 0], s[..., -1]))
    else:
        ratio = np.asarray(np.multiply(_matrix_norm(x, p), _matrix_norm(x._inverse_or_nan(), p)))
        if not CONDITION_IS_REAL:
            ratio = ratio.astype(x.dtype)
    return np.where(np.isnan(ratio) & ~np.any(np.isnan(x), axis=(-2, -1)), np.inf, ratio)[()]


@implements(np.linalg.matrix_power)
def _matrix_power(a: Any, n: int) -> Any:
    a = np.asarray(a)
    _require_matrices(a)
    if a.shape[-1] != a.shape[-2]:
        raise LinAlgError("Last 2 dimensions of the array must be square")
    n = operator.index(n)
    if n == 0:
        identity = np.zeros(a.shape, a.dtype)
        np.einsum("...ii->...i", identity)[...] = 1
        return identity
    if n < 0:
        if a.dtype.kind not in "fc":
            raise ValueError("a negative power of an integer matrix has another dtype: convert it with .astype(float)")
        a, n = np.linalg.inv(a), -n
    while n % 2 == 0:
        a, n = a @ a, n // 2
    result = a
    while n > 1:
        a, n = a @ a, n // 2
        if n % 2:
            result = result @ a
    return result


@overload(np.linalg.matrix_power, prefer_literal=True)
def _choose_inverse_power(a: Any, n: Any) -> Any:
    """A constant exponent says whether an integer matrix gives floats."""
    return (lambda a, n: _matrix_power(as_inexact(a), n)) if getattr(n, "literal_value", 0) < 0 else None


def _cheapest_splits(sizes: Any) -> Any:
    """For each run of a chain of matrices with these sides, where its last multiplication should fall."""
    count = len(sizes) - 1
    costs = np.zeros((count, count))
    splits = np.zeros((count, count), np.int64)
    for first in range(count - 2, -1, -1):
        for last in range(first + 1, count):
            costs[first, last] = np.inf
            for split in range(first + 1, last + 1):
                cost = costs[first, split - 1] + costs[split, last] + sizes[first] * sizes[split] * sizes[last + 1]
                if cost < costs[first, last]:
                    costs[first, last], splits[first, last] = cost, split
    return splits


def _as_factor(matrix: Any, dtype: Any) -> Any:
    if matrix.ndim != 2:
        raise LinAlgError("Array must be two-dimensional")
    return matrix.astype(dtype, copy=False)


def _multiply_chain(factors: Any) -> Any:
    """Overwrites the list. The product of a run takes the place of its first factor."""
    sizes = np.empty(len(factors) + 1)
    for k, factor in enumerate(factors):
        sizes[k], sizes[k + 1] = factor.shape
    splits = _cheapest_splits(sizes)
    runs = [(0, len(factors) - 1)]
    for first, last in runs:
        if first < last:
            runs.append((first, int(splits[first, last]) - 1))
            runs.append((int(splits[first, last]), last))
    for first, last in runs[::-1]:
        if first < last:
            factors[first] = factors[first] @ factors[splits[first, last]]
    return factors[0]


@implements(np.linalg.multi_dot)
def _multi_dot(arrays: Any) -> Any:
    if len(arrays) < 2:
        raise ValueError("Expecting at least two arrays.")
    first, last = arrays[0], arrays[-1]
    if isinstance(arrays, tuple) and len(arrays) == 2:
        return np.dot(first, last)
    dtype = np.result_type(*arrays) if isinstance(arrays, tuple) else first.dtype
    factors = [_as_factor(first[None, :] if first.ndim == 1 else first, dtype)]
    for matrix in arrays[1:-1]:
        factors.append(_as_factor(matrix, dtype))
    factors.append(_as_factor(last[:, None] if last.ndim == 1 else last, dtype))
    product = _multiply_chain(factors)
    product = product[:, 0] if last.ndim == 1 else product
    return product[0] if first.ndim == 1 else product
