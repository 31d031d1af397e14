"""Numba's control-flow graph, on the compiler's dominator and loop analysis."""

from __future__ import annotations

import pprint
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from jitney._core import flow as core

if TYPE_CHECKING:
    from jitney.core.bytecode import ByteCode

Node = Hashable


class Loop(NamedTuple):
    """Loops are equal if their headers are."""

    entries: set[Node]
    exits: set[Node]
    header: Node
    body: set[Node]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Loop) and self.header == other.header

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.header)


class _Results:
    """What follows from the edges and the entry, each part worked out when it is first asked for."""

    def __init__(self, edges: dict[Node, dict[Node, Any]], entry: Node) -> None:
        self.edges = edges
        self.nodes = list(edges)
        number = {node: index for index, node in enumerate(edges)}
        self.dominance = core.Dominance([[number[n] for n in targets] for targets in edges.values()], number[entry])
        self.indices: list[int] = self.dominance.order()
        #: The reachable nodes in reverse post-order, each with its place in that order.
        self.rank = {self.nodes[index]: place for place, index in enumerate(self.indices)}

    def named(self, indices: Iterable[int]) -> set[Node]:
        return {self.nodes[index] for index in indices}

    def sets(self, lists: list[list[int]]) -> dict[Node, set[Node]]:
        return {self.nodes[index]: self.named(lists[index]) for index in self.indices}

    def ancestors(self, parents: list[int | None]) -> dict[Node, set[Node]]:
        def climb(index: int | None) -> Iterator[int]:
            while index is not None:
                yield index
                index = parents[index]

        return {self.nodes[index]: self.named(climb(index)) for index in self.indices}

    @cached_property
    def predecessors(self) -> dict[Node, set[Node]]:
        return self.sets(self.dominance.predecessors())

    @cached_property
    def frontiers(self) -> dict[Node, set[Node]]:
        return self.sets(self.dominance.frontiers())

    @cached_property
    def dominators(self) -> dict[Node, set[Node]]:
        return self.ancestors(self.dominance.parents())

    @cached_property
    def post_dominators(self) -> dict[Node, set[Node]]:
        return self.ancestors(self.dominance.post_parents())

    @cached_property
    def parents(self) -> dict[Node, Node]:
        parents = self.dominance.parents()
        return {self.nodes[k]: self.nodes[k if parents[k] is None else parents[k]] for k in self.indices}

    @cached_property
    def children(self) -> dict[Node, set[Node]]:
        children: dict[Node, set[Node]] = {node: set() for node in self.rank}
        for node, parent in self.parents.items():
            if node != parent:
                children[parent].add(node)
        return children

    @cached_property
    def loops(self) -> dict[Node, Loop]:
        """Outer loops come first."""
        loops = {}
        for index, members, _, exits, _ in self.dominance.loops():
            header, body = self.nodes[index], self.named(members)
            loops[header] = Loop(self.predecessors[header] - body, self.named(exits), header, body)
        return loops

    @cached_property
    def enclosing_loops(self) -> dict[Node, list[Loop]]:
        enclosing: dict[Node, list[Loop]] = {node: [] for node in self.rank}
        for loop in reversed(self.loops.values()):
            for node in loop.body:
                enclosing[node].append(loop)
        return enclosing


