// The CPU's lowering serves a GPU too. What it gives is wrapped, flattened and has its natives expanded.

#include "codegen/cuda/natives.h"
#include "codegen/lowering.h"
#include "support/internal_error.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <algorithm>

namespace jitney::codegen::cuda {
namespace {

using ir::Rep;

llvm::Function& wrap(const Unit& unit, llvm::Function& entry) {
  const ir::Function& source = unit.module.functions[0];
  const std::vector<ir::Value>& leaves = source.blocks[0].parameters;
  llvm::IRBuilder<> builder(entry.getContext());
  auto passed_as = [&](Rep rep) { return type_of(builder.getContext(), rep == Rep::i1 ? Rep::i8 : rep); };
  llvm::SmallVector<llvm::Type*, 16> parameters;
  for (ir::Value leaf : leaves)
    if (source.rep(leaf) != Rep::ref) parameters.push_back(passed_as(source.rep(leaf)));
  if (unit.is_kernel) parameters.append({builder.getPtrTy(), builder.getInt64Ty()});
  llvm::Type* result = source.results.empty() ? builder.getVoidTy() : passed_as(source.results[0]);
  if (source.results.size() == 2) result = llvm::StructType::get(result, result);
  llvm::Function& wrapper = *llvm::Function::Create(llvm::FunctionType::get(result, parameters, false),
                                                    llvm::Function::ExternalLinkage, "", entry.getParent());
  wrapper.setDoesNotThrow();
  wrapper.setConvergent();

  builder.SetInsertPoint(llvm::BasicBlock::Create(builder.getContext(), "", &wrapper));
  llvm::Value* slots = builder.CreateAlloca(llvm::ArrayType::get(builder.getInt64Ty(), leaves.size() + 2));
  auto slot = [&](size_t k) { return builder.CreateConstInBoundsGEP1_64(builder.getInt64Ty(), slots, k); };
  llvm::Value* no_owner = llvm::Constant::getNullValue(builder.getPtrTy());
  for (unsigned k = 0, given = 0; k < leaves.size(); ++k)
    builder.CreateStore(source.rep(leaves[k]) == Rep::ref ? no_owner : wrapper.getArg(given++), slot(k));
  builder.CreateCall(&entry, slots);
  llvm::SmallVector<llvm::Value*, 2> parts;
  for (Rep rep : source.results) parts.push_back(builder.CreateLoad(passed_as(rep), slot(parts.size())));
  parts.size() == 2 ? builder.CreateAggregateRet(parts.data(), 2)
                    : builder.CreateRet(parts.empty() ? nullptr : parts[0]);
  return wrapper;
}

/// The front end has inlined all of the user's functions. This leaves the entry and the routines of our library.
void inline_everything(llvm::Function& wrapper) {
  llvm::SmallVector<llvm::Function*> bodies;
  for (llvm::Function& function : *wrapper.getParent())
    if (&function != &wrapper && !function.isDeclaration() && !function.hasAddressTaken()) bodies.push_back(&function);
  for (llvm::Function* body : bodies) {
    while (!body->use_empty()) {
      auto& call = llvm::cast<llvm::CallInst>(*body->user_back());
      llvm::InlineFunctionInfo info;
      ensure(call.getFunction() != body && llvm::InlineFunction(call, info, false, nullptr, false).isSuccess(),
             "a function of a kernel cannot be inlined");
    }
    body->eraseFromParent();
  }
}

/// A device would take an access apart into bytes unless it is known to be aligned. Each launch checks that it is.
void align_accesses(llvm::Function& function, unsigned most) {
  for (llvm::Instruction& instruction : llvm::instructions(function))
    if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction) && llvm::getLoadStoreAlignment(&instruction) == 1) {
      const llvm::Align natural = function.getDataLayout().getABITypeAlign(llvm::getLoadStoreType(&instruction));
      llvm::setLoadStoreAlignment(&instruction, std::min(natural, llvm::Align(most)));
    }
}

} // namespace

void generate(const Unit& unit, llvm::Module& target) {
  codegen::generate(unit.module, 0, target, 0);
  llvm::Function& function = wrap(unit, *target.getFunction(entry_symbol));
  inline_everything(function);
  align_accesses(function, unit.alignment);
  expand_natives(unit, function);
  function.setName(unit.symbol);
  if (!unit.is_kernel) return;
  function.setCallingConv(llvm::CallingConv::PTX_Kernel);
  for (const auto& [name, limit] : {std::pair{"nvvm.maxnreg", unit.most_registers},
                                    {"nvvm.maxntid", unit.most_threads},
                                    {"nvvm.minctasm", unit.least_blocks}})
    if (limit != 0) function.addFnAttr(name, std::to_string(limit));
}

} // namespace jitney::codegen::cuda
