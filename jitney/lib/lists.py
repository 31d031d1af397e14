"""The methods of lists that compare items, and the functions that reduce or rank an iterable."""

import functools
import heapq
from collections.abc import Callable, Iterable
from typing import Any

from jitney.core.overloads import implements


@implements("list.count")
def _count(self: list[Any], value: Any) -> int:
    count = 0
    for item in self:
        if item == value:
            count += 1
    return count


@implements("list.index")
def _index(self: list[Any], value: Any, start: Any = None, stop: Any = None) -> int:
    first, end, _ = slice(start, stop).indices(len(self))
    for position in range(first, end):
        if self[position] == value:
            return position
    raise ValueError("list.index(x): x not in list")


@implements("list.remove")
def _remove(self: list[Any], value: Any) -> None:
    for position in range(len(self)):
        if self[position] == value:
            del self[position]
            return
    raise ValueError("list.remove(x): x not in list")


def are_equal(left: list[Any], right: list[Any]) -> bool:
    if len(left) != len(right):
        return False
    if left is not right:
        for position in range(len(left)):
            if left[position] != right[position]:
                return False
    return True


def are_ordered(holds: Callable[[Any, Any], Any], left: list[Any], right: list[Any]) -> Any:
    for position in range(min(len(left), len(right))):
        if left[position] != right[position]:
            return holds(left[position], right[position])
    return holds(len(left), len(right))


def merge_sort(items: list[Any], keys: list[Any], descending: bool) -> None:
    """Sort the items by their keys, keeping the order of equal ones."""
    count = len(items)
    order = list(range(count))
    merged = order.copy()
    width = 1
    while width < count:
        for start in range(0, count, 2 * width):
            middle, end = min(start + width, count), min(start + 2 * width, count)
            left, right = start, middle
            for position in range(start, end):
                from_right = left == middle
                if left < middle and right < end:
                    low, high = (left, right) if descending else (right, left)
                    from_right = bool(keys[order[low]] < keys[order[high]])
                merged[position] = order[right if from_right else left]
                right += from_right
                left += not from_right
        order, merged = merged, order
        width *= 2
    items[:] = [items[position] for position in order]


@implements(functools.reduce)
def _reduce(function: Callable[[Any, Any], Any], iterable: Iterable[Any], initial: Any = ...) -> Any:
    if initial is not ...:
        for item in iterable:
            initial = function(initial, item)
        return initial
    # `result` is left unbound until the first item, so that it has the items' type and no other.
    found = False
    for item in iterable:
        result: Any = function(result, item) if found else item  # noqa: F821
        found = True
    if not found:
        raise TypeError("reduce() of empty iterable with no initial value")
    return result


@implements(heapq.nsmallest)
def _smallest(n: int, iterable: Iterable[Any], key: Any = None) -> list[Any]:
    return sorted(iterable, key=key)[: max(n, 0)]


@implements(heapq.nlargest)
def _largest(n: int, iterable: Iterable[Any], key: Any = None) -> list[Any]:
    return sorted(iterable, key=key, reverse=True)[: max(n, 0)]
