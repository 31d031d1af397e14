"""NumPy's weighted averages, covariances and histograms."""

from typing import Any

import numpy as np

from jitney.core.overloads import implements
from jitney.lib.differences import along_axis


def _inexact_type(dtype: Any) -> Any:
    return np.dtype(np.float64) if dtype.kind in "biu" else dtype


@implements(np.average)
def _average(a: Any, axis: Any = None, weights: Any = None, returned: bool = False, *, keepdims: bool = False) -> Any:
    items = np.asarray(a)
    if weights is None:
        mean = np.mean(items, axis, keepdims=keepdims)
        if not returned:
            return mean
        return mean, np.full_like(mean, items.size / np.size(mean))[()]
    scales = np.asarray(weights)
    if scales.ndim == 1 and items.ndim > 1 and axis is not None:
        scales = along_axis(scales, items, axis)
    elif scales.ndim != items.ndim or scales.shape != items.shape:
        if axis is None:
            raise TypeError("Axis must be specified when shapes of a and weights differ.")
        raise ValueError("Shape of weights must be consistent with shape of a along specified axis.")
    dtype = np.result_type(_inexact_type(items.dtype), scales.dtype)
    total = np.sum(scales, axis, dtype, keepdims=keepdims)
    if np.any(total == 0):
        raise ZeroDivisionError("Weights sum to zero, can't be normalized")
    mean = np.divide(np.sum(items.astype(dtype) * scales, axis, keepdims=keepdims), total)
    return (mean, total) if returned else mean


def _variables_in_rows(m: Any, rowvar: bool) -> Any:
    given = np.asarray(m)
    if given.ndim > 2:
        raise ValueError("the observations have more than 2 dimensions")
    return given if given.ndim == 2 and rowvar else given.T if given.ndim == 2 else np.atleast_2d(given)


def _observation_weights(given: Any, count: int, are_frequencies: bool) -> Any:
    if given is None:
        return 1.0
    weights = np.asarray(given, np.float64)
    if are_frequencies and np.any(weights != np.rint(weights)):
        raise TypeError("fweights must be integer")
    if weights.ndim != 1 or len(weights) != count:
        raise RuntimeError("there must be one weight for each observation")
    if np.any(weights < 0):
        raise ValueError("weights cannot be negative")
    return weights


@implements(np.cov)
def _cov(
    m: Any,
    y: Any = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: Any = None,
    fweights: Any = None,
    aweights: Any = None,
    *,
    dtype: Any = None,
) -> Any:
    if ddof is not None and ddof != int(ddof):
        raise ValueError("ddof must be integer")
    lost = (0 if bias else 1) if ddof is None else ddof
    rows = _variables_in_rows(m, rowvar)
    if y is not None:
        rows = np.concatenate((rows, _variables_in_rows(y, rowvar)))
    rows = rows.astype(np.result_type(rows.dtype, np.float64) if dtype is None else dtype)
    count = rows.shape[1]
    if fweights is None and aweights is None:
        centred = weighted = rows - rows.mean(axis=1, keepdims=True)
        freedom = count - lost
    else:
        reliability = _observation_weights(aweights, count, False)
        weights = _observation_weights(fweights, count, True) * reliability
        centred = rows - np.average(rows, 1, weights, keepdims=True)
        weighted = centred * weights
        total = weights.sum()
        freedom = total - lost * (weights * reliability).sum() / total
    products = centred @ (np.conj(weighted) if rows.dtype.kind == "c" else weighted).T
    products *= np.divide(1.0, max(freedom, 0))
    if y is None and np.ndim(m) < 2:
        return products.reshape(())
    if len(products) == 1:
        raise ValueError("the covariance of one variable has no dimensions: pass its observations as a 1-d array")
    return products


@implements(np.corrcoef)
def _corrcoef(x: Any, y: Any = None, rowvar: bool = True, *, dtype: Any = None) -> Any:
    covariance = np.cov(x, y, rowvar, dtype=dtype)
    if covariance.ndim == 0:
        return covariance / covariance
    deviations = np.sqrt(np.diag(covariance).real)
    result = covariance / deviations[:, None] / deviations
    np.clip(result.real, -1, 1, result.real)
    if result.dtype.kind == "c":
        np.clip(result.imag, -1, 1, result.imag)
    return result


