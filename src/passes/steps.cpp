#include "passes/passes.h"

#include <algorithm>

namespace jitney::passes {

using namespace ir;

void step_counters_last(Function& function) {
  for (Block& block : function.blocks) {
    if (block.edges.size() != 1 || function.terminator(block.edges[0].target).op != Op::loop) continue;
    std::vector<InstructionId>& list = block.instructions;
    for (Value next : block.edges[0].arguments) {
      const Instruction* step = function.definition(next, Op::add);
      if (!step || step->operands[0] != function.terminator(block.edges[0].target).operands[0]) continue;
      const auto position = std::ranges::find(list, function[next].owner);
      auto uses_it = [&](InstructionId id) { return std::ranges::count(function.instruction(id).operands, next) > 0; };
      if (position != list.end() && std::none_of(position, list.end(), uses_it))
        std::rotate(position, position + 1, list.end() - 1);
    }
  }
}

} // namespace jitney::passes
