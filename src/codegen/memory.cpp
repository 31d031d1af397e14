#include "codegen/lowering.h"
#include "support/text.h"

namespace jitney::codegen {

using ir::Op;
using ir::Rep;

// Arrays need not be aligned, and the processors that we target do not care.
llvm::Value* Lowering::load(Rep rep, llvm::Value* address) {
  return builder_.CreateAlignedLoad(rep == Rep::i1 ? builder_.getInt8Ty() : type(rep), address, llvm::Align(1));
}

llvm::Instruction* Lowering::store(llvm::Value* value, llvm::Value* address) {
  return builder_.CreateAlignedStore(value->getType()->isIntegerTy(1) ? builder_.CreateZExt(value, builder_.getInt8Ty())
                                                                      : value,
                                     address, llvm::Align(1));
}

llvm::Value* Lowering::allocate_in_frame(uint64_t bytes) {
  llvm::IRBuilder<> entry(&target_.getEntryBlock(), target_.getEntryBlock().begin());
  llvm::AllocaInst* memory = entry.CreateAlloca(llvm::ArrayType::get(entry.getInt8Ty(), bytes));
  memory->setAlignment(llvm::Align(16));
  return memory;
}

void Lowering::count(const char* change, llvm::Value* reference) {
  call_runtime(change, builder_.getVoidTy(), {reference});
}

void Lowering::mark_independent(llvm::Value* access, const ir::Instruction& instruction) {
  const uint32_t loop = loops_.loop_of(instruction.block);
  // Memory without an owner is a slot of the frame, which all iterations share.
  if (loop != no_node && loop_notes_[loop].second && !function_.is_constant(instruction.operands[1]))
    llvm::cast<llvm::Instruction>(access)->setMetadata(llvm::LLVMContext::MD_access_group, loop_notes_[loop].second);
}

void Lowering::describe_loops() {
  for (const Loop& loop : loops_.loops()) {
    auto& [description, accesses] = loop_notes_.emplace_back();
    if (!(function_.terminator(loop.header).flags & ir::independent)) continue;
    accesses = llvm::MDNode::getDistinct(context_, {});
    description = llvm::MDNode::getDistinct(
        context_, {nullptr, llvm::MDNode::get(
                                context_, {llvm::MDString::get(context_, "llvm.loop.parallel_accesses"), accesses})});
    description->replaceOperandWith(0, description);
  }
}

bool Lowering::lower_memory(const ir::Instruction& instruction) {
  auto operand = [&](size_t k) { return get(instruction.operands[k]); };
  llvm::Value* result = nullptr;
  switch (instruction.op) {
  case Op::load:
  case Op::take: {
    const Rep rep = function_.rep(instruction.result());
    result = load(rep, operand(0));
    mark_independent(result, instruction);
    if (rep == Rep::i1) result = builder_.CreateIsNotNull(result);
    if (rep == Rep::ref && instruction.op == Op::load) count("retain", result);
    break;
  }
  case Op::store:
    if (function_.rep(instruction.operands[2]) == Rep::ref) count("retain", operand(2));
    mark_independent(store(operand(2), operand(0)), instruction);
    break;
  case Op::allocate: {
    llvm::CallInst* call = call_runtime(instruction.flags & ir::zeroed ? "allocate_zeroed_buffer" : "allocate_buffer",
                                        type(Rep::ref), {operand(0)});
    call->addRetAttr(llvm::Attribute::NoAlias);
    call->setOnlyAccessesInaccessibleMemory();
    raise_unless(builder_.CreateIsNotNull(call), instruction, {operand(0)});
    result = call;
    break;
  }
  case Op::owners_overlap: {
    auto field = [&](size_t k, size_t offset) {
      return load(Rep::i64, builder_.CreateConstGEP1_64(builder_.getInt8Ty(), operand(k), offset));
    };
    llvm::Value* distance =
        builder_.CreateSub(field(0, offsetof(runtime::Managed, data)), field(1, offsetof(runtime::Managed, data)));
    result = builder_.CreateOr(
        builder_.CreateICmpULT(distance, field(1, offsetof(runtime::Managed, size))),
        builder_.CreateICmpULT(builder_.CreateNeg(distance), field(0, offsetof(runtime::Managed, size))));
    break;
  }
  case Op::buffer_data:
    result = builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), operand(0), runtime::buffer_offset);
    break;
  case Op::stack_slot: result = allocate_in_frame(instruction.immediate); break;
  case Op::constant: result = symbol(cat(constant_prefix, instruction.immediate)); break;
  case Op::retain: count("retain", operand(0)); break;
  case Op::release: count("release", operand(0)); break;
  default: return false;
  }
  if (result) values_[instruction.result().id] = result;
  return true;
}

} // namespace jitney::codegen
