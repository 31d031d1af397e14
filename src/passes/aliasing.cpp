#include "passes/aliasing.h"

#include <algorithm>

namespace jitney::passes {
namespace {

using namespace ir;

/// `root + bytes + the sum of index * stride`.
struct Address {
  Value root;
  std::vector<std::pair<Value, Value>> terms;
  uint64_t bytes = 0;
};

Address take_apart(const Function& function, Value pointer) {
  Address address{pointer};
  while (const Instruction* offset = function.definition(address.root, Op::offset)) {
    address.root = offset->operands[0];
    Value index = offset->operands[1];
    const std::optional<int64_t> stride = function.as_integer(offset->operands[2]);
    for (const Instruction* step = nullptr; stride && (step = function.definition(index)) &&
                                            (step->op == Op::add || step->op == Op::sub) &&
                                            function.is_constant(step->operands[1]);) {
      const uint64_t amount = static_cast<uint64_t>(function[step->operands[1]].bits) * *stride;
      address.bytes += step->op == Op::add ? amount : -amount;
      index = step->operands[0];
    }
    if (stride && function.is_constant(index))
      address.bytes += static_cast<uint64_t>(function[index].bits) * *stride;
    else
      address.terms.emplace_back(index, offset->operands[2]);
  }
  return address;
}

} // namespace

std::optional<Access> access_of(const Function& function, const Instruction& instruction) {
  const Op op = instruction.op;
  const bool is_store = op == Op::store || op == Op::store_lanes || op == Op::scatter;
  if (!is_store && op != Op::load && op != Op::load_lanes && op != Op::gather) return std::nullopt;
  return Access{&instruction, instruction.operands[0], instruction.operands[1],
                function.rep(is_store ? instruction.operands[2] : instruction.result()), is_store};
}

bool is_opaque(const Instruction& instruction) {
  return instruction.op == Op::call || instruction.op == Op::take ||
         (instruction.op == Op::call_native && (instruction.effects() & (reads | writes)));
}

std::optional<int64_t> distance(const Function& function, Value address, Value other) {
  if (address == other) return 0;
  const Address a = take_apart(function, address);
  const Address b = take_apart(function, other);
  return a.root == b.root && a.terms == b.terms ? std::optional(static_cast<int64_t>(a.bytes - b.bytes)) : std::nullopt;
}

bool MemoryUse::writes(Value owner) const {
  return std::ranges::any_of(accesses, [&](const Access& access) { return access.is_store && access.owner == owner; });
}

MemoryUse memory_use(const LoopAnalysis& loops, uint32_t loop) {
  MemoryUse use;
  loops.for_each_instruction(loop, [&](const Instruction& instruction) {
    use.is_opaque |= is_opaque(instruction);
    if (const std::optional<Access> access = access_of(loops.function, instruction)) {
      use.accesses.push_back(*access);
      if (std::ranges::count(use.owners, access->owner) == 0) use.owners.push_back(access->owner);
    }
  });
  return use;
}

bool Aliasing::is_newer(Value owner, Value other) const {
  const Instruction* allocation = function_.definition(owner, Op::allocate);
  if (!allocation) return false;
  const BlockId block = function_.block_of(other);
  if (block != allocation->block) return loops_.tree.dominates(block, allocation->block);
  const std::vector<InstructionId>& list = function_.blocks[block].instructions;
  return !function_.definition(other) ||
         std::ranges::find(list, function_[other].owner) < std::ranges::find(list, function_[owner].owner);
}

bool Aliasing::may_overlap(Value owner, Value other, BlockId block) const {
  if (owner == other) return true;
  if (function_.is_constant(owner) || function_.is_constant(other) || is_newer(owner, other) || is_newer(other, owner))
    return false;
  for (uint32_t loop = loops_.forest.loop_of(block); loop != no_node; loop = loops_.loops()[loop].parent)
    if ((function_.terminator(loops_.loops()[loop].header).flags & disjoint) && !loops_.is_defined_in(owner, loop) &&
        !loops_.is_defined_in(other, loop))
      return false;
  return true;
}

bool Aliasing::may_overlap(const Access& access, const Access& other, BlockId block) const {
  if (const std::optional<int64_t> bytes = distance(function_, access.address, other.address))
    return *bytes < int64_t{byte_size(other.rep)} && *bytes > -int64_t{byte_size(access.rep)};
  if (!may_overlap(access.owner, other.owner, block)) return false;
  const Value root = take_apart(function_, access.address).root;
  const Value other_root = take_apart(function_, other.address).root;
  return root == other_root || !function_.definition(root, Op::stack_slot) ||
         !function_.definition(other_root, Op::stack_slot);
}

} // namespace jitney::passes
