"""Every version's bytecode gives one text, all valid code is accepted, and malformed code is refused."""

import dis
import os
import random
import sys
import textwrap

import pytest
from flow_tools import code_objects, core, define, library_files, verify, walk

from jitney import flow

TEXTS = {
    "def f(a, i): a[i:] = a.g(+i, k=None)": """
        b0:
          %0 = load_variable a
          %1 = load_attribute g %0
          %2 = load_variable i
          %3 = unary + %2
          %4 = load_const None
          %5 = load_const ('k',)
          %6 = call_keywords %1, %3, %4, %5
          %7 = load_variable a
          %8 = load_variable i
          %9 = load_const None
          %10 = build_slice %8, %9
          store_item %7, %10, %6
          %11 = load_const None
          return %11
    """,
    "def f(a, b): return g(a, a or b)": """
        b0:
          %0 = load_global g
          %1 = load_variable a
          %2 = load_variable a
          branch %2 -> b2(%2), b1
        b1:
          %3 = load_variable b
          jump -> b2(%3)
        b2(%4):
          %5 = call %0, %1, %4
          return %5
    """,
    "def f(a):\n for x in a:\n  if x is None: yield x": """
        b0:
          %0 = load_variable a
          %1 = get_iterator %0
          jump -> b1
        b1:
          %2 = next_item %1 -> b2, b4
        b2:
          store_variable x %2
          %3 = load_variable x
          %4 = load_const None
          %5 = is %3, %4
          branch %5 -> b3, b1
        b3:
          %6 = load_variable x
          %7 = yield %6
          jump -> b1
        b4:
          %8 = load_const None
          return %8
    """,
    "def f(a):\n try: return a()\n except E: return 1": """
        b0: raises -> b1
          %0 = load_variable a
          %1 = call %0
          return %1
        b1: raises -> b4
          %2 = caught
          %3 = push_handled %2
          %4 = load_global E
          %5 = match_exception %2, %4
          branch %5 -> b2, b3
        b2:
          pop_handled %3
          %6 = load_const 1
          return %6
        b3: raises -> b4
          reraise %2
        b4:
          %7 = caught
          pop_handled %3
          reraise %7
    """,
    "def f(a): return lambda x=a: a": """
        b0:
          %0 = load_variable a
          %1 = build_tuple %0
          %2 = load_cell a
          %3 = build_tuple %2
          %4 = load_const <code <lambda>>
    """,
}

UNCOMPILED = """
import a.b as c
from d import *
class E(F, k=1):
    x: int = 1
    async def g(self):
        global h
        async with self as i, super().j():
            async for k in i:
                h = [await m async for m in k if m]
                yield h
    def n(self):
        del self.o
        return (yield from self)
"""


@pytest.mark.parametrize("source", TEXTS)
def test_text_is_the_same_in_every_version(source):
    assert str(flow.analyse(define(source))).startswith(textwrap.dedent(TEXTS[source]).strip())


def test_a_comprehension_does_not_keep_its_variable_alive():
    function = define("def f(c):\n if c: x = 1\n return [x for x in c]")
    assert not any("x" in block.live for block in flow.analyse(function).blocks[:3])


def test_what_a_handler_reads_is_live():
    graph = flow.analyse(define("def f(a, b):\n try: a = g()\n except E: return a"))
    assert graph.blocks[0].live == ("a",)


def test_positions_are_cpythons():
    for code in code_objects(library_files()[0]) + list(walk(compile(UNCOMPILED, "", "exec"))):
        lines = {offset: line for start, end, line in code.co_lines() for offset in range(start, end, 2)}
        spans = list(code.co_positions()) if hasattr(code, "co_positions") else None
        for block in flow.analyse(code).blocks:
            for instruction in block.instructions:
                assert instruction.line == lines[instruction.offset]
                assert instruction.column == (spans and spans[instruction.offset // 2][2])
                assert instruction.opname == dis.opname[code.co_code[instruction.offset]]


@pytest.mark.parametrize(
    ("version", "source"),
    [
        ((3, 10), UNCOMPILED),
        ((3, 10), "match a:\n case {1: b, **c} | [b, *c]: pass"),
        ((3, 11), "for a in b:\n try: c()\n except* D as e: raise\n except* F: pass\n finally: g()"),
        ((3, 12), "type A[T: int, *U, **P] = T\nclass B[T]:\n c = [d for d in e]\n def f[V](self, g: T = c): pass"),
        ((3, 13), "def f[T = int](): pass"),
        ((3, 14), "t'{a!r:>{b}} {c}'"),
        ((3, 15), "lazy import a\n[*b for b in c], {**b for b in c}, (*b for b in c)"),
    ],
)
def test_accepts_what_the_compiler_refuses(version, source):
    if sys.version_info < version:
        pytest.skip("newer syntax")
    module = compile(source, "", "exec")
    for code in walk(module):
        verify(code)
    assert "other " in str(flow.analyse(module))


def test_accepts_the_standard_library():
    """Set JITNEY_TEST_WHOLE_STDLIB=1 to check all of it."""
    files = library_files()
    if not os.environ.get("JITNEY_TEST_WHOLE_STDLIB"):
        files = random.Random(1).sample(files, 60)
    faults, count = [], 0
    for path in files:
        for code in code_objects(path):
            count += 1
            try:
                verify(code)
            except (ValueError, RuntimeError) as error:
                faults.append(f"{code}: {error}")
    print(count, "code objects")
    assert count > 100
    assert not faults


@pytest.mark.parametrize(
    "statement", ["x{0} = a + {0}", "if a > {0}: a = b or {0}", "for i in a: b += i", "try: a()\n except E: b = {0}"]
)
def test_accepts_long_functions(statement):
    function = define("def f(a, b):\n" + "".join(f" {statement.format(k)}\n" for k in range(1000)))
    verify(function.__code__)
    assert sum(len(block.instructions) for block in flow.analyse(function).blocks) > 3000


def test_mutated_bytecode_is_refused_or_keeps_every_guarantee():
    generator = random.Random(2)
    codes = [code for source in (*TEXTS, UNCOMPILED) for code in walk(compile(source, "", "exec"))]
    opcodes = [number for number in dis.opmap.values() if number < 256]
    refused = 0
    for _ in range(20_000):
        code = generator.choice(codes)
        instructions, table = bytearray(code.co_code), bytearray(getattr(code, "co_exceptiontable", b""))
        for _ in range(generator.randint(1, 3)):
            part = generator.choice([instructions, instructions, instructions, table or instructions])
            byte = generator.choice([generator.choice(opcodes), generator.randrange(8), generator.choice(part)])
            part[generator.randrange(len(part))] = byte
        try:
            core.verify(code, bytes(instructions), bytes(table))
        except ValueError as error:
            assert str(error).startswith("malformed bytecode: ")
            refused += 1
    assert 5_000 < refused < 20_000


@pytest.mark.parametrize(
    ("opname", "fault"), [(None, "no instruction"), ("NOP", "runs past its end"), ("POP_TOP", "stack underflows")]
)
def test_malformed_bytecode_names_its_fault(opname, fault):
    with pytest.raises(ValueError, match=fault):
        core.verify(verify.__code__, bytes([dis.opmap[opname], 0] if opname else []), b"")
