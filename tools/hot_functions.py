"""Write cmake/hot-functions.txt: the functions that compiling a small loop runs, for the linker to keep together.

It needs valgrind and `make build STRIP=false`. A name that has gone stale costs nothing but a little memory.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAM = """
import jitney, numpy
jitney.njit(lambda x: x + 1, cache=False)(1)
jitney.njit(lambda a: a * 2.0, cache=False)(numpy.ones(9))
"""


def main() -> None:
    with tempfile.NamedTemporaryFile("r") as profile:
        options = ["--tool=callgrind", "--demangle=no", "--compress-strings=no", f"--callgrind-out-file={profile.name}"]
        subprocess.run(["valgrind", "--quiet", *options, sys.executable, "-c", PROGRAM], check=True)
        entries = re.findall(r"^(ob|fn)=(.*)", profile.read(), re.MULTILINE)
    names, is_ours = set(), False
    for kind, name in entries:
        if kind == "ob":
            is_ours = "jitney/_core" in name
        elif is_ours and name.startswith("_Z") and not re.search("jitney|nanobind", name):
            names.add(name.partition("'")[0])
    heading = "# Written by tools/hot_functions.py. Jitney's own functions lie together already.\n"
    Path(__file__).parents[1].joinpath("cmake/hot-functions.txt").write_text(heading + "\n".join(sorted(names)) + "\n")


if __name__ == "__main__":
    main()
