#include "codegen/lowering.h"
#include "support/internal_error.h"

#include <llvm/IR/Intrinsics.h>

namespace jitney::codegen {
namespace {

using ir::Op;
using llvm::Intrinsic::ID;
using Operands = llvm::ArrayRef<llvm::Value*>;

llvm::Value* integer_like(llvm::Value* model, int64_t value) {
  return llvm::ConstantInt::getSigned(model->getType(), value);
}

/// Also of a vector whose lanes are all the same.
const llvm::ConstantInt* as_constant(llvm::Value* value) {
  const auto* constant = llvm::dyn_cast<llvm::Constant>(value);
  return llvm::dyn_cast_or_null<llvm::ConstantInt>(
      constant && constant->getType()->isVectorTy() ? constant->getSplatValue() : constant);
}

llvm::FastMathFlags fast_math(uint16_t flags) {
  llvm::FastMathFlags result;
  result.setNoNaNs(flags & ir::no_nans);
  result.setNoInfs(flags & ir::no_infinities);
  result.setNoSignedZeros(flags & ir::no_signed_zeros);
  result.setAllowReciprocal(flags & ir::allow_reciprocal);
  result.setAllowContract(flags & ir::allow_contraction);
  result.setApproxFunc(flags & ir::allow_approximation);
  result.setAllowReassoc(flags & ir::allow_reassociation);
  return result;
}

llvm::Value* floor_division(llvm::IRBuilderBase& b, Op op, llvm::Value* dividend, llvm::Value* divisor,
                            bool is_positive) {
  if (const llvm::ConstantInt* known = as_constant(divisor); is_positive || (known && !known->isNegative())) {
    // Complementing a negative dividend before and after an unsigned division rounds down.
    llvm::Value* sign = b.CreateAShr(dividend, dividend->getType()->getScalarSizeInBits() - 1);
    llvm::Value* quotient = b.CreateXor(b.CreateUDiv(b.CreateXor(dividend, sign), divisor), sign);
    return op == Op::floor_div ? quotient : b.CreateSub(dividend, b.CreateMul(quotient, divisor));
  }
  llvm::Value* zero = integer_like(dividend, 0);
  // The processor traps on the lowest value over -1.
  llvm::Value* negates = b.CreateICmpEQ(divisor, integer_like(divisor, -1));
  llvm::Value* safe = b.CreateSelect(negates, integer_like(divisor, 1), divisor);
  llvm::Value* rest = b.CreateSRem(dividend, safe);
  llvm::Value* rounds = b.CreateAnd(b.CreateICmpNE(rest, zero), b.CreateICmpSLT(b.CreateXor(rest, divisor), zero));
  if (op == Op::floor_mod) return b.CreateAdd(rest, b.CreateSelect(rounds, divisor, zero));
  return b.CreateSelect(negates, b.CreateNeg(dividend),
                        b.CreateAdd(b.CreateSDiv(dividend, safe), b.CreateSExt(rounds, dividend->getType())));
}

/// Vector units multiply only 32 bits by 32.
llvm::Value* high_product_by_halves(llvm::IRBuilderBase& b, llvm::Value* x, llvm::Value* y) {
  auto low = [&](llvm::Value* value) { return b.CreateAnd(value, UINT32_MAX); };
  auto high = [&](llvm::Value* value) { return b.CreateLShr(value, 32); };
  llvm::Value* first = b.CreateAdd(b.CreateMul(high(x), low(y)), high(b.CreateMul(low(x), low(y))));
  llvm::Value* second = b.CreateAdd(b.CreateMul(low(x), high(y)), low(first));
  return b.CreateAdd(b.CreateAdd(b.CreateMul(high(x), high(y)), high(first)), high(second));
}

llvm::Value* range_length(llvm::IRBuilderBase& b, Operands in, bool is_exact) {
  llvm::Value* zero = integer_like(in[0], 0);
  llvm::Value* one = integer_like(in[0], 1);
  llvm::Value* from = in[0];
  llvm::Value* to = in[1];
  llvm::Value* size = in[2];
  if (const auto* step = as_constant(size); !step || step->isNegative()) {
    llvm::Value* backwards = b.CreateICmpSLT(size, zero);
    from = step ? in[1] : b.CreateSelect(backwards, in[1], in[0]);
    to = step ? in[0] : b.CreateSelect(backwards, in[0], in[1]);
    size = b.CreateSelect(backwards, b.CreateNeg(size), size);
  }
  if (is_exact || (size == one && from == zero))
    return b.CreateBinaryIntrinsic(llvm::Intrinsic::smax, from == zero ? to : b.CreateNSWSub(to, from), zero);
  llvm::Value* span = b.CreateSub(to, from);
  llvm::Value* count = size == one ? span : b.CreateAdd(b.CreateUDiv(b.CreateSub(span, one), size), one);
  return b.CreateSelect(b.CreateICmpSLT(from, to),
                        b.CreateBinaryIntrinsic(llvm::Intrinsic::umin, count, integer_like(count, INT64_MAX)), zero);
}

llvm::Value* call_math(llvm::IRBuilderBase& b, const std::string& name, Operands in) {
  llvm::Type* real = in[0]->getType();
  const llvm::SmallVector<llvm::Type*, 3> parameters(in.size(), real);
  llvm::FunctionCallee callee = b.GetInsertBlock()->getModule()->getOrInsertFunction(
      real->isFloatTy() ? name + "f" : name, llvm::FunctionType::get(real, parameters, false));
  llvm::CallInst* call = b.CreateCall(callee, in);
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  call->addFnAttr(llvm::Attribute::WillReturn);
  // LLVM would rewrite some of these in ways that round differently.
  call->addFnAttr(llvm::Attribute::NoBuiltin);
  return call;
}

llvm::Value* as_bits(llvm::IRBuilderBase& b, llvm::Value* value) {
  llvm::Type* type = value->getType();
  return type->isFPOrFPVectorTy()
             ? b.CreateBitCast(value, type->getWithNewType(b.getIntNTy(type->getScalarSizeInBits())))
             : value;
}

ID intrinsic_for(Op op) {
  namespace id = llvm::Intrinsic;
  switch (op) {
  case Op::smin: return id::smin;
  case Op::smax: return id::smax;
  case Op::umin: return id::umin;
  case Op::umax: return id::umax;
  case Op::popcount: return id::ctpop;
  case Op::fabs: return id::fabs;
  case Op::copysign: return id::copysign;
  case Op::sqrt: return id::sqrt;
  case Op::floor: return id::floor;
  case Op::ceil: return id::ceil;
  case Op::ftrunc: return id::trunc;
  case Op::rint: return id::roundeven;
  case Op::fma: return id::fma;
  default: throw InternalError("an operation has no lowering");
  }
}

} // namespace

llvm::Value* lower_arithmetic(llvm::IRBuilderBase& b, const ir::Instruction& instruction, Operands in,
                              llvm::Type* result) {
  const bool is_exact = instruction.flags & ir::exact;
  const llvm::IRBuilderBase::FastMathFlagGuard guard(b);
  b.setFastMathFlags(fast_math(instruction.flags));
  switch (instruction.op) {
  case Op::add: return b.CreateAdd(in[0], in[1], "", false, is_exact);
  case Op::sub: return b.CreateSub(in[0], in[1], "", false, is_exact);
  case Op::mul: return b.CreateMul(in[0], in[1], "", false, is_exact);
  case Op::shl: return b.CreateShl(in[0], in[1], "", false, is_exact);
  case Op::bit_and: return b.CreateAnd(in[0], in[1]);
  case Op::bit_or: return b.CreateOr(in[0], in[1]);
  case Op::bit_xor: return b.CreateXor(in[0], in[1]);
  case Op::lshr: return b.CreateLShr(in[0], in[1]);
  case Op::ashr: return b.CreateAShr(in[0], in[1]);
  case Op::abs: return b.CreateBinaryIntrinsic(llvm::Intrinsic::abs, in[0], b.getFalse());
  case Op::leading_zeros: return b.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, in[0], b.getFalse());
  case Op::umul_high: {
    if (result->isVectorTy()) return high_product_by_halves(b, in[0], in[1]);
    llvm::Type* wide = result->getWithNewBitWidth(128);
    return b.CreateTrunc(b.CreateLShr(b.CreateNUWMul(b.CreateZExt(in[0], wide), b.CreateZExt(in[1], wide)), 64),
                         result);
  }
  case Op::udiv: return b.CreateUDiv(in[0], in[1]);
  case Op::urem: return b.CreateURem(in[0], in[1]);
  case Op::floor_div:
  case Op::floor_mod: return floor_division(b, instruction.op, in[0], in[1], is_exact);
  case Op::low_bits:
  case Op::extent: return in[0];
  case Op::eq: return b.CreateICmpEQ(as_bits(b, in[0]), as_bits(b, in[1]));
  case Op::ne: return b.CreateICmpNE(as_bits(b, in[0]), as_bits(b, in[1]));
  case Op::slt: return b.CreateICmpSLT(in[0], in[1]);
  case Op::sle: return b.CreateICmpSLE(in[0], in[1]);
  case Op::ult: return b.CreateICmpULT(in[0], in[1]);
  case Op::ule: return b.CreateICmpULE(in[0], in[1]);
  case Op::fadd: return b.CreateFAdd(in[0], in[1]);
  case Op::fsub: return b.CreateFSub(in[0], in[1]);
  case Op::fmul: return b.CreateFMul(in[0], in[1]);
  case Op::fdiv: return b.CreateFDiv(in[0], in[1]);
  case Op::fneg: return b.CreateFNeg(in[0]);
  case Op::feq: return b.CreateFCmpOEQ(in[0], in[1]);
  case Op::fne: return b.CreateFCmpUNE(in[0], in[1]);
  case Op::flt: return b.CreateFCmpOLT(in[0], in[1]);
  case Op::fle: return b.CreateFCmpOLE(in[0], in[1]);
  case Op::math: return call_math(b, instruction.text, in);
  case Op::sext: return b.CreateSExt(in[0], result);
  case Op::zext: return b.CreateZExt(in[0], result);
  case Op::trunc: return b.CreateTrunc(in[0], result);
  case Op::fconvert: return b.CreateFPCast(in[0], result);
  case Op::sitofp: return b.CreateSIToFP(in[0], result);
  case Op::uitofp: return b.CreateUIToFP(in[0], result);
  case Op::fptosi: return b.CreateFreeze(b.CreateFPToSI(in[0], result));
  case Op::fptoui: return b.CreateFreeze(b.CreateFPToUI(in[0], result));
  case Op::bitcast: return b.CreateBitOrPointerCast(in[0], result);
  case Op::select: return b.CreateSelect(in[0], in[1], in[2]);
  case Op::range_length: return range_length(b, in, is_exact);
  case Op::range_item: {
    // With a step of 1 or -1 the product is no larger than the position.
    const auto* step = as_constant(in[2]);
    const bool is_unit = step && (step->isOne() || step->isMinusOne());
    return b.CreateAdd(in[0], step && step->isOne() ? in[3] : b.CreateMul(in[3], in[2]), "", false, is_unit);
  }
  case Op::wrap_index:
    return b.CreateSelect(b.CreateICmpSLT(in[0], integer_like(in[0], 0)), b.CreateAdd(in[0], in[1]), in[0]);
  case Op::broadcast_index:
    return b.CreateSelect(b.CreateICmpEQ(in[1], integer_like(in[1], 1)), integer_like(in[0], 0), in[0]);
  case Op::offset:
    if (const auto* stride = as_constant(in[2]); stride && !stride->isNegative() && stride->getZExtValue() <= 1024)
      return b.CreateGEP(stride->isOne()
                             ? b.getInt8Ty()
                             : static_cast<llvm::Type*>(llvm::ArrayType::get(b.getInt8Ty(), stride->getZExtValue())),
                         in[0], in[1], "", llvm::GEPNoWrapFlags::noUnsignedSignedWrap());
    return b.CreatePtrAdd(in[0], b.CreateMul(in[1], in[2]));
  default: return b.CreateIntrinsic(intrinsic_for(instruction.op), {result}, in);
  }
}

