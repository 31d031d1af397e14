#include "jit/optimiser.h"

#include "codegen/codegen.h"
#include "jit/analyses.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>

namespace jitney::jit {
namespace {

constexpr const char* scalar_loop_pipeline =
    "sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,loop-mssa(loop-rotate,licm),gvn";

/// An innermost loop without a vector in it, and not the mere remainder of one with vectors.
bool is_scalar_loop(const llvm::Loop* loop) {
  auto has_vector = [](const llvm::BasicBlock* block) {
    return llvm::any_of(*block, [](const llvm::Instruction& each) {
      return each.getType()->isVectorTy() || (each.getNumOperands() > 0 && each.getOperand(0)->getType()->isVectorTy());
    });
  };
  for (const llvm::Loop* around = loop; around; around = around->getParentLoop())
    if (around->getHeader()->getTerminator()->hasMetadata(codegen::remainder_mark)) return false;
  return loop->isInnermost() && llvm::none_of(loop->blocks(), has_vector);
}

/// Straight-line code and our vector loops are as good as these passes would make them. Null if none is needed.
const char* pipeline_for(llvm::Function& function) {
  if (function.isDeclaration()) return nullptr;
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  if (llvm::any_of(loops.getLoopsInPreorder(), is_scalar_loop)) return scalar_loop_pipeline;
  auto is_only_accessed = [](const llvm::Instruction& slot) {
    return llvm::isa<llvm::AllocaInst>(slot) && llvm::none_of(slot.users(), llvm::IsaPred<llvm::CallInst>);
  };
  return llvm::any_of(function.getEntryBlock(), is_only_accessed) ? "sroa" : nullptr;
}

} // namespace

void optimise(llvm::Module& module, llvm::TargetMachine& machine) {
  llvm::SmallVector<std::pair<llvm::Function*, const char*>> work;
  for (llvm::Function& function : module)
    if (const char* pipeline = pipeline_for(function)) work.emplace_back(&function, pipeline);
  if (work.empty()) return;
  Analyses analyses(machine);
  for (const auto& [function, pipeline] : work) {
    llvm::FunctionPassManager passes;
    llvm::cantFail(analyses.builder.parsePassPipeline(passes, pipeline));
    passes.run(*function, analyses.functions);
  }
}

} // namespace jitney::jit
