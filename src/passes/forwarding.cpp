#include "passes/forwarding.h"

#include "passes/checks.h"

#include <algorithm>

namespace jitney::passes {
namespace {

using namespace ir;

/// Keeps the search linear.
constexpr size_t most_remembered = 32;

struct Known {
  Access access;
  Value content;
};

/// Drops the stores that a later one in the block covers before anything can see them.
bool drop_covered_stores(Function& function, const Aliasing& aliasing, BlockId block) {
  std::vector<InstructionId>& list = function.blocks[block].instructions;
  std::vector<Access> covering;
  const size_t size = list.size();
  for (size_t position = size; position-- > 0;) {
    const Instruction& instruction = function.instruction(list[position]);
    const std::optional<Access> access = access_of(function, instruction);
    if (!access) {
      if (instruction.effects() & (reads | raises)) covering.clear();
    } else if (!access->is_store) {
      std::erase_if(covering, [&](const Access& later) {
        return instruction.op != Op::load || aliasing.may_overlap(later, *access, block);
      });
    } else if (instruction.op == Op::store && access->rep != Rep::ref) {
      auto covers = [&](const Access& later) { return later.address == access->address && later.rep == access->rep; };
      if (std::ranges::any_of(covering, covers))
        list.erase(list.begin() + static_cast<ptrdiff_t>(position));
      else if (covering.size() < most_remembered)
        covering.push_back(*access);
    }
  }
  return list.size() < size;
}

} // namespace

bool forward_loads(Function& function, const LoopAnalysis& loops, const Aliasing& aliasing) {
  bool changed = false;
  std::vector<std::vector<Known>> at_end(function.blocks.size());
  for (BlockId block : loops.tree.order()) {
    std::vector<Known>& known = at_end[block];
    if (loops.incoming(block).size() == 1) known = at_end[loops.incoming(block)[0].from];
    for (InstructionId id : function.blocks[block].instructions) {
      Instruction& instruction = function.instruction(id);
      if (is_opaque(instruction) && (instruction.effects() & writes)) known.clear();
      const std::optional<Access> access = access_of(function, instruction);
      if (!access) continue;
      if (access->is_store)
        std::erase_if(known, [&](const Known& each) { return aliasing.may_overlap(each.access, *access, block); });
      if ((instruction.op != Op::load && instruction.op != Op::store) || access->rep == Rep::ref) continue;
      const auto same = std::ranges::find_if(known, [&](const Known& each) {
        return each.access.address == access->address && each.access.rep == access->rep;
      });
      if (same != known.end()) {
        replace_by(function, instruction, same->content);
        changed = true;
        continue;
      }
      if (known.size() == most_remembered) known.erase(known.begin());
      known.push_back({*access, access->is_store ? instruction.operands[2] : instruction.result()});
    }
    changed |= drop_covered_stores(function, aliasing, block);
  }
  return changed;
}

} // namespace jitney::passes
