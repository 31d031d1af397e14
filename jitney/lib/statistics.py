"""NumPy's weighted averages, covariances, traces and comparisons of whole arrays."""

from typing import Any

import numpy as np

from jitney.core.overloads import implements
from jitney.lib._tuples import tabulate
from jitney.lib.differences import along_axis


def inexact_type(dtype: Any) -> Any:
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
    if isinstance(axis, tuple) and scales.ndim == len(axis) < items.ndim:
        last = tabulate(len(axis), lambda k: k - len(axis))
        shape = np.moveaxis(items, axis, last).shape
        if scales.shape != shape[-len(axis) :]:
            raise ValueError("Shape of weights must be consistent with shape of a along specified axis.")
        scales = np.moveaxis(np.broadcast_to(scales, shape), last, axis)
    elif scales.ndim == 1 and items.ndim > 1 and axis is not None and not isinstance(axis, tuple):
        scales = along_axis(scales, items, axis)
    elif scales.ndim != items.ndim or scales.shape != items.shape:
        if axis is None:
            raise TypeError("Axis must be specified when shapes of a and weights differ.")
        raise ValueError("Shape of weights must be consistent with shape of a along specified axis.")
    dtype = np.result_type(inexact_type(items.dtype), scales.dtype)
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


@implements(np.array_equal)
def _array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> bool:
    left, right = np.asarray(a1), np.asarray(a2)
    if left.ndim != right.ndim or left.shape != right.shape:
        return False
    if equal_nan:
        return bool(np.all((left == right) | ((left != left) & (right != right))))
    return bool(np.all(left == right))


@implements(np.array_equiv)
def _array_equiv(a1: Any, a2: Any) -> bool:
    left, right = np.asarray(a1), np.asarray(a2)
    for m, n in zip(left.shape[::-1], right.shape[::-1], strict=False):
        if m != n and m != 1 and n != 1:
            return False
    return bool(np.all(left == right))


@implements(np.trace, "ndarray.trace")
def _trace(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None, out: Any = None) -> Any:
    return np.sum(np.diagonal(a, offset, axis1, axis2), -1, dtype, out)
