"""Plain and typed containers between Python and compiled code."""

import pickle
from collections.abc import MutableMapping, MutableSequence

import numpy as np
import pytest
from agreement import agree, live_objects

import jitney
from jitney import njit, types
from jitney.core.runtime import rtsys
from jitney.typed import Dict, List, Set

VALUES = [
    [],
    {},
    set(),
    [[], [1]],
    [None, "a"],
    {"a": {1: [0.5]}, "b": {}},
    {(1, "x"), (2, "y")},
    ([1], frozenset({2})),
]


@pytest.mark.parametrize("value", VALUES)
def test_round_trip(value):
    identity = agree(lambda x: x, (value,))
    assert identity(value) == value
    assert isinstance(value, tuple) or identity(value) is value


def test_changes_are_seen_even_after_an_error():
    def f(rows, table, keys, n):
        rows[0].append(n)
        rows.append(rows[0])
        table["n"] = n
        keys.add(n)
        return 1 // n

    agree(f, ([[]], {}, set(), 1), ([[1], []], {"a": 1}, {5}, 0))


def test_aliases_stay_aliases():
    @njit
    def f(a, rows):
        a.append(1)
        fresh = [2]
        return len(rows[0]), rows[1], [fresh, fresh]

    shared = [0]
    length, same, pair = f(shared, [shared, shared])
    assert (length, shared) == (2, [0, 1])
    assert same is shared and pair[0] is pair[1]


def test_untouched_items_stay_the_same_objects():
    items = [1, 2, np.float64(3)]
    njit(lambda a: a.append(0.5))(items)
    assert [type(item) for item in items] == [int, int, np.float64, float]


def test_a_set_keeps_its_order():
    keys = {i * 64 for i in range(30)} - {128}
    keys.discard(640)
    assert njit(lambda s: list(s))(keys) == list(keys)


def test_unsuitable_arguments():
    length = njit(lambda a: len(a))
    loop = []
    loop.append(loop)
    with pytest.raises(jitney.TypingError, match="holds both int64 and"):
        length([1, "a"])
    with pytest.raises(jitney.TypingError, match="holds itself"):
        length(loop)
    before = live_objects()
    with pytest.raises(OverflowError):
        length([[0.5], [2**53 + 1]])
    assert live_objects() == before


def test_signatures():
    assert njit("float64(List(float64))")(lambda a: a[0] / 2)([1]) == 0.5
    assert njit(types.int64(types.ListType(types.int64)))(lambda a: a[0])(List([4])) == 4
    assert jitney.typeof(Dict({1: "a"})) == types.DictType(types.int64, types.unicode_type)
    assert jitney.typeof([[1.0]]) == types.List(types.List(types.float64))


def test_typed_containers_are_shared():
    @njit
    def f(items, table, keys):
        items.append(len(items))
        table["k", 1].append(0.5)
        keys.add(2.5)
        return items

    items, table, keys = List(), Dict({("k", 1): [1.0]}), Set.empty(types.float64)
    inner = table["k", 1]
    assert f(items, table, keys) is items
    assert (items, inner, keys) == ([0], [1.0, 0.5], {2.5})
    assert 2.5 in keys and 3 not in keys


def test_typed_lists_compare_in_compiled_code():
    assert njit(lambda a, b: (a == b, a != [1], a < b))(List([1]), List([1])) == (True, False, False)


def test_typed_containers_are_made_in_compiled_code():
    @njit
    def f():
        table = Dict.empty(types.unicode_type, types.ListType(types.int32))
        row = List()
        row.append(7)
        table["a"] = row
        table["b"] = List.empty_list(types.int32)
        return table, List(range(2)), Set([1])

    table, items, keys = f()
    assert isinstance(table, MutableMapping) and isinstance(items, MutableSequence)
    assert (table, items, keys) == ({"a": [7], "b": []}, [0, 1], {1})
    assert table["a"]._dtype == types.int32


def test_typed_containers_check_items():
    items = List.empty_list(types.int8)
    with pytest.raises(TypeError, match="cannot store float64"):
        items.append(0.5)
    with pytest.raises(OverflowError):
        items.append(300)
    with pytest.raises(jitney.TypingError, match="cannot store float64"):
        njit(lambda a: a.append(0.5))(items)
    assert items == []


@pytest.mark.parametrize("made", [List, lambda: List([(1, "a")]), lambda: Dict({"a": [1]}), lambda: Set([1.5])])
def test_pickle_and_free(made):
    before = rtsys.get_allocation_stats()
    assert pickle.loads(pickle.dumps(made())) == made()
    after = rtsys.get_allocation_stats()
    assert after.alloc - before.alloc == after.free - before.free


@pytest.mark.parametrize("build", [dict.fromkeys, set], ids=["dict", "set"])
def test_both_sides_hash_alike(build):
    contains = njit(lambda table, key: key in table)
    edges = [-1, -2, 0, 2**61 - 1, 2**63 - 1, -(2**63)]
    for keys in (edges, [-1.0, 0.5, 2.0**63, -np.inf], [(-1, True)], [np.int8(-1)], [1j, -1 + 0j], [None, 1]):
        table = build(keys)
        assert all(contains(table, key) for key in keys)
        for key in (-1, -1.0, 2**63, -(2.0**63)):
            assert contains(table, key) == (key in table)
