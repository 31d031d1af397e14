#include "ir/builder.h"
#include "passes/checks.h"
#include "passes/loops.h"
#include "passes/passes.h"

#include <algorithm>

namespace jitney::passes {
namespace {

using namespace ir;

bool is_division(const Instruction& instruction) {
  return instruction.op >= Op::udiv && instruction.op <= Op::floor_mod;
}

/// What is dear is moved only from where it would have run anyway.
bool can_hoist(const Function& function, const Instruction& instruction, bool always_runs) {
  if (instruction.op == Op::range_length || is_division(instruction))
    return function.as_integer(instruction.operands.back()).value_or(0) != 0;
  if (instruction.op == Op::range_item) return true;
  if (instruction.effects() != pure || instruction.op == Op::call_native ||
      function.rep(instruction.result()) == Rep::ref)
    return false;
  return always_runs || instruction.op != Op::math;
}

void hoist(Function& function, const LoopAnalysis& loops, uint32_t loop) {
  const BlockId preheader = loops.preheader(loop);
  std::vector<InstructionId>& ahead = function.blocks[preheader].instructions;
  for (BlockId block : loops.loops()[loop].nodes) {
    if (loops.forest.loop_of(block) != loop) continue;
    const bool always_runs = loops.always_runs(block, loop);
    std::erase_if(function.blocks[block].instructions, [&](InstructionId id) {
      Instruction& instruction = function.instruction(id);
      if (!can_hoist(function, instruction, always_runs) ||
          std::ranges::any_of(instruction.operands, [&](Value operand) { return loops.is_defined_in(operand, loop); }))
        return false;
      instruction.block = preheader;
      ahead.insert(ahead.end() - 1, id);
      return true;
    });
  }
}

/// For 0 <= x < 2**63 and d > 0, x / d is (2x * m) >> (64 + l), where l = ceil(log2 d) and m = 2**(63 + l) / d + 1.
/// A negative dividend is complemented before and after, which rounds down.
void divide_by_multiplying(Function& function, Instruction& division, BlockId preheader) {
  Builder ahead(function, preheader);
  // The division may be one that never runs, so the divisor is not yet known to be positive.
  const Value divisor = ahead.max(division.operands[1], ahead.i64(1));
  const Value shift = ahead.sub(ahead.i64(64), ahead.emit(Op::leading_zeros, {ahead.sub(divisor, ahead.i64(1))}));
  const Value multiplier = ahead.call_native("reciprocal_of", Rep::i64, {divisor, shift}, pure);

  std::vector<InstructionId>& list = function.blocks[division.block].instructions;
  const ptrdiff_t position = std::ranges::find(list, function[division.result()].owner) - list.begin();
  const ptrdiff_t old_end = std::ssize(list) - 1;
  Builder builder(function, division.block);
  const Value dividend = division.operands[0];
  const Value sign =
      division.op >= Op::floor_div ? builder.emit(Op::ashr, {dividend, builder.i64(63)}) : builder.i64(0);
  const Value natural = builder.emit(Op::bit_xor, {dividend, sign});
  const Value scaled = builder.emit(Op::umul_high, {builder.add(natural, natural), multiplier});
  const Value quotient = builder.emit(Op::bit_xor, {builder.emit(Op::lshr, {scaled, shift}), sign});
  replace_by(function, division,
             division.op == Op::udiv || division.op == Op::floor_div
                 ? quotient
                 : builder.sub(dividend, builder.mul(quotient, divisor)));
  std::rotate(list.begin() + position, list.begin() + old_end, list.end() - 1);
}

} // namespace

void hoist_invariants(Function& function) {
  if (!has_loops(function)) return;
  add_preheaders(function);
  const LoopAnalysis loops(function);
  for (uint32_t loop = loops.loops().size(); loop-- > 0;) hoist(function, loops, loop);
  for (BlockId block : loops.tree.order())
    for (InstructionId id : std::vector(function.blocks[block].instructions)) {
      Instruction& division = function.instruction(id);
      if (!is_division(division) || !(division.flags & exact) || function.rep(division.result()) != Rep::i64 ||
          function.is_constant(division.operands[1]))
        continue;
      uint32_t outermost = no_node;
      for (uint32_t loop = loops.forest.loop_of(block);
           loop != no_node && !loops.is_defined_in(division.operands[1], loop); loop = loops.loops()[loop].parent)
        outermost = loop;
      if (outermost != no_node && loops.counted(outermost))
        divide_by_multiplying(function, division, loops.preheader(outermost));
    }
  simplify(function);
}

} // namespace jitney::passes
