#include "bytecode/malformed.h"
#include "bytecode/stages.h"

namespace jitney::bytecode {
namespace {

bool goes_forward(const Adjacency& successors, std::span<const uint32_t> order, std::span<const uint32_t> place) {
  for (uint32_t node : order)
    for (uint32_t next : successors[node])
      if (place[next] <= place[node]) return false;
  return true;
}

/// Keeps the reverse post-order within each loop, but reserves room for a whole loop on meeting its header.
void place_loops(FlowGraph& graph, const Adjacency& successors, std::vector<uint32_t>& place) {
  const DominatorTree tree(successors, 0);
  const LoopForest forest(tree);
  std::vector<uint32_t> next_in_loop(forest.loops().size());
  uint32_t next_outside = 0;
  const auto next_in = [&](uint32_t loop) -> uint32_t& { return loop == no_node ? next_outside : next_in_loop[loop]; };
  for (uint32_t node : tree.order()) {
    const uint32_t index = forest.loop_of(node);
    if (index != no_node && forest.loops()[index].header == node) {
      const Loop& loop = forest.loops()[index];
      next_in(index) = next_in(loop.parent);
      graph.blocks[node].loop_end = next_in(loop.parent) += loop.nodes.size();
    }
    place[node] = next_in(index)++;
  }
  for (uint32_t node : tree.order())
    for (uint32_t next : successors[node])
      require(place[next] > place[node] || tree.dominates(next, node), "a loop has two entries");
}

void number_stack_values(FlowGraph& graph) {
  std::vector<StackValue> number(graph.stack_value_count);
  uint32_t count = 0;
  for (Block& block : graph.blocks) {
    for (StackValue& phi : block.phis) phi = number[phi] = count++;
    for (Instruction& instruction : block.instructions) {
      for (StackValue& input : instruction.inputs) input = number[input];
      for (StackValue& output : instruction.outputs) output = number[output] = count++;
    }
    for_each_edge(block, [&](Edge& edge) {
      for (StackValue& argument : edge.arguments) argument = number[argument];
    });
  }
  graph.stack_value_count = count;
}

} // namespace

void order_blocks(FlowGraph& graph) {
  const Adjacency successors = adjacency(graph);
  const std::vector<uint32_t> order = reverse_post_order(successors, 0);
  std::vector<uint32_t> place(successors.size());
  for (uint32_t k = 0; k < order.size(); ++k) place[order[k]] = k;
  if (!goes_forward(successors, order, place)) place_loops(graph, successors, place);

  std::vector<Block> blocks(order.size());
  for (uint32_t node : order) {
    for_each_edge(graph.blocks[node], [&](Edge& edge) { edge.target = place[edge.target]; });
    blocks[place[node]] = std::move(graph.blocks[node]);
  }
  graph.blocks = std::move(blocks);
  number_stack_values(graph);
}

} // namespace jitney::bytecode
