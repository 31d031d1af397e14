#include "codegen/lowering.h"
#include "codegen/spaced_lanes.h"
#include "codegen/wide_conversions.h"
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

bool Lowering::may_spill_vectors() const {
  constexpr unsigned many = 20;
  unsigned vectors = 0;
  for (const ir::Block& block : function_.blocks)
    for (ir::InstructionId id : block.instructions)
      if (const ir::Instruction& each = function_.instruction(id);
          !each.results.empty() && function_[each.result()].lanes > 1)
        vectors += each.op == Op::math ? many : 1;
  return vectors >= many;
}

bool Lowering::lower_wide_conversion(const ir::Instruction& instruction) {
  if ((instruction.op != Op::sitofp && instruction.op != Op::fptosi) || callees_.vector_bytes != 32) return false;
  const ir::Value from = instruction.operands[0];
  const ir::Value to = instruction.result();
  if (function_[to].lanes == 1 || byte_size(function_.rep(from)) != 8 || byte_size(function_.rep(to)) != 8)
    return false;
  values_[to.id] =
      (instruction.op == Op::sitofp ? longs_to_doubles : doubles_to_longs)(builder_, get(from, function_[to].lanes));
  return true;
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
  case Op::shift_lanes:
    result = builder_.CreateShuffleVector(
        get(instruction.operands[0], lanes), get(instruction.operands[1], lanes),
        llvm::createSequentialMask(lanes - *function_.as_integer(instruction.operands[2]), lanes, 0));
    break;
  case Op::last_lane:
    result = get(instruction.operands[0]);
    if (const unsigned count = function_[instruction.operands[0]].lanes; count > 1)
      result = builder_.CreateExtractElement(result, count - 1);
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
  // NumPy reports the floating-point exceptions of a ufunc's loop, so there the idle lanes repeat the first one.
  if ((instruction.op == Op::load_lanes || instruction.op == Op::gather) &&
      !function_.is_constant(instruction.operands.back()) && module_.functions[0].name == "ufunc_loop")
    result = builder_.CreateSelect(get(instruction.operands.back(), lanes), result,
                                   builder_.CreateShuffleVector(result, llvm::SmallVector<int, 16>(lanes, 0)));
  if (result) values_[instruction.result().id] = result;
  return true;
}

} // namespace jitney::codegen
