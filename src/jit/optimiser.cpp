#include "jit/optimiser.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>

#include <cstdlib>

namespace jitney::jit {
namespace {

constexpr const char* loop_pipeline =
    "sroa,early-cse,instcombine<no-verify-fixpoint>,loop-mssa(loop-rotate,licm),gvn,simplifycfg";

bool has_loop(const llvm::Function& function) {
  llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> back_edges;
  llvm::FindFunctionBackedges(function, back_edges);
  return !back_edges.empty();
}

} // namespace

void optimise(llvm::Module& module, llvm::TargetMachine& machine) {
  // Without a loop there is nothing that our own passes and the code generator have left to gain.
  auto needs_passes = [](const llvm::Function& function) { return !function.isDeclaration() && has_loop(function); };
  if (llvm::none_of(module, needs_passes)) return;
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  llvm::FunctionPassManager passes;
  const char* experiment = std::getenv("JITNEY_PIPELINE");
  llvm::cantFail(builder.parsePassPipeline(passes, experiment ? experiment : loop_pipeline));
  for (llvm::Function& function : module)
    if (needs_passes(function)) passes.run(function, functions);
}

} // namespace jitney::jit
