"""Sorting, comparing and picking the items of string arrays."""

import operator

import numpy as np
import pytest
from agreement import agree, define

import jitney


def words(kind, length, alphabet, count=700):
    """Many are equal, many share a long beginning, and some hold a NUL before their end."""
    rng = np.random.default_rng(length)
    stems = ["".join(alphabet[k] for k in rng.integers(0, len(alphabet), length)) for _ in range(4)]
    texts = [
        stems[rng.integers(4)][: rng.integers(length + 1)] + alphabet[rng.integers(len(alphabet))] * rng.integers(3)
        for _ in range(count)
    ]
    return np.array([text.encode("latin1") for text in texts] if kind == "S" else texts, f"{kind}{length}")


SAMPLES = [
    words("U", 1, "ab"),
    words("U", 30, "ab\0"),
    words("U", 30, "a\xff\u0100\uffff\U00010000\U0010ffff\0"),
    words("S", 21, "a\x7f\x80\xff\0"),
    words("S", 21, "\0\1"),
]
ALL = pytest.mark.parametrize("a", SAMPLES, ids=lambda a: str(a.dtype))


@ALL
def test_every_kind_of_argsort_gives_the_stable_order(a):
    """NumPy leaves the order of equal items open for the other kinds, so this is one that it allows."""
    argsort = jitney.njit(lambda a, axis, kind: np.argsort(a, axis, kind))
    for items in (a[None], a.reshape(70, 10), a[:0].reshape(0, 3), a[:1, None]):
        for axis in (0, 1):
            want = np.argsort(items, axis, "stable")
            for kind in ("stable", "mergesort", "quicksort", "heapsort"):
                np.testing.assert_array_equal(argsort(items, axis, kind), want)
    np.testing.assert_array_equal(jitney.njit(lambda a: a.argsort())(a), np.argsort(a, kind="stable"))


@ALL
def test_sorts_and_sets(a):
    agree(define("lambda a, k: np.sort(a, k)"), *((a.reshape(7, 10, 10), k) for k in range(3)))
    agree(define("lambda a: (np.lexsort((a[::-1], a)), np.unique(a, True, True, True))"), (a,), (a[:0],))
    agree(define("lambda a, side: np.searchsorted(np.sort(a[:99]), a, side)"), (a, "left"), (a, "right"))


@pytest.mark.parametrize("name", ["eq", "lt", "ge"])
@pytest.mark.parametrize("a", SAMPLES[2:4], ids=lambda a: str(a.dtype))
def test_comparisons(a, name):
    compare = define("lambda a, b: op(a, b)", op=getattr(operator, name))
    shorter = a.astype(f"{a.dtype.kind}5")
    nul = "\0" if a.dtype.kind == "U" else b"\0"
    agree(compare, (a[:40, None], shorter[::9]), (shorter, a), (a, a[3].item()), (a, a[3].item() + nul))
    agree(define("lambda a, b: op(a.astype(b.dtype), b[::-1])", op=getattr(operator, name)), (a, shorter))


def test_unaligned_fields():
    table = np.zeros(700, [("flag", "u1"), ("name", "U30")])
    table["name"] = SAMPLES[2]
    agree(define("lambda t: (np.sort(t['name']), t['name'][t['name'] < t['name'][::-1]])"), (table,))


def test_where_chooses_strings():
    a = SAMPLES[1][:20]
    agree(lambda a, b: (np.where(a < "b", "low", "high"), np.where(a == "a", b, "other")), (a, a.astype("U2")[:, None]))
    agree(lambda flag: np.where(flag, "yes", "no"), (True,), (False,))


def test_picked_strings_are_a_copy():
    def pick(a, i):
        picked, same = a[i], a == a[::-1]
        a[:] = "z"
        return picked, same, picked[i % 2], a.reshape(2, -1)[:, i % 2]

    agree(pick, (SAMPLES[1], np.array([5, -1, 5])), (SAMPLES[1], np.array([700])))
