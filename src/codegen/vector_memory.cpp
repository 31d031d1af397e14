#include "codegen/lowering.h"
#include "codegen/spaced_lanes.h"

namespace jitney::codegen {
namespace {

using ir::Op;
using ir::Rep;

void prefetch_ahead(llvm::IRBuilderBase& b, llvm::Value* address, unsigned bytes) {
  constexpr unsigned cache_line = 64;
  constexpr unsigned distance = 16 * cache_line;
  for (unsigned offset = 0; offset < bytes; offset += cache_line)
    b.CreateIntrinsic(llvm::Intrinsic::prefetch, {b.getPtrTy()},
                      {b.CreatePtrAdd(address, b.getInt64(distance + offset)), /*is_write=*/b.getInt32(0),
                       /*locality=*/b.getInt32(3), /*is_data=*/b.getInt32(1)});
}

} // namespace

/// One lane under a mask is a branch around a plain access.
void Lowering::lower_optional_access(const ir::Instruction& instruction) {
  ir::Instruction plain = instruction;
  plain.op = instruction.op == Op::load_lanes ? Op::load : Op::store;
  if (function_.as_integer(instruction.operands.back()) == 1) {
    lower_memory(plain);
    return;
  }
  llvm::BasicBlock* before = builder_.GetInsertBlock();
  llvm::BasicBlock* after = new_block();
  llvm::BasicBlock* access = new_block();
  branch_likely(get(instruction.operands.back()), access, after);
  builder_.SetInsertPoint(access);
  lower_memory(plain);
  builder_.CreateBr(after);
  builder_.SetInsertPoint(after);
  if (plain.op == Op::store) return;
  llvm::Value*& loaded = values_[instruction.result().id];
  llvm::PHINode* merged = builder_.CreatePHI(loaded->getType(), 2);
  merged->addIncoming(loaded, access);
  merged->addIncoming(llvm::Constant::getNullValue(loaded->getType()), before);
  loaded = merged;
}

void Lowering::move_under_mask(llvm::Value* target, llvm::Value* source, llvm::Value* mask, unsigned size) {
  call_runtime("move_under_mask", builder_.getVoidTy(),
               {target, source, mask_bits(builder_, mask), builder_.getInt64(size)});
}

/// Where no instruction can. If one lane may be read, so may all that lie in the same page.
llvm::Value* Lowering::load_narrow_items(llvm::FixedVectorType* items, llvm::Value* address, llvm::Value* mask) {
  constexpr uint64_t page = 4096;
  const unsigned size = items->getScalarSizeInBits() / 8;
  const uint64_t bytes = uint64_t{items->getNumElements()} * size;
  llvm::Value* copy = allocate_in_frame(bytes);
  llvm::Value* in_page = builder_.CreateAnd(builder_.CreatePtrToInt(address, builder_.getInt64Ty()), page - 1);
  llvm::Value* is_whole = builder_.CreateICmpULE(in_page, builder_.getInt64(page - bytes));
  llvm::Value* source = builder_.CreateSelect(
      builder_.CreateAnd(is_whole, builder_.CreateIsNotNull(mask_bits(builder_, mask))), address, copy);
  llvm::BasicBlock* after = new_block();
  llvm::BasicBlock* straddling = llvm::BasicBlock::Create(context_, "", &target_);
  branch_likely(is_whole, after, straddling);
  builder_.SetInsertPoint(straddling);
  move_under_mask(copy, address, mask, size);
  builder_.CreateBr(after);
  builder_.SetInsertPoint(after);
  llvm::Value* loaded = builder_.CreateAlignedLoad(items, source, llvm::Align(1), /*isVolatile=*/true);
  return builder_.CreateSelect(mask, loaded, llvm::Constant::getNullValue(items));
}

llvm::Value* Lowering::lower_vector_access(const ir::Instruction& instruction) {
  const auto lanes = static_cast<unsigned>(instruction.immediate);
  const bool is_packed = instruction.op == Op::load_lanes || instruction.op == Op::store_lanes;
  const bool is_whole = is_packed && function_.as_integer(instruction.operands.back()) == 1;
  llvm::Value* address = get(instruction.operands[0], is_packed ? 1 : lanes);
  llvm::Value* mask = get(instruction.operands.back(), lanes);
  const llvm::Align unaligned(1);
  const Rep rep = function_.rep(instruction.results.empty() ? instruction.operands[2] : instruction.result());
  auto* items = llvm::FixedVectorType::get(rep == Rep::i1 ? builder_.getInt8Ty() : type(rep), lanes);
  if (!instruction.text.empty()) {
    llvm::Value* value = instruction.results.empty()
                             ? builder_.CreateZExtOrBitCast(get(instruction.operands[2], lanes), items)
                             : nullptr;
    if (instruction.text == "compressed") {
      (callees_.vector_bytes == 32 ? store_compressed_by_table : store_compressed)(builder_, value, address, mask);
    } else if (instruction.text.ends_with("field")) {
      fields_.push_back(value);
      if (instruction.text == "last field") store_rows(builder_, std::exchange(fields_, {}), address);
    } else if (value) {
      store_reversed(builder_, value, address, is_whole ? nullptr : mask);
    } else {
      value = load_spaced(builder_, items, address, std::stoi(instruction.text), is_whole ? nullptr : mask);
      return rep == Rep::i1 ? builder_.CreateIsNotNull(value) : value;
    }
    return nullptr;
  }
  if (is_packed && !is_whole && byte_size(rep) < 4 && callees_.vector_bytes < 64) {
    if (!instruction.results.empty()) {
      llvm::Value* loaded = load_narrow_items(items, address, mask);
      return rep == Rep::i1 ? builder_.CreateIsNotNull(loaded) : loaded;
    }
    llvm::Value* copy = allocate_in_frame(uint64_t{lanes} * byte_size(rep));
    store(builder_.CreateZExtOrBitCast(get(instruction.operands[2], lanes), items), copy);
    move_under_mask(address, copy, mask, byte_size(rep));
    return nullptr;
  }
  const ir::Instruction* spaced = is_packed ? nullptr : function_.definition(instruction.operands[0], Op::offset);
  const bool goes_one_by_one = spaced && function_.as_integer(instruction.operands.back()) == 1 &&
                               function_.definition(spaced->operands[1], Op::lane_numbers) &&
                               function_[spaced->operands[0]].lanes == 1;
  auto address_of = [&](unsigned lane) {
    return builder_.CreatePtrAdd(get(spaced->operands[0]),
                                 builder_.CreateMul(get(spaced->operands[2]), builder_.getInt64(lane)));
  };
  if (goes_one_by_one && !instruction.results.empty()) {
    llvm::Value* loaded = llvm::PoisonValue::get(items);
    for (unsigned lane = 0; lane < lanes; ++lane)
      loaded = builder_.CreateInsertElement(loaded, load(rep, address_of(lane)), lane);
    return rep == Rep::i1 ? builder_.CreateIsNotNull(loaded) : loaded;
  }
  if (instruction.results.empty()) {
    llvm::Value* value = builder_.CreateZExtOrBitCast(get(instruction.operands[2], lanes), items);
    // LLVM would make a masked store of a choice that may keep the old items, which AMD's processors are slow at.
    if (const auto* choice = llvm::dyn_cast<llvm::SelectInst>(value);
        choice && is_whole && callees_.vector_bytes == 32 && byte_size(rep) >= 4 &&
        llvm::any_of(choice->operands(), llvm::IsaPred<llvm::LoadInst>))
      value = fenced(builder_, value);
    if (goes_one_by_one)
      for (unsigned lane = 0; lane < lanes; ++lane) store(builder_.CreateExtractElement(value, lane), address_of(lane));
    else if (is_whole)
      builder_.CreateAlignedStore(value, address, unaligned);
    else if (is_packed)
      builder_.CreateMaskedStore(value, address, unaligned, mask);
    else
      builder_.CreateMaskedScatter(value, address, unaligned, mask);
    return nullptr;
  }
  // A load whose mask changes is a stream's, and AMD's processors do not prefetch for loads under a mask.
  if (const uint32_t loop = loops_.loop_of(current_);
      is_packed && loop != no_node && !function_.is_constant(instruction.operands.back()) &&
      loops_.loop_of(function_.block_of(instruction.operands.back())) == loop)
    prefetch_ahead(builder_, address, lanes * byte_size(rep));
  // Zeros in the idle lanes keep them from slowing the arithmetic down.
  llvm::Value* zeros = llvm::Constant::getNullValue(items);
  llvm::Value* loaded = is_whole    ? static_cast<llvm::Value*>(builder_.CreateAlignedLoad(items, address, unaligned))
                        : is_packed ? builder_.CreateMaskedLoad(items, address, unaligned, mask, zeros)
                                    : builder_.CreateMaskedGather(items, address, unaligned, mask, zeros);
  return rep == Rep::i1 ? builder_.CreateIsNotNull(loaded) : loaded;
}

} // namespace jitney::codegen
