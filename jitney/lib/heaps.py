"""`heapq`. Items move as they do in CPython, so that a heap's list is the same."""

import heapq
from collections.abc import Iterable
from typing import Any

from jitney.core.overloads import implements


def _rise(heap: list[Any], top: int, hole: int, item: Any) -> None:
    """Put the item in the hole or above it, but no higher than `top`."""
    while hole > top:
        above = (hole - 1) >> 1
        parent = heap[above]
        if not item < parent:
            break
        heap[hole] = parent
        hole = above
    heap[hole] = item


def _sink(heap: list[Any], top: int, item: Any) -> None:
    """Put the item in place of the one at `top`. Most belong near the bottom, so the hole first goes all the way."""
    length = len(heap)
    hole = top
    while hole < length >> 1:
        child = 2 * hole + 1
        if child + 1 < length:
            child += not heap[child] < heap[child + 1]
        heap[hole] = heap[child]
        hole = child
    _rise(heap, top, hole, item)


@implements(heapq.heappush)
def _push(heap: list[Any], item: Any) -> None:
    heap.append(item)
    _rise(heap, 0, len(heap) - 1, item)


@implements(heapq.heappop)
def _pop(heap: list[Any]) -> Any:
    last = heap.pop()
    return _replace(heap, last) if heap else last


@implements(heapq.heapreplace)
def _replace(heap: list[Any], item: Any) -> Any:
    least = heap[0]
    _sink(heap, 0, item)
    return least


@implements(heapq.heappushpop)
def _push_pop(heap: list[Any], item: Any) -> Any:
    return _replace(heap, item) if heap and heap[0] < item else item


@implements(heapq.heapify)
def _heapify(heap: list[Any]) -> None:
    for top in range((len(heap) >> 1) - 1, -1, -1):
        _sink(heap, top, heap[top])


@implements(heapq.nsmallest)
def _smallest(n: int, iterable: Iterable[Any], key: Any = None) -> list[Any]:
    return sorted(iterable, key=key)[: max(n, 0)]


@implements(heapq.nlargest)
def _largest(n: int, iterable: Iterable[Any], key: Any = None) -> list[Any]:
    return sorted(iterable, key=key, reverse=True)[: max(n, 0)]