Checked lower_check(llvm::IRBuilderBase& b, const ir::Instruction& instruction, Operands in) {
  namespace id = llvm::Intrinsic;
  const bool is_unsigned = instruction.flags & ir::is_unsigned;
  auto with_overflow = [&](ID if_signed, ID if_unsigned) {
    llvm::Value* pair = b.CreateBinaryIntrinsic(is_unsigned ? if_unsigned : if_signed, in[0], in[1]);
    return Checked{b.CreateExtractValue(pair, 0), b.CreateNot(b.CreateExtractValue(pair, 1))};
  };
  switch (instruction.op) {
  case Op::add_checked: return with_overflow(id::sadd_with_overflow, id::uadd_with_overflow);
  case Op::sub_checked: return with_overflow(id::ssub_with_overflow, id::usub_with_overflow);
  case Op::mul_checked: return with_overflow(id::smul_with_overflow, id::umul_with_overflow);
  case Op::shl_checked: {
    llvm::Value* count = b.CreateAnd(in[1], 63);
    llvm::Value* shifted =
        b.CreateSelect(b.CreateICmpEQ(count, in[1]), b.CreateShl(in[0], count), integer_like(in[0], 0));
    return {shifted, b.CreateICmpEQ(is_unsigned ? b.CreateLShr(shifted, count) : b.CreateAShr(shifted, count), in[0])};
  }
  case Op::sign_checked: return {in[0], b.CreateICmpSGE(in[0], integer_like(in[0], 0))};
  case Op::broadcast: {
    llvm::Value* extent = b.CreateSelect(b.CreateICmpEQ(in[0], integer_like(in[0], 1)), in[1], in[0]);
    return {extent, b.CreateOr(b.CreateICmpEQ(extent, in[1]), b.CreateICmpEQ(in[1], integer_like(in[1], 1)))};
  }
  case Op::check_bounds: return {nullptr, b.CreateICmpULT(in[0], in[1])};
  default: return {nullptr, in[0]};
  }
}

} // namespace jitney::codegen
