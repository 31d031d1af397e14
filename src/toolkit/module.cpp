#include "toolkit/module.h"

#include "toolkit/data_layout.h"
#include "toolkit/errors.h"

#include <llvm/AsmParser/LLParser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/AutoUpgrade.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ValueHandle.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <deque>

namespace jitney::toolkit {
namespace {

constexpr const char* buffer_name = "<string>";

/// Returns the parser's complaint, or nothing.
std::string parse_into(llvm::Module& module, const std::string& text) {
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text, buffer_name), {});
  llvm::SMDiagnostic diagnostic;
  std::string complaint;
  llvm::raw_string_ostream stream(complaint);
  const Fragile<llvm::LLParser> parser(
      new llvm::LLParser(text, sources, diagnostic, &module, nullptr, module.getContext()));
  if (parser->Run(/*UpgradeDebugInfo=*/false)) {
    diagnostic.print(nullptr, stream);
    return complaint;
  }
  // The upgrade drops outdated or broken debug information, but ends in a fatal error if the code is broken too.
  bool upgrade = llvm::getDebugMetadataVersionFromModule(module) != llvm::DEBUG_METADATA_VERSION;
  if (!upgrade && llvm::verifyModule(module, &stream, &upgrade)) return complaint;
  if (upgrade) llvm::UpgradeDebugInfo(module);
  return {};
}

} // namespace

std::unique_ptr<Module> Module::parse_assembly(std::shared_ptr<Context> context, const std::string& text) {
  std::unique_ptr<Module> result;
  context->run([&] {
    Fragile<llvm::Module> module(new llvm::Module(buffer_name, context->get()));
    if (const std::string complaint = parse_into(*module, text); !complaint.empty())
      return context->report("LLVM IR parsing error\n" + complaint);
    result = std::make_unique<Module>(context, std::unique_ptr<llvm::Module>(module.release()));
  });
  return result;
}

std::unique_ptr<Module> Module::parse_bitcode(std::shared_ptr<Context> context, std::string_view bitcode) {
  std::unique_ptr<Module> result;
  context->run([&] {
    auto module = llvm::parseBitcodeFile({bitcode, ""}, context->get());
    if (!module) return context->report("LLVM bitcode parsing error\n" + llvm::toString(module.takeError()));
    result = std::make_unique<Module>(context, std::move(*module));
  });
  return result;
}

std::unique_ptr<Module> Module::from_native_assembly(std::shared_ptr<Context> context, std::string_view assembly) {
  const std::lock_guard lock(*context);
  auto module = std::make_unique<llvm::Module>(buffer_name, context->get());
  module->setModuleInlineAsm(assembly);
  return std::make_unique<Module>(std::move(context), std::move(module));
}

Module::Module(std::shared_ptr<Context> context, std::unique_ptr<llvm::Module> module)
    : context_(std::move(context)), module_(std::move(module)) {}

Module::~Module() {
  const std::lock_guard lock(*context_);
  take();
}

llvm::Module& Module::get() const {
  if (!module_) throw ClosedError("the module was linked into another one, or lost to a fatal error");
  return *module_;
}

std::unique_ptr<llvm::Module> Module::take() {
  while (tracked_) tracked_->untrack();
  return std::move(module_);
}

std::string Module::text() const {
  const std::lock_guard lock(*context_);
  std::string text;
  llvm::raw_string_ostream(text) << get();
  return text;
}

std::string Module::bitcode() const {
  const std::lock_guard lock(*context_);
  const llvm::Module& module = get();
  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  context_->run([&] { llvm::WriteBitcodeToFile(module, stream); });
  return bitcode;
}

std::unique_ptr<Module> Module::clone() const {
  const std::lock_guard lock(*context_);
  auto copy = std::make_unique<Module>(context_, llvm::CloneModule(get()));
  copy->verified_ = verified_;
  return copy;
}

std::string Module::name() const {
  const std::lock_guard lock(*context_);
  return get().getModuleIdentifier();
}

std::string Module::source_file() const {
  const std::lock_guard lock(*context_);
  return get().getSourceFileName();
}

std::string Module::triple() const {
  const std::lock_guard lock(*context_);
  return get().getTargetTriple().str();
}

std::string Module::data_layout() const {
  const std::lock_guard lock(*context_);
  return get().getDataLayoutStr();
}

void Module::set_name(std::string_view name) {
  const std::lock_guard lock(*context_);
  get().setModuleIdentifier(name);
}

void Module::set_triple(const std::string& triple) {
  const std::lock_guard lock(*context_);
  get().setTargetTriple(llvm::Triple(triple));
  distrust();
}

void Module::set_data_layout(std::string_view layout) {
  const std::lock_guard lock(*context_);
  get().setDataLayout(DataLayout(layout).text());
  distrust();
}

llvm::Value* Module::function(std::string_view name) const {
  const std::lock_guard lock(*context_);
  return get().getFunction(name);
}

llvm::Value* Module::global_variable(std::string_view name) const {
  const std::lock_guard lock(*context_);
  return get().getNamedGlobal(name);
}

llvm::Type* Module::struct_type(std::string_view name) const {
  const std::lock_guard lock(*context_);
  return llvm::StructType::getTypeByName(get().getContext(), name);
}

std::vector<llvm::Type*> Module::struct_types() const {
  const std::lock_guard lock(*context_);
  const std::vector<llvm::StructType*> types = get().getIdentifiedStructTypes();
  return {types.begin(), types.end()};
}

bool Module::defines(std::string_view name) const {
  const std::lock_guard lock(*context_);
  const llvm::GlobalValue* global = get().getNamedValue(name);
  return global && !global->isDeclarationForLinker();
}

void Module::verify() {
  const std::lock_guard lock(*context_);
  const llvm::Module& module = get();
  if (verified_) return;
  context_->run([&] {
    std::string complaint;
    llvm::raw_string_ostream stream(complaint);
    if (llvm::verifyModule(module, &stream)) context_->report(complaint);
  });
  verified_ = true;
}

void Module::transform(const std::function<void(llvm::Module&)>& work) {
  const std::lock_guard lock(*context_);
  llvm::Module& module = get();
  context_->run([&] {
    std::deque<llvm::WeakVH> survivors;
    for (const TrackedValue* node = tracked_; node; node = node->next) survivors.emplace_back(node->value);
    try {
      work(module);
    } catch (...) {
      std::ignore = take().release();
      throw;
    }
    TrackedValue* node = tracked_;
    for (const llvm::WeakVH& survivor : survivors) std::exchange(node, node->next)->value = survivor;
  });
}

void Module::link_in(Module& source) {
  if (&source == this) throw std::invalid_argument("a module cannot be linked into itself");
  if (source.context_ != context_) return link_in(*parse_bitcode(context_, source.bitcode()));
  const std::lock_guard lock(*context_);
  std::ignore = source.get();
  distrust();
  transform([&](llvm::Module& module) { llvm::Linker::linkModules(module, source.take()); });
}

} // namespace jitney::toolkit
