#include "toolkit/runtime_linker.h"

#include "jit/sections.h"
#include "support/text.h"
#include "toolkit/expected.h"
#include "toolkit/process.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/BinaryFormat/ELF.h>
#include <llvm/ExecutionEngine/RuntimeDyld.h>
#include <llvm/Object/ObjectFile.h>

#include <map>
#include <set>
#include <span>

namespace jitney::toolkit {
namespace {

using llvm::object::SymbolRef;
using Procedure = void (*)();
/// The arrays of constructors or of destructors, by priority.
using Procedures = std::multimap<unsigned, std::span<const Procedure>>;

/// The linker would silently cut an address down to 32 bits.
void refuse_short_addresses(const llvm::object::ObjectFile& file) {
  if (file.getArch() != llvm::Triple::x86_64) return;
  for (const llvm::object::SectionRef& section : file.sections()) {
    const llvm::object::section_iterator patched = check(section.getRelocatedSection());
    if (patched == file.section_end() || patched->isDebugSection()) continue;
    for (const llvm::object::RelocationRef& relocation : section.relocations())
      if (relocation.getType() == llvm::ELF::R_X86_64_32 || relocation.getType() == llvm::ELF::R_X86_64_32S)
        throw Error("the object file holds 32-bit addresses; compile it as position-independent or large-model code");
  }
}

void collect(Procedures& found, llvm::StringRef prefix, const llvm::object::SectionRef& section, uint64_t address) {
  llvm::StringRef name = check(section.getName());
  if (!address || !name.consume_front(prefix)) return;
  unsigned priority = 0;
  if (!name.consume_front(".") || name.getAsInteger(10, priority)) priority = UINT16_MAX;
  found.emplace(priority,
                std::span(reinterpret_cast<const Procedure*>(address), section.getSize() / sizeof(Procedure)));
}

} // namespace

struct RuntimeLinker::State final : llvm::JITSymbolResolver {
  /// One of LLVM's linkers lets an object's internal symbols hide the global ones of others, and cannot take back half
  /// an object. So each object has its own.
  struct Object {
    explicit Object(State& resolver) : linker(memory, resolver) {}
    ~Object() { linker.deregisterEHFrames(); }

    void finalize() {
      trap_fatal_errors([&] { linker.resolveRelocations(); });
      if (linker.hasError()) throw Error(linker.getErrorString().str());
      linker.registerEHFrames();
      if (std::string complaint; memory.finalizeMemory(&complaint)) throw Error(complaint);
    }

    // Reserving keeps the sections together, within reach of relative addresses.
    jit::Sections memory;
    llvm::RuntimeDyld linker;
    /// The symbols that it uses, and whether each must exist.
    std::vector<std::pair<std::string, bool>> imports;
    std::string failure;
  };
  struct Symbol {
    uintptr_t address;
    /// An index into `objects`.
    size_t object;
  };

  std::vector<std::unique_ptr<Object>> objects;
  /// The objects before this one are ready to run.
  size_t finished = 0;
  llvm::StringMap<uintptr_t> mapped;
  llvm::StringMap<Symbol> globals, internals;
  Procedures constructors, destructors;

  [[nodiscard]] auto unfinished() const { return std::span(objects).subspan(finished); }
  [[nodiscard]] bool supplies(llvm::StringRef name) const { return mapped.contains(name) || globals.contains(name); }

  [[nodiscard]] uintptr_t resolve(llvm::StringRef name) const {
    if (mapped.contains(name)) return mapped.at(name);
    return globals.contains(name) ? globals.at(name).address : address_of_symbol(name.str());
  }

  void lookup(const LookupSet& names, OnResolvedFunction resolved) override {
    LookupResult result;
    for (const llvm::StringRef name : names) result[name] = {resolve(name), llvm::JITSymbolFlags::Exported};
    resolved(std::move(result));
  }

