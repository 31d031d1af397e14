#include "ir/builder.h"

#include "ir/fold.h"
#include "support/internal_error.h"

namespace jitney::ir {

Value Builder::emit(Op op, std::initializer_list<Value> operands, uint16_t flags) {
  return emit({.op = op, .flags = flags, .operands = operands});
}

Value Builder::emit(Instruction instruction) {
  for (Value operand : instruction.operands) ensure(bool(operand), "an instruction lacks an operand");
  switch (info(instruction.op).result) {
  case 'b': return emit(std::move(instruction), Rep::i1);
  case 'l': return emit(std::move(instruction), Rep::i64);
  case 'p': return emit(std::move(instruction), Rep::ptr);
  case 'r': return emit(std::move(instruction), Rep::ref);
  case 'T': {
    const Rep result = rep(instruction.operands[instruction.op == Op::select ? 1 : 0]);
    return emit(std::move(instruction), result);
  }
  default:
    if (!always_passes(function_, instruction) && !find_equal(instruction, {})) append(std::move(instruction), {});
    return {};
  }
}

Value Builder::emit(Instruction instruction, Rep result) {
  if (Value folded = fold(function_, instruction, result)) return folded;
  if (const Instruction* earlier = find_equal(instruction, {&result, 1})) return earlier->result();
  return append(std::move(instruction), {&result, 1}).result();
}

Instruction& Builder::append(Instruction instruction, std::span<const Rep> results) {
  instruction.block = block_;
  const InstructionId id = function_.create(std::move(instruction), results);
  std::vector<InstructionId>& list = function_.blocks[block_].instructions;
  list.insert(list.end() - is_terminated(), id);
  Instruction& made = function_.instruction(id);
  appended(made);
  return made;
}

Value Builder::convert(Op op, Value value, Rep to) {
  return rep(value) == to ? value : emit({.op = op, .operands = {value}}, to);
}

Value Builder::math(std::string name, std::initializer_list<Value> operands) {
  return emit({.op = Op::math, .operands = operands, .text = std::move(name)});
}

Value Builder::call_native(std::string name, std::optional<Rep> result, std::vector<Value> arguments, uint8_t effects,
                           std::span<const Value> kept) {
  arguments.insert(arguments.end(), kept.begin(), kept.end());
  Instruction call{.op = Op::call_native,
                   .operands = std::move(arguments),
                   .immediate = static_cast<int64_t>(effects | (kept.size() << 8)),
                   .text = std::move(name)};
  if (result) return emit(std::move(call), *result);
  append(std::move(call), {});
  return {};
}

void Builder::terminate(Op op, std::vector<Value> operands, std::vector<Edge> edges, uint16_t flags) {
  Block& block = function_.blocks[block_];
  if (is_terminated()) block.instructions.pop_back();
  block.instructions.push_back(
      function_.create({.op = op, .flags = flags, .operands = std::move(operands), .block = block_}, {}));
  block.edges = std::move(edges);
}

bool Builder::is_terminated() const {
  return !function_.blocks[block_].instructions.empty() && (function_.terminator(block_).effects() & terminates) != 0;
}

} // namespace jitney::ir
