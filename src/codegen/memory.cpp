#include "codegen/lowering.h"
#include "ir/own_program.h"
#include "support/text.h"

#include <llvm/IR/MDBuilder.h>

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

/// LLVM's scopes hold for the whole function, so they are given only to owners that no loop changes.
void Lowering::note_aliasing(llvm::Value* access, const ir::Instruction& instruction) {
  uint32_t loop = loops_.loop_of(instruction.block);
  while (loop != no_node && !(function_.terminator(loops_.loops()[loop].header).flags & ir::disjoint))
    loop = loops_.loops()[loop].parent;
  if (loop == no_node) return;
  const auto [entry, is_new] = scopes_.try_emplace(loop);
  std::map<uint32_t, llvm::Metadata*>& scopes = entry->second;
  if (is_new) {
    llvm::MDBuilder metadata(context_);
    llvm::MDNode* domain = metadata.createAnonymousAliasScopeDomain();
    for (ir::BlockId block : loops_.loops()[loop].nodes)
      for (ir::InstructionId id : function_.blocks[block].instructions)
        if (const ir::Instruction& other = function_.instruction(id);
            (other.op == Op::load || other.op == Op::store) &&
            loops_.loop_of(function_.block_of(other.operands[1])) == no_node && !scopes.contains(other.operands[1].id))
          scopes[other.operands[1].id] = metadata.createAnonymousAliasScope(domain);
  }
  const auto own = scopes.find(instruction.operands[1].id);
  if (own == scopes.end()) return;
  llvm::SmallVector<llvm::Metadata*, 8> others;
  for (const auto& [owner, scope] : scopes)
    if (scope != own->second) others.push_back(scope);
  llvm::cast<llvm::Instruction>(access)->setMetadata(llvm::LLVMContext::MD_alias_scope,
                                                     llvm::MDNode::get(context_, own->second));
  llvm::cast<llvm::Instruction>(access)->setMetadata(llvm::LLVMContext::MD_noalias,
                                                     llvm::MDNode::get(context_, others));
}

bool Lowering::lower_memory(const ir::Instruction& instruction) {
  auto operand = [&](size_t k) { return get(instruction.operands[k]); };
  llvm::Value* result = nullptr;
  switch (instruction.op) {
  case Op::load:
  case Op::take: {
    const Rep rep = function_.rep(instruction.result());
    result = load(rep, operand(0));
    note_aliasing(result, instruction);
    if (rep == Rep::i1) result = builder_.CreateIsNotNull(result);
    if (rep == Rep::ref && instruction.op == Op::load) count("retain", result);
    break;
  }
  case Op::store:
    if (function_.rep(instruction.operands[2]) == Rep::ref) count("retain", operand(2));
    note_aliasing(store(operand(2), operand(0)), instruction);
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
    llvm::CallInst* call = call_runtime("owners_overlap", builder_.getInt1Ty(), {operand(0), operand(1)});
    call->setDoesNotAccessMemory();
    call->addFnAttr(llvm::Attribute::WillReturn);
    result = call;
    break;
  }
  case Op::buffer_data:
    result = builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), operand(0), runtime::buffer_offset);
    break;
  case Op::stack_slot: result = allocate_in_frame(instruction.immediate); break;
  case Op::constant:
    result = instruction.immediate == ir::own_program ? symbol(program_symbol)
                                                      : symbol(cat(constant_prefix, instruction.immediate));
    break;
  case Op::retain: count("retain", operand(0)); break;
  case Op::release: count("release", operand(0)); break;
  default: return false;
  }
  if (result) values_[instruction.result().id] = result;
  return true;
}

} // namespace jitney::codegen
