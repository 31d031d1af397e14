"""Polynomials as arrays of coefficients: the highest power first in `numpy`, the lowest in `numpy.polynomial`."""

import operator
from typing import Any

import numpy as np
from numpy.polynomial import polynomial, polyutils

from jitney.core.overloads import implements
from jitney.lib.linalg import as_inexact


def _horner(highest_first: Any, x: Any, value: Any) -> Any:
    for k in range(len(highest_first)):
        value = np.add(np.multiply(value, x), highest_first[k])
    return value


def _evaluate(highest_first: Any, x: Any) -> Any:
    """Each coefficient is a number, or an array that broadcasts with `x`."""
    dtype = np.result_type(highest_first, x)
    if np.ndim(x) == 0 and highest_first.ndim == 1:
        return _horner(highest_first, dtype.type(np.asarray(x)[()]), dtype.type(0))
    values = np.zeros(np.broadcast_shapes(highest_first.shape[1:], np.shape(x)), dtype)
    for k in range(len(highest_first)):
        values[...] = values * x + highest_first[k]
    return values


@implements(np.polyval)
def _polyval(p: Any, x: Any) -> Any:
    return _evaluate(np.asarray(p), np.asarray(x))


def _aligned(a1: Any, a2: Any) -> tuple[Any, Any]:
    """Of one length, through leading zeros."""
    a, b = np.atleast_1d(a1), np.atleast_1d(a2)
    length = max(len(a), len(b))
    return (
        np.concatenate((np.zeros(length - len(a), a.dtype), a)),
        np.concatenate((np.zeros(length - len(b), b.dtype), b)),
    )


@implements(np.polyadd)
def _added(a1: Any, a2: Any) -> Any:
    return np.add(*_aligned(a1, a2))


@implements(np.polysub)
def _subtracted(a1: Any, a2: Any) -> Any:
    return np.subtract(*_aligned(a1, a2))


def _without_leading_zeros(p: Any) -> Any:
    given = np.atleast_1d(p)
    trimmed = np.trim_zeros(given, "f")
    return trimmed if len(trimmed) else np.zeros(1, given.dtype)


@implements(np.polymul)
def _multiplied(a1: Any, a2: Any) -> Any:
    return np.convolve(_without_leading_zeros(a1), _without_leading_zeros(a2))


@implements(np.polyder)
def _derived(p: Any, m: int = 1) -> Any:
    if m < 0:
        raise ValueError("Order of derivative must be positive (see polyint)")
    derivative = np.asarray(p)
    if m == 0:
        return derivative
    derivative = derivative[:-1] * np.arange(len(derivative) - 1, 0, -1)
    for _ in range(m - 1):
        derivative = derivative[:-1] * np.arange(len(derivative) - 1, 0, -1)
    return derivative


def _with_roots_real(roots: Any, coefficients: Any) -> Any:
    if coefficients.dtype.kind == "c" or roots.dtype.kind != "c":
        return roots
    if np.any(roots.imag != 0):
        raise ValueError(
            "this real polynomial has complex roots, and a compiled result cannot change its dtype. "
            "Convert the input with .astype(np.complex128)"
        )
    return roots.real.copy()


@implements(np.roots)
def _roots(p: Any) -> Any:
    p = as_inexact(np.atleast_1d(p))
    if p.ndim != 1:
        raise ValueError("Input must be a rank-1 array.")
    trimmed = _trimseq(p[::-1])[::-1]
    core = _trimseq(trimmed)
    degree = len(core) - 1
    roots = np.zeros(max(len(trimmed) - 1, 0), p.dtype)
    if degree > 0:
        companion = np.eye(degree, k=-1, dtype=p.dtype)
        companion[0] = -core[1:] / core[0]
        roots[:degree] = _with_roots_real(np.linalg.eigvals(companion), p)
    return roots


