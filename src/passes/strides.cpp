#include "passes/checks.h"
#include "passes/loops.h"
#include "passes/passes.h"
#include "passes/polynomial.h"

#include <algorithm>

namespace jitney::passes {
namespace {

using namespace ir;

/// More would not stay in registers.
constexpr size_t most_pointers = 6;

/// Returns whether the loop has got a variable that takes the place of the address.
bool walk_with_pointer(Function& function, const LoopAnalysis& loops, uint32_t loop, Instruction& address) {
  const CountedLoop& counted = *loops.counted(loop);
  const Value base = address.operands[0];
  const Value stride = address.operands[2];
  auto changes = [&](Value value) { return loops.is_defined_in(value, loop); };
  if (function[address.result()].lanes > 1 || function.is_constant(stride) || changes(stride) || changes(base))
    return false;
  Polynomial first(function, address.operands[1]);
  const Polynomial per_step = first.take_factor_of(counted.counter);
  if (per_step.is_zero() || first.mentions(changes) || per_step.mentions(changes)) return false;

  Builder b(function, loops.preheader(loop));
  const Value step = per_step.emit(b);
  const Value initial = b.offset(base, b.add(first.emit(b), b.mul(step, counted.start)), stride);
  const Value bytes = b.mul(step, stride);
  function.blocks[b.block()].edges[0].arguments.push_back(initial);
  const BlockId header = loops.loops()[loop].header;
  const Value pointer = function.add_parameter(header, Rep::ptr);
  for (BlockId latch : loops.loops()[loop].latches) {
    b.move_to(latch);
    const Value next = b.offset(pointer, bytes, b.i64(1));
    function.blocks[latch].edges[0].arguments.push_back(next);
  }
  replace_by(function, address, pointer);
  return true;
}

} // namespace

void walk_strides(Function& function) {
  if (!has_loops(function)) return;
  add_preheaders(function);
  const LoopAnalysis loops(function);
  bool changed = false;
  for (uint32_t loop = 0; loop < loops.loops().size(); ++loop) {
    const Loop& about = loops.loops()[loop];
    if (!about.innermost || !loops.counted(loop) || (function.terminator(about.header).flags & remainder) ||
        std::ranges::any_of(about.latches, [&](BlockId latch) { return function.terminator(latch).op != Op::jump; }))
      continue;
    size_t pointers = 0;
    for (BlockId block : about.nodes)
      for (InstructionId id : std::vector(function.blocks[block].instructions))
        if (Instruction& each = function.instruction(id);
            each.op == Op::offset && pointers < most_pointers && loops.always_runs(block, loop))
          pointers += walk_with_pointer(function, loops, loop, each);
    changed |= pointers > 0;
  }
  if (changed) simplify(function);
}

} // namespace jitney::passes
