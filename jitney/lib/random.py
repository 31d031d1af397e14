"""The functions of `random` that pick from a sequence. Each makes the draws that CPython's makes."""

import math
import random
from collections.abc import MutableSequence, Sequence
from typing import Any

import numpy as np

from jitney.core.overloads import implements


@implements(random.choice)
def _choice(seq: Sequence[Any]) -> Any:
    if len(seq) == 0:
        raise IndexError("Cannot choose from an empty sequence")
    return seq[random.randrange(len(seq))]


@implements(random.shuffle)
def _shuffle(x: MutableSequence[Any]) -> None:
    for place in range(len(x) - 1, 0, -1):
        partner = random.randint(0, place)
        x[place], x[partner] = x[partner], x[place]


@implements(random.sample)
def _sample(population: Sequence[Any], k: int) -> list[Any]:
    count = len(population)
    if not 0 <= k <= count:
        raise ValueError("Sample larger than population or is negative")
    # CPython keeps a pool of all indexes if that is no larger than its set of the chosen ones would be.
    set_slots = 0 if k <= 5 else 16
    while 0 < set_slots < 3 * k:
        set_slots *= 4
    has_pool = count <= 21 + set_slots
    pool = np.arange(count if has_pool else 0)
    seen = set()
    chosen: list[Any] = []
    while len(chosen) < k:
        left = count - len(chosen) if has_pool else count
        index = random.randrange(left)
        if has_pool:
            pool[index], index = pool[left - 1], int(pool[index])
        elif index in seen:
            continue
        else:
            seen.add(index)
        chosen.append(population[index])
    return chosen


def _weighted_index(cumulative: Any) -> int:
    point = random.random() * cumulative[-1]
    low, high = 0, len(cumulative) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if point < cumulative[middle] else (middle + 1, high)
    return low


@implements(random.choices)
def _choices(population: Sequence[Any], weights: Any = None, *, cum_weights: Any = None, k: int = 1) -> list[Any]:
    if weights is None and cum_weights is None:
        return [population[int(random.random() * len(population))] for _ in range(k)]
    if weights is not None and cum_weights is not None:
        raise TypeError("Cannot specify both weights and cumulative weights")
    cumulative = np.asarray(cum_weights) if weights is None else np.cumsum(np.asarray(weights))
    if len(cumulative) != len(population):
        raise ValueError("The number of weights does not match the population")
    if not 0 < cumulative[-1] < math.inf:
        raise ValueError("Total of weights must be finite and greater than zero")
    return [population[_weighted_index(cumulative)] for _ in range(k)]
