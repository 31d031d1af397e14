#include "ir/analysis.h"

#include "support/hash.h"

#include <algorithm>

namespace jitney::ir {

std::vector<bool> live_values(const Function& function) {
  std::vector<bool> live(function.value_count());
  std::vector<Value> work;
  auto mark = [&](Value value) {
    if (live[value.id]) return;
    live[value.id] = true;
    work.push_back(value);
  };
  std::vector<std::vector<const Edge*>> incoming(function.blocks.size());
  std::vector<uint32_t> position(function.value_count());
  for (BlockId id : reverse_post_order(function.successors(), 0)) {
    const Block& block = function.blocks[id];
    for (uint32_t k = 0; k < block.parameters.size(); ++k) position[block.parameters[k].id] = k;
    for (const Edge& edge : block.edges) incoming[edge.target].push_back(&edge);
    for (InstructionId instruction : block.instructions)
      if (function.instruction(instruction).is_observable())
        std::ranges::for_each(function.instruction(instruction).operands, mark);
  }
  while (!work.empty()) {
    const Value value = work.back();
    work.pop_back();
    if (const Instruction* definition = function.definition(value))
      std::ranges::for_each(definition->operands, mark);
    else if (!function.is_constant(value))
      for (const Edge* edge : incoming[function.block_of(value)]) mark(edge->arguments[position[value.id]]);
  }
  return live;
}

bool is_repeatable(const Instruction& instruction) {
  return (instruction.effects() & (reads | writes | allocates | terminates)) == 0 && instruction.op != Op::poll;
}

uint64_t hash_of(const Instruction& instruction) {
  uint64_t hash = mix(static_cast<uint64_t>(instruction.op), instruction.immediate);
  for (Value operand : instruction.operands) hash = mix(hash, operand.id);
  return hash;
}

bool do_the_same(const Instruction& a, const Instruction& b) {
  return a.op == b.op && a.flags == b.flags && a.immediate == b.immediate && a.operands == b.operands &&
         a.text == b.text;
}

bool may_share_memory(const Function& function, Value owner, Value other_owner) {
  if (function.is_constant(owner) || function.is_constant(other_owner)) return false;
  if (owner == other_owner) return true;
  // A new buffer differs from all that existed before it.
  const Instruction* later = function.definition({std::max(owner.id, other_owner.id)});
  return !later || (later->effects() & allocates) == 0;
}

} // namespace jitney::ir
