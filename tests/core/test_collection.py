"""The garbage collector frees compiled functions together with the classes that they use, and no sooner."""

import gc
import weakref

import pytest

import jitney
from jitney.typed import List

PRELUDE = """
import collections, dataclasses, enum, numpy as np, jitney
from jitney.experimental import jitclass
"""
POINT = """
@jitclass
class C:
    x: int
    def __init__(self, x): self.x = x
    def twin(self): return C(self.x + 1)
"""
NODE = """
later = jitney.deferred_type()
@jitclass([("next", jitney.optional(later)), ("x", jitney.int64)])
class C:
    def __init__(self, x, next): self.x, self.next = x, next
later.define(C.class_type.instance_type)
"""
#: Each defines a class `C`, whose methods' globals hold a function `f` that uses it.
PROGRAMS = {
    "jitclass": POINT + "f = jitney.njit(lambda c: c.twin())\nassert f(C(1)).twin().x == 3",
    "global instance": POINT + "c = C(1)\nf = jitney.njit(lambda c: c.twin())\nd = f(c)",
    "signature": POINT + "t = C.class_type.instance_type\nf = jitney.njit(t(t))(lambda c: c.twin())\nf(C(1))",
    "list of instances": POINT + "f = jitney.njit(lambda n: [C(k) for k in range(n)])\nassert len(f(3)) == 3",
    "own field": NODE + "f = jitney.njit(lambda: C(1, C(2, None)))\nassert f().next.x == 2",
    "enum": "class C(enum.Enum):\n a = 1\n def m(self): pass\nf = jitney.njit(lambda c: (c, C.a))\nf(C.a)",
    "named tuple": "class C(collections.namedtuple('C', 'a')):\n def m(self): pass\n"
    "f = jitney.njit(lambda c: c)\nf(C(1))",
    "frozen tuple": "class C(collections.namedtuple('C', 'a')):\n def m(self): pass\n"
    "c = C(np.ones(2))\nf = jitney.njit(lambda k: c.a[k])\nf(1)",
    "dataclass": "@dataclasses.dataclass(frozen=True)\nclass C:\n a: int\n def m(self): return self.a\n"
    "f = jitney.njit(lambda c: c.m())\nf(C(1))",
    "exception": """
class C(Exception):
    def m(self): pass
@jitney.njit
def f(k):
    try:
        if k == 1: raise C
        if k == 2: raise C(k)
    except C:
        return -1
    return 0
assert [f(k) for k in range(3)] == [0, -1, -1]
""",
    "function argument": "class C: pass\ng = jitney.njit(lambda: 1)\nf = jitney.njit(lambda g: g())\nf(g)",
}


def run(source):
    namespace = {"__name__": __name__}
    exec(PRELUDE + source, namespace)
    return namespace


def collect():
    """Freeing an instance or a failed attempt's types may let the next pass see more."""
    for _ in range(2):
        gc.collect()


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_function_is_freed_with_its_class(name):
    namespace = run(PROGRAMS[name])
    function, marker = weakref.ref(namespace["f"]), f"doomed {name}"
    namespace["C"].__doc__ = marker
    del namespace
    collect()
    assert function() is None
    # The collector clears weak references even to what it then fails to free.
    assert not [each for each in gc.get_objects() if isinstance(each, type) and vars(each).get("__doc__") == marker]


@pytest.mark.parametrize("keep", [lambda c: c, lambda c: List([c])], ids=["instance", "typed list"])
@pytest.mark.parametrize("source", [POINT + "c = C(4)", NODE + "c = C(4, C(5, None))"], ids=["plain", "own field"])
def test_a_class_stays_whole_while_compiled_memory_holds_an_instance(source, keep):
    namespace = run(source + "\nC.f = f = jitney.njit(lambda c: c.x)\nf(c)")
    kept, function = keep(namespace["c"]), weakref.ref(namespace["f"])
    del namespace
    collect()
    instance = kept[0] if isinstance(kept, List) else kept
    assert (instance.x, instance.f(), function()(instance)) == (4, 4, 4)
    del kept, instance
    collect()
    assert function() is None


def test_a_generator_keeps_what_its_code_raises():
    source = "class C(Exception):\n def m(self): return f\n@jitney.njit\ndef f():\n yield 1\n raise C"
    steps = run(source)["f"]()
    collect()
    assert next(steps) == 1
    with pytest.raises(Exception, match=r"^$") as raised:
        next(steps)
    assert next(raised.value.m()()) == 1


def test_a_function_that_is_in_use_keeps_its_classes():
    namespace = run(POINT)
    make = jitney.njit(lambda c: c.twin())
    make(namespace["C"](1))
    cls = weakref.ref(namespace["C"])
    del namespace
    collect()
    assert make(cls()(1)).twin().x == 3
