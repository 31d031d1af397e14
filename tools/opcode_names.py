"""Write src/bytecode/opcode_names.inc from the `opcode` module of each supported interpreter.

Usage: python tools/opcode_names.py python3.10 python3.11 ... (oldest first)
"""

import subprocess
import sys
import textwrap
from pathlib import Path

QUERY = """
import opcode, sys
names = {n: name for name, n in opcode.opmap.items() if n < 256 and not name.startswith("INSTRUMENTED")}
print(sys.version_info.minor, *(names.get(n, "-") for n in range(256)))
"""


def row(interpreter: str) -> str:
    minor, names = subprocess.check_output([interpreter, "-c", QUERY], text=True).split(maxsplit=1)
    lines = textwrap.wrap(names.rstrip("- \n"), 116, break_on_hyphens=False)
    return f"// 3.{minor}\n" + "\n".join(f'"{line} "' for line in lines) + ",\n"


if __name__ == "__main__":
    header = (
        "// Written by tools/opcode_names.py. The names of each version's opcodes in order; '-' is an unused number.\n"
    )
    target = Path(__file__).parent.parent / "src/bytecode/opcode_names.inc"
    target.write_text(header + "".join(map(row, sys.argv[1:])))
