"""One of each thing that pickles. `store()` writes them for tests/pickling/test_stored.py, once for each format."""

import enum
import pickle
import sys
from collections import namedtuple
from pathlib import Path

import numpy as np

from jitney import cfunc, guvectorize, njit, stencil, types, vectorize
from jitney.experimental import jitclass
from jitney.typed import Dict, List, Set

STORED = Path(__file__).parent / "pickling" / "stored"

Point = namedtuple("Point", "x y")


class Colour(enum.Enum):
    RED = 1
    BLUE = 2


@jitclass
class Tally:
    name: str
    total: float

    def __init__(self, name, total):
        self.name, self.total = name, total

    def __repr__(self):
        return self.name + " has " + str(self.total)


@njit
def successor(x):
    return x + 1


@vectorize(["float64(float64)"])
def halved(x):
    return x / 2


@guvectorize("(n)->(n)")
def backwards(x, out):
    out[:] = x[::-1]


@stencil
def difference(a):
    return a[1] - a[0]


@cfunc("float64(float64)")
def c_square(x):
    return x * x


def by_name():
    return [successor, halved, backwards, difference, c_square]


#: As a script or a notebook would define them, where nothing can be imported.
SCRIPT = """
import math
import numpy as np
from jitney import cfunc, float32, guvectorize, jit, njit, stencil, vectorize
from pickle_samples import successor

TABLE = np.array([2.0, 3.0])

def plain(n):
    return n * plain(n - 1) if n else 1

@njit(error_model="numpy")
def uses_globals(x, offset=0.5, *, zero=0.0):
    return math.floor(x) * TABLE[1] + plain(3) + successor(1) + offset, x / zero

def scaling(factor):
    return njit(lambda x: x * factor)

closure = scaling(7)

@njit("float32(float32)", locals={"y": float32}, fastmath={"nsz"})
def declared(x):
    y = x / 3
    return y

@jit(forceobj=True)
def interpreted(x):
    return repr(x)

@vectorize(["float32(float32, float32)"], identity=0)
def typed_ufunc(x, y):
    return x + y + 0 * plain(1)

@vectorize(target="parallel")
def open_ufunc(x):
    return closure(x)

@guvectorize(["void(float64[:], float64[:])"], "(n)->()")
def typed_gufunc(x, out):
    out[0] = x.sum() * TABLE[0]

@guvectorize("(n)->(n)")
def open_gufunc(x, out):
    out[:] = np.cumsum(x)

@stencil(cval=-1.0)
def smooth(a):
    return (a[-1] + a[1]) / TABLE[0]

@cfunc("int32(int32)")
def callback(x):
    return plain(x)
"""

#: By name: a use of each, and what that gives.
USES = {
    "uses_globals": (lambda f: f(2.5), (14.5, np.inf)),
    "closure": (lambda f: f(6), 42),
    "declared": (lambda f: f(1), float(np.float32(1 / 3))),
    "interpreted": (lambda f: f({}), "{}"),
    "typed_ufunc": (lambda f: (f.types, f.reduce(np.ones((2, 3), "f4"), axis=None), f.identity), (["ff->f"], 6, 0)),
    "open_ufunc": (lambda f: f(np.arange(3)).tolist(), [0, 7, 14]),
    "typed_gufunc": (lambda f: f(np.ones((2, 3))).tolist(), [6, 6]),
    "open_gufunc": (lambda f: f(np.arange(4), np.empty(4, int)).tolist(), [0, 1, 3, 6]),
    "smooth": (lambda f: f(np.arange(4.0)).tolist(), [-1, 1, 2, -1]),
    "callback": (lambda f: f.ctypes(4), 24),
}


def run_as_script(source):
    namespace = {"__name__": "__main__"}
    exec(compile(source, "<script>", "exec"), namespace)
    return namespace


def by_value():
    namespace = run_as_script(SCRIPT)
    return {name: namespace[name] for name in USES}


def data():
    return {
        "untyped list": List(),
        "empty list": List.empty_list(types.uint8),
        "list": List([1.5, 2.5]),
        "nested list": List([List(["é", ""]), List(["a"])]),
        "list of arrays": List([np.eye(2, dtype="f4")]),
        "list of tuples": List([(1, "a", 2j)]),
        "list of named tuples": List([Point(1, 2.5)]),
        "list of times": List([np.datetime64("2020-02-29")]),
        "list of instances": List([Tally("a", 1.0)]),
        "list of enums": List([Colour.BLUE]),
        "list of ranges": List([range(1, 7, 2)]),
        "list of slices": List([slice(1, 7, 2)]),
        "list of bytes": List([b"ab"]),
        "list of functions": List([successor]),
        "dict": Dict({"b": np.int16(2), "a": np.int16(1)}),
        "dict of lists": Dict({(1, 2): List([True])}),
        "set": Set([np.uint32(5)]),
        "instance": Tally("b", 2.5),
    }


def all_types():
    number = types.float32
    return [
        *(types.boolean, types.int8, types.uint64, number, types.complex128, types.none, types.unicode_type),
        *(number[:, ::1], types.Array(number, 1, "A", readonly=True), types.Optional(number), types.Omitted(1)),
        *(types.UniTuple(number, 2), types.Tuple([number, types.int8]), types.NamedUniTuple(number, 2, Point)),
        *(types.List(number), types.Set(number), types.ListType(number), types.DictType(types.int64, number)),
        *(types.SetType(number), types.NPDatetime("ms"), types.NPTimedelta("D"), types.UnicodeCharSeq(3)),
        *(types.from_dtype([("a", "i2"), ("b", "f8", 2)]), types.CPointer(number), types.voidptr, types.npy_rng),
        *(types.FunctionType(number(number)), Tally.class_type.instance_type, number(number[:], types.int8)),
    ]


def store(version):
    """Add the file of a new format. Those of earlier formats are never written again."""
    samples = {"by name": {each.__name__: each for each in by_name()}, "by value": by_value(), "data": data()}
    samples["types"] = {f"{type(each).__name__} {each}": each for each in all_types()}
    pickles = {kind: {name: pickle.dumps(each) for name, each in samples[kind].items()} for kind in samples}
    with open(STORED / f"format-{version}.pickle", "xb") as file:
        pickle.dump({"python": sys.version_info[:2], **pickles}, file)
