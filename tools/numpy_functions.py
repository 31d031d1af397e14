"""Write docs/numpy-functions.md from tests/numpy_table."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from numpy_table import topics  # noqa: E402

INTRODUCTION = """\
# NumPy functions

Compiled code can call the functions below. Each example is tested against NumPy over dtypes, ranks, layouts, sizes and
edge values.

This page is written by `python tools/numpy_functions.py` from the rows in `tests/numpy_table/`. The same rows drive:

| Command | What it does |
|---|---|
| `pytest tests/test_numpy_table.py -k TOPIC` | Compares three combinations of types per example with NumPy. |
| `JITNEY_TABLE_SAMPLE=all pytest tests/test_numpy_table.py` | Compares every combination, or a given number of them. |
| `python benchmarks/numpy_functions.py` | Times each example beside NumPy and Numba. |
"""


def code_list(texts: list[str]) -> str:
    return ", ".join(f"`{text}`" for text in texts).replace("|", r"\|")


def page() -> str:
    lines = [INTRODUCTION]
    for topic in topics().values():
        lines += [f"## {topic.__doc__.splitlines()[0].rstrip('.')}", "", "| Names | Examples |", "|---|---|"]
        for row in topic.ROWS:
            note = f". {row.note}" if row.note else ""
            lines.append(f"| {code_list(row.names)} | {code_list(row.expressions)}{note} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    (ROOT / "docs" / "numpy-functions.md").write_text(page(), encoding="utf-8")
