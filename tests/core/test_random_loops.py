"""Random loop nests against CPython. They aim at the passes: checks that are hoisted, lanes, aliasing and early exits.

JITNEY_RANDOM_PROGRAMS sets how many there are.
"""

import os
import random

import numpy as np
import pytest
from agreement import assert_same, define

import jitney

PROGRAMS = int(os.environ.get("JITNEY_RANDOM_PROGRAMS", "150"))


class Program:
    """`a`, `b` hold int64 and `x`, `y` float64; `m` is a float64 matrix. `n` and `k` are ints."""

    def __init__(self, rng):
        self.rng = rng
        self.counters = []
        self.wild = rng.random() < 0.4

    def pick(self, *options):
        return self.rng.choice(options)

    def index(self):
        i, j = self.counters[-1], self.rng.choice(self.counters)
        if self.rng.random() < 0.6:
            return self.pick(i, i, j)
        tame = [
            f"{i} + 1",
            f"{i} - 1",
            f"{j} + k",
            f"n - 1 - {i}",
            f"{i} // 2",
            "k",
            "-1",
            f"({i} + 1) % n",
            f"{i} + {j}",
        ]
        wild = [
            f"2 * {i}",
            f"{i} - k",
            f"{i} * k + {j}",
            f"a[{i}]",
            f"-{i}",
            f"min({i} + 2, n - 1)",
            f"max({i} - k, 0)",
            f"{i} & 7",
            "c",
        ]
        return self.pick(*tame, *wild * self.wild)

    def integer(self, depth):
        if depth == 0:
            return self.pick(f"int({self.pick('a', 'b')}[{self.index()}])", self.pick(*self.counters), "k", "3")
        left, right = self.integer(depth - 1), self.integer(0)
        return self.pick(
            f"({left} {self.pick('+', '-', '*', '^', '&')} {right})",
            f"({left} {self.pick('//', '%')} {self.pick('k', '3', 'n', right)})",
            f"{self.pick('min', 'max')}({left}, {right})",
            f"({left} if {self.condition()} else {right})",
            left,
        )

    def real(self, depth):
        if depth == 0:
            return self.pick(
                *[f"float({name}[{self.index()}])" for name in "xxy"],
                f"float(m[{self.index()}, {self.index()}])",
                "0.5",
            )
        left, right = self.real(depth - 1), self.real(0)
        return self.pick(
            f"({left} {self.pick('+', '-', '*', '+', '/')} {right})",
            f"abs({left})",
            f"({left} * {self.integer(0)})",
            f"max({left}, {right})",
        )

    def condition(self):
        return self.pick(
            f"{self.integer(0)} {self.pick('<', '>=', '!=', '==')} {self.integer(0)}",
            f"{self.real(0)} > 0.25",
            f"{self.counters[-1]} > 0",
        )

    def idiom(self):
        """Records, compaction, counts and accumulators in memory."""
        i, outer = self.counters[-1], self.pick("k", "0", self.counters[0])
        real, array = self.real(self.pick(0, 0, 1)), self.pick("x", "y")
        best = self.pick("min", "max")
        test, *updates = self.pick(
            [f"{real} > r", f"r = {real}", f"c = {i}"],
            [f"{array}[{i}] < {array}[c]", f"c = {i}"],
            [self.condition(), f"{array}[c] = {real}", "c += 1"],
            [self.condition(), "c += 1", f"b[c] = {i} & 7"],
            [self.condition(), f"s += {self.pick('1', '2', f'({self.condition()})')}"],
            [self.condition(), f"r += {real}"],
            [self.condition(), f"{array}[{outer}] += {real}"],
            [self.condition(), f"b[{outer}] = (b[{outer}] + 1) & 15"],
            [f"{real} > {array}[{outer}]", f"{array}[{outer}] = {real}"],
            ["True", f"{array}[{outer}] += {real}"],
            [self.condition(), f"r = {real}"],
            ["True", f"{array}[{i}] = r", f"r = {real}"],
            ["True", f"b[{i}] = {best}(b[{i} - 1] + {self.integer(0)}, int(a[{i}]))"],
            ["True", f"b[{i} + 1] = a[{i}] if {self.condition()} else {best}(b[{i}], a[{i} + 1] - 3)"],
            ["True", f"{array}[{i} + 1] = {best}({real}, {array}[{i}] - {self.pick(0.25, 0.1)})"],
            ["True", f"s = {best}(s + k, {self.integer(0)})", f"y[{i}] = s"],
            ["True", f"{array}[{i}] = min({array}[{i}], {array}[{outer}] + {real})"],
            ["True", f"{array}[{i}] = float(m[{outer}, 1] * m[{i}, 0] + m[{i}, 1])"],
        )
        return [f"if {test}:", *(f"    {update}" for update in updates)]

    def column(self):
        j = self.counters[-1]
        other = self.pick(f"m[w - 1, {j}]", f"m[0, {j}]", f"m[w, {j} + 1]", f"m[{j}, w]", "x[w]", f"y[{j}]")
        target = self.pick(f"m[w, {j}]", f"m[w, {j}]", f"x[{j} + w]", f"x[{j}]")
        return [f"for w in range(1, {self.pick('n', 'k')}):", f"    {target} = 0.5 * {other} + w"]

    def window(self):
        """A sum over the neighbours that exist."""
        i = self.counters[-1]
        lines = self.pick(
            [f"for w in range(max({i} - k, 0), min({i} + k + 1, len(y))):", "    t += y[w]"],
            ["for w in range(-k, 2):", f"    if 0 <= {i} + w < len(y):", f"        t += y[{i} + w] * w"],
            ["for w in range(k):", f"    if {i} - w < 0 or {i} + w >= n:", "        continue", f"    t -= y[{i} + w]"],
        )
        return ["t = 0.0", *lines, f"m[0, {i}] = t"]

    def statement(self, depth):
        kind = self.rng.randrange(22)
        if kind == 16 and depth < 3:
            return self.window()
        if kind == 17 and depth < 3:
            return self.column()
        if kind >= 16:
            return self.idiom()
        if kind < 3 and depth < 3:
            return self.loop(depth + 1)
        if kind < 5 and depth < 3:
            other = ["else:", *self.block(depth + 1)] if self.rng.random() < 0.4 else []
            return [f"if {self.condition()}:", *self.block(depth + 1), *other]
        if kind == 5:
            return [f"if {self.condition()}:", "    " + self.pick("break", "continue", "raise KeyError", "c += 1")]
        if kind == 6:
            body = self.pick(f"t += {self.real(1)}", "t = t * 0.5 + 1.0")
            result = f"{self.pick('x', 'y')}[{self.counters[-1]}] = t + w"
            return [
                "t = 0.0",
                "w = 0",
                f"while w < {self.integer(0)} % 9 and t < 1.9:",
                f"    {body}",
                "    w += 1",
                result,
            ]
        if kind == 7 and depth < 3:
            self.counters.append(inner := f"i{len(self.counters)}")
            rows = f"float(m[{self.counters[-2]}, {inner}] * m[{self.counters[0]}, {inner}])"
            lines = [
                "t = 0.0",
                f"for {inner} in range({self.pick('k', 'n', '3', self.counters[-2])}):",
                f"    t += {self.pick(self.real(1), rows)}",
            ]
            self.counters.pop()
            return [*lines, f"{self.pick('x', 'y')}[{self.index()}] = t"]
        return [
            self.pick(
                f"{self.pick('x', 'y')}[{self.index()}] {self.pick('=', '=', '+=')} {self.real(2)}",
                f"{self.pick('x', 'y')}[{self.index()}] = {self.real(1)}",
                f"m[{self.index()}, {self.index()}] {self.pick('=', '+=')} {self.real(1)}",
                f"{self.pick('a', 'b')}[{self.index()}] = {self.integer(2)} & 31",
                f"s {self.pick('+=', '-=', '^=')} {self.integer(1)}",
                f"s = max(s, {self.integer(1)})",
                f"r += {self.real(2)}",
                f"r = {self.pick('min', 'max')}(r, {self.real(1)})",
                "c += 1",
            )
        ]

    def block(self, depth):
        return ["    " + line for _ in range(self.pick(1, 1, 1, 2, 3)) for line in self.statement(depth)]

    def loop(self, depth):
        name = f"i{len(self.counters)}"
        outer = self.counters[-1] if self.counters else "k"
        span = self.pick(
            "n",
            "n",
            "len(x)",
            "1, n - 1",
            "len(x) - 1",
            "k, n",
            "n - 1, -1, -1",
            "0, n, 2",
            "1, n, 3",
            "4",
            outer,
            f"{outer} + 1, n",
            "0, n, k or 1",
        )
        self.counters.append(name)
        if self.rng.random() < 0.15:
            lines = [f"{name} = -1", f"while {name} < n - 1:", f"    {name} += 1", *self.block(depth)]
        else:
            lines = [f"for {name} in range({span}):", *self.block(depth)]
        self.counters.pop()
        return lines

    def source(self):
        nest = self.loop(0)
        if self.rng.random() < 0.15:
            nest = ["try:", *(f"    {line}" for line in nest), "except (IndexError, ZeroDivisionError):", "    s += 1"]
        body = ["s = c = 0", "r = 0.0", *nest, "return s, c, r"]
        return "\n    ".join(["def f(a, b, x, y, m, n, k):", *body])


