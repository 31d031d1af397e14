"""Ranges, grids and special matrices."""

from typing import Any

import numpy as np

from jitney.core.overloads import implements
from jitney.lib._tuples import replaced, tabulate


def _diagonal_in(matrix: Any, k: int) -> Any:
    """A diagonal of a C-contiguous matrix, as a view that can be written."""
    rows, columns = matrix.shape
    return matrix[: max(columns - k, 0)].ravel()[k if k >= 0 else min(-k, rows) * columns :: columns + 1]


@implements(np.eye)
def _eye(N: int, M: Any = None, k: int = 0, dtype: Any = float, order: Any = "C") -> Any:
    matrix = np.zeros((N, N if M is None else M), dtype, order)
    if order == "C":
        _diagonal_in(matrix, k)[:] = 1
    else:
        _diagonal_in(matrix.T, -k)[:] = 1
    return matrix


@implements(np.identity)
def _identity(n: int, dtype: Any = None) -> Any:
    return _eye(n, n, 0, dtype)


@implements(np.diagflat)
def _diagflat(v: Any, k: int = 0) -> Any:
    items = np.ravel(v)
    matrix = np.zeros((len(items) + abs(k), len(items) + abs(k)), items.dtype)
    _diagonal_in(matrix, k)[:] = items
    return matrix


@implements(np.diag)
def _diag(v: Any, k: int = 0) -> Any:
    if np.ndim(v) not in (1, 2):
        raise ValueError("Input must be 1- or 2-d.")
    return _diagflat(v, k) if np.ndim(v) == 1 else np.diagonal(v, k)


@implements(np.diag_indices)
def _diag_indices(n: int, ndim: int = 2) -> Any:
    return (np.arange(n),) * ndim


@implements(np.diag_indices_from)
def _diag_indices_from(arr: Any) -> Any:
    if arr.ndim < 2 or arr.shape != arr.shape[:1] * arr.ndim:
        raise ValueError("the array must have at least two dimensions, all of equal length")
    return _diag_indices(len(arr), arr.ndim)


def _triangle_indices(n: int, k: int, m: Any, is_lower: bool) -> Any:
    width = max(n if m is None else m, 0)

    def columns_of(row: int) -> range:
        return range(min(row + k + 1, width)) if is_lower else range(max(row + k, 0), width)

    count = 0
    for row in range(n):
        count += len(columns_of(row))
    rows, columns = np.empty(count, np.intp), np.empty(count, np.intp)
    start = 0
    for row in range(n):
        stop = start + len(columns_of(row))
        rows[start:stop] = row
        columns[start:stop] = np.arange(stop - start) + columns_of(row).start
        start = stop
    return rows, columns


@implements(np.tril_indices)
def _tril_indices(n: int, k: int = 0, m: Any = None) -> Any:
    return _triangle_indices(n, k, m, True)


@implements(np.triu_indices)
def _triu_indices(n: int, k: int = 0, m: Any = None) -> Any:
    return _triangle_indices(n, k, m, False)


@implements(np.tril_indices_from)
def _tril_indices_from(arr: Any, k: int = 0) -> Any:
    rows, columns = arr.shape
    return _triangle_indices(rows, k, columns, True)


@implements(np.triu_indices_from)
def _triu_indices_from(arr: Any, k: int = 0) -> Any:
    rows, columns = arr.shape
    return _triangle_indices(rows, k, columns, False)


@implements(np.vander)
def _vander(x: Any, N: Any = None, increasing: bool = False) -> Any:
    items = np.asarray(x)
    if items.ndim != 1:
        raise ValueError("x must be a one-dimensional array or sequence.")
    matrix = np.empty((len(items), len(items) if N is None else N), np.promote_types(items.dtype, np.intp))
    for row, item in zip(matrix if increasing else matrix[:, ::-1], items, strict=False):
        power = base = matrix.dtype.type(item)
        row[:1] = 1
        for k in range(1, len(row)):
            row[k] = power
            power *= base
    return matrix


def _as_asked(samples: Any, dtype: Any, axis: int) -> Any:
    moved = np.moveaxis(samples, 0, axis)
    return moved if dtype is None else moved.astype(dtype, copy=False)


def _endpoint(x: Any) -> Any:
    """A Python number stays weak."""
    return x if np.ndim(x) == 0 else np.asarray(x)


