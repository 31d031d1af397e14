"""The functions of `math` and `cmath` that are composed of others."""

import cmath
import math
import operator
from collections.abc import Iterable
from typing import Any

from jitney.core.overloads import implements


def _gcd_of_two(a: int, b: int) -> int:
    while b:
        a, b = b, a % b
    return abs(a)


@implements(math.gcd)
def _gcd(*integers: int) -> int:
    result = 0
    for each in integers:
        result = _gcd_of_two(result, operator.index(each))
    return result


@implements(math.lcm)
def _lcm(*integers: int) -> int:
    result = 1
    for each in integers:
        factor = abs(operator.index(each))
        result = result // _gcd_of_two(result, factor) * factor if factor else 0
    return result


@implements(math.perm)
def _perm(n: int, k: int | None = None) -> int:
    n = operator.index(n)
    count = n if k is None else operator.index(k)
    if n < 0 or count < 0:
        raise ValueError("the arguments must not be negative")
    if count > n:
        return 0
    result = 1
    for factor in range(n - count + 1, n + 1):
        result *= factor
    return result


@implements(math.factorial)
def _factorial(n: int) -> int:
    return _perm(n)


@implements(math.comb)
def _comb(n: int, k: int) -> int:
    n, k = operator.index(n), operator.index(k)
    if n < 0 or k < 0:
        raise ValueError("the arguments must not be negative")
    if k > n:
        return 0
    result = 1
    for step in range(1, min(k, n - k) + 1):
        # Dividing first keeps every intermediate value within the result.
        common = _gcd_of_two(result, step)
        result = result // common * ((n - step + 1) // (step // common))
    return result


@implements(math.isqrt)
def _isqrt(n: int) -> int:
    n = operator.index(n)
    if n < 0:
        raise ValueError("isqrt() argument must be nonnegative")
    root = int(math.sqrt(n))
    return root - 1 if root * root > n else root


@implements(math.prod)
def _prod(iterable: Iterable[Any], *, start: Any = 1) -> Any:
    for item in iterable:
        start = start * item
    return start


@implements(math.dist)
def _dist(p: Any, q: Any) -> float:
    length = 0.0
    for a, b in zip(p, q, strict=True):
        length = math.hypot(length, float(a) - float(b))
    return length


@implements(math.isclose, cmath.isclose)
def _isclose(a: Any, b: Any, *, rel_tol: float = 1e-09, abs_tol: float = 0.0) -> bool:
    if rel_tol < 0 or abs_tol < 0:
        raise ValueError("tolerances must be non-negative")
    a, b = a * 1.0, b * 1.0
    if a == b or cmath.isinf(a) or cmath.isinf(b):
        return bool(a == b)
    difference = abs(b - a)
    return bool(difference <= rel_tol * abs(b) or difference <= rel_tol * abs(a) or difference <= abs_tol)


@implements(cmath.phase)
def _phase(z: complex) -> float:
    return math.atan2(z.imag, z.real)


@implements(cmath.polar)
def _polar(z: complex) -> tuple[float, float]:
    return abs(complex(z)), _phase(z)


@implements(cmath.rect)
def _rect(r: float, phi: float) -> complex:
    if r == 0 and not math.isfinite(phi):
        return 0j
    return complex(r * math.cos(phi), r * math.sin(phi) if phi else phi * math.copysign(1.0, r))
