#include "toolkit/targets.h"

#include "jit/native_target.h"
#include "toolkit/errors.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/Triple.h>

#include <mutex>

namespace jitney::toolkit {

void initialize_targets() {
  static std::once_flag once;
  std::call_once(once, [] {
    jit::initialize_native_target();
#define JITNEY_REGISTER(Name)                                                                                          \
  LLVMInitialize##Name##TargetInfo();                                                                                  \
  LLVMInitialize##Name##Target();                                                                                      \
  LLVMInitialize##Name##TargetMC();                                                                                    \
  LLVMInitialize##Name##AsmPrinter()
    JITNEY_REGISTER(X86);
    JITNEY_REGISTER(AArch64);
    JITNEY_REGISTER(RISCV);
    JITNEY_REGISTER(WebAssembly);
    JITNEY_REGISTER(NVPTX);
#undef JITNEY_REGISTER
    LLVMInitializeX86AsmParser();
    LLVMInitializeAArch64AsmParser();
    LLVMInitializeRISCVAsmParser();
    LLVMInitializeWebAssemblyAsmParser();
  });
}

const llvm::Target& find_target(const std::string& triple) {
  initialize_targets();
  std::string complaint;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(llvm::Triple(triple), complaint);
  if (!target) throw Error(complaint);
  return *target;
}

std::pair<std::string, std::string> describe_target(const std::string& triple) {
  const llvm::Target& target = find_target(triple);
  return {target.getName(), target.getShortDescription()};
}

std::vector<std::string> triple_parts(const std::string& triple) {
  using llvm::Triple;
  const Triple parsed(Triple::normalize(triple));
  const llvm::StringRef architecture = Triple::getArchTypeName(parsed.getArch());
  llvm::StringRef variant = parsed.getArchName();
  if (!variant.consume_front(architecture)) variant = "";
  return {architecture.str(),
          variant.str(),
          Triple::getVendorTypeName(parsed.getVendor()).str(),
          Triple::getOSTypeName(parsed.getOS()).str(),
          Triple::getEnvironmentTypeName(parsed.getEnvironment()).str(),
          Triple::getObjectFormatTypeName(parsed.getObjectFormat()).str()};
}

std::string default_triple() { return llvm::Triple::normalize(llvm::sys::getDefaultTargetTriple()); }
std::string process_triple() { return llvm::sys::getProcessTriple(); }

bool runs_here(const std::string& triple) {
  const llvm::Triple host(process_triple()), guest(triple);
  return guest.getArch() == host.getArch() && guest.getObjectFormat() == host.getObjectFormat();
}

std::string host_cpu_name() { return llvm::sys::getHostCPUName().str(); }

std::vector<std::pair<std::string, bool>> host_cpu_features() {
  std::vector<std::pair<std::string, bool>> features;
  for (const auto& feature : llvm::sys::getHostCPUFeatures()) features.emplace_back(feature.first(), feature.second);
  return features;
}

} // namespace jitney::toolkit
