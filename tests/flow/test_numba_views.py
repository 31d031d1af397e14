"""`jitney.core.bytecode`, `byteflow` and `controlflow`."""

import copy
import dis
import random

import pytest
from flow_tools import define

from jitney.core import bytecode, byteflow, controlflow

SOURCE = """
K = 2
def f(a, n=3):
    s = 0
    for i in range(n):
        s += i if a else K
    try:
        g = lambda: len(a)
    except Exception:
        g = None
    return s, g
"""


def bytecode_of(source, module=bytecode):
    return module.ByteCode(module.FunctionIdentity.from_function(define(source)))


def random_graph(kind, seed):
    """Edges go forward, or back to a node that lies on every path, so that all loops are natural."""
    generator, graph = random.Random(seed), kind()
    for node in range(12):
        graph.add_node(node)
    for node in range(11):
        for target in generator.choices(range(node + 1, min(node + 4, 12)), k=generator.choice([0, 1, 2, 2, 2])):
            graph.add_edge(node, target, (node, target))
    graph.set_entry_point(0)
    forward = copy.deepcopy(graph)
    forward.process()
    for node in generator.choices(sorted(forward.nodes()), k=3):
        if headers := sorted(forward.dominators()[node] - {0}):
            graph.add_edge(node, generator.choice(headers))
    graph.process()
    return graph


def facts(graph):
    nodes = sorted(graph.nodes())
    return {
        "nodes": (nodes, graph.dead_nodes(), graph.exit_points(), graph.backbone()),
        "edges": [(dict(graph.successors(n)), dict(graph.predecessors(n))) for n in nodes],
        "dominators": (graph.dominators(), graph.immediate_dominators(), graph.post_dominators()),
        "tree": [(graph.dominator_tree()[n], graph.dominance_frontier()[n]) for n in nodes],
        "loops": {header: tuple(loop) for header, loop in graph.loops().items()},
        "nesting": [[loop.header for loop in graph.in_loops(n)] for n in nodes],
    }


def test_graphs_agree_with_numba():
    peer = pytest.importorskip("numba.core.controlflow")
    for seed in range(300):
        assert facts(random_graph(controlflow.CFGraph, seed)) == facts(random_graph(peer.CFGraph, seed)), seed


def test_graph_follows_changes_and_survives_copying():
    graph = controlflow.CFGraph()
    for node in "abc":
        graph.add_node(node)
    graph.add_edge("a", "b")
    graph.add_edge("b", "c")
    with pytest.raises(RuntimeError, match="no entry point"):
        graph.process()
    graph.set_entry_point("a")
    graph.process()
    assert graph.backbone() == set("abc") and copy.deepcopy(graph) == graph
    graph.add_edge("a", "c")
    assert graph.backbone() == set("ac")
    graph.add_edge("c", "a")
    assert [graph.descendents(node) for node in "abc"] == [set("bc"), set("c"), set()]
    with pytest.raises(ValueError, match="no node 'd'"):
        graph.add_edge("a", "d")


def test_bytecode_agrees_with_numba():
    peer = pytest.importorskip("numba.core.bytecode")
    ours, theirs = bytecode_of(SOURCE), bytecode_of(SOURCE, peer)
    assert (ours.dump(), ours.labels) == (theirs.dump(), theirs.labels)
    for name in ("func_name", "modname", "filename", "firstlineno", "pysig", "is_generator", "arg_count", "arg_names"):
        assert getattr(ours.func_id, name) == getattr(theirs.func_id, name)


def test_bytecode():
    code = bytecode_of(SOURCE)
    expected = [(i.offset + 2, i.opname, i.arg) for i in dis.get_instructions(code.func_id.code)]
    assert [(i.offset, i.opname, i.arg) for i in code] == [(0, "NOP", None), *expected]
    assert all(inst.get_jump_target() in code for inst in code if inst.is_jump)
    assert code.get_used_globals() == {"range": range, "K": 2, "len": len, "Exception": Exception}
    assert all(code.find_exception_entry(entry.start) == entry for entry in code.exception_entries)
    assert code.func_id.derive().unique_name != code.func_id.unique_name


def test_flow():
    flow = byteflow.Flow(bytecode_of(SOURCE))
    flow.run()
    infos, view = byteflow.AdaptDFA(flow).infos, byteflow.AdaptCFA(flow)
    assert infos.keys() == view.graph.nodes() == {block.offset for block in view.iterliveblocks()}
    assert len(infos) == len(flow.graph.blocks)
    (loop,) = view.graph.loops().values()
    assert 0 in view.backbone and loop.header in view.graph.backbone() - view.backbone
    (phi,), (same_phi,) = (
        info.outgoing_phis for label, info in infos.items() if label in loop.body and info.outgoing_phis
    )
    assert phi == same_phi
    guarded = [(label, info.active_try_block) for label, info in infos.items() if info.active_try_block]
    assert guarded and all(region["end"] in dict(view.graph.successors(label)) for label, region in guarded)
