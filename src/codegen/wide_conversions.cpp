// Both go by halves of 32 bits. The low bits of a double from 2**52 up count in ones, and from 2**84 up in 2**32s.

#include "codegen/wide_conversions.h"

#include <bit>

namespace jitney::codegen {

llvm::Value* longs_to_doubles(llvm::IRBuilderBase& b, llvm::Value* longs) {
  llvm::Type* type = longs->getType()->getWithNewType(b.getDoubleTy());
  constexpr uint64_t sign_of_half = uint64_t{1} << 31;
  llvm::Value* high =
      b.CreateBitCast(b.CreateXor(b.CreateLShr(longs, 32), std::bit_cast<uint64_t>(0x1p84) | sign_of_half), type);
  llvm::Value* low = b.CreateBitCast(b.CreateOr(b.CreateAnd(longs, UINT32_MAX), std::bit_cast<uint64_t>(0x1p52)), type);
  // Only the addition rounds.
  return b.CreateFAdd(b.CreateFSub(high, llvm::ConstantFP::get(type, 0x1p84 + 0x1p63 + 0x1p52)), low);
}

llvm::Value* doubles_to_longs(llvm::IRBuilderBase& b, llvm::Value* doubles) {
  llvm::Type* type = doubles->getType()->getWithNewType(b.getInt64Ty());
  auto number = [&](double value) { return llvm::ConstantFP::get(doubles->getType(), value); };
  llvm::Value* whole = b.CreateUnaryIntrinsic(llvm::Intrinsic::trunc, doubles);
  // The nearest multiple of 2**32, and what is left, which may be negative.
  llvm::Value* high = b.CreateFAdd(whole, number(0x1.8p84));
  llvm::Value* low = b.CreateFAdd(b.CreateFSub(whole, b.CreateFSub(high, number(0x1.8p84))), number(0x1.8p52));
  return b.CreateAdd(b.CreateShl(b.CreateBitCast(high, type), 32),
                     b.CreateSub(b.CreateBitCast(low, type), b.CreateBitCast(number(0x1.8p52), type)));
}

} // namespace jitney::codegen
