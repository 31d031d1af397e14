// Masks under AVX2, which has no registers for them.
//
// LLVM packs a vector of i1 that leaves its block, or whose lanes fill several registers, and spreads it out again at
// each use. So such a mask is given to it as integers, as wide as the items that were compared.

#include "codegen/lowering.h"

#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>

namespace jitney::codegen {
namespace {

using ir::Op;

/// Narrower masks fit one register anyway.
constexpr unsigned narrowest = 32;

bool is_narrow(const llvm::Value* mask) { return mask->getType()->isIntOrIntVectorTy(1); }

/// The width of lanes that suits it, or 0 if any does.
unsigned natural_bits(const llvm::Value* mask, int depth = 3) {
  if (!mask->getType()->isVectorTy() || llvm::isa<llvm::Constant>(mask)) return 0;
  if (const auto* logic = llvm::dyn_cast<llvm::BinaryOperator>(mask); logic && is_narrow(mask) && depth > 0)
    return std::max(natural_bits(logic->getOperand(0), depth - 1), natural_bits(logic->getOperand(1), depth - 1));
  const auto* test = llvm::dyn_cast<llvm::CmpInst>(mask);
  return (test ? test->getOperand(0) : mask)->getType()->getScalarSizeInBits();
}

bool is_at_hand(const llvm::IRBuilderBase& b, const llvm::Value* mask) {
  const auto* made = llvm::dyn_cast<llvm::Instruction>(mask);
  return is_narrow(mask) && made && made->getParent() == b.GetInsertBlock();
}

} // namespace

llvm::Value* fenced(llvm::IRBuilderBase& b, llvm::Value* lanes) {
  llvm::Type* type = lanes->getType();
  llvm::Type* reals = type->getWithNewType(type->getScalarSizeInBits() == 64 ? b.getDoubleTy() : b.getFloatTy());
  return b.CreateBitCast(b.CreateArithmeticFence(b.CreateBitCast(lanes, reals), reals), type);
}

bool Lowering::is_bare_mask(ir::Value value) const {
  return callees_.vector_bytes == 32 && function_[value].lanes > 1 && function_.rep(value) == ir::Rep::i1;
}

llvm::Type* Lowering::type_of_parameter(ir::Value parameter) const {
  unsigned bits = 0;
  auto note = [&](ir::Value other) {
    if (function_[other].lanes == function_[parameter].lanes) bits = std::max(bits, bit_width(function_.rep(other)));
  };
  if (const uint32_t loop = loops_.loop_of(function_.block_of(parameter)); is_bare_mask(parameter) && loop != no_node)
    for (ir::BlockId block : loops_.loops()[loop].nodes)
      for (ir::InstructionId id : function_.blocks[block].instructions)
        std::ranges::for_each(function_.instruction(id).operands, note);
  return bits < narrowest ? type_of_value(parameter) : type_of_value(parameter)->getWithNewBitWidth(bits);
}

llvm::Value* Lowering::wide_mask(ir::Value mask, llvm::Type* wide) {
  const unsigned bits = wide->getScalarSizeInBits();
  if (!is_bare_mask(mask))
    return builder_.CreateVectorSplat(llvm::cast<llvm::VectorType>(wide)->getElementCount(),
                                      builder_.CreateSExt(get(mask), wide->getScalarType()));
  llvm::Value* made = values_[mask.id];
  auto* narrow = llvm::dyn_cast<llvm::Instruction>(made);
  if (narrow && is_narrow(made)) {
    llvm::Value*& known = wide_masks_[made];
    if (!known) {
      llvm::IRBuilder<> at_definition(narrow->getParent(),
                                      narrow->getInsertionPointAfterDef().value_or(narrow->getParent()->end()));
      const unsigned own_bits = natural_bits(made) < narrowest ? bits : natural_bits(made);
      known = fenced(at_definition, at_definition.CreateSExt(made, wide->getWithNewBitWidth(own_bits)));
    }
    made = known;
  }
  return builder_.CreateSExtOrTrunc(made, wide);
}

llvm::Value* Lowering::narrow_mask(ir::Value mask) {
  llvm::Value* made = values_[mask.id];
  if (is_narrow(made) && (natural_bits(made) < narrowest || is_at_hand(builder_, made))) return made;
  return builder_.CreateIsNeg(wide_mask(mask, made->getType()->getWithNewBitWidth(natural_bits(made))));
}

bool Lowering::lower_mask_logic(const ir::Instruction& instruction) {
  const Op op = instruction.op;
  if (op != Op::any_lane && (op < Op::bit_and || op > Op::bit_xor)) return false;
  unsigned bits = 0;
  llvm::Type* narrow = nullptr;
  bool is_local = true;
  for (ir::Value operand : instruction.operands)
    if (is_bare_mask(operand)) {
      bits = std::max(bits, natural_bits(values_[operand.id]));
      narrow = type_of_value(operand);
      is_local &= is_at_hand(builder_, values_[operand.id]);
    }
  if (bits < narrowest) return false;
  unsigned lanes = llvm::cast<llvm::FixedVectorType>(narrow)->getNumElements();
  if (is_local && lanes * bits <= 8 * callees_.vector_bytes) return false;
  llvm::SmallVector<llvm::Value*, 2> in;
  for (ir::Value operand : instruction.operands) in.push_back(wide_mask(operand, narrow->getWithNewBitWidth(bits)));
  if (op != Op::any_lane) {
    values_[instruction.result().id] = lower_arithmetic(builder_, instruction, in, in[0]->getType());
    return true;
  }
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
