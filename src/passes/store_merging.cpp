#include "ir/builder.h"
#include "passes/loops.h"
#include "passes/passes.h"

#include <algorithm>

namespace jitney::passes {
namespace {

using namespace ir;

constexpr size_t most_arms = 8;

/// The store after which the block only computes, and then jumps.
const Instruction* closing_store(const Function& function, BlockId block) {
  const std::vector<InstructionId>& list = function.blocks[block].instructions;
  if (function.terminator(block).op != Op::jump) return nullptr;
  const auto last = std::find_if(list.rbegin() + 1, list.rend(),
                                 [&](InstructionId id) { return function.instruction(id).effects() != pure; });
  const Instruction* store = last == list.rend() ? nullptr : &function.instruction(*last);
  return store && store->op == Op::store && store->flags == 0 && function.rep(store->operands[2]) < Rep::ptr ? store
                                                                                                             : nullptr;
}

bool are_computed_alike(const Function& function, Value a, Value b, int depth = 4) {
  if (a == b) return true;
  const Instruction* one = function.definition(a);
  const Instruction* other = function.definition(b);
  return depth > 0 && one && other && one->op == other->op && one->flags == other->flags &&
         (one->op == Op::offset || one->op <= Op::mul) &&
         std::ranges::equal(one->operands, other->operands,
                            [&](Value x, Value y) { return are_computed_alike(function, x, y, depth - 1); });
}

/// What all the arms share is defined before them.
Value compute_again(Builder& builder, const std::vector<Value>& alike) {
  if (std::ranges::count(alike, alike[0]) == std::ssize(alike)) return alike[0];
  Instruction again = *builder.function().definition(alike[0]);
  for (size_t k = 0; k < again.operands.size(); ++k) {
    std::vector<Value> operands = alike;
    for (Value& each : operands) each = builder.function().definition(each)->operands[k];
    again.operands[k] = compute_again(builder, operands);
  }
  return builder.emit(std::move(again));
}

bool merge_before(Function& function, BlockId join, std::span<const BlockId> arms) {
  std::vector<const Instruction*> stores;
  for (BlockId arm : arms) {
    const Instruction* store = closing_store(function, arm);
    if (!store) continue;
    const std::vector<Value>& first = (stores.empty() ? store : stores[0])->operands;
    if (store->operands[1] == first[1] && function.rep(store->operands[2]) == function.rep(first[2]) &&
        store->text == (stores.empty() ? store : stores[0])->text &&
        are_computed_alike(function, store->operands[0], first[0]))
      stores.push_back(store);
  }
  if (stores.size() < 2) return false;
  // As a choice, the step of a merge would make each load wait for the comparison before it.
  for (const Instruction* store : stores)
    if (!std::ranges::equal(
            function.blocks[store->block].edges[0].arguments, function.blocks[stores[0]->block].edges[0].arguments,
            [&](Value a, Value b) { return is_float(function.rep(a)) || are_computed_alike(function, a, b); }))
      return false;
  Builder builder(function, function.add_block());
  std::vector<Value> onward = function.blocks[join].parameters;
  for (Value& each : onward) {
    const bool is_extent = function[each].is_extent;
    each = function.add_parameter(builder.block(), function.rep(each));
    if (is_extent) function.mark_extent(each);
  }
  Instruction merged = *stores[0];
  merged.operands[2] = function.add_parameter(builder.block(), function.rep(merged.operands[2]));
  std::vector<Value> addresses;
  for (const Instruction* store : stores) {
    Block& arm = function.blocks[store->block];
    addresses.push_back(store->operands[0]);
    arm.edges[0].target = builder.block();
    arm.edges[0].arguments.push_back(store->operands[2]);
    std::erase_if(arm.instructions, [&](InstructionId id) { return &function.instruction(id) == store; });
  }
  merged.operands[0] = compute_again(builder, addresses);
  builder.emit(std::move(merged));
  builder.jump(join, std::move(onward));
  return true;
}

} // namespace

void merge_stores(Function& function) {
  for (bool changed = has_loops(function); changed;) {
    changed = false;
    const Adjacency predecessors = reversed(function.successors());
    for (BlockId join = 0; join < predecessors.size(); ++join) {
      // The way into a loop does not meet the ways around it.
      std::vector<BlockId> arms(predecessors[join].begin(), predecessors[join].end());
      if (std::ranges::any_of(arms, [&](BlockId arm) { return arm >= join; }))
        std::erase_if(arms, [&](BlockId arm) { return arm < join; });
      changed |= arms.size() <= most_arms && merge_before(function, join, arms);
    }
    if (changed) simplify(function);
  }
}

} // namespace jitney::passes
