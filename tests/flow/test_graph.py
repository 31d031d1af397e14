"""`jitney.flow` and `jitney flow`."""

import functools
import sys
import types
from xml.etree import ElementTree

import pytest
from flow_tools import define

from jitney import flow
from jitney.__main__ import main

NESTED = "def f(a):\n for i in a:\n  for j in a:\n   if j: a()\n   else: i()\n   j()\n return a"
AWKWARD = r"""def f(名前): return 名前('"\\l</text>&amp;\n\x00\ud800') if 名前 else 0x""" + "f" * 5000


def test_dominance_and_loops():
    graph = flow.analyse(define(NESTED))
    assert graph.successors == [[1], [2, 8], [3], [4, 1], [5, 6], [7], [7], [3], []]
    assert graph.predecessors[7] == [5, 6]
    assert graph.dominators == [None, 0, 1, 2, 3, 4, 4, 4, 1]
    assert graph.post_dominators == [1, 8, 3, 1, 7, 7, 7, 3, None]
    assert graph.frontiers == [[], [1], [1], [1, 3], [3], [7], [7], [3], []]
    assert graph.loops == [(1, [1, 2, 3, 4, 5, 6, 7], [3], [8], None), (3, [3, 4, 5, 6, 7], [7], [1], 0)]
    assert graph.dominates(3, 7) and not graph.dominates(5, 7)
    with pytest.raises(IndexError):
        graph.dominates(0, 9)


def test_regions():
    graph = flow.analyse(define("def f():\n with m:\n  w\n  try: t\n  except E: pass\n return r"))
    kind_of = {block: region.kind for region in graph.regions for block in region.blocks}
    loads = {
        instruction.argument: kind_of.get(index)
        for index, block in enumerate(graph.blocks)
        for instruction in block.instructions
        if instruction.op == "load_global"
    }
    assert loads == {"m": None, "w": "with", "t": "try", "E": "cleanup", "r": None}


def test_subjects():
    function = define(NESTED)
    wrappers = [types.MethodType(function, 1), staticmethod(function), functools.cache(function)]
    for subject in [function, function.__code__, types.SimpleNamespace(py_func=function), *wrappers]:
        assert flow.analyse(subject).code is function.__code__
    with pytest.raises(TypeError, match="not builtin_function_or_method"):
        flow.analyse(len)


def test_picture_holds_the_text():
    for source in (NESTED, AWKWARD):
        graph = flow.analyse(define(source))
        picture = ElementTree.fromstring(graph._repr_svg_().encode())
        assert [text.text for text in picture.findall("{*}text")] == [line.strip() for line in str(graph).splitlines()]
        assert len(picture.findall("{*}path")) == 2 * sum(map(len, graph.successors))


def test_dot_escapes_the_text():
    dot = flow.analyse(define(AWKWARD)).dot()
    assert r"""load_const '\"\\\\l</text>&amp;amp;\\n\\x00\\ud800'\l""" in dot
    assert 'b0 -> b1 [label="true"]' in dot


def test_command(capsys, monkeypatch, tmp_path):
    (tmp_path / "flow_sample.py").write_text("class A:\n def f(self): return self")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    main(["flow", "flow_sample:A.f"])
    assert capsys.readouterr().out == "b0:\n  %0 = load_variable self\n  return %0\n"
    main(["flow", "--dot", "flow_sample:A.f"])
    assert capsys.readouterr().out.startswith('digraph "f" {')
    for name, message in [("flow_sample:B", "no attribute 'B'"), ("flow_sample:A", "not type"), ("a b", "invalid")]:
        with pytest.raises(SystemExit):
            main(["flow", name])
        assert message in capsys.readouterr().err
