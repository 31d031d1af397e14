from __future__ import annotations

from functools import cached_property
from types import CodeType
from typing import Any

from jitney._core import flow as core
from jitney.flow import _records, _render
from jitney.flow._records import Block, Loop, Region


def analyse(subject: Any) -> FlowGraph:
    """Analyse a function, a method, a compiled function or a code object."""
    code = subject if isinstance(subject, CodeType) else getattr(function_of(subject), "__code__", None)
    if not isinstance(code, CodeType):
        raise TypeError(f"expected a Python function or a code object, not {type(subject).__name__}")
    return FlowGraph(code)


def function_of(subject: Any) -> Any:
    """Look through Jitney's decorators, and through those that put an object with no code in a function's place."""
    subject = getattr(subject, "py_func", subject)
    return subject if hasattr(subject, "__code__") else getattr(subject, "__wrapped__", subject)


class FlowGraph:
    """The reachable code of one code object. Block 0 is the entry, and a loop's blocks are consecutive.

    Edges to handlers count as edges in every attribute.
    """

    def __init__(self, code: CodeType) -> None:
        self.code = code
        self._analysis = core.Analysis(code)

    def __reduce__(self) -> tuple[Any, ...]:
        return FlowGraph, (self.code,)

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        return self._analysis.blocks(self.code.co_consts, _records)

    @cached_property
    def successors(self) -> list[list[int]]:
        return self._analysis.successors()

    @cached_property
    def _dominance(self) -> Any:
        return core.Dominance(self.successors, 0)

    @cached_property
    def predecessors(self) -> list[list[int]]:
        return self._dominance.predecessors()

    @cached_property
    def dominators(self) -> list[int | None]:
        """The immediate dominator of each block; None for the entry."""
        return self._dominance.parents()

    @cached_property
    def post_dominators(self) -> list[int | None]:
        """The immediate post-dominator of each block; None where no later block lies on all paths."""
        return self._dominance.post_parents()

    @cached_property
    def frontiers(self) -> list[list[int]]:
        """The dominance frontier of each block."""
        return self._dominance.frontiers()

    def dominates(self, above: int, below: int) -> bool:
        """Tell whether every path to `below` goes through `above`. A block dominates itself."""
        return self._dominance.dominates(above, below)

    @cached_property
    def loops(self) -> list[Loop]:
        """Outer loops come before the loops that they hold."""
        return list(map(Loop._make, self._dominance.loops()))

    @cached_property
    def regions(self) -> list[Region]:
        regions: dict[int, Region] = {}
        for index, block in enumerate(self.blocks):
            if block.handler:
                target = block.handler.target
                if target not in regions:
                    regions[target] = Region(_kind_of_handler(self.blocks[target]), target, [])
                regions[target].blocks.append(index)
        return list(regions.values())

    def dot(self) -> str:
        """Give the graph in Graphviz's DOT language."""
        return _render.dot(self)

    def svg(self) -> str:
        """Give a picture of the graph, the one that a notebook shows."""
        return _render.svg(self)

    _repr_svg_ = svg

    def __str__(self) -> str:
        return _render.text(self)

    def __repr__(self) -> str:
        return f"<FlowGraph of {self.code.co_name}: {len(self.successors)} blocks>"


def _kind_of_handler(handler: Block) -> Any:
    ops = [instruction.op for instruction in handler.instructions[1:3]]
    if ops[0] != "push_handled":
        return "cleanup"
    return "with" if ops[1] == "exit_context" else "try"
