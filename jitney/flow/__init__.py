"""The compiler's flow analysis, for any function or code object."""

from jitney.flow._graph import FlowGraph, analyse
from jitney.flow._records import Block, Edge, Instruction, Loop, Region

__all__ = ["Block", "Edge", "FlowGraph", "Instruction", "Loop", "Region", "analyse"]
