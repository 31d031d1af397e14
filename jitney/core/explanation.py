"""What `explain` gives: source code, with the types that the compiler found and what it made of each line."""

from __future__ import annotations

import html
import linecache
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from types import CodeType, FunctionType
from typing import Any

from jitney._core import insight
from jitney.core.types import from_native

_GAIN, _COST, _PLAIN = "#2a9d4b", "#d9730d", "inherit"
#: In the order that they are shown in. Others come last.
_COLOURS = {
    **dict.fromkeys(["parallel", "vectorised", "in lanes", "unrolled", "fused", "guarded", "on the stack"], _GAIN),
    **dict.fromkeys(["not parallel", "not vectorised", "not fused", "allocates", "checks"], _COST),
    "calls": _PLAIN,
}
_RANKS = {outcome: rank for rank, outcome in enumerate(_COLOURS)}


@dataclass
class Line:
    number: int
    source: str
    #: The type of each variable that it assigns to.
    types: dict[str, str] = field(default_factory=dict)
    #: Pairs of an outcome, such as "vectorised", and how or why.
    remarks: list[tuple[str, str]] = field(default_factory=list)


@dataclass
class Section:
    """The function for one signature, or the lines of one of its callees that there is something to say about."""

    title: str
    lines: list[Line]


class Explanation:
    """Shows itself as text, and in a notebook as HTML. `sections` has the same as data."""

    def __init__(self, function: FunctionType, reports: Sequence[list[Section]]) -> None:
        self.sections = [section for report in reports for section in report] or [
            Section(f"{function.__qualname__} has not been compiled yet: call it, or name a signature", [])
        ]

    @staticmethod
    def listen(dispatcher: Any, parameters: Sequence[Any]) -> list[Section]:
        """Compile it once more for these of the compiler's types, and sort what is said by function and line."""
        function = dispatcher.py_func
        code = function.__code__
        result, assignments, remarks = insight.explain(dispatcher, parameters)

        def new_line(filename: str, number: int) -> Line:
            namespace = function.__globals__ if filename == code.co_filename else None
            return Line(number, linecache.getline(filename, number, namespace).rstrip())

        last = max(_line_numbers(code), default=code.co_firstlineno)
        own = {number: new_line(code.co_filename, number) for number in range(code.co_firstlineno, last + 1)}
        # A loop is compiled until its types settle, so the last one wins.
        for number, name, type_name in assignments:
            own.get(number, own[code.co_firstlineno]).types[name] = type_name
        callees: dict[tuple[str, str], dict[int, Line]] = {}
        for filename, name, number, outcome, detail in sorted(dict.fromkeys(remarks), key=_rank):
            lines = own if filename == code.co_filename and number in own else callees.setdefault((filename, name), {})
            lines.setdefault(number, new_line(filename, number)).remarks.append((outcome, detail))

        arguments = ", ".join(str(from_native(each)) for each in parameters)
        return [
            Section(f"{function.__qualname__}({arguments}) -> {result}", list(own.values())),
            *(
                Section(f"which calls {name} in {filename}", [lines[number] for number in sorted(lines)])
                for (filename, name), lines in callees.items()
            ),
        ]

    def text(self, remarks: bool = True) -> str:
        """As `str` gives it, or with the types alone."""
        rows = []
        for section in self.sections:
            if not remarks and not any(line.types for line in section.lines) and section is not self.sections[0]:
                continue
            rows.append(f"# {section.title}")
            for line in section.lines:
                rows.append(f"{line.number:4} {line.source}{_comment(line)}".rstrip())
                rows += [f"     {_indent(line)}^ {_sentence(*remark)}" for remark in line.remarks if remarks]
        return "\n".join(rows)

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        rows = []
        for section in self.sections:
            rows.append(f"<b>{html.escape(section.title)}</b>")
            for line in section.lines:
                number, types = (_span("opacity:0.6", text) for text in (f"{line.number:4} ", _comment(line)))
                rows.append(number + html.escape(line.source) + types)
                for outcome, detail in line.remarks:
                    style = f"color:{_COLOURS.get(outcome, _PLAIN)};font-style:italic"
                    rows.append(_span(style, f"     {_indent(line)}^ {_sentence(outcome, detail)}"))
        return "<pre>" + "\n".join(rows) + "</pre>"


def _line_numbers(code: CodeType) -> Iterator[int]:
    yield from (line for _, _, line in code.co_lines() if line)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _line_numbers(constant)


def _rank(remark: tuple[str, str, int, str, str]) -> int:
    return _RANKS.get(remark[3], len(_RANKS))


def _comment(line: Line) -> str:
    return "  # " + ", ".join(f"{name}: {type_name}" for name, type_name in line.types.items()) if line.types else ""


def _indent(line: Line) -> str:
    return line.source[: len(line.source) - len(line.source.lstrip())]


def _sentence(outcome: str, detail: str) -> str:
    return f"{outcome}: {detail}" if detail else outcome


def _span(style: str, text: str) -> str:
    return f'<span style="{style}">{html.escape(text)}</span>' if text else ""
