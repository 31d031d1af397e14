"""Writes the fuzzers' first inputs into a folder: this Python's bytecode, and the golden IR."""

import hashlib
import inspect
import sys
import sysconfig
from pathlib import Path
from types import CodeType

MODULES = ("contextlib.py", "dataclasses.py", "statistics.py", "traceback.py", "asyncio/tasks.py", "asyncio/streams.py")
#: What those modules lack.
RARE = """
def patterns(x):
    match x:
        case [1, *rest] | {"a": rest}: return rest
        case {"b": b, **rest}: return b
        case complex(real=0) if x: return [lambda: y for y in x]
async def asynchronous(x):
    async with x as y:
        async for z in y: yield f"{z!r:>{y}}"
"""


def code_objects(code):
    yield code
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from code_objects(each)


def bytecode_seeds():
    """In the layout of bytecode.cpp."""
    library = Path(sysconfig.get_path("stdlib"))
    for source in (RARE, *((library / name).read_bytes() for name in MODULES)):
        for code in code_objects(compile(source, "", "exec")):
            table = getattr(code, "co_exceptiontable", b"")
            captured = [code.co_varnames.index(name) for name in code.co_cellvars if name in code.co_varnames]
            header = [
                sys.version_info.minor - 10,
                bool(code.co_flags & (inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR)),
                bool(code.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR)),
                *(code.co_argcount, code.co_nlocals, sum(1 << k for k in captured)),
                *(len(code.co_cellvars) - len(captured), len(code.co_freevars)),
                *(len(code.co_names), len(code.co_consts), len(code.co_code) // 2, len(table)),
            ]
            if max(header) < 256:
                # Without a line table, mutations fall on what matters more.
                yield bytes(header) + code.co_code + table + (code.co_linetable if source is RARE else b"")


def ir_seeds():
    for path in (Path(__file__).parents[1] / "core" / "golden").glob("*.ir"):
        yield from path.read_bytes().split(b"; ---\n")


if __name__ == "__main__":
    for name, seeds in ("bytecode", bytecode_seeds()), ("ir", ir_seeds()):
        folder = Path(sys.argv[1], name)
        folder.mkdir(parents=True, exist_ok=True)
        for seed in seeds:
            (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
