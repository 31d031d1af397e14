#include "codegen/snippets.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/Base64.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <stdexcept>

namespace jitney::codegen {
namespace {

constexpr llvm::StringLiteral prefix = "snippet:";
constexpr llvm::StringLiteral entry_name = "jitney.snippet";

llvm::Function& link(llvm::Module& target, llvm::StringRef encoded) {
  std::vector<char> text;
  llvm::cantFail(llvm::decodeBase64(encoded, text));
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> snippet =
      llvm::parseAssemblyString(std::string(text.begin(), text.end()), problem, target.getContext());
  if (!snippet) throw std::invalid_argument(problem.getMessage().str());
  snippet->setTargetTriple(target.getTargetTriple());
  snippet->setDataLayout(target.getDataLayout());
  // Two snippets may then define the same name.
  for (llvm::GlobalValue& global : snippet->global_values())
    if (!global.isDeclaration() && global.getName() != entry_name) global.setLinkage(llvm::Function::InternalLinkage);
  if (llvm::Linker::linkModules(target, std::move(snippet))) throw std::invalid_argument("cannot link an extension");
  return *target.getFunction(entry_name);
}

/// From the entry block, they move on into the caller's frame.
void hoist_allocas(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function)))
    if (auto* slot = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
        slot && llvm::isa<llvm::Constant>(slot->getArraySize()))
      slot->moveBefore(function.getEntryBlock().begin());
}

} // namespace

void splice_snippets(llvm::Module& target) {
  llvm::SmallVector<llvm::Function*> declarations;
  for (llvm::Function& function : target)
    if (function.getName().starts_with(prefix)) declarations.push_back(&function);
  for (llvm::Function* declaration : declarations) {
    llvm::Function& body = link(target, declaration->getName().drop_front(prefix.size()));
    hoist_allocas(body);
    while (!declaration->use_empty()) {
      auto* call = llvm::cast<llvm::CallInst>(declaration->user_back());
      call->setCalledFunction(&body);
      // Without lifetime markers, as a snippet may return the address of its own stack buffer.
      llvm::InlineFunctionInfo info;
      std::ignore = llvm::InlineFunction(*call, info, false, nullptr, false);
    }
    declaration->eraseFromParent();
    body.setLinkage(llvm::Function::InternalLinkage);
    body.setName("");
    if (body.use_empty()) body.eraseFromParent();
  }
}

} // namespace jitney::codegen
