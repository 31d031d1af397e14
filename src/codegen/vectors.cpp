#include "codegen/lowering.h"
#include "codegen/spaced_lanes.h"
#include "runtime/vector_math.h"

#include <llvm/Analysis/VectorUtils.h>

namespace jitney::codegen {
namespace {

using ir::Op;
using ir::Rep;

llvm::Value* reduce(llvm::IRBuilderBase& b, const ir::Instruction& instruction, llvm::Value* start,
                    llvm::Value* lanes) {
  const std::string& name = instruction.text;
  if (name == "fadd" || name == "fmul") {
    llvm::CallInst* call = name == "fadd" ? b.CreateFAddReduce(start, lanes) : b.CreateFMulReduce(start, lanes);
    call->setHasAllowReassoc(instruction.flags & ir::allow_reassociation);
    return call;
  }
  // Halving the vector takes the same operation as the loop did, so NaN is treated as it was there.
  auto combine = [&](llvm::Value* kept, llvm::Value* other) {
    if (name == "flt" || name == "fgt")
      return b.CreateSelect(name == "flt" ? b.CreateFCmpOLT(other, kept) : b.CreateFCmpOLT(kept, other), other, kept);
    return lower_arithmetic(b, {.op = *ir::op_named(name)}, {kept, other}, kept->getType());
  };
  if (start->getType()->isIntegerTy(1) && name == "bit_or") return b.CreateOr(start, b.CreateOrReduce(lanes));
  for (auto half = static_cast<unsigned>(instruction.immediate / 2); half > 1; half /= 2)
    lanes = combine(b.CreateShuffleVector(lanes, llvm::createSequentialMask(0, half, 0)),
                    b.CreateShuffleVector(lanes, llvm::createSequentialMask(half, half, 0)));
  return combine(start, combine(b.CreateExtractElement(lanes, uint64_t{0}), b.CreateExtractElement(lanes, 1)));
}

void prefetch_ahead(llvm::IRBuilderBase& b, llvm::Value* address, unsigned bytes) {
  constexpr unsigned cache_line = 64;
  constexpr unsigned distance = 16 * cache_line;
  for (unsigned offset = 0; offset < bytes; offset += cache_line)
    b.CreateIntrinsic(llvm::Intrinsic::prefetch, {b.getPtrTy()},
                      {b.CreatePtrAdd(address, b.getInt64(distance + offset)), /*is_write=*/b.getInt32(0),
                       /*locality=*/b.getInt32(3), /*is_data=*/b.getInt32(1)});
}

} // namespace

llvm::Value* Lowering::get(ir::Value value, unsigned lanes) {
  llvm::Value* scalar = get(value);
  if (lanes == 1 || scalar->getType()->isVectorTy()) return scalar;
  if (auto* constant = llvm::dyn_cast<llvm::Constant>(scalar))
    return llvm::ConstantVector::getSplat(llvm::ElementCount::getFixed(lanes), constant);
  // Made before the loop if that does not change it, and otherwise here.
  const uint32_t loop = loops_.loop_of(current_);
  if (loop == no_node || loops_.contains(loop, function_.block_of(value)))
    return builder_.CreateVectorSplat(lanes, scalar);
  llvm::Value*& made = splats_[{value.id, lanes, loop}];
  if (!made)
    made = llvm::IRBuilder<>(block_ends_[tree_.parent(loops_.loops()[loop].header)]->getTerminator())
               .CreateVectorSplat(lanes, scalar);
  return made;
}

llvm::Value* Lowering::call_vector_math(const ir::Instruction& instruction, llvm::ArrayRef<llvm::Value*> operands) {
  const Rep rep = function_.rep(instruction.result());
  const unsigned lanes = function_[instruction.result()].lanes;
  const unsigned bytes = std::clamp(lanes * byte_size(rep), 16U, callees_.vector_bytes);
  const unsigned each = bytes / byte_size(rep);
  llvm::SmallVector<llvm::Value*, 4> pieces;
  for (unsigned first = 0; first < lanes; first += each) {
    llvm::SmallVector<llvm::Value*, 2> arguments;
    for (llvm::Value* operand : operands)
      arguments.push_back(
          each == lanes ? operand
                        : builder_.CreateShuffleVector(operand, operand, llvm::createSequentialMask(first, each, 0)));
    llvm::CallInst* call = call_runtime(runtime::vector_math_symbol(instruction.text, rep == Rep::f32, bytes),
                                        arguments[0]->getType(), arguments);
    call->setDoesNotAccessMemory();
    call->addFnAttr(llvm::Attribute::WillReturn);
    pieces.push_back(call);
  }
  if (each > lanes) return builder_.CreateShuffleVector(pieces[0], llvm::createSequentialMask(0, lanes, 0));
  return pieces.size() == 1 ? pieces[0] : llvm::concatenateVectors(builder_, pieces);
}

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
      store_compressed(builder_, value, address, mask);
    } else if (value) {
      store_reversed(builder_, value, address, is_whole ? nullptr : mask);
    } else {
      value = load_spaced(builder_, items, address, std::stoi(instruction.text), is_whole ? nullptr : mask);
      return rep == Rep::i1 ? builder_.CreateIsNotNull(value) : value;
    }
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

bool Lowering::lower_lanes(const ir::Instruction& instruction) {
  if (instruction.op < Op::lane_numbers || instruction.op > Op::scatter) return false;
  const auto lanes = static_cast<unsigned>(instruction.immediate);
  if (lanes == 1) {
    lower_optional_access(instruction);
    return true;
  }
  llvm::Value* result = nullptr;
  switch (instruction.op) {
  case Op::lane_numbers:
    result = builder_.CreateStepVector(llvm::FixedVectorType::get(builder_.getInt64Ty(), lanes));
    break;
  case Op::first_lanes: result = first_lanes(builder_, get(instruction.operands[0]), lanes); break;
  case Op::any_lane:
    result = builder_.CreateIsNotNull(
        builder_.CreateBitCast(get(instruction.operands[0], lanes), builder_.getIntNTy(lanes)));
    break;
  case Op::reduce:
    if (const ir::Instruction* ones = function_.definition(instruction.operands[1], Op::zext);
        ones && instruction.text == "add" && function_.rep(ones->operands[0]) == Rep::i1 &&
        function_.rep(ones->result()) == Rep::i64) {
      result = builder_.CreateAdd(get(instruction.operands[0]), count_lanes(builder_, get(ones->operands[0], lanes)));
      break;
    }
    result = reduce(builder_, instruction, get(instruction.operands[0]), get(instruction.operands[1], lanes));
    break;
  default: result = lower_vector_access(instruction);
  }
  if (result) values_[instruction.result().id] = result;
  return true;
}

} // namespace jitney::codegen
