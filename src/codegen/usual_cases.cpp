// The usual case of a scalar operation or a branch inside a loop, which gets the short way.

#include "codegen/lowering.h"

#include <llvm/IR/MDBuilder.h>

#include <algorithm>
#include <functional>

namespace jitney::codegen {

using ir::Op;

/// One unsigned comparison lets an ordinary index through; negative ones are sorted out on the side.
bool Lowering::lower_wrap_with_check(const ir::Instruction& wrap) {
  const std::vector<ir::InstructionId>& list = function_.blocks[wrap.block].instructions;
  const ir::Instruction& check = function_.instruction(std::ranges::find(list, function_[wrap.result()].owner)[1]);
  if (check.op != Op::check_bounds || check.operands[0] != wrap.result() || check.operands[1] != wrap.operands[1] ||
      loops_.loop_of(wrap.block) == no_node || function_.is_caught(check))
    return false;
  llvm::Value* index = get(wrap.operands[0]);
  llvm::Value* extent = get(wrap.operands[1]);
  llvm::BasicBlock* ordinary = builder_.GetInsertBlock();
  llvm::BasicBlock* after = new_block();
  llvm::BasicBlock* unusual = llvm::BasicBlock::Create(context_, "", &target_);
  branch_likely(builder_.CreateICmpULT(index, extent), after, unusual);
  builder_.SetInsertPoint(unusual);
  llvm::Value* wrapped = builder_.CreateAdd(index, extent);
  raise_unless(builder_.CreateICmpULT(wrapped, extent), check, {index, extent});
  builder_.CreateBr(after);
  unusual = builder_.GetInsertBlock();
  builder_.SetInsertPoint(after);
  llvm::PHINode* position = builder_.CreatePHI(index->getType(), 2);
  position->addIncoming(index, ordinary);
  position->addIncoming(wrapped, unusual);
  values_[wrap.result().id] = position;
  already_lowered_ = &check;
  return true;
}

/// The second of two conditions that each pass a check is looked at only if the first fails.
bool Lowering::lower_check_with_excuse(const ir::Instruction& check) {
  const ir::Instruction* either = check.op == Op::check && check.operands.size() == 1
                                      ? function_.definition(check.operands[0], Op::bit_or)
                                      : nullptr;
  if (!either || loops_.loop_of(current_) == no_node) return false;
  llvm::BasicBlock* after = new_block();
  llvm::BasicBlock* unusual = llvm::BasicBlock::Create(context_, "", &target_);
  branch_likely(get(either->operands[0]), after, unusual);
  builder_.SetInsertPoint(unusual);
  // Frozen, or LLVM would join the two again.
  raise_unless(builder_.CreateFreeze(get(either->operands[1])), check);
  builder_.CreateBr(after);
  builder_.SetInsertPoint(after);
  return true;
}

/// Operands that are not negative need no rounding, which the next iteration may be waiting for.
bool Lowering::lower_division_by_signs(const ir::Instruction& division) {
  if ((division.op != Op::floor_div && division.op != Op::floor_mod) || (division.flags & ir::exact) ||
      function_[division.result()].lanes > 1 || function_.is_constant(division.operands[1]) ||
      loops_.loop_of(current_) == no_node)
    return false;
  const std::array in{get(division.operands[0]), get(division.operands[1])};
  llvm::BasicBlock* after = new_block();
  llvm::PHINode* result = llvm::IRBuilder<>(after).CreatePHI(in[0]->getType(), 2);
  const std::array ways{new_block(), llvm::BasicBlock::Create(context_, "", &target_)};
  branch_likely(builder_.CreateIsNotNeg(builder_.CreateOr(in[0], in[1])), ways[0], ways[1]);
  for (llvm::BasicBlock* way : ways) {
    builder_.SetInsertPoint(way);
    const Op op = way == ways[1] ? division.op : division.op == Op::floor_div ? Op::udiv : Op::urem;
    result->addIncoming(lower_arithmetic(builder_, {.op = op}, in, result->getType()), way);
    builder_.CreateBr(after);
  }
  builder_.SetInsertPoint(after);
  values_[division.result().id] = result;
  return true;
}

/// A comparison of floats seldom breaks a record. The arm for that stores over what was compared, or updates a list in
/// a loop, which LLVM would take to be far hotter than the loop around it and give the registers.
void Lowering::weigh_records(llvm::BranchInst& branch, const ir::Instruction& instruction) {
  const uint32_t around = loops_.loop_of(instruction.block);
  const ir::Instruction* test = function_.definition(instruction.operands[0]);
  if (around == no_node || !test || (test->op != Op::flt && test->op != Op::fle)) return;
  auto replaces_record = [&](ir::InstructionId id) {
    const ir::Instruction& store = function_.instruction(id);
    const size_t side = store.op == Op::store && store.operands[2] == test->operands[0] ? 1 : 0;
    const ir::Instruction* record = function_.definition(test->operands[side], Op::load);
    return store.op == Op::store && record && record->operands[0] == store.operands[0] &&
           store.operands[2] == test->operands[1 - side] && !function_.definition(store.operands[2], Op::load);
  };
  auto is_rare = [&](const ir::Edge& edge) {
    auto is_in_arm = [&](ir::BlockId block) { return tree_.dominates(edge.target, block); };
    auto is_in_side_loop = [&](ir::BlockId block) { return loops_.loop_of(block) != around && is_in_arm(block); };
    return !is_in_arm(instruction.block) &&
           std::ranges::count_if(tree_.predecessors()[edge.target], std::not_fn(is_in_arm)) == 1 &&
           (std::ranges::any_of(function_.blocks[edge.target].instructions, replaces_record) ||
            std::ranges::any_of(loops_.loops()[around].nodes, is_in_side_loop));
  };
  const std::vector<ir::Edge>& edges = function_.blocks[instruction.block].edges;
  constexpr uint32_t odds = 100;
  if (const bool in_first = is_rare(edges[0]); in_first != is_rare(edges[1]))
    branch.setMetadata(llvm::LLVMContext::MD_prof,
                       llvm::MDBuilder(context_).createBranchWeights(in_first ? 1 : odds, in_first ? odds : 1));
}

} // namespace jitney::codegen
