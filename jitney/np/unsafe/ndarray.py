from typing import Any

from jitney.core.overloads import register_jitable
from jitney.core.special import literally
from jitney.lib._tuples import tabulate


@register_jitable(inline="always")
def to_fixed_tuple(array: Any, length: int) -> tuple[Any, ...]:
    """The first items of an array. In compiled code, `length` must be a constant."""
    return tabulate(literally(length), lambda k: array[k])
