"""Random nests over tables against CPython. They aim at rows that run side by side, and at stores that are grouped.

JITNEY_RANDOM_PROGRAMS sets how many there are.
"""

import os
import random

import numpy as np
import pytest
from agreement import assert_same, define

import jitney

PROGRAMS = int(os.environ.get("JITNEY_RANDOM_PROGRAMS", "100"))
SIDE = 24


class Program:
    """`p` and `q` are tables, `x` and `y` vectors, and `c` has rows of three. `j` runs along row `i`."""

    def __init__(self, rng):
        self.pick, self.chance = lambda *options: rng.choice(options), lambda odds: rng.random() < odds
        self.home = self.pick(
            "p[{i}, {j}]", "p[{i}, {j}]", "p[{j}, {i}]", "x[{j}]", "x[{i} + {j}]", "x[({i}) * n + {j}]"
        )

    def near(self, j):
        return self.home.format(
            i="i" + self.pick("", "", " - 1", " + 1", " - 2"), j=j + self.pick("", " - 1", " + 1", " + 2")
        )

    def item(self, j):
        if self.chance(0.6):
            return self.near(j)
        return self.pick(f"q[i, {j}]", f"y[{j}]", "y[i]", f"q[{j}, i]", f"p[k, {j}]", "p[i, k]", f"p[{j}, i]", "x[k]")

    def edge(self):
        return self.item(self.pick("0", "2", "i", "n", "k"))

    def is_edge(self):
        index, limit = self.pick("i", "j", "j", "j + 1"), self.pick(0, 1, 2, "n - 1", "n", "i", "k")
        return f"{index} {self.pick('==', '!=', '<', '<=', '>', '>=')} {limit}"

    def step(self):
        here, one, other = self.home.format(i="i", j="j"), self.item("j"), self.item("j")
        before = self.home.format(i="i", j="j - 1")
        return self.pick(
            [f"{here} = 0.5 * {before} + 0.25 * {one}"],
            [f"{here} = max({before} - 0.3, {one})"],
            [f"{here} += {one} * 0.25"],
            [f"{self.near('j')} += 0.125 * {one}"],
            [f"t += {one} * {other}"],
            [f"t = t * 0.5 + {one}", f"{self.item('j')} = t"],
            [f"r = max(r, {one})"],
            [f"s += {one} > 0.5"],
            [f"if {one} > 0.5:", f"    {here} = t", "else:", f"    {here} = 0.5 * {before}"],
            ["if i == 2 or j == 2:", f"    {here} = 1.0", "else:", f"    {here} = 0.5 * {before} + {one} / 4"],
            [f"{here} = 0.5 * ({before} if {self.is_edge()} else {one}) + ({other} if {self.is_edge()} else t)"],
            [f"if {self.is_edge()} or {self.is_edge()}:", "    s += j", "else:", f"    {here} = {one} + {other}"],
            [f"if {self.is_edge()}:", f"    {here} = {one}", "else:", f"    {here} = {other} + 1"],
            [f"p[i, j] = {one} + 1", "p[j, i] = p[i, j]"],
            [
                f"c[j, {k}] = {self.pick(one, 'c[j, 0]', 'c[j - 1, 2]')} + {k}"
                for k in self.pick("012", "201", "02", "0120")
            ],
        )

    def source(self):
        before = self.pick([], [], [f"t = {self.edge()}"], [f"{self.edge()} += 1.0"], ["t = 1 / float(y[i] - 0.5)"])
        after = self.pick([], [], [f"{self.edge()} = t"], ["r += t"], [f"y[i] = 1 / float(t - {self.edge()})"])
        rows = self.pick("2, n", "2, n", "n", "n, 1, -1", "2, n, 2")
        steps = self.pick("2, n", "2, n", "n", "n", "1, k", "i", "1, i + 1", "i, n", "n, 1, -1")
        body = [f"    {line}" for _ in range(self.pick(1, 1, 2)) for line in self.step()]
        row = [f"    {line}" for line in ("t = 0.25", *before, f"for j in range({steps}):", *body, *after)]
        lines = ["s, r = 0, 0.0", f"for i in range({rows}):", *row, "return s, r"]
        return "\n    ".join(["def f(p, q, x, y, c, n, k):", *lines])


def outcome(function, seed):
    rng = np.random.default_rng(seed)
    memory = rng.integers(1, 40, (5, SIDE * SIDE)) / 32
    p, q, x, y, c = (memory[k if rng.random() < 0.95 else 0] for k in range(5))
    n, k = int(rng.choice([0, 3, 6, 11, 17, 21, 21, 23])), int(rng.choice([0, 1, 2, 5, 20]))
    try:
        with np.errstate(all="ignore"):
            s, r = function(p.reshape(SIDE, SIDE), q.reshape(SIDE, SIDE), x, y, c.reshape(-1, 3), n, k)
            return int(s), float(r), memory
    except (IndexError, ZeroDivisionError) as error:
        return type(error).__name__, memory


@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_random_table_nest(seed):
    source = Program(random.Random(seed)).source()
    function = define(source)
    compiled = jitney.njit(function)
    for run in range(8 * seed, 8 * seed + 8):
        try:
            assert_same(outcome(compiled, run), outcome(function, run))
        except AssertionError as difference:
            pytest.fail(f"{source}\nwith seed {run}: {difference}", pytrace=False)