@implements(np.polyfit)
def _polyfit(x: Any, y: Any, deg: int, rcond: Any = None, full: bool = False, w: Any = None, cov: Any = False) -> Any:
    x, y, count = as_inexact(x), as_inexact(y), int(deg) + 1
    if count < 1:
        raise ValueError("expected deg >= 0")
    if x.ndim != 1 or len(x) == 0 or y.ndim < 1 or y.ndim > 2 or len(x) != len(y):
        raise TypeError("expected a non-empty vector x, and a 1-d or 2-d array y of the same length")
    if rcond is None:
        rcond = len(x) * np.finfo(x.dtype).eps
    powers = np.ones((len(x), count), x.dtype)
    for k in range(count - 2, -1, -1):
        powers[:, k] = powers[:, k + 1] * x
    if w is not None:
        w = as_inexact(w)
        if w.ndim != 1 or len(w) != len(x):
            raise TypeError("expected a vector w of the same length as x")
        powers *= w[:, None]
        y = (y.T * w).T.astype(y.dtype)
    # Columns of unit length make the system better conditioned.
    lengths = np.sqrt((powers * powers).sum(axis=0))
    powers /= lengths
    scaled, residuals, rank, singular_values = np.linalg.lstsq(powers, y, rcond)
    coefficients = (scaled.T / lengths).T
    if full:
        return coefficients, residuals, rank, singular_values, rcond
    if not cov:
        return coefficients
    covariance = np.linalg.inv(powers.T @ powers) / np.outer(lengths, lengths)
    if y.ndim == 2:
        covariance = covariance[:, :, None]
    if cov == "unscaled":
        return coefficients, covariance
    if len(x) <= count:
        raise ValueError("the number of data points must exceed order to scale the covariance matrix")
    return coefficients, covariance * (residuals / (len(x) - count))


@implements(polyutils.trimseq)
def _trimseq(seq: Any) -> Any:
    length = len(seq)
    while length > 1 and seq[length - 1] == 0:
        length -= 1
    return seq[:length]


def _series(c: Any, trim: bool = True) -> Any:
    """May be a view."""
    c = np.atleast_1d(c)
    if c.size == 0:
        raise ValueError("Coefficient array is empty")
    if c.ndim != 1:
        raise ValueError("Coefficient array is not 1-d")
    if c.dtype.kind == "b":
        raise ValueError("Coefficient arrays have no common type")
    return as_inexact(_trimseq(c) if trim else c)


def _two_series(c1: Any, c2: Any) -> tuple[Any, Any]:
    """Copies, of one dtype."""
    a, b = _series(c1), _series(c2)
    dtype = np.result_type(a, b)
    return a.astype(dtype), b.astype(dtype)


def _common_dtype(alist: Any) -> Any:
    if isinstance(alist, tuple) and len(alist) > 1:
        return np.result_type(_series(alist[0]), _common_dtype(alist[1:]))
    return _series(alist[0]).dtype


@implements(polyutils.as_series)
def _as_series(alist: Any, trim: bool = True) -> Any:
    dtype = _common_dtype(alist)
    return [_series(each, trim).astype(dtype) for each in alist]


def _sum(a: Any, b: Any) -> Any:
    longer, shorter = (a, b) if len(a) > len(b) else (b, a)
    longer[: len(shorter)] += shorter
    return _trimseq(longer)


@implements(polynomial.polyadd)
def _polyadd(c1: Any, c2: Any) -> Any:
    return _sum(*_two_series(c1, c2))


@implements(polynomial.polysub)
def _polysub(c1: Any, c2: Any) -> Any:
    a, b = _two_series(c1, c2)
    return _sum(a, -b)


@implements(polynomial.polymul)
def _polymul(c1: Any, c2: Any) -> Any:
    a, b = _two_series(c1, c2)
    product = np.zeros(len(a) + len(b) - 1, a.dtype)
    for k in range(len(a)):
        product[k : k + len(b)] += a[k] * b
    return _trimseq(product)


