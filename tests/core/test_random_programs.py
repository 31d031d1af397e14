"""Random programs that mix containers, strings, arrays and exceptions, against CPython and checked for leaks."""

import os
import random

import numpy as np
import pytest
from agreement import agree, define

PROGRAMS = int(os.environ.get("JITNEY_RANDOM_PROGRAMS", "25"))

INTEGERS = "k|n|2|-1|len(items)|len(text)|items[k]|table[text]|int(a[k])|n // (k - 1)|int(text)|len(rows[k])"
TEXTS = "text|'b'|str(k)|text[k]|text[1:] + 'é'|f'{n:03d}'|text.upper()[:9]|'-'.join(table)[:9]"
STATEMENTS = """
    k = {int} % 5 - 1
    n = ({int} + {int}) % 97
    text = {text}
    items.append({int})
    n = items.pop()
    items = [v + {int} for v in items if v % 2]
    table[{text}] = {int}
    del table[{text}]
    a[{int}] = {int}
    a = a[::-1] + {int}
    a[1:] = a[:-1] * 2 % 50
    rows.append(a[: {int}].copy())
    a = rows[k] + a
    n = sum(v * {int} for v in items) % 97
    if {int} > 3: raise ValueError({text})
"""
ERRORS = ["IndexError", "KeyError", "ValueError", "(LookupError, ZeroDivisionError)", "Exception"]


def statement(rng, depth, in_loop):
    def block(in_loop=in_loop):
        return ["    " + line for _ in range(rng.randint(1, 3)) for line in statement(rng, depth + 1, in_loop)]

    kind = rng.randrange(10) if depth < 3 else 9
    if kind == 0:
        return ["for _ in range(3):", *block(in_loop=True)]
    if kind == 1:
        return ["if n % 2:", *block(), *(["    " + rng.choice(["break", "continue"])] * in_loop)]
    if kind < 5:
        handler = [f"except {rng.choice(ERRORS)}:", *block(), *(["    raise"] * (rng.random() < 0.1))]
        cleanup = ["finally:", *block(in_loop=False)]
        return ["try:", *block(), *rng.choice([handler, handler, cleanup, handler + cleanup])]
    line = rng.choice(STATEMENTS.strip().splitlines()).strip()
    for field, options in (("{int}", INTEGERS), ("{text}", TEXTS)):
        while field in line:
            line = line.replace(field, f"({rng.choice(options.split('|'))})", 1)
    return [line]


@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_random_program(seed):
    rng = random.Random(seed)
    body = [line for _ in range(4) for line in statement(rng, 0, False)]
    start = ["n, table, rows = 5, {'b': 1, '1': 2}, [a.copy()]"]
    source = "\n    ".join(["def f(k, text, items, a):", *start, *body, "return k, n, text, items, table, a, rows"])
    print(source)
    agree(define(source), *((k, text, [3, 1, 4][k:], np.arange(4)) for k in (0, 1, 2) for text in ("1", "b", "")))