class CFGraph:
    """A directed graph of hashable nodes. Add nodes, edges and an entry point, call `process`, then query it."""

    def __init__(self) -> None:
        self._edges: dict[Node, dict[Node, Any]] = {}
        self._entry: Node = None
        self._dead: set[Node] = set()

    @classmethod
    def _from_reachable(cls, edges: dict[Any, dict[Any, Any]], entry: Node) -> CFGraph:
        graph = cls()
        graph._edges, graph._entry = edges, entry
        return graph

    def add_node(self, node: Node) -> None:
        self._edges.setdefault(node, {})
        self._forget()

    def add_edge(self, src: Node, dest: Node, data: Any = None) -> None:
        self._require(src, dest)
        self._edges[src][dest] = data
        self._forget()

    def set_entry_point(self, node: Node) -> None:
        self._require(node)
        self._entry = node
        self._forget()

    def process(self) -> None:
        """Drop the nodes that the entry point does not reach."""
        reached = self._results.rank
        self._dead = self._edges.keys() - reached
        self._edges = {node: targets for node, targets in self._edges.items() if node in reached}

    def _require(self, *nodes: Node) -> None:
        for node in nodes:
            if node not in self._edges:
                raise ValueError(f"the graph has no node {node!r}")

    def _forget(self) -> None:
        vars(self).pop("_results", None)

    @cached_property
    def _results(self) -> _Results:
        if self._entry not in self._edges:
            raise RuntimeError("the graph has no entry point")
        return _Results(self._edges, self._entry)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_results"}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, CFGraph):
            return NotImplemented
        return (self._entry, self._edges) == (other._entry, other._edges)

    def nodes(self) -> set[Node]:
        return set(self._edges)

    def dead_nodes(self) -> set[Node]:
        return self._dead

    def entry_point(self) -> Node:
        return self._entry

    def exit_points(self) -> set[Node]:
        return {node for node, targets in self._edges.items() if not targets}

    def successors(self, src: Node) -> Iterator[tuple[Node, Any]]:
        """Give each successor with its edge's data."""
        return iter(self._edges.get(src, {}).items())

    def predecessors(self, dest: Node) -> Iterator[tuple[Node, Any]]:
        """Give each predecessor with its edge's data."""
        if self._entry in self._edges and dest in self._results.rank:
            sources: Iterable[Node] = self._results.predecessors[dest]
        else:
            sources = [node for node, targets in self._edges.items() if dest in targets]
        return ((source, self._edges[source][dest]) for source in sources)

    def descendents(self, node: Node) -> set[Node]:
        """Give the nodes that `node` reaches without a back edge."""
        rank = self._results.rank
        found: set[Node] = set()
        pending = [node]
        while pending:
            source = pending.pop()
            new = {target for target in self._edges[source] if rank[target] > rank[source]} - found
            found |= new
            pending += new
        return found

    def dominators(self) -> dict[Node, set[Node]]:
        return self._results.dominators

    def post_dominators(self) -> dict[Node, set[Node]]:
        return self._results.post_dominators

    def immediate_dominators(self) -> dict[Node, Node]:
        """The entry point is its own."""
        return self._results.parents

    def dominator_tree(self) -> dict[Node, set[Node]]:
        return self._results.children

    def dominance_frontier(self) -> dict[Node, set[Node]]:
        return self._results.frontiers

    def backbone(self) -> set[Node]:
        """Give the nodes that every path from the entry point goes through."""
        return self.post_dominators()[self._entry]

    def loops(self) -> dict[Node, Loop]:
        """Give the natural loops by their headers."""
        return self._results.loops

    def in_loops(self, node: Node) -> list[Loop]:
        """Give the loops that hold `node`, innermost first."""
        return self._results.enclosing_loops.get(node, [])

    def topo_order(self) -> list[Node]:
        """Order the nodes so that only back edges lead to an earlier one."""
        return list(self._results.rank)

    def topo_sort(self, nodes: Iterable[Node], reverse: bool = False) -> Iterator[Node]:
        rank = self._results.rank
        return iter(sorted(rank.keys() & nodes, key=rank.__getitem__, reverse=reverse))

    def dump(self, file: IO[str] | None = None) -> None:
        sections = {
            "adjacency lists": {node: list(targets) for node, targets in self._edges.items()},
            "dominators": self.dominators(),
            "post-dominators": self.post_dominators(),
            "loops": self.loops(),
            "backbone": self.backbone(),
        }
        for title, content in sections.items():
            print(f"CFG {title}:\n{pprint.pformat(content)}", file=file)

    def render_dot(self, filename: str = "numba_cfg.dot") -> Any:
        """Give a `graphviz.Digraph`. Needs the `graphviz` package."""
        import graphviz

        picture = graphviz.Digraph(filename=filename)
        names = {node: str(index) for index, node in enumerate(self._edges)}
        for node, targets in self._edges.items():
            picture.node(names[node], graphviz.escape(str(node)))
            picture.edges((names[node], names[target]) for target in targets)
        return picture


class ControlFlowAnalysis:
    """Numba's older way to an `AdaptCFA`: after `run`, it has that class's attributes."""

    def __init__(self, bytecode: ByteCode) -> None:
        self.bytecode = bytecode

    def run(self) -> None:
        from jitney.core.byteflow import AdaptCFA, Flow

        flow = Flow(self.bytecode)
        flow.run()
        self._view = AdaptCFA(flow)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_view"), name)
