#include "codegen/codegen.h"
#include "jit/announcement.h"
#include "jit/backend.h"
#include "jit/sections.h"
#include "support/internal_error.h"

#include <llvm/ExecutionEngine/RuntimeDyld.h>
#include <llvm/Object/ObjectFile.h>

namespace jitney::jit {
namespace {

class Resolver final : public llvm::JITSymbolResolver {
public:
  explicit Resolver(FunctionRef<const void*(std::string_view)> resolve) : resolve_(resolve) {}

  std::string missing;

  void lookup(const LookupSet& symbols, OnResolvedFunction on_resolved) override {
    LookupResult found;
    for (llvm::StringRef name : symbols) {
      const void* address = resolve_(name);
      if (!address) missing = name;
      // LLVM ends the process over a null address, so the caller is the one to object.
      found[name] = llvm::JITEvaluatedSymbol::fromPointer(address ? address : this);
    }
    on_resolved(std::move(found));
  }

  llvm::Expected<LookupSet> getResponsibilitySet(const LookupSet& symbols) override { return symbols; }

private:
  FunctionRef<const void*(std::string_view)> resolve_;
};

} // namespace

struct LoadedCode::Memory {
  Sections sections;
  std::optional<Announcement> announcement;
};

LoadedCode::LoadedCode(std::string_view object, bool has_lines, FunctionRef<const void*(std::string_view)> resolve)
    : memory_(std::make_unique<Memory>()) {
  auto file = llvm::object::ObjectFile::createObjectFile(llvm::MemoryBufferRef(object, "jitney"));
  if (!file) throw InternalError(toString(file.takeError()));
  Resolver resolver(resolve);
  llvm::RuntimeDyld linker(memory_->sections, resolver);
  const auto loaded = linker.loadObject(**file);
  linker.resolveRelocations();
  if (linker.hasError()) throw InternalError(linker.getErrorString().str());
  if (!resolver.missing.empty()) throw InternalError("compiled code refers to the unknown symbol " + resolver.missing);
  if (std::string problem; memory_->sections.finalizeMemory(&problem)) throw InternalError(problem);
  entry_ = reinterpret_cast<void*>(linker.getSymbol(codegen::entry_symbol).getAddress());
  if (has_lines) memory_->announcement.emplace(**file, *loaded);
}

LoadedCode::~LoadedCode() = default;

} // namespace jitney::jit
