#include "codegen/spaced_lanes.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/FormatVariadic.h>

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

/// For each mask of so many lanes: eight bytes, which number the words of 32 bits that those lanes hold.
llvm::Value* table_of_picks(llvm::Module& module, int lanes, int words_each) {
  const std::string name = llvm::formatv("picks.{0}.{1}", lanes, words_each);
  if (llvm::Value* known = module.getNamedGlobal(name)) return known;
  std::vector<uint8_t> picks(size_t{8} << lanes);
  for (size_t mask = 0; mask < picks.size() / 8; ++mask)
    for (size_t next = 8 * mask, word = 0; word < 8; ++word)
      if ((mask >> (word / words_each)) & 1) picks[next++] = word;
  llvm::Constant* table = llvm::ConstantDataArray::get(module.getContext(), picks);
  return new llvm::GlobalVariable(module, table->getType(), true, llvm::GlobalValue::PrivateLinkage, table, name);
}

/// Each half goes on where the one before has stopped.
template <class Store>
void store_by_halves(llvm::IRBuilderBase& b, llvm::Value* items, llvm::Value* first, llvm::Value* mask, Store store) {
  const int half = lanes_in(items->getType()) / 2;
  for (const int start : {0, half}) {
    const llvm::SmallVector<int, 16> part = llvm::createSequentialMask(start, half, 0);
    llvm::Value* kept = b.CreateShuffleVector(mask, part);
    store(b, b.CreateShuffleVector(items, part), first, kept);
    first = b.CreateGEP(items->getType()->getScalarType(), first, count_lanes(b, kept));
  }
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
  if (type->getPrimitiveSizeInBits() > widest_register) return store_by_halves(b, items, first, mask, store_compressed);
  b.CreateMaskedStore(b.CreateIntrinsic(llvm::Intrinsic::experimental_vector_compress, {type},
                                        {items, mask, llvm::Constant::getNullValue(type)}),
                      first, unaligned, first_lanes(b, count_lanes(b, mask), lanes_in(type)));
}

void store_compressed_by_table(llvm::IRBuilderBase& b, llvm::Value* items, llvm::Value* first, llvm::Value* mask) {
  llvm::Type* type = items->getType();
  const auto words = static_cast<int>(type->getPrimitiveSizeInBits() / 32);
  if (words > 8) return store_by_halves(b, items, first, mask, store_compressed_by_table);
  const int lanes = lanes_in(type);
  auto vector_of = [](llvm::Type* item, int count) { return llvm::FixedVectorType::get(item, count); };
  llvm::Value* table = table_of_picks(*b.GetInsertBlock()->getModule(), lanes, words / lanes);
  llvm::Value* picks = b.CreateAlignedLoad(vector_of(b.getInt8Ty(), 8),
                                           b.CreateGEP(b.getInt64Ty(), table, mask_bits(b, mask)), unaligned);
  llvm::Value* all = b.CreateShuffleVector(b.CreateBitCast(items, vector_of(b.getInt32Ty(), words)),
                                           llvm::createSequentialMask(0, words, 8 - words));
  llvm::Value* packed =
      b.CreateIntrinsic(llvm::Intrinsic::x86_avx2_permd, {}, {all, b.CreateZExt(picks, all->getType())});
  b.CreateMaskedStore(b.CreateBitCast(b.CreateShuffleVector(packed, llvm::createSequentialMask(0, words, 0)), type),
                      first, unaligned, first_lanes(b, count_lanes(b, mask), lanes));
}

void store_rows(llvm::IRBuilderBase& b, llvm::ArrayRef<llvm::Value*> fields, llvm::Value* last) {
  llvm::Type* type = fields[0]->getType();
  b.CreateAlignedStore(b.CreateShuffleVector(llvm::concatenateVectors(b, fields),
                                             llvm::createInterleaveMask(lanes_in(type), fields.size())),
                       item_at(b, type, last, 1 - std::ssize(fields)), unaligned);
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