@implements(np.linspace)
def _linspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, retstep: bool = False, dtype: Any = None, axis: int = 0
) -> Any:
    if num < 0:
        raise ValueError("Number of samples must be non-negative.")
    inexact = np.result_type(_endpoint(start), _endpoint(stop), 1.0)
    first, last = np.asarray(start, inexact), np.asarray(stop, inexact)
    intervals = num - 1 if endpoint else num
    span = np.subtract(last, first)
    step = np.divide(span, max(intervals, 1))
    counts = np.arange(num, dtype=np.float64).reshape((-1,) + (1,) * np.ndim(span))
    # Where the step underflows to 0, the counts are divided instead of the span.
    has_underflowed = (step == 0) & (intervals > 0)
    divisor = np.where(has_underflowed, intervals, 1).astype(inexact)
    samples = counts.astype(inexact) * np.reciprocal(divisor) * np.where(has_underflowed, span, step) + first
    samples = np.where(counts == (intervals if endpoint and num > 1 else -1), last, samples)
    if dtype is not None and np.issubdtype(dtype, np.integer):
        samples = np.floor(samples)
    if retstep:
        return _as_asked(samples, dtype, axis), np.multiply(step, 1.0 if intervals > 0 else np.nan)
    return _as_asked(samples, dtype, axis)


@implements(np.logspace)
def _logspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, base: Any = 10.0, dtype: Any = None, axis: int = 0
) -> Any:
    if np.ndim(base) > 0:
        raise ValueError("compiled code takes one base for logspace")
    return _as_asked(np.power(base, _linspace(start, stop, num, endpoint)), dtype, axis)


@implements(np.geomspace)
def _geomspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True, dtype: Any = None, axis: int = 0) -> Any:
    inexact = np.result_type(np.asarray(start), np.asarray(stop), 1.0, np.dtype(float if dtype is None else dtype))
    first, last = np.asarray(start, inexact), np.asarray(stop, inexact)
    if np.any((first == 0) | (last == 0)):
        raise ValueError("Geometric sequence cannot include zero")
    sign = np.sign(first)
    samples = _logspace(np.log10(first / sign), np.log10(last / sign), num, endpoint) * sign
    samples[:1] = first
    if endpoint and num > 1:
        samples[-1] = last
    return _as_asked(samples, dtype, axis)


def _as_axis(items: Any, axis: int, rank: int) -> Any:
    return np.reshape(items, replaced((1,) * rank, axis, -1))


@implements(np.meshgrid)
def _meshgrid(*xi: Any, copy: bool = True, sparse: bool = False, indexing: str = "xy") -> Any:
    if indexing not in ("xy", "ij"):
        raise ValueError("Valid values for `indexing` are 'xy' and 'ij'.")
    rank = len(xi)
    lines = tabulate(rank, lambda k: _as_axis(xi[k], 1 - k if indexing == "xy" and rank > 1 and k < 2 else k, rank))
    grids = lines if sparse else np.broadcast_arrays(*lines)
    return tabulate(rank, lambda k: grids[k].copy()) if copy else grids


@implements(np.ix_)
def _ix(*args: Any) -> Any:
    def line(k: int) -> Any:
        items = np.asarray(args[k])
        if items.ndim != 1:
            raise ValueError("Cross index must be 1 dimensional")
        return _as_axis(np.flatnonzero(items) if items.dtype == np.bool_ else items, k, len(args))

    return tabulate(len(args), line)


@implements(np.indices)
def _indices(dimensions: Any, dtype: Any = int, sparse: bool = False) -> Any:
    shape = tuple(dimensions)
    lines = tabulate(len(shape), lambda k: _as_axis(np.arange(shape[k], dtype=dtype), k, len(shape)))
    if sparse:
        return lines
    grid = np.empty((len(shape), *shape), dtype)
    # A loop over the lines would not know along which axes each is stretched.
    tabulate(len(shape), lambda k: np.copyto(grid[k], lines[k]))
    return grid


@implements(np.fromiter)
def _fromiter(iter: Any, dtype: Any, count: int = -1) -> Any:
    if count < 0:
        return np.array(list(iter), dtype)
    items, filled = np.empty(count, dtype), 0
    if count > 0:
        for item in iter:
            items[filled] = item
            filled += 1
            if filled == count:
                break
    if filled < count:
        raise ValueError("iterator too short")
    return items


@implements(np.asarray_chkfinite)
def _asarray_chkfinite(a: Any, dtype: Any = None, order: Any = None) -> Any:
    array = np.asarray(a, dtype, order)
    if not np.all(np.isfinite(array)):
        raise ValueError("array must not contain infs or NaNs")
    return array
