#include "passes/passes.h"

#include <algorithm>

namespace jitney::passes {
namespace {

using namespace ir;

/// Whether the low 64 bits of the result follow from those of the operand alone.
bool keeps_to_low_bits(Op op, size_t operand) {
  switch (op) {
  case Op::add:
  case Op::sub:
  case Op::mul:
  case Op::add_checked:
  case Op::sub_checked:
  case Op::mul_checked:
  case Op::sign_checked:
  case Op::bit_and:
  case Op::bit_or:
  case Op::bit_xor: return true;
  case Op::shl:
  case Op::shl_checked: return operand == 0;
  case Op::select: return operand > 0;
  default: return false;
  }
}

/// Whether the result is exact even if the operand has wrapped.
bool discards_high_bits(const Function& function, const Instruction& instruction) {
  return instruction.op == Op::low_bits || instruction.op == Op::trunc ||
         (instruction.op == Op::bit_and && function.as_integer(instruction.operands[1]) >= 0);
}

std::vector<bool> needed_exactly(const Function& function) {
  std::vector<bool> needed(function.value_count());
  std::vector<std::vector<Value>> inputs(function.value_count());
  std::vector<Value> work;
  for (const Block& block : function.blocks) {
    for (InstructionId id : block.instructions) {
      const Instruction& instruction = function.instruction(id);
      if (discards_high_bits(function, instruction)) continue;
      for (size_t k = 0; k < instruction.operands.size(); ++k)
        (keeps_to_low_bits(instruction.op, k) ? inputs[instruction.result().id] : work)
            .push_back(instruction.operands[k]);
    }
    for (const Edge& edge : block.edges)
      for (size_t k = 0; k < edge.arguments.size(); ++k)
        inputs[function.blocks[edge.target].parameters[k].id].push_back(edge.arguments[k]);
  }
  while (!work.empty()) {
    const Value value = work.back();
    work.pop_back();
    if (needed[value.id]) continue;
    needed[value.id] = true;
    work.insert(work.end(), inputs[value.id].begin(), inputs[value.id].end());
  }
  return needed;
}

/// A shift by 64 gives 0, which takes a second instruction unless the count is known.
void relax_shift(Function& function, Instruction& shift, std::vector<InstructionId>& before) {
  auto insert = [&](Op op, std::vector<Value> operands, Rep rep) {
    before.push_back(function.create({.op = op, .operands = std::move(operands), .block = shift.block}, {&rep, 1}));
    return function.instruction(before.back()).result();
  };
  const Value count = shift.operands[1];
  const Value last = function.constant(Rep::i64, 63);
  const Value shifted = insert(Op::shl, {shift.operands[0], insert(Op::bit_and, {count, last}, Rep::i64)}, Rep::i64);
  shift.op = Op::select;
  shift.operands = {insert(Op::sle, {count, last}, Rep::i1), shifted, function.constant(Rep::i64, 0)};
}

} // namespace

void relax_low_bits(Function& function) {
  const std::vector<bool> needed = needed_exactly(function);
  Substitution substitution;
  bool changed = false;
  for (Block& block : function.blocks) {
    std::vector<InstructionId> kept;
    for (InstructionId id : block.instructions) {
      Instruction& instruction = function.instruction(id);
      const Op op = instruction.op;
      const bool relaxes = op >= Op::add_checked && op <= Op::sign_checked && !needed[instruction.result().id];
      changed |= relaxes || op == Op::low_bits;
      if (op == Op::low_bits || (relaxes && op == Op::sign_checked)) {
        substitution.replace(instruction.result(), instruction.operands[0]);
        continue;
      }
      if (relaxes) {
        instruction.flags = 0;
        if (op == Op::shl_checked)
          relax_shift(function, instruction, kept);
        else
          instruction.op = op == Op::add_checked ? Op::add : op == Op::sub_checked ? Op::sub : Op::mul;
      }
      kept.push_back(id);
    }
    block.instructions = std::move(kept);
  }
  substitution.apply(function);
  if (changed) simplify(function);
}

} // namespace jitney::passes
