#include "toolkit/context.h"

#include "toolkit/errors.h"

#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/Support/raw_ostream.h>

#include <tuple>
#include <utility>

namespace jitney::toolkit {
namespace {

/// Takes the errors, for which LLVM would exit, and leaves it to print warnings and remarks.
class ErrorCollector final : public llvm::DiagnosticHandler {
public:
  explicit ErrorCollector(Context& context) : context_(context) {}

  bool handleDiagnostics(const llvm::DiagnosticInfo& diagnostic) override {
    if (diagnostic.getSeverity() != llvm::DS_Error) return false;
    std::string text;
    llvm::raw_string_ostream stream(text);
    llvm::DiagnosticPrinterRawOStream printer(stream);
    diagnostic.print(printer);
    context_.report(text);
    return true;
  }

private:
  Context& context_;
};

} // namespace

Context::Context() : context_(std::make_unique<llvm::LLVMContext>()) {
  context_->setDiagnosticHandler(std::make_unique<ErrorCollector>(*this));
}

Context::~Context() {
  if (holds_wreckage_) std::ignore = context_.release();
}

void Context::run(const std::function<void()>& work) {
  const std::lock_guard lock(*this);
  errors_.clear();
  try {
    trap_fatal_errors(work);
  } catch (...) {
    holds_wreckage_ = true;
    throw;
  }
  if (!errors_.empty()) throw Error(errors_);
}

void Context::report(std::string_view error) {
  if (!errors_.empty() && !errors_.ends_with('\n')) errors_ += '\n';
  errors_ += error;
}

} // namespace jitney::toolkit