@implements(polynomial.polydiv)
def _polydiv(c1: Any, c2: Any) -> tuple[Any, Any]:
    rest, divisor = _two_series(c1, c2)
    leading, degree = divisor[-1], len(divisor) - 1
    if leading == 0:
        raise ZeroDivisionError
    if len(rest) <= degree:
        return rest[:1] * 0, rest
    monic = divisor[:-1] / leading
    for k in range(len(rest) - 1, degree - 1, -1):
        rest[k - degree : k] -= monic * rest[k]
    return rest[degree:] / leading, _trimseq(rest[:degree]) if degree else rest[:1] * 0


@implements(polynomial.polyval)
def _series_value(x: Any, c: Any, tensor: bool = True) -> Any:
    c = as_inexact(np.atleast_1d(c))
    if isinstance(x, tuple) or isinstance(x, list):
        x = np.asarray(x)
    if len(c) == 0:
        raise IndexError("the array of coefficients is empty")
    if isinstance(x, np.ndarray) and c.ndim > 1 and tensor:
        c = c.reshape(c.shape + (1,) * x.ndim)
    return _evaluate(c[::-1], x)


def _degree_first(c: Any, order: int, axis: int) -> Any:
    if operator.index(order) < 0:
        raise ValueError("The order must be non-negative")
    return np.moveaxis(as_inexact(np.atleast_1d(c)), axis, 0)


@implements(polynomial.polyder)
def _polyder(c: Any, m: int = 1, scl: Any = 1, axis: int = 0) -> Any:
    c = _degree_first(c, m, axis).copy()
    if m > 0 and m >= len(c):
        return np.moveaxis(c[:1] * 0, 0, axis)
    for _ in range(m):
        c = c[1:]
        c *= scl
        for k in range(len(c)):
            c[k : k + 1] *= k + 1
    return np.moveaxis(c, 0, axis)


def _integrated(c: Any, lbnd: Any, scl: Any) -> Any:
    """A new array."""
    lowest = c[:1].copy()
    lowest *= scl
    if len(c) == 1 and not np.any(lowest):
        return lowest
    integral = np.empty((len(c) + 1, *c.shape[1:]), c.dtype)
    integral[0] = lowest[0] * 0
    divisors = np.arange(1, len(c) + 1, dtype=c.real.dtype).reshape((-1,) + (1,) * (c.ndim - 1))
    integral[1:] = (c * scl).astype(c.dtype) / divisors
    # At 0 the value is the first coefficient, unless another one makes it NaN.
    if lbnd != 0 or not np.all(np.isfinite(integral)):
        integral[:1] -= _evaluate(integral[::-1], lbnd)
    else:
        integral[:1] = 0
    return integral


@implements(polynomial.polyint)
def _polyint(c: Any, m: int = 1, k: Any = (), lbnd: Any = 0, scl: Any = 1, axis: int = 0) -> Any:
    given, constants = _degree_first(c, m, axis), np.atleast_1d(k)
    if len(constants) > m:
        raise ValueError("Too many integration constants")
    c = _integrated(given, lbnd, scl) if m > 0 else given.copy()
    for step in range(m):
        if step > 0:
            c = _integrated(c, lbnd, scl)
        if step < len(constants):
            c[:1] += constants[step]
    return np.moveaxis(c, 0, axis)


def _interval(ends: Any) -> Any:
    ends = _series([-1.0, 1.0] if ends is None else ends, False).copy()
    if len(ends) != 2:
        raise ValueError("a domain or a window must have two elements")
    return ends


def polynomial_parts(coef: Any, domain: Any, window: Any) -> tuple[Any, Any, Any]:
    return _series(coef, False).copy(), _interval(domain), _interval(window)


@implements("Polynomial.__call__")
def _value_at(self: Any, arg: Any) -> Any:
    (low, high), (start, stop) = self.domain, self.window
    offset, scale = np.divide(high * start - low * stop, high - low), np.divide(stop - start, high - low)
    return _evaluate(self.coef[::-1], np.add(offset, np.multiply(scale, arg)))


@implements("Polynomial.degree")
def _degree(self: Any) -> int:
    return len(self.coef) - 1
