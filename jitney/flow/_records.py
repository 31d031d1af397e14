"""The parts of a flow graph. src/python/flow/module.cpp fills the first three field by field.

Blocks and stack values are named by numbers.
"""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

_LITERALS: list[Any] = [None, True, False, "", (), frozenset()]
_BUILTINS: list[Any] = [AssertionError, NotImplementedError, tuple, list, set, frozenset, all, any]
#: The constants that some Python versions build into their instructions, by the text that the compiler gives them.
SPECIAL_CONSTANTS = {repr(value): value for value in _LITERALS} | {value.__name__: value for value in _BUILTINS}


class Instruction(NamedTuple):
    op: str
    #: A constant, a name, an operator or a count; otherwise None.
    argument: Any
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    #: The byte offset and the name of the CPython instruction that this came from.
    offset: int
    opname: str
    line: int | None
    column: int | None


class Edge(NamedTuple):
    target: int
    #: One stack value for each phi of the target.
    arguments: tuple[int, ...]


class Block(NamedTuple):
    offset: int
    phis: tuple[int, ...]
    instructions: tuple[Instruction, ...]
    successors: tuple[Edge, ...]
    #: Taken when one of the instructions raises.
    handler: Edge | None
    #: The variables whose value on entry may be read.
    live: tuple[str, ...]


class Loop(NamedTuple):
    header: int
    #: Starts with the header, and includes the blocks of inner loops.
    blocks: list[int]
    #: The blocks that lead back to the header.
    latches: list[int]
    #: The blocks outside the loop that it leads to.
    exits: list[int]
    #: The enclosing loop's index in `FlowGraph.loops`.
    parent: int | None


class Region(NamedTuple):
    """The blocks whose exceptions go straight to one handler."""

    #: A `cleanup` handler is one that CPython adds, such as to restore a comprehension's variables.
    kind: Literal["try", "with", "cleanup"]
    handler: int
    blocks: list[int]
