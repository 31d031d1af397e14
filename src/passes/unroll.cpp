#include "ir/builder.h"
#include "passes/loops.h"
#include "passes/passes.h"
#include "passes/remarks.h"

namespace jitney::passes {
namespace {

using namespace ir;

constexpr int64_t most_iterations = 8;
/// For all the copies together. Up to four iterations may take more, as a vector would be mostly empty.
constexpr int64_t most_instructions = 80;
constexpr int64_t most_instructions_of_few = 320;

bool is_short(const LoopAnalysis& loops, uint32_t loop, int64_t count) {
  int64_t size = 0;
  loops.for_each_instruction(loop, [&](const Instruction&) { ++size; });
  return count <= most_iterations && count * size <= (count <= 4 ? most_instructions_of_few : most_instructions);
}

/// Puts a copy of one iteration before the loop, as often as it runs. `simplify` does the rest.
void unroll(Function& function, const LoopAnalysis& loops, uint32_t index) {
  const Loop& loop = loops.loops()[index];
  const BlockId preheader = loops.preheader(index);
  const int64_t count = *function.as_integer(loops.counted(index)->count);
  for (BlockId block : loop.nodes)
    if (loops.forest.loop_of(block) == index)
      std::erase_if(function.blocks[block].instructions,
                    [&](InstructionId id) { return function.instruction(id).op == Op::poll; });
  std::vector<BlockId> entering{preheader};
  for (int64_t k = 0; k < count; ++k) {
    const RegionCopy copy = copy_region(function, loop.nodes, function, [](Value outside) { return outside; });
    auto retarget = [&](BlockId from, BlockId to) {
      for (BlockId block : entering)
        for (Edge& edge : function.blocks[block].edges)
          if (edge.target == from) edge.target = to;
    };
    retarget(loop.header, copy.blocks[0]);
    entering = copy.blocks;
    retarget(copy.blocks[0], loop.header);
    Builder(function, copy.blocks[0]).terminate(Op::jump, {}, {function.blocks[copy.blocks[0]].edges[0]});
  }
  Builder(function, loop.header).terminate(Op::jump, {}, {function.blocks[loop.header].edges[1]});
}

} // namespace

void unroll_short_loops(Function& function) {
  for (bool changed = true; changed && has_loops(function);) {
    changed = false;
    add_preheaders(function);
    const LoopAnalysis loops(function);
    std::vector<uint32_t> chosen;
    std::vector<bool> is_taken(loops.loops().size());
    for (uint32_t loop = 0; loop < loops.loops().size(); ++loop) {
      const std::optional<CountedLoop>& counted = loops.counted(loop);
      const std::optional<int64_t> count =
          counted && function.as_integer(counted->start) == 0 ? function.as_integer(counted->count) : std::nullopt;
      // One that runs once may hold others, which wait for the next round.
      const Loop& about = loops.loops()[loop];
      is_taken[loop] = about.parent != no_node && is_taken[about.parent];
      if (!count || is_taken[loop] || (*count != 1 && !(about.innermost && is_short(loops, loop, *count)))) continue;
      is_taken[loop] = true;
      chosen.push_back(loop);
    }
    close_loops(function, loops, chosen);
    for (uint32_t loop : chosen) {
      remark(loops, loop, "unrolled", "it runs a few times, by a constant count");
      unroll(function, loops, loop);
    }
    changed = !chosen.empty();
    if (changed) simplify(function);
  }
}

} // namespace jitney::passes
