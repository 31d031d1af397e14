#include "passes/splitting.h"

#include <algorithm>
#include <utility>

namespace jitney::passes {

using namespace ir;

BlockId split_around(Function& function, InstructionId id) {
  const BlockId after = function.add_block();
  Block& before = function.blocks[function.instruction(id).block];
  const auto position = std::ranges::find(before.instructions, id);
  function.blocks[after].instructions.assign(position + 1, before.instructions.end());
  before.instructions.erase(position, before.instructions.end());
  function.blocks[after].edges = std::exchange(before.edges, {});
  for (InstructionId moved : function.blocks[after].instructions) function.instruction(moved).block = after;
  return after;
}

} // namespace jitney::passes
