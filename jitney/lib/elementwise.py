"""NumPy's elementwise functions that are composed of ufuncs. They fuse as those do."""

from typing import Any

import numpy as np

from jitney.core.overloads import implements


def _is_number(x: Any) -> bool:
    return np.isscalar(x)


def _operand(x: Any) -> Any:
    """A sequence as an array. A number stays one, and a Python number stays weak."""
    return x if _is_number(x) else np.asarray(x)


def _inexact(x: Any) -> Any:
    return np.multiply(x, 1.0) if np.asarray(x).dtype.kind in ("b", "i", "u") else _operand(x)


def _where(condition: Any, x: Any, y: Any) -> Any:
    """Gives a scalar where `np.where` gives a 0-d array."""
    return (x if condition else y) if _is_number(condition) else np.where(condition, x, y)


@implements(np.angle)
def _angle(z: Any, deg: bool = False) -> Any:
    radians = np.arctan2(np.imag(z), np.real(z)) if np.iscomplexobj(z) else np.arctan2(0, z)
    return np.multiply(radians, 180 / np.pi) if deg else radians


@implements(np.isclose)
def _isclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: bool = False) -> Any:
    x, y = _operand(a), _inexact(b)
    close = np.less_equal(np.abs(np.subtract(x, y)), atol + rtol * abs(y)) & np.isfinite(y) | np.equal(x, y)
    return close | (np.isnan(x) & np.isnan(y) & bool(equal_nan))


@implements(np.allclose)
def _allclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: bool = False) -> bool:
    close = _isclose(a, b, rtol, atol, equal_nan)
    return bool(close if _is_number(close) else close.all())


def _finite(x: Any, nan: Any, posinf: Any, neginf: Any) -> Any:
    real = x.dtype.type
    high = np.finfo(real).max if posinf is None else real(posinf)
    low = np.finfo(real).min if neginf is None else real(neginf)
    return _where(np.isnan(x), real(nan), _where(x == np.inf, high, _where(x == -np.inf, low, x)))


@implements(np.nan_to_num)
def _nan_to_num(x: Any, copy: bool = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    given = _operand(x)
    if _is_number(given):
        if given.dtype.kind == "c":
            parts = _finite(given.real, nan, posinf, neginf), _finite(given.imag, nan, posinf, neginf)
            return given.dtype.type(complex(*parts))
        return _finite(given, nan, posinf, neginf) if given.dtype.kind == "f" else given
    if given.dtype.kind == "f" and given.ndim > 0 and copy:
        return _finite(given, nan, posinf, neginf)
    result = np.copy(given) if copy else given
    if given.dtype.kind in ("f", "c"):
        result.real[...] = _finite(result.real, nan, posinf, neginf)
    if given.dtype.kind == "c":
        result.imag[...] = _finite(result.imag, nan, posinf, neginf)
    return result[()] if result.ndim == 0 else result


@implements(np.sinc)
def _sinc(x: Any) -> Any:
    angle = np.multiply(x, np.pi)
    return _where(angle == 0, angle.dtype.type(1), np.divide(np.sin(angle), angle))


@implements(np.fix)
def _fix(x: Any, out: Any = None) -> Any:
    return np.trunc(x, out)


@implements(np.isposinf)
def _isposinf(x: Any, out: Any = None) -> Any:
    return np.logical_and(np.isinf(x), ~np.signbit(x), out)


@implements(np.isneginf)
def _isneginf(x: Any, out: Any = None) -> Any:
    return np.logical_and(np.isinf(x), np.signbit(x), out)


@implements(np.iscomplex)
def _iscomplex(x: Any) -> Any:
    if np.iscomplexobj(x) or _is_number(x):
        return np.not_equal(np.imag(x), 0)
    return np.zeros(np.shape(x), np.bool_)[()]


@implements(np.isreal)
def _isreal(x: Any) -> Any:
    if np.iscomplexobj(x) or _is_number(x):
        return np.equal(np.imag(x), 0)
    return np.ones(np.shape(x), np.bool_)[()]


@implements(np.real_if_close)
def _real_if_close(a: Any, tol: Any = 100) -> Any:
    given = np.asarray(a)
    if given.dtype.kind != "c":
        return given
    if not np.all(np.abs(given.imag) < (np.finfo(given.dtype).eps * tol if tol > 1 else tol)):
        raise ValueError("the imaginary parts are not close to zero, and a compiled result cannot change its dtype")
    return given.real
