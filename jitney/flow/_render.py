"""A flow graph as text, as DOT and as SVG."""

from __future__ import annotations

import html
import unicodedata
from collections.abc import Iterator
from types import CodeType
from typing import TYPE_CHECKING, Any

from jitney.flow._records import Block, Edge, Instruction

if TYPE_CHECKING:
    from jitney.flow._graph import FlowGraph

_LONGEST_CONSTANT = 60
_EDGE_LABELS = {"branch": ("true", "false"), "next_item": ("item", "done")}
_HANDLER_LABEL = "raises"


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def _constant(value: Any) -> str:
    if isinstance(value, CodeType):
        return f"<code {value.co_name}>"
    try:
        text = repr(value)
    except ValueError:  # An integer of more digits than Python will convert.
        text = f"<large {type(value).__name__}>"
    return text if len(text) <= _LONGEST_CONSTANT else text[: _LONGEST_CONSTANT - 3] + "..."


def _values(values: tuple[int, ...]) -> str:
    return ", ".join(f"%{value}" for value in values)


def _label(block: int, values: tuple[int, ...]) -> str:
    return f"b{block}({_values(values)})" if values else f"b{block}"


def _instruction(instruction: Instruction, successors: tuple[Edge, ...] = ()) -> str:
    op, argument, inputs, outputs, *_ = instruction
    words = [
        outputs and f"{_values(outputs)} =",
        op,
        _constant(argument) if op == "load_const" else argument is not None and str(argument),
        _values(inputs),
        successors and "-> " + ", ".join(_label(*edge) for edge in successors),
    ]
    return _printable(" ".join(word for word in words if word))


def _lines(index: int, block: Block) -> list[str]:
    handler = f" {_HANDLER_LABEL} -> {_label(*block.handler)}" if block.handler else ""
    *body, last = block.instructions
    return [
        f"{_label(index, block.phis)}:{handler}",
        *(f"  {_instruction(instruction)}" for instruction in body),
        f"  {_instruction(last, block.successors)}",
    ]


def _edges(graph: FlowGraph) -> Iterator[tuple[int, int, str]]:
    for index, block in enumerate(graph.blocks):
        labels = _EDGE_LABELS.get(block.instructions[-1].op, ("", ""))
        for edge, label in zip(block.successors, labels, strict=False):
            yield index, edge.target, label
        if block.handler:
            yield index, block.handler.target, _HANDLER_LABEL


def text(graph: FlowGraph) -> str:
    return "\n".join(line for index, block in enumerate(graph.blocks) for line in _lines(index, block))


def dot(graph: FlowGraph) -> str:
    def escape(line: str) -> str:
        return line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")

    out = [f'digraph "{escape(_printable(graph.code.co_name))}" {{', '  node [shape=box, fontname="monospace"]']
    for index, block in enumerate(graph.blocks):
        label = "".join(escape(line) + "\\l" for line in _lines(index, block))
        out.append(f'  b{index} [label="{label}"]')
    for source, target, label in _edges(graph):
        style = ", style=dashed" if label == _HANDLER_LABEL else ""
        out.append(f'  b{source} -> b{target} [label="{label}"{style}]')
    return "\n".join([*out, "}"])


# The picture needs no layout program, as the blocks are already in order. They stand in one column; an edge to the
# next block goes straight down, other forward edges run in lanes on the right, and back edges in lanes on the left.
_CHARACTER, _LINE, _PADDING, _GAP, _LANE = 7.3, 16, 8, 24, 12
_COLOURS = {"true": "#2a7d2e", "item": "#2a7d2e", _HANDLER_LABEL: "#c62828"}
_PLAIN = "#555555"


def _columns(line: str) -> int:
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in line)


def _lanes(spans: set[tuple[int, int]]) -> dict[tuple[int, int], int]:
    """Give each edge a lane, from 1, that no edge to another block uses alongside it."""
    last_in_lane: list[tuple[int, int]] = []
    lanes = {}
    for span in sorted(spans, key=min):
        fitting = (k for k, (end, target) in enumerate(last_in_lane) if end < min(span) or target == span[1])
        lane = next(fitting, len(last_in_lane))
        end = max(*span, *(end for end, _ in last_in_lane[lane : lane + 1]))
        last_in_lane[lane : lane + 1] = [(end, span[1])]
        lanes[span] = lane + 1
    return lanes


def svg(graph: FlowGraph) -> str:
    boxes = [_lines(index, block) for index, block in enumerate(graph.blocks)]
    edges = list(_edges(graph))
    back = _lanes({(source, target) for source, target, _ in edges if target <= source})
    ahead = _lanes({(source, target) for source, target, _ in edges if target > source + 1})
    left = _LANE * (max(back.values(), default=0) + 1)
    right = left + round(_CHARACTER * max(_columns(line) for lines in boxes for line in lines)) + 2 * _PADDING

    shapes, tops, bottoms = [], [], []
    y = _PADDING
    for lines in boxes:
        height = _LINE * len(lines) + _PADDING
        shapes.append(
            f'<rect x="{left}" y="{y}" width="{right - left}" height="{height}" fill="#f6f8fa" stroke="#888"/>'
        )
        for row, line in enumerate(lines, 1):
            x = left + _PADDING + (2 * _CHARACTER if row > 1 else 0)
            shapes.append(f'<text x="{x:g}" y="{y + _LINE * row}">{html.escape(line.lstrip())}</text>')
        tops.append(y)
        bottoms.append(y + height)
        y += height + _GAP

    for source, target, label in edges:
        raises = label == _HANDLER_LABEL
        if target == source + 1:
            path = f"M{(left + right) // 2} {bottoms[source]} V{tops[target]}"
            tip = f"M{(left + right) // 2} {tops[target]} l-4 -7 h8 z"
        else:
            side, lane = (left, -back[source, target]) if target <= source else (right, ahead[source, target])
            start, end = bottoms[source] - _PADDING - (_PADDING if raises else 0), tops[target] + _PADDING
            path = f"M{side} {start} h{(lane * _LANE)} V{end} H{side}"
            tip = f"M{side} {end} l{7 if lane > 0 else -7} -4 v8 z"
        colour, dashes = _COLOURS.get(label, _PLAIN), ' stroke-dasharray="4 3"' if raises else ""
        shapes.append(f'<path d="{path}" fill="none" stroke="{colour}"{dashes}/><path d="{tip}" fill="{colour}"/>')

    width = right + _LANE * (max(ahead.values(), default=0) + 1)
    size = f'width="{width}" height="{bottoms[-1] + _PADDING}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="monospace" font-size="12">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *shapes, "</svg>"])