  /// Of several weak definitions, the first counts.
  llvm::Expected<LookupSet> getResponsibilitySet(const LookupSet& names) override {
    LookupSet fresh = names;
    std::erase_if(fresh, [&](llvm::StringRef name) { return globals.contains(name); });
    return fresh;
  }

  bool allowsZeroSymbols() override { return true; }
};

RuntimeLinker::RuntimeLinker() : state_(std::make_unique<State>()) {}
RuntimeLinker::~RuntimeLinker() = default;

void RuntimeLinker::define(const std::string& name, uintptr_t address) { state_->mapped[name] = address; }

void RuntimeLinker::load(const ObjectFile& object_file) {
  const llvm::object::ObjectFile& file = object_file.get();
  object_file.check_loadable();
  refuse_short_addresses(file);
  Fragile<State::Object> fresh(new State::Object(*state_));
  std::unique_ptr<llvm::RuntimeDyld::LoadedObjectInfo> sections;
  trap_fatal_errors([&] { sections = fresh->linker.loadObject(file); });
  if (fresh->linker.hasError()) throw Error(fresh->linker.getErrorString().str());

  const size_t index = state_->objects.size();
  State::Object& object = *state_->objects.emplace_back(fresh.release());
  for (const SymbolRef& symbol : file.symbols()) {
    const uint32_t flags = check(symbol.getFlags());
    const llvm::StringRef name = check(symbol.getName());
    if (name.empty() || name == "_GLOBAL_OFFSET_TABLE_") continue;
    if (flags & SymbolRef::SF_Undefined)
      object.imports.emplace_back(name, !(flags & SymbolRef::SF_Weak));
    else if (const uintptr_t address = object.linker.getSymbol(name).getAddress())
      (flags & SymbolRef::SF_Global ? state_->globals : state_->internals)[name] = {address, index};
  }
  for (const llvm::object::SectionRef& section : file.sections()) {
    collect(state_->constructors, ".init_array", section, sections->getSectionLoadAddress(section));
    collect(state_->destructors, ".fini_array", section, sections->getSectionLoadAddress(section));
  }
}

std::vector<std::string> RuntimeLinker::external_symbols() const {
  std::vector<std::string> names;
  for (const auto& object : state_->unfinished())
    for (const auto& [name, required] : object->imports)
      if (!state_->supplies(name)) names.push_back(name);
  return names;
}

void RuntimeLinker::finalize() {
  std::set<std::string> missing;
  for (const auto& object : state_->unfinished())
    for (const auto& [name, required] : object->imports)
      if (required && !state_->supplies(name) && !address_of_symbol(name)) missing.insert(name);
  if (!missing.empty()) throw Error("Symbols not found: " + join(missing, ", ", std::identity()));
  for (const auto& object : state_->unfinished()) {
    if (!object->failure.empty()) throw Error(object->failure);
    try {
      object->finalize();
    } catch (const Error& error) {
      // Trying again would apply some relocations twice.
      object->failure = error.what();
      throw;
    }
    ++state_->finished;
  }
}

bool RuntimeLinker::supplies(const std::string& name) const { return state_->supplies(name); }

uintptr_t RuntimeLinker::address(const std::string& name, bool internal) const {
  if (state_->mapped.contains(name)) return state_->mapped.at(name);
  const auto& symbols = internal && !state_->globals.contains(name) ? state_->internals : state_->globals;
  const auto found = symbols.find(name);
  return found != symbols.end() && found->second.object < state_->finished ? found->second.address : 0;
}

void RuntimeLinker::run_constructors() {
  finalize();
  for (const auto& [priority, procedures] : state_->constructors)
    for (const Procedure procedure : procedures) procedure();
}

void RuntimeLinker::run_destructors() {
  finalize();
  for (const auto& [priority, procedures] : llvm::reverse(state_->destructors))
    for (const Procedure procedure : llvm::reverse(procedures)) procedure();
}

} // namespace jitney::toolkit
