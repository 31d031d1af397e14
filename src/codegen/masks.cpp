// Masks under AVX2, which has no registers for them.
//
// LLVM packs a vector of i1 into the smallest register, and spreads it out again at each use. So only a comparison's
// own result is given to it in that form. Otherwise a mask is integers as wide as the items that were compared.

#include "codegen/lowering.h"

#include <llvm/Analysis/VectorUtils.h>

namespace jitney::codegen {
namespace {

using ir::Op;

/// Narrower masks fit one register anyway.
constexpr unsigned narrowest = 32;

/// The width of lanes that suits it, or 0 if any does.
unsigned natural_bits(const llvm::Value* mask) {
  if (!mask->getType()->isVectorTy() || llvm::isa<llvm::Constant>(mask)) return 0;
  const auto* test = llvm::dyn_cast<llvm::CmpInst>(mask);
  return (test ? test->getOperand(0) : mask)->getType()->getScalarSizeInBits();
}

/// The fence costs nothing, and keeps LLVM from narrowing it again.
llvm::Value* widened(llvm::IRBuilderBase& b, llvm::Value* mask, unsigned bits) {
  llvm::Type* wide = mask->getType()->getWithNewBitWidth(bits);
  llvm::Type* reals = wide->getWithNewType(bits == 64 ? b.getDoubleTy() : b.getFloatTy());
  return b.CreateBitCast(b.CreateArithmeticFence(b.CreateBitCast(b.CreateSExt(mask, wide), reals), reals), wide);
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
  return bits < narrowest ? type_of_value(parameter) : type_of_value(parameter)->getWithNewBitWidth(bits);
}

llvm::Value* Lowering::wide_mask(ir::Value mask, llvm::Type* wide) {
  const unsigned bits = wide->getScalarSizeInBits();
  if (!is_bare_mask(mask))
    return builder_.CreateVectorSplat(llvm::cast<llvm::VectorType>(wide)->getElementCount(),
                                      builder_.CreateSExt(get(mask), wide->getScalarType()));
  llvm::Value* made = values_[mask.id];
  auto* narrow = llvm::dyn_cast<llvm::Instruction>(made);
  if (narrow && made->getType()->isIntOrIntVectorTy(1)) {
    llvm::Value*& known = wide_masks_[made];
    if (!known) {
      llvm::IRBuilder<> at_definition(narrow->getParent(),
                                      narrow->getInsertionPointAfterDef().value_or(narrow->getParent()->end()));
      known = widened(at_definition, made, natural_bits(made) < narrowest ? bits : natural_bits(made));
    }
    made = known;
  }
  return builder_.CreateSExtOrTrunc(made, wide);
}

llvm::Value* Lowering::narrow_mask(ir::Value mask) {
  llvm::Value* made = values_[mask.id];
  const auto* test = llvm::dyn_cast<llvm::CmpInst>(made);
  if (natural_bits(made) < narrowest || (test && test->getParent() == builder_.GetInsertBlock()))
    return made->getType()->isIntOrIntVectorTy(1) ? made : builder_.CreateIsNeg(made);
  return builder_.CreateIsNeg(wide_mask(mask, made->getType()->getWithNewBitWidth(natural_bits(made))));
}

bool Lowering::lower_mask_logic(const ir::Instruction& instruction) {
  const Op op = instruction.op;
  if (op != Op::any_lane && (op < Op::bit_and || op > Op::bit_xor)) return false;
  unsigned bits = 0;
  llvm::Type* narrow = nullptr;
  for (ir::Value operand : instruction.operands)
    if (is_bare_mask(operand)) {
      bits = std::max(bits, natural_bits(values_[operand.id]));
      narrow = type_of_value(operand);
    }
  if (bits < narrowest) return false;
  llvm::SmallVector<llvm::Value*, 2> in;
  for (ir::Value operand : instruction.operands) in.push_back(wide_mask(operand, narrow->getWithNewBitWidth(bits)));
  if (op != Op::any_lane) {
    values_[instruction.result().id] = lower_arithmetic(builder_, instruction, in, in[0]->getType());
    return true;
  }
  auto lanes = static_cast<unsigned>(instruction.immediate);
  while (lanes * bits > 8 * callees_.vector_bytes) {
    lanes /= 2;
    in[0] = builder_.CreateOr(builder_.CreateShuffleVector(in[0], llvm::createSequentialMask(0, lanes, 0)),
                              builder_.CreateShuffleVector(in[0], llvm::createSequentialMask(lanes, lanes, 0)));
  }
  values_[instruction.result().id] =
      builder_.CreateIsNotNull(builder_.CreateBitCast(builder_.CreateIsNeg(in[0]), builder_.getIntNTy(lanes)));
  return true;
}

} // namespace jitney::codegen
