"""Numba's views of a flow graph. They name a block by its offset, and a stack value by a string."""

from __future__ import annotations

import enum
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import IO, Any, NamedTuple

from jitney.core.bytecode import OFFSET_SHIFT, ByteCode
from jitney.core.controlflow import CFGraph
from jitney.flow import Block, FlowGraph


class BlockKind(enum.Enum):
    LOOP = "LOOP"
    TRY = "TRY"
    EXCEPT = "EXCEPT"
    FINALLY = "FINALLY"
    WITH = "WITH"
    WITH_FINALLY = "WITH_FINALLY"


class AdaptBlockInfo(NamedTuple):
    insts: tuple[tuple[int, dict[str, Any]], ...]
    outgoing_phis: dict[str, str]
    blockstack: tuple[dict[str, Any], ...]
    active_try_block: dict[str, Any] | None
    outgoing_edgepushed: dict[int, tuple[str, ...]]


class AdaptCFBlock(NamedTuple):
    offset: int
    body: tuple[int, ...]


@lru_cache(maxsize=4096)
def _names(values: tuple[int, ...]) -> tuple[str, ...]:
    return tuple(f"${value}" for value in values)


def _describe(block: Block) -> list[tuple[int, dict[str, Any]]]:
    return [
        (offset + OFFSET_SHIFT, {"op": op, "argument": argument, "inputs": _names(inputs), "outputs": _names(outputs)})
        for op, argument, inputs, outputs, offset, _, _, _ in block.instructions
    ]


class Flow:
    """After `run`, `graph` is the `jitney.flow.FlowGraph` that the other attributes show."""

    def __init__(self, bytecode: ByteCode) -> None:
        self._bytecode = bytecode

    def run(self) -> None:
        self.graph = FlowGraph(self._bytecode.func_id.code)

    @cached_property
    def _labels(self) -> list[int]:
        """Blocks that start at one instruction take the free numbers after its offset."""
        offsets = [0, *(block.offset + OFFSET_SHIFT for block in self.graph.blocks[1:])]
        taken, seen = set(offsets), set()
        for index, label in enumerate(offsets):
            if label in seen:
                while label in taken:
                    label += 1
                taken.add(label)
            seen.add(label)
            offsets[index] = label
        return offsets

    @cached_property
    def cfgraph(self) -> CFGraph:
        labels = self._labels
        edges = ({labels[target]: 0 for target in targets} for targets in self.graph.successors)
        return CFGraph._from_reachable(dict(zip(labels, edges, strict=True)), entry=0)

    @cached_property
    def block_infos(self) -> dict[int, AdaptBlockInfo]:
        regions = {
            region.handler: {
                "kind": BlockKind.WITH if region.kind == "with" else BlockKind.TRY,
                "end": self._labels[region.handler],
            }
            for region in self.graph.regions
        }
        infos = (self._info(block, regions) for block in self.graph.blocks)
        return dict(sorted(zip(self._labels, infos, strict=True)))

    def _info(self, block: Block, regions: dict[int, dict[str, Any]]) -> AdaptBlockInfo:
        phis: dict[str, str] = {}
        pushed = {}
        for target, arguments in filter(None, (*block.successors, block.handler)):
            pushed[self._labels[target]] = names = _names(arguments)
            phis.update(zip(_names(self.graph.blocks[target].phis), names, strict=True))
        region = regions[block.handler.target] if block.handler else None
        return AdaptBlockInfo(
            insts=tuple(_describe(block)),
            outgoing_phis=phis,
            blockstack=(region,) if region else (),
            active_try_block=region if region and region["kind"] is BlockKind.TRY else None,
            outgoing_edgepushed=pushed,
        )


class AdaptDFA:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow

    @property
    def infos(self) -> dict[int, AdaptBlockInfo]:
        return self._flow.block_infos


class AdaptCFA:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow

    @property
    def graph(self) -> CFGraph:
        return self._flow.cfgraph

    @cached_property
    def blocks(self) -> dict[int, AdaptCFBlock]:
        return {
            label: AdaptCFBlock(label, tuple(dict.fromkeys(offset for offset, _ in info.insts)))
            for label, info in self._flow.block_infos.items()
        }

    @cached_property
    def backbone(self) -> set[Any]:
        """The blocks that run exactly once in every call."""
        return {label for label in self.graph.backbone() if not self.graph.in_loops(label)}

    def iterliveblocks(self) -> Iterator[AdaptCFBlock]:
        return iter(self.blocks.values())

    iterblocks = iterliveblocks

    def dump(self, file: IO[str] | None = None) -> None:
        self.graph.dump(file)
