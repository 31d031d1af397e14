"""The functions of `random` give CPython's numbers to the last bit, and draw as many."""

import random

import numpy as np
import pytest
from agreement import agree, define

CALLS = {
    "random()": [()],
    "uniform(a, b)": [(1.0, 3.5), (2, -2)],
    "triangular(a, b, c)": [(0.0, 4.0, 1.0), (4.0, 0.0, 1.0), (1.0, 1.0, 1.0), (1.0, 2.0, None)],
    "triangular()": [()],
    "gauss(a, b)": [(1.0, 2.5)],
    "normalvariate(a, b)": [(1.0, 2.5)],
    "lognormvariate(a, b)": [(1.0, 0.5)],
    "expovariate(a)": [(2.5,), (-1.0,), (0.0,)],
    "vonmisesvariate(a, b)": [(1.0, 2.0), (-9.0, 0.1), (1.0, 0.0)],
    "gammavariate(a, b)": [(2.5, 2.0), (1.0, 2.0), (0.3, 2.0), (0.0, 1.0), (1.0, -1.0)],
    "betavariate(a, b)": [(2.5, 0.5), (1e-3, 2.0), (-1.0, 1.0)],
    "paretovariate(a)": [(2.5,), (0.0,)],
    "weibullvariate(a, b)": [(2.0, 1.5), (1.0, 0.0)],
    "getrandbits(a)": [(0,), (1,), (32,), (33,), (64,), (-1,)],
    "getrandbits(40) - 2**40": [()],
    "randint(a, b)": [(1, 6), (3, 3), (0, 7), (0, 2**32), (-(2**63), 2**63 - 1), (-(2**63), 0), (3, 2)],
    "randrange(a)": [(10,), (1,), (2**63 - 1,), (0,)],
    "randrange(a, b, c)": [(1, 20, 3), (20, 1, -4), (-(2**63), 2**63 - 1, 1), (1, 5, -1), (1, 5, 0), (5, 5, 1)],
    "choice(a)": [((1.5, 2.5, 3.5),), (np.arange(7),), (range(3, 50, 4),), (np.arange(0),)],
}
LIST_CALLS = {
    "sample(range(a), b)": [(10, 4), (22, 5), (85, 6), (86, 21), (277, 22), (10**9, 30), (3, 4), (3, 0)],
    "choices(a, k=3)": [((1, 2, 3),)],
    "choices(a, b, k=5)": [((1, 2, 3), (1, 0, 2.5)), ((1, 2, 3), (0, 0, 0.0)), ((1, 2), (1, 0, 2.5))],
    "choices(a, cum_weights=b)": [((1, 2, 3), np.array([1, 4, 5]))],
}


@pytest.mark.parametrize("call", CALLS)
def test_function(call):
    source = f"""
def f({", ".join("abc"[: len(CALLS[call][0])])}):
    random.seed(11)
    first = random.{call}
    drawn = np.full(1001, first, {"np.uint64" if call == "getrandbits(a)" else None})
    for k in range(len(drawn)):
        drawn[k] = random.{call}
    return first, drawn, random.random()
"""
    agree(define(source, random=random), *CALLS[call])


@pytest.mark.parametrize("call", LIST_CALLS)
def test_function_that_gives_a_list(call):
    parameters = ", ".join("ab"[: len(LIST_CALLS[call][0])])
    source = f"lambda {parameters}: (random.seed(11), random.{call}, random.random())"
    agree(define(source, random=random), *LIST_CALLS[call])


def test_shuffle():
    source = "lambda a: (random.seed(5), random.shuffle(a), random.random())"
    agree(define(source, random=random), (np.arange(50),), (np.arange(0),), ([1.5, 2.5, 3.5],))
