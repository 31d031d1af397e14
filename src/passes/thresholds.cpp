#include "ir/builder.h"
#include "passes/checks.h"
#include "passes/loops.h"
#include "passes/passes.h"
#include "passes/remarks.h"

#include <algorithm>

namespace jitney::passes {
namespace {

using namespace ir;

constexpr size_t most_instructions = 60;

/// A comparison of the loop's index with a limit that the loop does not change.
struct Threshold {
  uint32_t loop;
  InstructionId test;
  bool has_index_first;
};

/// The counter, or the item of a range that goes up by one with it.
bool is_index(const LoopAnalysis& loops, uint32_t loop, Value value) {
  const Value counter = loops.counted(loop)->counter;
  const Instruction* item = loops.function.definition(value, Op::range_item);
  return value == counter ||
         (item && item->operands[3] == counter && loops.function.as_integer(item->operands[2]) == 1 &&
          !loops.is_defined_in(item->operands[0], loop) && !loops.is_defined_in(item->operands[1], loop));
}

std::optional<Threshold> find_threshold(const LoopAnalysis& loops, uint32_t loop) {
  const Function& function = loops.function;
  const BlockId header = loops.loops()[loop].header;
  if (!loops.loops()[loop].innermost || !loops.counted(loop) || !loops.has_one_exit(loop) ||
      function.blocks[header].instructions.size() > 1 || (function.terminator(header).flags & remainder))
    return std::nullopt;
  std::vector<Threshold> found;
  size_t size = 0;
  bool stores = false;
  loops.for_each_instruction(loop, [&](const Instruction& each) {
    ++size;
    stores |= each.op == Op::store;
    const Instruction* test = each.op == Op::branch ? function.definition(each.operands[0]) : nullptr;
    if (!test || (test->op != Op::slt && test->op != Op::sle) || (each.flags & likely)) return;
    for (const size_t side : {0, 1})
      if (is_index(loops, loop, test->operands[side]) && !loops.is_defined_in(test->operands[1 - side], loop))
        found.push_back({loop, function[test->result()].owner, side == 0});
  });
  return found.size() == 1 && stores && size <= most_instructions ? std::optional(found[0]) : std::nullopt;
}

/// The first value of the counter for which the test no longer comes out as it does for low ones.
Value turning_point(Builder& b, const CountedLoop& counted, const Instruction& test, bool has_index_first) {
  const Instruction* item = b.function().definition(test.operands[has_index_first ? 0 : 1]);
  const Value lowest = item ? item->operands[0] : b.i64(0);
  const Value beyond = item ? item->operands[1] : counted.count;
  const Value limit = test.operands[has_index_first ? 1 : 0];
  const bool includes_limit = (test.op == Op::sle) == has_index_first;
  const Value turn = b.select(b.less(limit, beyond), b.add(limit, b.i64(includes_limit ? 1 : 0)), beyond);
  return b.emit(Op::umin, {b.sub(b.max(turn, lowest), lowest), b.max(counted.count, b.i64(0))});
}

/// A copy of the loop takes the iterations before the threshold.
void split(Function& function, const LoopAnalysis& loops, const Threshold& threshold) {
  const Loop& loop = loops.loops()[threshold.loop];
  Instruction& test = function.instruction(threshold.test);
  Builder b(function, loops.preheader(threshold.loop));
  const Value turn = turning_point(b, *loops.counted(threshold.loop), test, threshold.has_index_first);
  replace_by(function, test, b.i1(threshold.has_index_first));
  const RegionCopy copy = copy_region(function, loop.nodes, function, [](Value outside) { return outside; });
  replace_by(function, test, b.i1(!threshold.has_index_first));
  const BlockId first = copy.blocks[0];
  function.blocks[b.block()].edges[0].target = first;
  function.terminator(first).operands[1] = turn;
  function.blocks[first].edges[1] = {loop.header, function.blocks[first].parameters};
}

} // namespace

void split_at_thresholds(Function& function) {
  if (!has_loops(function)) return;
  add_preheaders(function);
  const LoopAnalysis loops(function);
  std::vector<Threshold> thresholds;
  for (uint32_t loop = 0; loop < loops.loops().size(); ++loop)
    if (const std::optional<Threshold> found = find_threshold(loops, loop)) {
      remark(loops, loop, "split", "it becomes two loops, one on each side of a limit that it tests its index against");
      thresholds.push_back(*found);
    }
  for (const Threshold& threshold : thresholds) split(function, loops, threshold);
  if (!thresholds.empty()) simplify(function);
}

} // namespace jitney::passes
