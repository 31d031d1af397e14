"""Source code with the types that the compiler found."""

import linecache
from collections.abc import Iterable
from types import FunctionType
from typing import Any


def annotated_source(
    function: FunctionType, args: Any, result: Any, assignments: Iterable[tuple[int, str, str]]
) -> str:
    """`assignments` has the line, name and type of each. Loops are compiled until types settle: the last wins."""
    code = function.__code__
    by_line: dict[int, dict[str, str]] = {}
    for line, name, type_name in assignments:
        by_line.setdefault(line, {})[name] = type_name
    last = max([code.co_firstlineno, *(line for _, _, line in code.co_lines() if line)])
    lines = [f"# {function.__qualname__}{args} -> {result}"]
    for number in range(code.co_firstlineno, last + 1):
        source = linecache.getline(code.co_filename, number, function.__globals__).rstrip()
        notes = ", ".join(f"{name}: {type_name}" for name, type_name in by_line.get(number, {}).items())
        lines.append(f"{number:4} {source}" + (f"  # {notes}" if notes else ""))
    return "\n".join(lines)
