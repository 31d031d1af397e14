#include "jit/cuda/libdevice.h"

#include "jit/cuda/ptx.h"
#include "support/internal_error.h"
#include "support/text.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>

namespace jitney::jit::cuda {
namespace {

const llvm::Function* first_undefined(const llvm::Module& module) {
  for (const llvm::Function& function : module)
    if (function.isDeclaration() && function.getName().starts_with("__nv_")) return &function;
  return nullptr;
}

/// libdevice asks how it is to round. The answers are IEEE's: precisely, and with subnormal numbers.
void answer_questions(llvm::Module& module, int capability) {
  llvm::Function* reflect = module.getFunction("__nvvm_reflect");
  while (reflect && !reflect->use_empty()) {
    auto* call = llvm::cast<llvm::CallInst>(reflect->user_back());
    llvm::StringRef question;
    llvm::getConstantStringInfo(call->getArgOperand(0)->stripPointerCasts(), question);
    const int answer = question == "__CUDA_ARCH" ? capability * 10 : question.starts_with("__CUDA_PREC_");
    call->replaceAllUsesWith(llvm::ConstantInt::get(call->getType(), answer));
    call->eraseFromParent();
  }
}

} // namespace

void link_libdevice(llvm::Module& module, const std::string& path, int capability) {
  const llvm::Function* wanted = first_undefined(module);
  if (!wanted) return;
  if (path.empty()) throw MissingLibdevice(wanted->getName().str());
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> library = llvm::getLazyIRFileModule(path, problem, module.getContext());
  if (!library) throw std::invalid_argument(cat("cannot read ", path, ": ", problem.getMessage().str()));
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  auto internalise = [](llvm::Module& linked, const llvm::StringSet<>& added) {
    for (llvm::GlobalValue& global : linked.global_values())
      if (!global.isDeclaration() && added.contains(global.getName()))
        global.setLinkage(llvm::GlobalValue::InternalLinkage);
  };
  ensure(!llvm::Linker::linkModules(module, std::move(library), llvm::Linker::LinkOnlyNeeded, internalise),
         "cannot link libdevice");
  if (const llvm::Function* absent = first_undefined(module))
    throw std::invalid_argument(
        cat("a kernel cannot call '", absent->getName().drop_front(5).str(), "', which libdevice lacks"));
  answer_questions(module, capability);
}

} // namespace jitney::jit::cuda
