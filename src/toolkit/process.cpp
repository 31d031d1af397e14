#include "toolkit/process.h"

#include "toolkit/errors.h"
#include "toolkit/targets.h"

#include <llvm/Config/abi-breaking.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Pass.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/DynamicLibrary.h>
#include <llvm/Support/Timer.h>

#include <dlfcn.h>

namespace jitney::toolkit {

std::array<int, 3> llvm_version() { return {LLVM_VERSION_MAJOR, LLVM_VERSION_MINOR, LLVM_VERSION_PATCH}; }
bool llvm_has_assertions() { return LLVM_ENABLE_ABI_BREAKING_CHECKS; }

void add_symbol(const std::string& name, uintptr_t address) {
  llvm::sys::DynamicLibrary::AddSymbol(name, reinterpret_cast<void*>(address));
}

uintptr_t address_of_symbol(const std::string& name) {
  void* address = llvm::sys::DynamicLibrary::SearchForAddressOfSymbol(name);
  // Asked from here, the loader also searches this module's own dependencies, which hold the compiler's helper
  // routines.
  return reinterpret_cast<uintptr_t>(address ? address : dlsym(RTLD_DEFAULT, name.c_str()));
}

void load_library_permanently(const std::string& path) {
  std::string complaint;
  if (llvm::sys::DynamicLibrary::LoadLibraryPermanently(path.c_str(), &complaint)) throw Error(complaint);
}

std::string set_option(const std::string& program, const std::string& option) {
  const llvm::StringRef name = llvm::StringRef(option).ltrim('-').split('=').first;
  if (name == "h" || name == "version" || name.starts_with("help")) return "the option would end the process";
  initialize_targets();
  const char* const arguments[] = {program.c_str(), option.c_str()};
  std::string complaint;
  llvm::raw_string_ostream stream(complaint);
  bool accepted = false;
  trap_fatal_errors([&] { accepted = llvm::cl::ParseCommandLineOptions(2, arguments, "", &stream); });
  if (accepted) return {};
  return complaint.empty() ? "invalid value" : complaint;
}

void set_time_passes(bool enable) { llvm::TimePassesIsEnabled = enable; }

std::string report_and_reset_timings() {
  std::string report;
  llvm::raw_string_ostream stream(report);
  llvm::TimerGroup::printAll(stream);
  llvm::TimerGroup::clearAll();
  return report;
}

} // namespace jitney::toolkit
