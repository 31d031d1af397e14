import math
from collections import namedtuple
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest
from agreement import agree, define

import jitney
from jitney import float64, njit, types


@njit
def double(x):
    return 2 * x


@njit
def square(x):
    return x * x


def fold(function, n):
    return n if n == 0 else function(fold(function, n - 1))


class Vector(NamedTuple):
    x: float
    y: float = 1.0

    @property
    def norm(self):
        return math.hypot(self.x, self.y)

    def scaled(self, by=2):
        return Vector(self.x * by, self.y * by)

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    @classmethod
    def unit(cls):
        return cls(1.0, 0.0)


@dataclass
class Circle:
    radius: int
    filled: bool = False


Pair = namedtuple("Pair", "a b")
NAMES = {"double": double, "square": square, "fold": fold, "Vector": Vector, "Circle": Circle, "Pair": Pair}

BODIES = [
    "def fib(k): return k if k < 2 else fib(k - 1) + fib(k - 2)\n return fib(n + 9)",
    "def even(k): return k == 0 or odd(k - 1)\n def odd(k): return k != 0 and even(k - 1)\n return even(n)",
    "calls = 0\n def walk(k):\n  nonlocal calls\n  calls += n\n"
    "  if k: walk(k - 1); walk(k - 1)\n walk(4)\n return calls",
    "seen = []\n def walk(k, step=n):\n  if k: walk(k - 1)\n  seen.append(k * step)\n walk(4)\n return seen",
    "a = np.zeros(9)\n def fill(k):\n  a[k] = k\n  return fill(k + n)\n return fill(1) if n else 0",
    "return fold(lambda v: v * 2 + n, 6)",
    "return (double, square)[n % 2](n)",
    "g = double if n > 1 else square\n return g(n), g is double, g == square",
    "g = math.sin if n else math.cos\n return g(0.0)",
    "g = (lambda v: v + n) if n > 1 else (lambda v: -v)\n return g(4)",
    "g = double\n for i in range(n):\n  n += g(i)\n  g = square if i % 2 else abs\n return n",
    "table = [double, square]\n table.append(abs)\n return [table[i % 3](-i) for i in range(n)]",
    "return hasattr(n, 'real'), hasattr(n, 'shape'), hasattr(np.ones(1), 'shape'), hasattr(np, 'nothing')",
    "return callable(double), callable(n), callable(lambda: 0), callable(np), callable(Vector)",
    "return getattr(n, 'shape', -1), getattr(Pair(n, 2), 'a', None), getattr(np.ones(n), 'size')",
    "v = Vector(float(n)).scaled() + Vector.unit()\n return v, v.norm, v.scaled(by=3).x, v._replace(y=0.5)",
    "match Vector(n + 0.0):\n  case Circle(): return 0.0\n  case Vector(1.0, y): return y\n"
    "  case Vector(x=x): return -x",
    "match Circle(n) if n else None:\n  case Circle(3): return 1\n  case Circle(r, filled=False): return r\n"
    "  case None: return -1",
    "match n:\n  case str(): return 0\n  case int(k) if k > 1: return k\n  case 0 | 1: return -1",
    "match list(range(n)):\n  case []: return -1\n  case [x]: return x\n  case [x, *rest]: return len(rest)",
    "match (n, 2) if n else None:\n  case (1, y): return y\n  case (x, _): return -x\n return 0",
    "match {'a': n, 'b': 2}:\n  case {'c': c}: return c\n  case {'a': 1, 'b': b}: return b\n  case {'a': a}: return -a",
    "match n:\n  case {'a': a}: return a\n  case [a]: return a\n return 7",
]


@pytest.mark.parametrize("body", BODIES)
def test_agrees(body):
    agree(define(f"def f(n):\n {body}", **NAMES), (0,), (1,), (3,), (4,))


def test_keywords_from_python():
    @njit
    def f(a, *rest, scale=1, **extra):
        total = a + len(rest)
        for name in extra:
            total += len(name)
        return total * scale + (extra["z"] if "z" in extra else 0)

    for args, kwargs in [((1,), {"z": 0.5}), ((1, 2), {"scale": 2, "a b'": 1, "z": 2}), ((), {"a": 1, "é": None})]:
        assert f(*args, **kwargs) == f.py_func(*args, **kwargs)
    with pytest.raises(TypeError, match="multiple values"):
        f(1, a=2, z=1)


def test_a_declared_function_type_is_compiled_once():
    @njit(float64(types.FunctionType(float64(float64)), float64))
    def twice(function, x):
        return function(function(x))

    twice(double, 0.0)
    compiled = len(jitney._core.specializations(twice))
    assert [twice(each, 3.0) for each in (double, square, njit(lambda x: int(x)))] == [12.0, 81.0, 3.0]
    assert len(jitney._core.specializations(twice)) == compiled
    assert njit(lambda x: twice(square, x))(2.0) == 16.0
    with pytest.raises(ZeroDivisionError):
        twice(njit(lambda x: 1 / x), 0.0)
    with pytest.raises(jitney.TypingError):
        twice(njit(lambda x: (x, x)), 0.0)


def test_functions_go_in_and_out():
    pick = njit(lambda functions, k: functions[k])
    assert pick((double, square), 1) is square and pick((double, square), 0) is double


def test_literal_unroll_says_what_it_needs():
    with pytest.raises(jitney.TypingError, match=r"literal_unroll\(\) needs a tuple"):
        njit(define("def f(a):\n for x in unroll(a): pass", unroll=jitney.literal_unroll))(np.ones(2))
