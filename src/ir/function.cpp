#include "ir/function.h"

#include <bit>

namespace jitney::ir {

const Instruction* Function::definition(Value value) const {
  const ValueInfo& about = values_[value.id];
  return about.kind == ValueInfo::Kind::result ? &instructions_[about.owner] : nullptr;
}

const Instruction* Function::definition(Value value, Op op) const {
  const Instruction* found = definition(value);
  return found && found->op == op ? found : nullptr;
}

BlockId Function::block_of(Value value) const {
  if (const Instruction* found = definition(value)) return found->block;
  return is_constant(value) ? 0 : values_[value.id].owner;
}

bool Function::is_caught(const Instruction& instruction) const {
  const std::vector<InstructionId>& list = blocks[instruction.block].instructions;
  return terminator(instruction.block).op == Op::catch_ && list.size() > 1 &&
         &instructions_[list[list.size() - 2]] == &instruction &&
         terminator(instruction.block).site == instruction.site;
}

Value Function::constant(Rep rep, int64_t bits) {
  if (rep == Rep::i1) {
    bits &= 1;
  } else if (is_integer(rep)) {
    const unsigned unused = 64 - bit_width(rep);
    bits = static_cast<int64_t>(static_cast<uint64_t>(bits) << unused) >> unused;
  }
  Value& interned = constants_[{rep, bits}];
  if (!interned) interned = add_value({.kind = ValueInfo::Kind::constant, .rep = rep, .bits = bits});
  return interned;
}

Value Function::real(Rep rep, double value) {
  return constant(rep, std::bit_cast<int64_t>(rep == Rep::f32 ? double{static_cast<float>(value)} : value));
}

std::optional<int64_t> Function::as_integer(Value value) const {
  if (!is_constant(value) || is_float(rep(value))) return std::nullopt;
  return values_[value.id].bits;
}

std::optional<double> Function::as_real(Value value) const {
  if (!is_constant(value) || !is_float(rep(value))) return std::nullopt;
  return std::bit_cast<double>(values_[value.id].bits);
}

BlockId Function::add_block() {
  blocks.emplace_back();
  return blocks.size() - 1;
}

Value Function::add_parameter(BlockId block, Rep rep) {
  return blocks[block].parameters.emplace_back(
      add_value({.kind = ValueInfo::Kind::parameter, .rep = rep, .owner = block}));
}

InstructionId Function::create(Instruction instruction, std::span<const Rep> result_reps) {
  const InstructionId id = instructions_.size();
  instruction.results.clear();
  for (Rep rep : result_reps)
    instruction.results.push_back(add_value({.kind = ValueInfo::Kind::result, .rep = rep, .owner = id}));
  instructions_.push_back(std::move(instruction));
  return id;
}

Value Function::add_value(const ValueInfo& value) {
  values_.push_back(value);
  return {static_cast<uint32_t>(values_.size() - 1)};
}

Adjacency Function::successors() const {
  Adjacency graph(blocks.size());
  for (BlockId block = 0; block < blocks.size(); ++block)
    for (const Edge& edge : blocks[block].edges) graph[block].push_back(edge.target);
  return graph;
}

void Function::reorder_blocks(std::span<const BlockId> order) {
  std::vector<BlockId> renamed(blocks.size(), no_node);
  std::vector<Block> kept;
  kept.reserve(order.size());
  for (BlockId block : order) {
    renamed[block] = kept.size();
    kept.push_back(std::move(blocks[block]));
  }
  blocks = std::move(kept);
  for (BlockId block = 0; block < blocks.size(); ++block) {
    for (Value parameter : blocks[block].parameters) values_[parameter.id].owner = block;
    for (InstructionId id : blocks[block].instructions) instructions_[id].block = block;
    for (Edge& edge : blocks[block].edges) edge.target = renamed[edge.target];
  }
}

void Substitution::replace(Value old_value, Value new_value) {
  if (replacements_.size() <= old_value.id) replacements_.resize(old_value.id + 1);
  replacements_[old_value.id] = new_value;
}

Value Substitution::operator()(Value value) const {
  while (value.id < replacements_.size() && replacements_[value.id]) value = replacements_[value.id];
  return value;
}

void Substitution::apply(Function& function) const {
  if (replacements_.empty()) return;
  for (BlockId block = 0; block < function.blocks.size(); ++block)
    function.for_each_use(block, [&](Value& use) { use = (*this)(use); });
}

} // namespace jitney::ir
