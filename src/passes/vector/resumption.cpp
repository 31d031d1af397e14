#include "passes/vector/resumption.h"

#include <algorithm>
#include <utility>

namespace jitney::passes {

using namespace ir;

constexpr int64_t longest_stretch = 4096;

Resumption::Resumption(Function& function, Variables& variables) : function_(&function), start_(function.add_block()) {
  for (Recurrence& each : variables.recurrences) {
    const bool is_extent = function[each.variable].is_extent;
    each.initial = function.add_parameter(start_, function.rep(each.variable));
    if (is_extent) function.mark_extent(each.initial);
  }
  function.add_parameter(start_, Rep::i64);
}

void Resumption::connect(const LoopAnalysis& loops, uint32_t loop, BlockId twin_entry, BlockId bailed_out, BlockId gate,
                         unsigned lanes) const {
  Function& function = *function_;
  const BlockId header = loops.loops()[loop].header;
  const CountedLoop& counted = *loops.counted(loop);
  const std::vector<Value> variables = function.blocks[header].parameters;
  const std::vector<Value> at_start = function.blocks[start_].parameters;
  const size_t counter = std::ranges::find(variables, counted.counter) - variables.begin();
  Builder b(function, start_);
  b.jump(gate);
  Edge& entering = function.blocks[loops.preheader(loop)].edges[0];
  entering.target = start_;
  entering.arguments.push_back(b.i64(lanes / 2));

  // The original is entered with the length of its stretch.
  const BlockId stretch = function.add_block();
  std::vector<Value> handed_over;
  handed_over.reserve(variables.size());
  for (Value variable : variables) handed_over.push_back(function.add_parameter(stretch, function.rep(variable)));
  const Value length = function.add_parameter(stretch, Rep::i64);
  for (BlockId block = twin_entry; block <= gate; ++block)
    for (Edge& edge : function.blocks[block].edges) {
      if (edge.target != header) continue;
      edge.target = stretch;
      b.move_to(block);
      const Value progress = b.sub(edge.arguments[counter], at_start[counter]);
      const Value doubled = b.min(b.add(at_start.back(), at_start.back()), b.i64(longest_stretch));
      edge.arguments.push_back(block == bailed_out
                                   ? b.select(b.less(progress, b.i64(4 * int64_t{lanes})), doubled, b.i64(lanes))
                                   : b.i64(INT64_MAX));
    }
  b.move_to(stretch);
  const Value first = handed_over[counter];
  const Value left = b.sub(b.max(counted.count, first), first);
  function.terminator(header).operands[1] = b.emit(Op::add, {first, b.min(left, length)}, exact);
  b.jump(header, handed_over);

  const BlockId stretch_done = function.add_block();
  const BlockId again = function.add_block();
  const Edge exit = std::exchange(function.blocks[header].edges[1], {stretch_done});
  b.move_to(stretch_done);
  b.terminate(Op::branch, {b.at_most(counted.count, counted.counter)}, {exit, {again}});
  b.move_to(again);
  std::optional<Instruction> poll;
  loops.for_each_instruction(loop, [&](const Instruction& each) {
    if (each.op == Op::poll && !function.is_caught(each)) poll = each;
  });
  if (poll) b.emit(*poll);
  std::vector<Value> resumed = variables;
  resumed.push_back(length);
  b.jump(start_, std::move(resumed));
}

} // namespace jitney::passes
