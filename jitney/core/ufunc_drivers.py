"""The loop around the kernel of a user's ufunc, written out for one pattern of strides.

A pattern has a letter for each operand:

    c  contiguous                 s  the same item or core array at every step
    a  any strides                r  the running total of a reduction
    d  any strides, and a step may read what an earlier one wrote
"""

from __future__ import annotations

import functools
import os

from jitney import _core, lib
from jitney.core.dispatcher import Dispatcher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import CodeType
    from typing import Any

#: A file of the library is left out of errors and tracebacks.
_FILENAME = os.path.join(os.path.dirname(lib.__file__), "<ufunc loop>")


def independent_steps(count: int) -> range:
    """`range`, for a loop over arrays in which no step touches what another writes. The compiler need not test that."""
    return range(count)


@functools.cache
def _compiled(source: str) -> CodeType:
    return compile(source, _FILENAME, "exec")


class Operand:
    """`rank` is that of its core. A kernel may take a core without dimensions as an array of one item."""

    def __init__(self, item: Any, rank: int, is_array: bool, is_writable: bool) -> None:
        self.item, self.rank, self.is_array, self.is_writable = item, rank, is_array, is_writable

    def parameter(self, letter: str) -> Any:
        rank = self.rank + (letter not in "sr")
        return _core.Type.array(self.item.native, rank, "A" if letter in "ad" else "C", self.is_writable)

    def text(self, name: str, letter: str) -> tuple[str, str]:
        """A statement for before the loop, and the kernel's argument."""
        needs_axis = self.is_array and self.rank == 0
        if letter in "sr":
            return f"{name}_ = {name}[{'None' if needs_axis else '()' if self.rank == 0 else '...'}]", f"{name}_"
        return "pass", f"{name}[i, None]" if needs_axis else f"{name}[i]"


def make_driver(
    kernel: Dispatcher, operands: Sequence[Operand], returns_output: bool, pattern: str
) -> tuple[Dispatcher, list[Any]]:
    """A function of the operands' arrays, and their types."""
    names = [f"a{k}" for k in range(len(operands))]
    before, arguments = zip(*map(Operand.text, operands, names, pattern), strict=True)
    is_reduction = pattern[0] == "r"
    is_independent = returns_output and pattern[0] not in "rd"
    if returns_output:
        step = f"{arguments[0 if is_reduction else -1]} = kernel({', '.join(arguments[:-1])})"
    else:
        step = f"kernel({', '.join(arguments)})"
        if is_reduction:
            step += f"; {before[0]}"
    stepped = names[max(k for k, letter in enumerate(pattern) if letter not in "sr")]
    lines = [
        *before,
        f"for i in {'independent_steps' if is_independent else 'range'}(len({stepped})): {step}",
        "a2[()] = a0_" if is_reduction and returns_output else "pass",
    ]
    namespace: dict[str, Any] = {"kernel": kernel, "independent_steps": independent_steps}
    # The code generator knows this name.
    exec(_compiled(f"def ufunc_loop({', '.join(names)}):\n " + "\n ".join(lines)), namespace)
    driver = Dispatcher(namespace["ufunc_loop"], {"boundscheck": False})
    return driver, list(map(Operand.parameter, operands, pattern))
