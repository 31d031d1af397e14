"""Descriptions of inputs.

Each has `variants`, which stand for the types that it can take, with the most ordinary first, and `make`, which
draws a value of one variant.
"""

import itertools
import math
from dataclasses import dataclass, field

import numpy as np

KINDS = {
    "f": ["float64", "float32"],
    "i": ["int64", "int32", "int16", "int8"],
    "u": ["uint64", "uint32", "uint16", "uint8"],
    "b": ["bool"],
    "c": ["complex128", "complex64"],
    "e": ["float16"],
}
LAYOUTS = ("C", "F", "strided", "reversed")


@dataclass
class Scene:
    """What the inputs of one call share."""

    rng: np.random.Generator
    extent: object  # gives the length of a dimension that has none yet
    edges: bool = False
    dimensions: dict = field(default_factory=dict)
    values: dict = field(default_factory=dict)

    def length(self, name):
        if name.isdigit():
            return int(name)
        if name not in self.dimensions:
            self.dimensions[name] = self.extent()
        return self.dimensions[name]

    def evaluate(self, text, **names):
        return eval(text, {"np": np, "rng": self.rng, **self.dimensions, **self.values, **names})


def dtypes_of(kinds):
    names = [name for kind in KINDS if kind in kinds for name in KINDS[kind]] if isinstance(kinds, str) else kinds
    return [np.dtype(name) for name in names]


def shapes_of(pattern, ranks):
    """Tuples of dimension names. The dimensions of `*` are numbered from the right, so that stars broadcast."""
    for alternative in pattern.split("|"):
        for rank in ranks if "*" in alternative else [0]:
            yield tuple(alternative.replace("*", " ".join(f"_{k}" for k in range(rank, 0, -1))).split())


def edge_values(dtype):
    if dtype.kind in "iu":
        return [np.iinfo(dtype).min, np.iinfo(dtype).max, 0, 1]
    if dtype.kind in "mM":
        return ["NaT"]
    return [math.nan, math.inf, -math.inf, -0.0, 0.0, 1.0] if dtype.kind in "fc" else [0]


def draw(scene, dtype, shape, bounds, edges):
    rng = scene.rng
    low, high = (scene.evaluate(each) if isinstance(each, str) else each for each in bounds or (-9, 10))
    if dtype.kind == "b":
        items = rng.random(shape) < 0.5
    elif dtype.kind in "fc":
        items = rng.uniform(low, high, shape)
        if dtype.kind == "c":
            items = items + 1j * rng.uniform(low, high, shape)
    else:
        low = max(math.ceil(low), 0) if dtype.kind == "u" else math.ceil(low)
        items = rng.integers(low, max(high, low + 1), shape)
    items = np.asarray(items).astype(dtype)
    if scene.edges and (bounds is None if edges is None else edges):
        items = np.where(rng.random(shape) < 0.4, rng.choice(np.array(edge_values(dtype), dtype), shape), items)
    return items


def lay_out(items, layout):
    if layout in ("C", "F") or not items.ndim:
        return items.copy("F" if layout == "F" else "C")
    step = 2 if layout == "strided" else -1
    view = np.zeros([n * abs(step) for n in items.shape], items.dtype)[(slice(None, None, step),) * items.ndim]
    view[...] = items
    return view


class Input:
    variants = (None,)
    dimensions = ()


class array(Input):
    """An array.

    kinds: letters from "fiubc" and "e" (float16), a list of dtypes, or "=a" for the dtype of the input `a`.
    shape: dimension names or numbers, with `|` between alternatives. Equal names are equal lengths in a whole row.
    ranks: how many dimensions `*` stands for.
    values: `(low, high)` without `high`. A bound may be the text of an expression of dimensions and earlier inputs.
    edges: whether NaN, infinities, -0.0 and integer limits occur. By default they do unless `values` is given.
    then: an expression of `x` that replaces the drawn array before it is laid out, such as "np.sort(x)".
    """

    def __init__(self, kinds="fiubc", shape="*", *, ranks=(1, 2, 3), values=None, edges=None, then="", layouts=LAYOUTS):
        self.like = kinds[1:] if kinds[0] == "=" else None
        self.bounds, self.edges, self.then = values, edges, then
        dtypes = [None] if self.like else dtypes_of(kinds)
        self.variants = [
            (dtype, names, layout)
            for dtype, names, layout in itertools.product(dtypes, shapes_of(shape, ranks), layouts)
            if layout == layouts[0] or len(names) > (layout == "F")
        ]
        self.dimensions = self.variants[0][1]

    def make(self, variant, scene):
        dtype, names, layout = variant
        dtype = np.asarray(scene.values[self.like]).dtype if self.like else dtype
        items = draw(scene, dtype, tuple(map(scene.length, names)), self.bounds, self.edges)
        return lay_out(np.asarray(scene.evaluate(self.then, x=items)) if self.then else items, layout)


class scalar(array):
    """A number: Python's for bool, int64, float64 and complex128, and NumPy's for the other dtypes."""

    def __init__(self, kinds="fiubc", *, values=None, edges=None):
        super().__init__(kinds, "", values=values, edges=edges)

    def make(self, variant, scene):
        item = super().make(variant, scene)[()]
        return item.item() if item.dtype.name in ("bool", "int64", "float64", "complex128") else item


class fixed(Input):
    """One of the given values, passed as an argument. Write a constant into the expression instead."""

    def __init__(self, *values):
        self.values = values
        self.variants = range(len(values))

    def make(self, variant, scene):
        return self.values[variant]


class computed(fixed):
    """One of the given expressions of `np`, `rng`, and the dimensions and values of earlier inputs."""

    def make(self, variant, scene):
        return scene.evaluate(self.values[variant])


class length(Input):
    """The int that is the length of a dimension, or a tuple of such for several names."""

    def __init__(self, names):
        self.dimensions = names.split()

    def make(self, variant, scene):
        lengths = tuple(map(scene.length, self.dimensions))
        return lengths if len(lengths) > 1 else lengths[0]


def axis(name):
    """A valid axis of an earlier input, counted from either end."""
    return computed(f"int(rng.integers(-{name}.ndim, {name}.ndim))")
