import collections
import enum

import numpy as np
import pytest
from agreement import agree, define

import jitney
from jitney import njit

Colour = enum.Enum("Colour", {"RED": "r", "BLUE": "b"})
Point = collections.namedtuple("Point", "x y")
NAMES = {"Colour": Colour, "Point": Point, "TABLE": {"a": [1, 2], "b": []}, "MIXED": {"n": 3, "dt": 0.5}}

EXPRESSIONS = [
    "{i % 4: i for i in range(n)}",
    "{(i, i / 2): [i] for i in range(n)}",
    "{'a': n, 'b': 2}, {'a': n}['a'], {'a': n, 'b': 0.5}.get('b'), {1: 'x', 2: 'y'}.get(n)",
    "{1: 'x', 2: 'y'}[n]",
    "dict(zip(range(n), ['a', 'b', 'c'])), dict([(1, n)]), dict(a=n)",
    "dict({'a': 1}, b=n), dict.fromkeys(range(n), 0.5)",
    "{**{1: 2}, n: 3} | {9: 9}",
    "list(reversed({i: -i for i in range(n)}.items())), list({n: 1}.values()), list({'a': n, 'b': 2}.keys())",
    "1.0 in {n, 1}, -0.0 in {0.0: n}, n in {2.0, 2.5}, (n, 0.0) in {(2, 0)}, 'a' in {n}, None in {n, None}",
    "{Colour.RED: n, Colour.BLUE: 1}[Colour.RED], Point(n, 1) in {(2, 1)}",
    "{n: 1} == {2: 1.0}, {n: 1} != {n: 2}, {n: 1} == n, (n, 1) in {2: 1}.items(), {n: 1}.keys() == {2}",
    "sorted({1: 1, n: 2}.keys() & [2, 5]), sorted({1, 2} - {n: 2}.keys())",
    "list({i * 7919 % 10007 - 99 for i in range(60 * n)}), list({(i, -i) for i in range(9 * n)})",
    "list({i / 3 for i in range(9 * n)}), list({16, 8, 24, 0, 32}), list({n, 8 + n, 16 + n})",
    "[list(s) for s in (set(range(0, 99, 7)) | {n}, set(range(99)) & {n, 64}, {n, 8} ^ {16, 8}, {8, n, 0} - {2})]",
    "{n} <= {2, 5}, {n} < {n}, {1, n} >= {2}, {n} == frozenset([2]), {n}.isdisjoint([2]), {n}.issubset(range(3))",
    "{n}.union([1], (2, 3)), {n, 1}.intersection([1, 2], {2}), frozenset(range(n)).difference([1], [2])",
    "{frozenset(range(i % 3)) for i in range(n)}",
    "hash(n - 1), hash(-(2**62) - n), hash(n / 7), hash(-1e300 * n), hash(5e-324 * n), hash(complex(n, 0.1))",
    "hash((n, 0.5, (True,), 'ab', None)), hash(frozenset([n, 1])), hash(np.uint64(2**63) + np.uint64(n)), hash(())",
    "Point(1, 2)._replace(y=n / 2), Point(n, 2)._asdict()",
    "TABLE[('a', 'b')[n % 2]] + [n], len(TABLE), range(MIXED['n']), MIXED['dt'], n in {2, 3, 4}",
]


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_expression(expression):
    agree(define(f"lambda n: ({expression})", **NAMES), (0,), (2,), (5,))


def test_values_are_inferred_from_later_use():
    def f(words):
        groups, counts, seen = {}, {}, set()
        for word in words:
            groups.setdefault(len(word), []).append(word)
            counts[word] = counts.get(word, 0) + 1
            seen.add((word, len(word)))
        return groups, counts, seen

    agree(f, (["ab", "c", "ab", "dé"],), ([],))


@pytest.mark.parametrize("key", [7, "seven", (1, 2.5)])
def test_key_error_carries_the_key(key):
    with pytest.raises(KeyError) as raised:
        njit(lambda table, key: table[key])({}, key)
    assert raised.value.args == (key,)


@pytest.mark.parametrize(
    "change", ["c[k + 9] = 0", "del c[k]", "c[k] = 5", "del c[k]; c[k + 9] = 0", "c.clear()", "c.popitem(); break"]
)
def test_dict_changed_while_iterated(change):
    agree(define(f"def f(c):\n n = 0\n for k in c:\n  n += k; {change}\n return n"), ({1: 1, 2: 2},), ({},))


def test_set_changed_while_iterated():
    agree(define("def f(c):\n for k in c:\n  c.add(k + 1)"), ({1, 5},), (set(),))


@pytest.mark.parametrize(
    ("source", "message"),
    [("lambda: {[1]: 2}", "not hashable"), ("lambda: TABLE['a'].append(1)", "freezes global containers")],
)
def test_refusals(source, message):
    with pytest.raises(jitney.TypingError, match=message):
        njit(define(source, **NAMES))()


def test_arrays_as_values():
    def f(n):
        table = {i: np.arange(i) for i in range(n)}
        table[1] = np.zeros(9, np.int64)[::2]
        return table.pop(0), table

    agree(f, (0,), (3,))
