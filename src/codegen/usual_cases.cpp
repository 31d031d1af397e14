// Scalar operations whose usual case is worth a branch of its own inside a loop.

#include "codegen/lowering.h"

#include <algorithm>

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

} // namespace jitney::codegen
