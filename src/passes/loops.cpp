#include "passes/loops.h"

#include "ir/builder.h"

#include <algorithm>
#include <utility>

namespace jitney::passes {

using namespace ir;

bool has_loops(const Function& function) {
  for (BlockId block = 0; block < function.blocks.size(); ++block)
    if (std::ranges::any_of(function.blocks[block].edges, [&](const Edge& edge) { return edge.target <= block; }))
      return true;
  return false;
}

void add_preheaders(Function& function) {
  const DominatorTree tree(function.successors(), 0);
  const LoopForest forest(tree);
  for (const Loop& loop : forest.loops()) {
    std::vector<BlockId> entries;
    for (BlockId before : tree.predecessors()[loop.header])
      if (!tree.dominates(loop.header, before)) entries.push_back(before);
    if (entries.size() == 1 && function.blocks[entries[0]].edges.size() == 1) continue;
    const BlockId preheader = function.add_block();
    std::vector<Value> arguments;
    for (BlockId entry : entries)
      for (Edge& edge : function.blocks[entry].edges)
        if (edge.target == loop.header) {
          edge.target = preheader;
          if (entries.size() == 1) arguments = std::exchange(edge.arguments, {});
        }
    if (entries.size() > 1)
      for (Value parameter : function.blocks[loop.header].parameters) {
        arguments.push_back(function.add_parameter(preheader, function.rep(parameter)));
        function.set_lanes(arguments.back(), function[parameter].lanes);
        if (function[parameter].is_extent) function.mark_extent(arguments.back());
      }
    Builder(function, preheader).jump(loop.header, std::move(arguments));
  }
}

LoopAnalysis::LoopAnalysis(const Function& function)
    : function(function), tree(function.successors(), 0), forest(tree), incoming_(function.blocks.size()),
      positions_(function.value_count()) {
  for (BlockId id : tree.order()) {
    const Block& block = function.blocks[id];
    for (uint32_t k = 0; k < block.parameters.size(); ++k) positions_[block.parameters[k].id] = k;
    for (const Edge& edge : block.edges) incoming_[edge.target].push_back({id, &edge});
  }
  for (uint32_t loop = 0; loop < loops().size(); ++loop) counted_.push_back(recognise(loop));
}

uint32_t LoopAnalysis::headed_by(BlockId block) const {
  const uint32_t loop = forest.loop_of(block);
  return loop != no_node && loops()[loop].header == block ? loop : no_node;
}

bool LoopAnalysis::has_one_exit(uint32_t loop) const {
  return std::ranges::all_of(std::span(loops()[loop].nodes).subspan(1), [&](BlockId block) {
    return std::ranges::all_of(function.blocks[block].edges,
                               [&](const Edge& edge) { return forest.contains(loop, edge.target); });
  });
}

bool LoopAnalysis::always_runs(BlockId block, uint32_t loop) const {
  return std::ranges::all_of(loops()[loop].latches, [&](BlockId latch) { return tree.dominates(block, latch); });
}

std::optional<CountedLoop> LoopAnalysis::recognise(uint32_t loop) const {
  const BlockId header = loops()[loop].header;
  const Instruction& test = function.terminator(header);
  if (test.op != Op::loop) return std::nullopt;
  const Value counter = test.operands[0];
  if (function.definition(counter) || function.block_of(counter) != header || is_defined_in(test.operands[1], loop) ||
      forest.contains(loop, function.blocks[header].edges[1].target))
    return std::nullopt;
  for (const Incoming& latch : std::span(incoming_[header]).subspan(1)) {
    const Instruction* step = function.definition(argument(latch, counter), Op::add);
    if (!step || step->operands[0] != counter || function.as_integer(step->operands[1]) != 1) return std::nullopt;
  }
  return CountedLoop{counter, argument(incoming_[header][0], counter), test.operands[1]};
}

} // namespace jitney::passes
