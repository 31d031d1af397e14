"""The builtins that loop over an iterable."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from jitney.core.overloads import implements


def apply(function: Callable[..., Any], *args: Any) -> Any:
    return function(*args)


def round_integer(number: int, digits: int) -> int:
    if digits >= 0:
        return number
    if digits < -19:
        return 0
    unit = 10**-digits
    quotient, rest = divmod(number, unit)
    return (quotient + (rest > unit - rest or (rest == unit - rest and quotient % 2 == 1))) * unit


@implements(sum)
def _sum(iterable: Iterable[Any], start: Any = 0) -> Any:
    for item in iterable:
        start = start + item
    return start


@implements(any)
def _any(iterable: Iterable[Any]) -> bool:
    for item in iterable:
        if item:
            return True
    return False


@implements(all)
def _all(iterable: Iterable[Any]) -> bool:
    for item in iterable:
        if not item:
            return False
    return True


def _extreme(args: tuple[Any, ...], key: Any, default: Any, is_better: Callable[[Any, Any], Any]) -> Any:
    # `best` is left unbound until the first item, so that it has the items' type and no other.
    found = False
    for item in args[0] if len(args) == 1 else args:
        item_key = item if key is None else key(item)
        if not found:
            best, best_key, found = item, item_key, True
        elif is_better(item_key, best_key):
            best, best_key = item, item_key
    if found:
        return best
    if default is ...:
        raise ValueError("the iterable is empty")
    return default


@implements(min)
def _min(*args: Any, key: Any = None, default: Any = ...) -> Any:
    return _extreme(args, key, default, lambda a, b: a < b)


@implements(max)
def _max(*args: Any, key: Any = None, default: Any = ...) -> Any:
    return _extreme(args, key, default, lambda a, b: a > b)


@implements(map)
def _map(function: Callable[..., Any], *iterables: Iterable[Any]) -> Iterator[Any]:
    for items in zip(*iterables, strict=False):
        yield function(*items)


@implements(filter)
def _filter(function: Any, iterable: Iterable[Any]) -> Iterator[Any]:
    for item in iterable:
        if item if function is None else function(item):
            yield item


@implements("tuple.count")
def _count(self: Iterable[Any], value: Any) -> int:
    count = 0
    for item in self:
        if item == value:
            count += 1
    return count


@implements("tuple.index")
def _index(self: Iterable[Any], value: Any) -> int:
    for position, item in enumerate(self):
        if item == value:
            return position
    raise ValueError("tuple.index(x): x not in tuple")
