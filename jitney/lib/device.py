"""The routines of src/runtime that kernels need too, for a GPU. They take NumPy's scalars, and never raise."""

import math
from types import SimpleNamespace
from typing import Any

import numpy as np

from jitney.cuda._intrinsics import _libdevice, clz


def _magnitude(bits: Any, is_signed: Any) -> Any:
    return np.uint64(-bits if is_signed and bits < 0 else bits)


def _divide_exactly(a_bits: Any, a_signed: Any, b_bits: Any, b_signed: Any) -> Any:
    rest, divisor = _magnitude(a_bits, a_signed), _magnitude(b_bits, b_signed)
    sign = -1.0 if bool(a_signed and a_bits < 0) != bool(b_signed and b_bits < 0) else 1.0
    if rest == 0 or divisor == 0:
        return sign * np.float64(rest) / np.float64(divisor)
    # A quotient of 63 bits or more, made odd if inexact, rounds as the exact one does.
    quotient, rest, scale = rest // divisor, rest % divisor, np.int64(0)
    while clz(quotient) > 1:
        fits = rest >= divisor - rest
        quotient, rest, scale = (
            quotient << 1 | np.uint64(fits),
            rest + rest - (divisor if fits else np.uint64(0)),
            scale - 1,
        )
    return sign * _scale(np.float64(quotient | np.uint64(rest != 0)), scale)


def _compare_exactly(bits: Any, is_signed: Any, real: Any) -> Any:
    rounded = np.float64(bits) if is_signed else np.float64(np.uint64(bits))
    if rounded != real:
        return rounded - real
    if real >= (2.0**63 if is_signed else 2.0**64):
        return np.float64(-1)
    return np.float64(bits - (np.int64(real) if is_signed else np.int64(np.uint64(real))))


def _scale(value: Any, exponent: Any) -> Any:
    return _libdevice("ldexp", np.float64, value, np.int32(min(max(exponent, -10_000), 10_000)))


def _binary_exponent(value: Any) -> Any:
    return np.int64(_libdevice("ilogb", np.int32, value) + 1 if value != 0 and math.isfinite(value) else 0)


def _round_scaled(value: Any, digits: Any) -> Any:
    kind = type(value)
    scale = kind(_libdevice("exp10", np.float64, abs(np.float64(digits))))
    if abs(digits) <= 22:
        # These powers are exact, which libdevice does not promise.
        power = np.float64(1)
        for _ in range(abs(digits)):
            power *= 10
        scale = kind(power)
    return np.rint(value * scale) / scale if digits >= 0 else np.rint(value / scale) * scale


def _times(factor: Any, other: Any) -> Any:
    """Keeps a zero, which an infinite factor would turn into NaN."""
    return factor * other if other != 0 else other * math.copysign(1.0, factor)


def _exp(x: Any, y: Any) -> complex:
    length = math.exp(x)
    return complex(length * math.cos(y), _times(length, math.sin(y)))


def _log(x: Any, y: Any) -> complex:
    large, small = max(abs(x), abs(y)), min(abs(x), abs(y))
    is_near_one = 0.71 <= large <= 1.73
    real = math.log1p((large - 1) * (large + 1) + small * small) / 2 if is_near_one else math.log(math.hypot(x, y))
    return complex(real, math.atan2(y, x))


def _sqrt(x: Any, y: Any) -> complex:
    if x == 0 and y == 0:
        return complex(0.0, y)
    if math.isinf(y):
        return complex(math.inf, y)
    scale = 2.0**100 if max(abs(x), abs(y)) < 1 else 0.25
    root = math.sqrt((abs(x * scale) + math.hypot(x * scale, y * scale)) / 2) / math.sqrt(scale)
    other = abs(y) / (2 * root)
    return complex(root, math.copysign(other, y)) if x >= 0 else complex(other, math.copysign(root, y))


def _sinh(x: Any, y: Any) -> complex:
    return complex(math.sinh(x) * math.cos(y), _times(math.cosh(x), math.sin(y)))


def _cosh(x: Any, y: Any) -> complex:
    return complex(math.cosh(x) * math.cos(y), _times(math.sinh(x), math.sin(y)))


def _sin(x: Any, y: Any) -> complex:
    turned = _sinh(-y, x)
    return complex(turned.imag, -turned.real)


def _pow(x: Any, y: Any, exponent: Any, imaginary: Any) -> complex:
    if imaginary == 0 and exponent == np.trunc(exponent) and abs(exponent) <= 100:
        power, base, bits = np.complex128(1), np.complex128(complex(x, y)), np.int64(abs(exponent))
        while bits:
            if bits & 1:
                power *= base
            base, bits = base * base, bits >> 1
        return complex(1 / power if exponent < 0 else power)
    if x == 0 and y == 0:
        return 0j if exponent > 0 else complex(math.nan, math.nan)
    modulus, angle = np.float64(math.hypot(x, y)), math.atan2(y, x)
    length = modulus**exponent / math.exp(angle * imaginary)
    phase = angle * exponent + (imaginary * math.log(modulus) if imaginary != 0 else 0.0)
    return complex(length * math.cos(phase), length * math.sin(phase))


#: By the names of the natives that they stand for.
NATIVES = SimpleNamespace(
    binary_exponent=_binary_exponent,
    compare_exactly=_compare_exactly,
    complex_cos=lambda x, y: _cosh(-y, x),
    complex_cosh=_cosh,
    complex_exp=_exp,
    complex_log=_log,
    complex_pow=_pow,
    complex_sin=_sin,
    complex_sinh=_sinh,
    complex_sqrt=_sqrt,
    divide_exactly=_divide_exactly,
    round_scaled=_round_scaled,
    round_scaled_float=_round_scaled,
    scalbln=_scale,
)