@implements(np.bincount)
def _bincount(x: Any, /, weights: Any = None, minlength: int = 0) -> Any:
    items = np.asarray(x)
    if items.dtype.kind not in "biu":
        raise TypeError("bincount() needs integers")
    if minlength < 0:
        raise ValueError("'minlength' must not be negative")
    # A negative item turns into one of the highest.
    highest = np.max(items.astype(np.uint64), initial=0)
    if highest >= 1 << 63:
        raise ValueError("'list' argument must have no negative elements")
    counts = np.zeros(max(int(highest) + 1 if len(items) else 0, minlength), np.intp if weights is None else np.float64)
    if weights is None:
        for item in items:
            counts[np.uint64(item)] += 1
        return counts
    amounts = np.asarray(weights)
    if len(amounts) != len(items):
        raise ValueError("The weights and list don't have the same length.")
    for k in range(len(items)):
        counts[np.uint64(items[k])] += amounts[k]
    return counts


def _even_edges(items: Any, count: Any, bounds: Any) -> Any:
    if count < 1:
        raise ValueError("`bins` must be positive, when an integer")
    dtype = _inexact_type(items.dtype)
    if bounds is None:
        low, high = dtype.type(0), dtype.type(1)
        if items.size:
            low, high = dtype.type(items.min()), dtype.type(items.max())
    else:
        low, high = np.float64(bounds[0]), np.float64(bounds[1])
        dtype = np.result_type(dtype, bounds[0], bounds[1])
    if low > high:
        raise ValueError("max must be larger than min in range parameter.")
    if not (np.isfinite(low) and np.isfinite(high)):
        raise ValueError("the range of a histogram must be finite")
    if low == high:
        low, high = np.subtract(low, 0.5), np.add(high, 0.5)
    edges = np.linspace(low, high, count + 1, dtype=dtype)
    if np.any(edges[:-1] >= edges[1:]):
        raise ValueError("Too many bins for data range.")
    return edges


@implements(np.histogram_bin_edges)
def _histogram_bin_edges(a: Any, bins: Any = 10, range: Any = None, weights: Any = None) -> Any:
    if np.isscalar(bins):
        return _even_edges(np.asarray(a), bins, range)
    edges = np.asarray(bins)
    if np.any(edges[:-1] > edges[1:]):
        raise ValueError("`bins` must increase monotonically, when an array")
    return edges


def _tally_evenly(items: Any, edges: Any, amounts: Any, counts: Any) -> None:
    low, high, last = edges[0], edges[-1], len(counts) - 1
    scale = len(counts) / (np.float64(high) - np.float64(low))
    for k in range(len(items)):
        item = edges.dtype.type(items[k])
        if low <= item <= high:
            place: Any = min(max(np.intp((np.float64(item) - low) * scale), 0), last)
            # The estimate is rounded otherwise than the edges are.
            while item < edges[place]:
                place -= 1
            while place < last and item >= edges[place + 1]:
                place += 1
            counts[place] += 1 if amounts is None else amounts[k]


def _tally(items: Any, edges: Any, amounts: Any, counts: Any) -> None:
    places = np.searchsorted(edges[:-1], items, "right")
    for k in range(len(items)):
        if places[k] > 0 and items[k] <= edges[-1]:
            counts[places[k] - 1] += 1 if amounts is None else amounts[k]


@implements(np.histogram)
def _histogram(a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None) -> Any:
    items = np.asarray(a)
    if weights is not None and np.shape(weights) != items.shape:
        raise ValueError("weights should have the same shape as a.")
    amounts = None if weights is None else np.ravel(weights)
    edges = np.histogram_bin_edges(items, bins, range)
    counts = np.zeros(max(len(edges) - 1, 0), np.intp if amounts is None else np.result_type(amounts.dtype, np.int64))
    if np.isscalar(bins):
        _tally_evenly(items.ravel(), edges, amounts, counts)
    else:
        _tally(items.ravel(), edges, amounts, counts)
    totals = counts if amounts is None else counts.astype(amounts.dtype)
    if density:
        return totals / np.diff(edges).astype(np.float64) / totals.sum(), edges
    return totals, edges


@implements(np.array_equal)
def _array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> bool:
    left, right = np.asarray(a1), np.asarray(a2)
    if left.ndim != right.ndim or left.shape != right.shape:
        return False
    if equal_nan:
        return bool(np.all((left == right) | ((left != left) & (right != right))))
    return bool(np.all(left == right))


@implements(np.trace, "ndarray.trace")
def _trace(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None, out: Any = None) -> Any:
    return np.sum(np.diagonal(a, offset, axis1, axis2), -1, dtype, out)
