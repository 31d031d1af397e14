#include "codegen/spaced_lanes.h"

#include <llvm/Analysis/VectorUtils.h>

namespace jitney::codegen {
namespace {

const llvm::Align unaligned(1);
constexpr unsigned widest_register = 512;

int lanes_in(const llvm::Type* vector) {
  return static_cast<int>(llvm::cast<llvm::FixedVectorType>(vector)->getNumElements());
}

llvm::Value* item_at(llvm::IRBuilderBase& b, llvm::Type* vector, llvm::Value* first, int64_t index) {
  return b.CreatePtrAdd(first, b.getInt64(index * (vector->getScalarSizeInBits() / 8)));
}

} // namespace

llvm::Value* load_spaced(llvm::IRBuilderBase& b, llvm::FixedVectorType* items, llvm::Value* first, int spacing,
                         llvm::Value* mask) {
  const int lanes = lanes_in(items);
  if (spacing < 0) {
    llvm::Value* lowest = item_at(b, items, first, 1 - lanes);
    return b.CreateVectorReverse(mask ? b.CreateMaskedLoad(items, lowest, unaligned, b.CreateVectorReverse(mask),
                                                           llvm::Constant::getNullValue(items))
                                      : static_cast<llvm::Value*>(b.CreateAlignedLoad(items, lowest, unaligned)));
  }
  // The last piece overlaps the one before, so that it ends with the last lane.
  llvm::SmallVector<llvm::Value*, 4> pieces;
  for (int piece = 0; piece < spacing; ++piece)
    pieces.push_back(b.CreateAlignedLoad(
        items, item_at(b, items, first, (piece * lanes) - (piece + 1 == spacing ? spacing - 1 : 0)), unaligned));
  llvm::SmallVector<int, 64> picks;
  for (int item = 0; item < lanes * spacing; item += spacing)
    picks.push_back(item < lanes * (spacing - 1) ? item : item + spacing - 1);
  return b.CreateShuffleVector(llvm::concatenateVectors(b, pieces), picks);
}

void store_reversed(llvm::IRBuilderBase& b, llvm::Value* items, llvm::Value* first, llvm::Value* mask) {
  llvm::Value* lowest = item_at(b, items->getType(), first, 1 - lanes_in(items->getType()));
  if (mask)
    b.CreateMaskedStore(b.CreateVectorReverse(items), lowest, unaligned, b.CreateVectorReverse(mask));
  else
    b.CreateAlignedStore(b.CreateVectorReverse(items), lowest, unaligned);
}

// Compressing straight to memory is very slow on some processors.
void store_compressed(llvm::IRBuilderBase& b, llvm::Value* items, llvm::Value* first, llvm::Value* mask) {
  llvm::Type* type = items->getType();
  // LLVM would join the halves of a wider one on the stack, with an aligned store to an address that is not.
  if (const int half = lanes_in(type) / 2; type->getPrimitiveSizeInBits() > widest_register) {
    for (const int start : {0, half}) {
      const llvm::SmallVector<int, 16> part = llvm::createSequentialMask(start, half, 0);
      llvm::Value* kept = b.CreateShuffleVector(mask, part);
      store_compressed(b, b.CreateShuffleVector(items, part), first, kept);
      first = b.CreateGEP(type->getScalarType(), first, count_lanes(b, kept));
    }
    return;
  }
  b.CreateMaskedStore(b.CreateIntrinsic(llvm::Intrinsic::experimental_vector_compress, {type},
                                        {items, mask, llvm::Constant::getNullValue(type)}),
                      first, unaligned, first_lanes(b, count_lanes(b, mask), lanes_in(type)));
}

llvm::Value* mask_bits(llvm::IRBuilderBase& b, llvm::Value* mask) {
  return b.CreateZExt(b.CreateBitCast(mask, b.getIntNTy(lanes_in(mask->getType()))), b.getInt64Ty());
}

llvm::Value* count_lanes(llvm::IRBuilderBase& b, llvm::Value* mask) {
  return b.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, mask_bits(b, mask));
}

llvm::Value* first_lanes(llvm::IRBuilderBase& b, llvm::Value* count, unsigned lanes) {
  llvm::Value* capped = b.CreateBinaryIntrinsic(llvm::Intrinsic::umin, count, b.getInt64(lanes));
  llvm::Value* bits = lanes < 64 ? b.CreateNot(b.CreateShl(b.getInt64(UINT64_MAX), capped))
                                 : b.CreateLShr(b.getInt64(UINT64_MAX), b.CreateSub(b.getInt64(64), capped));
  return b.CreateBitCast(b.CreateTrunc(bits, b.getIntNTy(lanes)), llvm::FixedVectorType::get(b.getInt1Ty(), lanes));
}

} // namespace jitney::codegen
