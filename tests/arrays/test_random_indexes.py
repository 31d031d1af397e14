"""Random index expressions, read and written, against NumPy."""

import os
import random

import numpy as np
import pytest
from agreement import agree, define
from numpy_table._inputs import LAYOUTS, lay_out

SEEDS = int(os.environ.get("JITNEY_INDEX_SEEDS", "40"))
BASIC = ["0", "-1", "k", ":", "1:", ":-1", "::-1", "k::2", ":k"]
PICKERS = ["[1, 0]", "(0, -1)", "[[0], [1]]", "[]", "i", "i - 1", "u", "column"]


def random_index(rng, rank):
    """The text of an index, and the axes of each mask that it names."""
    parts, masks, axis = [], {}, 0
    skipped = rng.choice([None, None, *range(rank + 1)])
    while axis < rank and (not parts or rng.random() < 0.85):
        roll = rng.random()
        if skipped is not None and roll < 0.2:
            rest = rng.randint(0, rank - axis)
            parts += ["...", *(rng.choice(BASIC + PICKERS) for _ in range(rest))]
            break
        if roll < 0.3:
            parts.append(rng.choice(["None", "None", "True"]))
        elif roll < 0.5:
            taken = rng.randint(1, rank - axis)
            masks[f"mask{axis}"] = slice(axis, axis + taken)
            parts.append(f"mask{axis}")
            axis += taken
        else:
            parts.append(rng.choice(rng.choice([BASIC, PICKERS])))
            axis += 1
    return ", ".join(parts) + ",", masks


def arguments(rng, rank, layout, masks):
    for shortest in (2, 2, 2, 2, 1, 0):
        shape = rng.integers(shortest, shortest + 3, rank)
        a = lay_out(np.arange(np.prod(shape), dtype=float).reshape(shape), layout)
        count = rng.choice([2, 2, 1, 0])
        i = rng.integers(-2, 3 if shortest < 2 else 2, count)
        u = rng.integers(0, 2, count).astype(np.uint8)
        column = rng.integers(-1, 2, (3, 1)).astype(np.int32)
        yield (a, int(rng.integers(-2, 2)), i, u, column, *(rng.random(shape[axes]) < 0.5 for axes in masks.values()))


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.3.0", reason="NumPy checks no index of an empty result")
@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_index(seed):
    rng = random.Random(seed)
    rank = rng.randint(1, 4)
    index, masks = random_index(rng, rank)
    write = rng.choice(["a[{0}] = -1", "a[{0}] += 100", "a[{0}] = a[{0}] * 2", "a[{0}] = a[::-1][{0}]"])
    source = f"""def f(a, k, i, u, column, {", ".join(masks)}):
        before = a[{index}] + 0
        {write.format(index)}
        return before, a[{index}]"""
    print(source)
    agree(define(source), *arguments(np.random.default_rng(seed), rank, rng.choice(LAYOUTS), masks))


@pytest.mark.parametrize("gather", ["a[i]", "a.take(i)", "a.reshape(1, -1)[i * 0, i]", "a[i] + 1", "a[i].sum()"])
def test_a_position_is_checked_whether_or_not_the_gather_is_kept(gather):
    a = np.arange(50)
    calls = [
        (a, np.where(a == place, last, a)) for place in (0, 20, 49) for last in (-50, -51, 50, 2**63 - 1, -(2**63))
    ]
    agree(define(f"lambda a, i: {gather}"), *calls, (a[:0], a[:0]), (a[:0], a[:1]))
