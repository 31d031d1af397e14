"""NumPy's convolution, interpolation and window functions."""

from typing import Any

import numpy as np

from jitney.core.numpy_behaviour import bessel_overflows_early
from jitney.core.overloads import implements

#: A kernel up to this length is applied one tap at a time, to a stretch of the output that fits the first cache.
SHORT_KERNEL = 32
STRETCH = 1024
#: From here on, the terms of the asymptotic series of I0 fall below the last bit before they grow again.
ASYMPTOTIC_FROM = 20.0
I0_OVERFLOWS_EARLY = bessel_overflows_early()


def _signals(a: Any, v: Any) -> Any:
    left, right = np.atleast_1d(a), np.atleast_1d(v)
    if left.ndim > 1 or right.ndim > 1:
        raise ValueError("the signals must have one dimension")
    if left.size == 0 or right.size == 0:
        raise ValueError("the signals cannot be empty")
    dtype = np.result_type(left.dtype, right.dtype)
    return np.ascontiguousarray(left, dtype), np.ascontiguousarray(right, dtype)


def _slide(signal: Any, kernel: Any, mode: str) -> Any:
    """The sums of `signal[k + lag] * kernel[k]` over the k that both have, for the lags that the mode asks for.

    The kernel is no longer than the signal.
    """
    length, taps = len(signal), len(kernel)
    if mode == "full":
        first_lag, count = 1 - taps, length + taps - 1
    elif mode == "same":
        first_lag, count = -(taps // 2), length
    elif mode == "valid":
        first_lag, count = 0, length - taps + 1
    else:
        raise ValueError("mode must be one of 'valid', 'same', or 'full'")
    sums = np.zeros(count, signal.dtype)
    if taps > SHORT_KERNEL:
        for place in range(count):
            lag = first_lag + place
            used = kernel[max(-lag, 0) : length - lag]
            sums[place] = np.sum(signal[max(lag, 0) :][: len(used)] * used, dtype=signal.dtype)
        return sums
    for start in range(0, count, STRETCH):
        for tap in range(taps):
            shift = first_lag + tap
            begin = max(start, -shift)
            source = signal[begin + shift :]
            target = sums[begin : start + STRETCH][: len(source)]
            target += source[: len(target)] * kernel[tap]
    return sums


@implements(np.correlate)
def _correlate(a: Any, v: Any, mode: str = "valid") -> Any:
    signal, kernel = _signals(a, v)
    if kernel.dtype.kind == "c":
        kernel = np.conj(kernel)
    is_swapped = len(kernel) > len(signal)
    if is_swapped:
        signal, kernel = kernel, signal
    sums = _slide(signal, kernel, mode)
    for k in range(len(sums) // 2 if is_swapped else 0):
        sums[k], sums[-1 - k] = sums[-1 - k], sums[k]
    return sums


@implements(np.convolve)
def _convolve(a: Any, v: Any, mode: str = "full") -> Any:
    signal, kernel = _signals(a, v)
    if len(kernel) > len(signal):
        signal, kernel = kernel, signal
    return _slide(signal, kernel[::-1].copy(), mode)


@implements(np.interp)
def _interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: Any = None) -> Any:
    """Reduces periodic data to the plain case, which is precompiled."""
    values = np.asarray(fp)
    if period == 0:
        raise ValueError("period must be a non-zero value")
    if len(xp) != len(values):
        raise ValueError("fp and xp are not of the same length")
    turn = abs(period)
    knots = np.asarray(xp, np.float64) % turn
    order = np.argsort(knots)
    order = np.concatenate((order[-1:], order, order[:1]))
    knots = knots[order]
    knots[:1] -= turn
    knots[-1:] += turn
    return np.interp(np.asarray(x, np.float64) % turn, knots, values[order])


def _window_places(length: int) -> Any:
    """From -1 to 1."""
    return np.arange(1 - length, length, 2) / max(length - 1, 1)


@implements(np.bartlett)
def _bartlett(M: int) -> Any:
    return 1 - np.abs(_window_places(M))


@implements(np.hanning)
def _hanning(M: int) -> Any:
    return 0.5 + 0.5 * np.cos(np.pi * _window_places(M))


@implements(np.hamming)
def _hamming(M: int) -> Any:
    return 0.54 + 0.46 * np.cos(np.pi * _window_places(M))


@implements(np.blackman)
def _blackman(M: int) -> Any:
    angles = np.pi * _window_places(M)
    return np.where(M == 1, 1.0, 0.42 + 0.5 * np.cos(angles) + 0.08 * np.cos(2 * angles))


def _bessel_i0(x: float) -> float:
    """By its power series, or for large arguments its asymptotic one. The terms of both are all positive."""
    x = abs(x)
    is_large = x > ASYMPTOTIC_FROM
    total = term = k = 1.0
    while term > total * 2.0**-54:
        term *= np.divide((2 * k - 1) ** 2, 8 * k * x) if is_large else np.divide(x * x / 4, k * k)
        total += term
        k += 1
    if not is_large:
        return total
    half = np.exp(0.5 * x)
    return half * np.divide(total, np.sqrt(2 * np.pi * x)) * half


@implements(np.i0)
def _i0(x: Any) -> Any:
    given = np.asarray(x)
    if given.dtype.kind == "c":
        raise TypeError("i0 not supported for complex values")
    result = np.array(given, given.dtype if given.dtype.kind == "f" else np.float64, order="C")
    items = result.ravel()
    for k in range(len(items)):
        if I0_OVERFLOWS_EARLY:
            overflows = np.isfinite(items[k]) and np.isinf(np.exp(np.abs(items[k])))
        else:
            overflows = np.isinf(items[k])
        items[k] = np.inf if overflows else _bessel_i0(float(items[k]))
    return result


@implements(np.kaiser)
def _kaiser(M: int, beta: float) -> Any:
    window = beta * np.sqrt(1 - _window_places(M) ** 2)
    peak = _bessel_i0(beta)
    for k in range((len(window) + 1) // 2):
        window[k] = window[-1 - k] = _bessel_i0(window[k]) / peak
    return window
