#include "codegen/lowering.h"

#include <llvm/Transforms/Utils/Cloning.h>

#include <algorithm>

namespace jitney::codegen {

void wrap_entry_for_c(const ir::Function& function, llvm::Function& entry) {
  using ir::Rep;
  llvm::Module& module = *entry.getParent();
  llvm::LLVMContext& context = module.getContext();
  llvm::IRBuilder<> builder(context);
  const std::vector<ir::Value>& leaves = function.blocks[0].parameters;
  llvm::SmallVector<llvm::Type*, 8> parameters;
  for (ir::Value leaf : leaves)
    if (function.rep(leaf) != Rep::ref) parameters.push_back(type_of(context, function.rep(leaf)));
  llvm::Type* result = function.results.empty() ? builder.getVoidTy() : type_of(context, function.results.back());
  llvm::Function* wrapper = llvm::Function::Create(llvm::FunctionType::get(result, parameters, false),
                                                   llvm::Function::ExternalLinkage, "", module);
  wrapper->takeName(&entry);
  wrapper->setDoesNotThrow();
  if (result->isIntegerTy(1)) wrapper->addRetAttr(llvm::Attribute::ZExt);

  builder.SetInsertPoint(llvm::BasicBlock::Create(context, "", wrapper));
  llvm::Type* word = builder.getInt64Ty();
  llvm::Type* pointer = builder.getPtrTy();
  llvm::Value* slots = builder.CreateAlloca(llvm::ArrayType::get(word, std::max(leaves.size(), size_t{2})));
  auto slot = [&](size_t k) { return builder.CreateConstInBoundsGEP1_64(word, slots, k); };
  llvm::Value* owner = nullptr;
  for (unsigned k = 0, given = 0; k < leaves.size(); ++k) {
    const bool is_owner = function.rep(leaves[k]) == Rep::ref;
    if (is_owner && !owner) owner = builder.CreateCall(module.getOrInsertFunction("foreign_memory", pointer));
    builder.CreateStore(is_owner ? owner : wrapper->getArg(given++), slot(k));
  }
  llvm::CallInst* succeeded = builder.CreateCall(&entry, slots);
  llvm::BasicBlock* returned = llvm::BasicBlock::Create(context, "", wrapper);
  llvm::BasicBlock* raised = llvm::BasicBlock::Create(context, "", wrapper);
  builder.CreateCondBr(succeeded, returned, raised);

  builder.SetInsertPoint(returned);
  if (function.results.size() > 1)
    builder.CreateCall(module.getOrInsertFunction("release", builder.getVoidTy(), pointer),
                       builder.CreateLoad(pointer, slots));
  builder.CreateRet(result->isVoidTy() ? nullptr : builder.CreateLoad(result, slot(function.results.size() - 1)));

  builder.SetInsertPoint(raised);
  builder
      .CreateCall(module.getOrInsertFunction("report_unraisable", builder.getVoidTy(), pointer),
                  builder.CreateGlobalString(function.name))
      ->addFnAttr(llvm::Attribute::Cold);
  builder.CreateRet(result->isVoidTy() ? nullptr : llvm::Constant::getNullValue(result));

  llvm::InlineFunctionInfo inlining;
  entry.setLinkage(llvm::Function::InternalLinkage);
  // Its lines would be lost in the wrapper.
  if (entry.getSubprogram()) return;
  if (llvm::InlineFunction(*succeeded, inlining, false, nullptr, false).isSuccess()) entry.eraseFromParent();
}

} // namespace jitney::codegen
