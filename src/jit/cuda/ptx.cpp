#include "jit/cuda/ptx.h"

#include "jit/analyses.h"
#include "jit/cuda/libdevice.h"
#include "jit/object_cache.h"
#include "support/internal_error.h"
#include "support/text.h"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <cstdlib>

namespace jitney::jit::cuda {
namespace {

using codegen::cuda::Unit;

/// From here on each thread has its own program counter, so one that fails can leave its warp.
constexpr int oldest_capability = 70;

/// The assembler in the driver optimises too. These make addresses and checks plain to it, and unroll the loops whose
/// local arrays can then live in registers.
constexpr const char* pipeline =
    "always-inline,function(nvvm-intr-range,sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,"
    "infer-address-spaces,loop-mssa(loop-rotate,licm),loop(indvars,loop-unroll-full),sroa,gvn,"
    "instcombine<no-verify-fixpoint>,simplifycfg,adce),globaldce";

std::unique_ptr<llvm::TargetMachine> make_machine(int capability) {
  static const llvm::Triple triple("nvptx64-nvidia-cuda");
  static const llvm::Target& back_end = *[] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    std::string problem;
    return llvm::TargetRegistry::lookupTarget(triple, problem);
  }();
  if (capability < oldest_capability)
    throw std::invalid_argument(
        cat("kernels need compute capability 7.0 or later, not ", capability / 10, ".", capability % 10));
  const std::unique_ptr<const llvm::MCSubtargetInfo> known(back_end.createMCSubtargetInfo(triple, "", ""));
  while (!known->isCPUStringValid(cat("sm_", capability))) --capability;
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Standard;
  // The oldest architectures would otherwise get a version of PTX that has no `nanosleep`.
  return std::unique_ptr<llvm::TargetMachine>(
      back_end.createTargetMachine(triple, cat("sm_", capability), capability < 75 ? "+ptx63" : "", options, {}));
}

void optimise(llvm::Module& module, llvm::TargetMachine& machine) {
  Analyses analyses(machine);
  llvm::ModulePassManager passes;
  llvm::cantFail(analyses.builder.parsePassPipeline(passes, pipeline));
  passes.run(module, analyses.modules);
}

void note_error(const llvm::DiagnosticInfo* diagnostic, void* complaint) {
  if (diagnostic->getSeverity() != llvm::DS_Error) return;
  llvm::raw_string_ostream stream(*static_cast<std::string*>(complaint));
  llvm::DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer);
}

std::string generate(const Unit& unit, const Target& target, bool stops_at_llvm) {
  static const bool verifying = std::getenv("JITNEY_VERIFY") != nullptr;
  const std::unique_ptr<llvm::TargetMachine> machine = make_machine(target.capability);
  llvm::LLVMContext context;
  // Without a handler, LLVM would end the process.
  std::string complaint;
  context.setDiagnosticHandlerCallBack(note_error, &complaint);
  llvm::Module module("jitney", context);
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
  codegen::cuda::generate(unit, module);
  llvm::SmallString<0> text;
  llvm::raw_svector_ostream stream(text);
  if (verifying && llvm::verifyModule(module, &stream)) throw InternalError(std::string(text));
  link_libdevice(module, target.libdevice, target.capability);
  optimise(module, *machine);
  if (stops_at_llvm) {
    stream << module;
  } else {
    llvm::legacy::PassManager passes;
    ensure(!machine->addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::AssemblyFile),
           "LLVM cannot generate PTX");
    passes.run(module);
  }
  if (!complaint.empty()) throw std::invalid_argument("this cannot be compiled for a GPU: " + complaint);
  return std::string(text);
}

/// All that the PTX depends on, but for its IR and this build.
std::string describe(const Unit& unit, const Target& target) {
  llvm::sys::fs::file_status libdevice;
  std::ignore = llvm::sys::fs::status(target.libdevice, libdevice);
  std::string text =
      cat("ptx ", target.capability, " ", libdevice.getSize(), " ",
          libdevice.getLastModificationTime().time_since_epoch().count(), " ", unit.symbol, " ", unit.is_kernel, " ",
          unit.alignment, " ", unit.most_registers, " ", unit.most_threads, " ", unit.least_blocks, "\n");
  for (const auto& [index, data] : unit.constants)
    text += cat(index, " ", data.offset, " ", data.is_text, " ", data.bytes.size(), " ", data.bytes);
  return text;
}

} // namespace

Ptx compile(const Unit& unit, const Target& target, bool uses_cache) {
  if (!uses_cache) return {generate(unit, target, false)};
  const CachedObject entry(unit.module, 0, describe(unit, target));
  if (std::optional<std::string> cached = entry.read()) return {std::move(*cached), true};
  Ptx made{generate(unit, target, false)};
  entry.write(made.text);
  return made;
}

std::string show_llvm(const Unit& unit, const Target& target) { return generate(unit, target, true); }

} // namespace jitney::jit::cuda