def make_arguments(seed):
    """Also gives the buffers behind the arguments, which may overlap."""
    rng = np.random.default_rng(seed)
    size = int(rng.choice([0, 1, 7, 8, 19, 19, 35]))
    integers, reals = rng.integers(0, max(size, 1), 2 * size + 9), rng.integers(-3, 40, 2 * size + 9) / 16
    shift = int(rng.choice([size + 4, size + 4, size + 4, 0, 1, 3, 8]))
    m = rng.integers(1, 30, (size + 1, size + 2)) / 8
    n = max(size - int(rng.choice([0, 0, 1, 4, 4, -1])), 0)
    views = [integers[:size], integers[shift : shift + size], reals[shift : shift + size], reals[:size]]
    return (*views, m, n, int(rng.choice([0, 1, 1, 2, 3, -2]))), (integers, reals, m)


def outcome(function, seed):
    arguments, buffers = make_arguments(seed)
    try:
        with np.errstate(all="ignore"):
            return function(*arguments), buffers
    except (IndexError, KeyError, ZeroDivisionError) as error:
        return type(error).__name__, buffers


@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_random_loop_nest(seed):
    source = Program(random.Random(seed)).source()
    function = define(source)
    compiled = jitney.njit(function)
    for run in range(10 * seed, 10 * seed + 10):
        try:
            assert_same(outcome(compiled, run), outcome(function, run))
        except AssertionError as difference:
            pytest.fail(f"{source}\nwith make_arguments({run}): {difference}", pytrace=False)
