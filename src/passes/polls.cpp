#include "ir/builder.h"
#include "passes/loops.h"
#include "passes/passes.h"

#include <algorithm>
#include <utility>

namespace jitney::passes {
namespace {

using namespace ir;

/// Iterations between two polls of an innermost loop: enough to hide the poll, and a small part of a second.
constexpr int64_t stretch = 1 << 18;
/// An outer loop this short, by constant counts all the way down, needs no poll of its own.
constexpr int64_t brief = 1 << 12;

/// Wraps the loop in another one, which runs it for a stretch at a time and polls in between.
void split_into_stretches(Function& function, BlockId preheader, BlockId header, const CountedLoop& counted,
                          uint32_t site) {
  const std::vector<Value> variables = function.blocks[header].parameters;
  const BlockId outer = function.add_block();
  const BlockId stretch_done = function.add_block();
  const BlockId again = function.add_block();
  std::vector<Value> outer_variables;
  for (Value variable : variables)
    function.set_lanes(outer_variables.emplace_back(function.add_parameter(outer, function.rep(variable))),
                       function[variable].lanes);
  function.blocks[preheader].edges[0].target = outer;

  Builder builder(function, outer);
  const Value first = outer_variables[std::ranges::find(variables, counted.counter) - variables.begin()];
  const Value left = builder.sub(builder.max(counted.count, first), first);
  function.terminator(header).operands[1] =
      builder.emit(Op::add, {first, builder.min(left, builder.i64(stretch))}, exact);
  builder.jump(header, outer_variables);

  const Edge exit = std::exchange(function.blocks[header].edges[1], {stretch_done});
  builder.move_to(stretch_done);
  builder.terminate(Op::branch, {builder.at_most(counted.count, counted.counter)}, {exit, {again}}, likely);
  builder.move_to(again);
  builder.emit({.op = Op::poll, .site = site});
  builder.jump(outer, variables);
}

} // namespace

void thin_polls(Function& function) {
  if (!has_loops(function)) return;
  add_preheaders(function);
  const LoopAnalysis loops(function);
  std::vector<int64_t> iterations(loops.loops().size(), 1);
  for (uint32_t index = iterations.size(); index-- > 0;) {
    const Loop& loop = loops.loops()[index];
    const std::optional<CountedLoop>& counted = loops.counted(index);
    const int64_t count = std::min(counted ? function.as_integer(counted->count).value_or(brief) : brief, brief);
    iterations[index] = std::min(iterations[index] * count, brief);
    if (loop.parent != no_node) iterations[loop.parent] = std::max(iterations[loop.parent], iterations[index]);

    const bool is_short =
        iterations[index] < brief || (loop.innermost && (function.terminator(loop.header).flags & bounded));
    uint32_t site = no_site;
    for (BlockId block : loop.nodes)
      if (loops.forest.loop_of(block) == index && (is_short || (loop.innermost && counted)))
        std::erase_if(function.blocks[block].instructions,
                      [&, caught = function.terminator(block).site](InstructionId id) {
                        const Instruction& poll = function.instruction(id);
                        if (poll.op != Op::poll || (!is_short && poll.site == caught)) return false;
                        site = poll.site;
                        return true;
                      });
    if (site != no_site && !is_short)
      split_into_stretches(function, loops.preheader(index), loop.header, *counted, site);
  }
  simplify(function);
}

} // namespace jitney::passes
