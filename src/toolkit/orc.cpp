#include "toolkit/orc.h"

#include "support/text.h"
#include "toolkit/expected.h"
#include "toolkit/process.h"

#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/EHFrameRegistrationPlugin.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Object/ObjectFile.h>

// ORC is handed finished objects and never IR, so a back end's fatal error cannot unwind through its locks.

namespace jitney::toolkit {
namespace orc = llvm::orc;

class OrcSession {
public:
  OrcSession()
      : execution(
            check(orc::SelfExecutorProcessControl::Create(nullptr, std::make_unique<orc::InPlaceTaskDispatcher>()))),
        linking(execution), process(execution.createBareJITDylib("<process>")) {
    execution.setErrorReporter([this](llvm::Error error) { causes += "\n" + llvm::toString(std::move(error)); });
    linking.addPlugin(check(orc::EHFrameRegistrationPlugin::Create(execution)));
  }
  ~OrcSession() { llvm::consumeError(execution.endSession()); }

  /// Held while linking or unloading, which may report errors.
  std::mutex mutex;
  /// ORC reports why linking failed apart from the failure itself.
  std::string causes;
  orc::ExecutionSession execution;
  orc::ObjectLinkingLayer linking;
  orc::JITDylib& process;
  std::atomic<uint64_t> libraries = 0;
};

namespace {

using Procedure = void (*)();

orc::ExecutorSymbolDef absolute(uintptr_t address) {
  return {orc::ExecutorAddr(address), llvm::JITSymbolFlags::Exported};
}

class ProcessSymbols final : public orc::DefinitionGenerator {
  llvm::Error tryToGenerate(orc::LookupState&, orc::LookupKind, orc::JITDylib& dylib, orc::JITDylibLookupFlags,
                            const orc::SymbolLookupSet& names) override {
    orc::SymbolMap found;
    for (const auto& [name, flags] : names)
      if (const uintptr_t address = address_of_symbol((*name).str())) found[name] = absolute(address);
    return found.empty() ? llvm::Error::success() : dylib.define(orc::absoluteSymbols(std::move(found)));
  }
};

/// Replaces a list of constructors or destructors by variables that point to them, which ORC can look up.
void take_procedures(llvm::Module& module, llvm::StringRef list_name, std::multimap<uint64_t, std::string>& taken) {
  llvm::GlobalVariable* list = module.getNamedGlobal(list_name);
  if (!list || !list->hasInitializer()) return;
  for (const llvm::Use& use : list->getInitializer()->operands()) {
    const auto* entry = llvm::cast<llvm::Constant>(use);
    const auto* priority = llvm::dyn_cast<llvm::ConstantInt>(entry->getAggregateElement(0U));
    llvm::Constant* procedure = entry->getAggregateElement(1U);
    if (!priority || procedure->isNullValue()) continue;
    const std::string name = cat("jitney.", list_name.str(), '.', taken.size());
    taken.emplace(priority->getZExtValue(), name);
    new llvm::GlobalVariable(module, procedure->getType(), true, llvm::GlobalValue::ExternalLinkage, procedure, name);
  }
  list->eraseFromParent();
}

} // namespace

std::shared_ptr<OrcSession> create_orc_session() {
  auto session = std::make_shared<OrcSession>();
  session->process.addGenerator(std::make_unique<ProcessSymbols>());
  return session;
}

OrcLibrary::OrcLibrary(std::shared_ptr<OrcSession> session, const std::string& name)
    : session_(std::move(session)),
      dylib_(session_->execution.createBareJITDylib(cat(name, '#', ++session_->libraries))) {}

OrcLibrary::~OrcLibrary() {
  for (const Procedure destructor : llvm::reverse(due_destructors_)) destructor();
  const std::lock_guard lock(session_->mutex);
  llvm::consumeError(session_->execution.removeJITDylib(dylib_));
}

void OrcLibrary::add_module(Module& module, TargetMachine& machine) {
  module.verify();
  module.transform([&](llvm::Module& whole) {
    take_procedures(whole, "llvm.global_ctors", constructors_);
    take_procedures(whole, "llvm.global_dtors", destructors_);
  });
  add_object(ObjectFile(machine.emit_object(module)));
}

void OrcLibrary::add_object(const ObjectFile& object) {
  object.check_loadable();
  check(session_->linking.add(dylib_, llvm::MemoryBuffer::getMemBufferCopy(object.get().getData())));
}

void OrcLibrary::define(const std::string& name, uintptr_t address) {
  check(dylib_.define(orc::absoluteSymbols({{session_->execution.intern(name), absolute(address)}})));
}

void OrcLibrary::depend_on(std::shared_ptr<OrcLibrary> library) {
  dylib_.addToLinkOrder(library->dylib_);
  dependencies_.push_back(std::move(library));
}

void OrcLibrary::depend_on_process() { uses_process_ = true; }

void OrcLibrary::seal() {
  // Last, so that a library's symbol wins over the process's.
  if (uses_process_) dylib_.addToLinkOrder(session_->process);
}

void OrcLibrary::run_constructors() {
  const auto resolve = [&](const Procedures& symbols) {
    std::vector<Procedure> procedures;
    for (const auto& [priority, name] : symbols) procedures.push_back(*reinterpret_cast<Procedure*>(lookup(name)));
    return procedures;
  };
  const std::vector<Procedure> constructors = resolve(constructors_);
  due_destructors_ = resolve(destructors_);
  for (const Procedure constructor : constructors) constructor();
}

uintptr_t OrcLibrary::lookup(const std::string& name) {
  const std::lock_guard lock(session_->mutex);
  session_->causes.clear();
  auto symbol = session_->execution.lookup({&dylib_}, name);
  if (!symbol) throw Error(llvm::toString(symbol.takeError()) + session_->causes);
  return symbol->getAddress().getValue();
}

} // namespace jitney::toolkit
