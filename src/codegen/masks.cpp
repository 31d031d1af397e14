// Masks on a processor that has no registers for them.
//
// LLVM packs a vector of i1 into the smallest register when it leaves a basic block, and spreads it out again at each
// use. So here it leaves as integers as wide as the items that were compared, which is how the comparison gave it.

#include "codegen/lowering.h"

namespace jitney::codegen {
namespace {

/// 0 if it does not come from a comparison.
unsigned compared_bits(const llvm::Value* mask, int depth = 4) {
  if (const auto* test = llvm::dyn_cast<llvm::CmpInst>(mask)) return test->getOperand(0)->getType()->getScalarSizeInBits();
  const auto* logic = llvm::dyn_cast<llvm::BinaryOperator>(mask);
  return logic && depth > 0
             ? std::max(compared_bits(logic->getOperand(0), depth - 1), compared_bits(logic->getOperand(1), depth - 1))
             : 0;
}

/// The fence costs nothing, and keeps LLVM's optimiser from narrowing it again.
llvm::Value* widened(llvm::IRBuilderBase& b, llvm::Value* mask, llvm::Type* wide) {
  llvm::Value* integers = b.CreateSExt(mask, wide);
  if (llvm::isa<llvm::Constant>(integers)) return integers;
  llvm::Type* reals = wide->getWithNewType(wide->getScalarSizeInBits() == 64 ? b.getDoubleTy() : b.getFloatTy());
  return b.CreateBitCast(b.CreateArithmeticFence(b.CreateBitCast(integers, reals), reals), wide);
}

} // namespace

bool Lowering::is_bare_mask(ir::Value value) const {
  return callees_.vector_bytes == 32 && function_[value].lanes > 1 && function_.rep(value) == ir::Rep::i1;
}

llvm::Type* Lowering::type_of_parameter(ir::Value parameter) const {
  unsigned bits = 0;
  if (is_bare_mask(parameter))
    for (ir::Value other : function_.blocks[function_.block_of(parameter)].parameters)
      if (function_[other].lanes > 1) bits = std::max(bits, bit_width(function_.rep(other)));
  return bits < 32 ? type_of_value(parameter) : type_of_value(parameter)->getWithNewBitWidth(bits);
}

llvm::Value* Lowering::as_argument(llvm::Value* value, llvm::Type* parameter) {
  return value->getType() == parameter ? value : widened(builder_, value, parameter);
}

llvm::Value* Lowering::mask_here(llvm::Value* made) {
  if (!made->getType()->isIntOrIntVectorTy(1)) return builder_.CreateIsNeg(made);
  auto* instruction = llvm::dyn_cast<llvm::Instruction>(made);
  const unsigned bits = compared_bits(made);
  if (!instruction || instruction->getParent() == builder_.GetInsertBlock() || bits < 32) return made;
  llvm::Value*& wide = wide_masks_[made];
  if (!wide) {
    llvm::IRBuilder<> at_definition(instruction->getParent(), std::next(instruction->getIterator()));
    wide = widened(at_definition, made, made->getType()->getWithNewBitWidth(bits));
  }
  return builder_.CreateIsNeg(wide);
}

} // namespace jitney::codegen
