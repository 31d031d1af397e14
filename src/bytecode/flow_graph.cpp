#include "bytecode/flow_graph.h"

#include "bytecode/stages.h"

namespace jitney::bytecode {

FlowGraph analyse_flow(const Code& code) {
  FlowGraph graph = translate(code);
  if (graph.blocks.size() > 1) {
    const std::vector<uint32_t> order = reverse_post_order(adjacency(graph), 0);
    prune_phis(graph, order);
    merge_blocks(graph, order);
    order_blocks(graph);
  }
  compute_liveness(graph, code);
  return graph;
}

Adjacency adjacency(const FlowGraph& graph) {
  Adjacency successors(graph.blocks.size());
  for (size_t index = 0; index < successors.size(); ++index) {
    const Block& block = graph.blocks[index];
    successors[index].reserve(block.successors.size() + block.handler.has_value());
    for_each_edge(block, [&](const Edge& edge) { successors[index].push_back(edge.target); });
  }
  return successors;
}

} // namespace jitney::bytecode
