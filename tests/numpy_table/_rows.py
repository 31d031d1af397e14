"""Rows, and the functions and arguments that they stand for."""

import ast
import itertools
import math
import random
import zlib
from dataclasses import dataclass

import numpy as np

from ._inputs import Scene


@dataclass
class Row:
    names: list
    expressions: list
    inputs: dict
    ulps: float
    mutates: bool
    shortest: int
    largest: float
    note: str


def row(names, *expressions, ulps=0, mutates=False, shortest=0, largest=math.inf, note="", **inputs):
    """Calls of the functions in `names`, which are separated by spaces.

    expressions: Python text. Statements may come first, separated by `;`.
    ulps: the tolerance.
    mutates: whether the expressions change an input, which the benchmark must then restore.
    shortest: the least length of a dimension.
    largest: the most elements that the benchmark may use, for work that grows faster than the input.
    note: a sentence for the manual.
    """
    return Row(names.split(), list(expressions), inputs, ulps, mutates, shortest, largest, note)


def free_rank(source):
    return sum(not name.isdigit() for name in source.dimensions)


class Case:
    """One expression of a row."""

    def __init__(self, row, text):
        self.row, self.text = row, text
        self.seed = zlib.crc32(text.encode())
        used = {node.id for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Name)}
        self.parameters = [name for name in row.inputs if name in used]

    def function(self):
        tree = ast.parse(f"def f({', '.join(self.parameters)}): pass")
        body = tree.body[0].body = ast.parse(self.text).body
        if isinstance(body[-1], ast.Expr):
            body[-1] = ast.Return(body[-1].value)
        namespace = {"np": np, "math": math}
        exec(compile(ast.fix_missing_locations(tree), self.text, "exec"), namespace)
        return namespace["f"]

    def combinations(self, limit=math.inf):
        """A variant for each parameter. A sample starts with the most ordinary combination."""
        options = [self.row.inputs[name].variants for name in self.parameters]
        if math.prod(map(len, options)) <= limit:
            return list(itertools.product(*options))
        rng = random.Random(self.seed)
        chosen = {tuple(each[0] for each in options): None}
        while len(chosen) < limit:
            chosen[tuple(map(rng.choice, options))] = None
        return list(chosen)

    def arguments(self, combination, scene, highest_rank=math.inf):
        variants = dict(zip(self.parameters, combination, strict=True))
        for name, source in self.row.inputs.items():
            if scene.values.keys() >= variants.keys():
                break
            if free_rank(source) <= highest_rank:
                scene.values[name] = source.make(variants.get(name, source.variants[0]), scene)
        return tuple(scene.values[name] for name in self.parameters)

    def calls(self, combination):
        """Ordinary values, edge values, the shortest dimensions, a mix of short ones, and enough to fill vectors."""
        rng = np.random.default_rng(self.seed)
        long = iter([37])
        for extent, edges in (
            (lambda: rng.integers(2, 6), False),
            (lambda: rng.integers(2, 6), True),
            (lambda: 0, False),
            (lambda: rng.integers(0, 3), True),
            (lambda: next(long, 3), False),
        ):
            with np.errstate(all="ignore"):
                scene = Scene(rng, lambda extent=extent: max(int(extent()), self.row.shortest), edges)
                arguments = self.arguments(combination, scene)
            yield arguments

    def sized_arguments(self, elements):
        """The most ordinary arguments, of which the largest has about that many elements."""
        inputs = [self.row.inputs[name] for name in self.parameters]
        rank = max([1, *map(free_rank, inputs)])
        extent = max(round(min(elements, self.row.largest) ** (1 / rank)), self.row.shortest)
        scene = Scene(np.random.default_rng(self.seed), lambda: extent)
        # An input of higher rank, which the expression does not use, would not fit in memory.
        return self.arguments([each.variants[0] for each in inputs], scene, rank)


def cases(topic):
    return [Case(each, text) for each in topic.ROWS for text in each.expressions]
