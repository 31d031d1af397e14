"""A user's file, for mypy. Each `type: ignore` marks a mistake that it must find."""

from typing_extensions import assert_type

import jitney
from jitney import float64, njit, prange, types
from jitney.experimental import jitclass


@njit
def bare(x: float, times: int = 2) -> float:
    return sum(x for _ in prange(times))


@jitney.jit(cache=True)
def with_options(x: float) -> str:
    return str(x)


@njit(float64(float64))
def with_signature(x: float) -> float:
    return x


@jitclass([("x", types.float64)])
class Point:
    def __init__(self, x: float) -> None:
        self.x = x


class Plain:
    @njit
    def method(self, x: int) -> int:
        return x


def use() -> None:
    assert_type(bare(1.0, times=3), float)
    assert_type(with_options(1.0), str)
    assert_type(with_signature(1.0), float)
    assert_type(Point(1.0).x, float)
    assert_type(Plain().method(1), int)
    assert_type(bare.explain().text(), str)
    assert_type(jitney.get_num_threads(), int)
    assert_type(jitney.TypingError(), jitney.errors.TypingError)
    bare("text")  # type: ignore[arg-type]
    with_options(y=1.0)  # type: ignore[call-arg]
    print(jitney.no_such_name)  # type: ignore[attr-defined]
