"""The raw draws from a bit generator, on which libraries build distributions of their own."""

from typing import Any

from jitney import extending
from jitney.core import types


def next_uint64(bitgen: Any) -> Any:
    return bitgen.ctypes.next_uint64(bitgen.ctypes.state)


def next_uint32(bitgen: Any) -> Any:
    return bitgen.ctypes.next_uint32(bitgen.ctypes.state)


def next_double(bitgen: Any) -> Any:
    return bitgen.ctypes.next_double(bitgen.ctypes.state)


def _compile_as(function: Any, compiled: Any) -> None:
    extending.overload(function)(
        lambda bitgen: compiled if isinstance(bitgen, types.NumPyRandomBitGeneratorType) else None
    )


_compile_as(next_uint64, lambda bitgen: bitgen._next_uint64())
_compile_as(next_uint32, lambda bitgen: bitgen._next_uint32())
_compile_as(next_double, lambda bitgen: bitgen._next_double())
