"""Seeded sequences of operations on each container, against CPython's."""

import random

import pytest
from agreement import define, live_objects

from jitney import njit
from jitney.typed import Dict, List, Set

LIST = """c.append(x)|c.insert(i, x)|r = c.pop()|r = c.pop(i)|c[i] = x|del c[i]|r = c[i]|c.extend(c[i:j])
c[i:j] = [x, x]|del c[i:j]|del c[i::-2]|c[i:j:2] = c[j:i:-2]|c[i:j] = c|c.reverse()|c.sort(reverse=i > 0)
c.remove(x)
n = c.count(x)|n = c.index(x)|n = int(x in c)|c += [x]|del c[30:]"""
DICT = """c[x] = x|c[x] = y|c.setdefault(x, y)|r = c[x]|r = c.get(x, y)|r = c.pop(x, y)|del c[x]|r = c.popitem()[0]
c.update({x: y, y: x})|n = int(x in c)|n = len(c.copy())|c.clear() if i == j == 0 else None"""
SET = """c.add(x)|c.update([x, y])|c.discard(x)|c.remove(x)|n = int(x in c)|c -= {x, y}|c ^= {x, y}|c.update({x, y})
n = len(c & {x, y})|c.clear() if i == j == 0 else None"""
ITEMS = {
    "int": lambda k: (k - 9) * 32,
    "float": lambda k: k / 4,
    "str": lambda k: "λb"[k % 2] * k,
    "pair": lambda k: (k % 5, f"{k // 5}"),
}


def stepper(operations):
    branches = "".join(f" if op == {k}:\n  {line}\n" for k, line in enumerate(operations))
    return define(f"def f(c, op, i, j, x, y):\n r, n = x, 0\n{branches} return r, n")


def outcome(step, *args):
    try:
        return step(*args)
    except (IndexError, KeyError, ValueError) as error:
        return type(error)


@pytest.mark.parametrize("item", ITEMS)
@pytest.mark.parametrize(
    ("plain", "typed", "text"), [(list, List, LIST), (dict, Dict, DICT), (set, Set, SET)], ids=["list", "dict", "set"]
)
def test_random_operations(plain, typed, text, item):
    """The same steps go to a typed container, in turn from compiled code and from Python."""
    operations = text.replace("\n", "|").split("|")
    step = stepper(operations)
    compiled = njit(step)
    generator = random.Random(f"{plain.__name__} {item}")
    first = {ITEMS[item](1): ITEMS[item](2)}
    for k in range(60):
        compiled(typed(first), -1, 0, 0, ITEMS[item](k), ITEMS[item](k))
    before = live_objects()
    want, got = plain(first), typed(first)
    for _ in range(500):
        arguments = [generator.randrange(len(operations)), *(generator.randint(-9, 9) for _ in "ij")]
        arguments += [ITEMS[item](generator.randrange(60)) for _ in "xy"]
        in_order = plain is not set or item in ("int", "float")
        runner = compiled if plain is set and in_order else generator.choice([step, compiled])
        assert outcome(runner, got, *arguments) == outcome(step, want, *arguments), operations[arguments[0]]
        assert got == want, operations[arguments[0]]
        assert not in_order or list(got) == list(want), operations[arguments[0]]
    del got
    assert live_objects() <= before
