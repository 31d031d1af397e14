#include "jit/backend.h"

#include "codegen/codegen.h"
#include "jit/machine_passes.h"
#include "jit/native_target.h"
#include "jit/optimiser.h"
#include "support/internal_error.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>

#include <cstdlib>
#include <mutex>

namespace jitney::jit {
namespace {

struct Processor {
  std::string name;
  std::string features;
};

Processor& chosen_processor() {
  static Processor& processor = *new Processor;
  return processor;
}

std::unique_ptr<llvm::TargetMachine> make_machine() {
  initialize_native_target();
  Processor processor = chosen_processor();
  if (processor.name.empty() && processor.features.empty()) {
    llvm::SubtargetFeatures features;
    for (const auto& feature : llvm::sys::getHostCPUFeatures()) features.AddFeature(feature.first(), feature.second);
    processor.features = features.getString();
  }
  if (processor.name.empty()) processor.name = llvm::sys::getHostCPUName();
  const llvm::Triple triple(llvm::sys::getProcessTriple());
  std::string problem;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, problem);
  if (!target) throw InternalError(problem);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Standard;
  // A short loop that straddles two cache lines can take twice as long.
  options.LoopAlignment = 64;
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, processor.name, processor.features, options, llvm::Reloc::PIC_, llvm::CodeModel::Small));
}

/// A target machine and its code generation passes. Making them takes longer than compiling a small function, so they
/// are kept, and each serves one thread at a time.
class Generator {
public:
  explicit Generator(llvm::CodeGenFileType kind) : machine(make_machine()), kind_(kind), stream_(buffer_) {}

  const std::unique_ptr<llvm::TargetMachine> machine;

  std::string emit(llvm::Module& module) {
    // A process that finds all its code in the cache needs only the machine.
    if (!passes_)
      ensure(!machine->addPassesToEmitFile(passes_.emplace(), stream_, nullptr, kind_),
             "LLVM cannot generate code for this machine");
    buffer_.clear();
    passes_->run(module);
    return std::string(buffer_);
  }

private:
  llvm::CodeGenFileType kind_;
  llvm::SmallString<0> buffer_;
  llvm::raw_svector_ostream stream_;
  std::optional<MachinePasses> passes_;
};

class GeneratorPool {
public:
  std::unique_ptr<Generator> take() {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) {
      lock.unlock();
      return std::make_unique<Generator>(llvm::CodeGenFileType::ObjectFile);
    }
    std::unique_ptr<Generator> generator = std::move(idle_.back());
    idle_.pop_back();
    return generator;
  }

  void give_back(std::unique_ptr<Generator> generator) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(generator));
  }

private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Generator>> idle_;
};

GeneratorPool& generators() {
  static GeneratorPool& pool = *new GeneratorPool;
  return pool;
}

} // namespace

const passes::Machine& machine() {
  static const passes::Machine found = [] {
    std::unique_ptr<Generator> generator = generators().take();
    const llvm::MCSubtargetInfo& processor = *generator->machine->getMCSubtargetInfo();
    const bool is_x86 = generator->machine->getTargetTriple().isX86();
    const bool has_masks = is_x86 && processor.checkFeatures("+avx512bw,+avx512dq,+avx512vl");
    const passes::Machine described{has_masks                                         ? 64U
                                    : is_x86 && processor.checkFeatures("+avx2,+fma") ? 32U
                                                                                      : 16U,
                                    has_masks};
    generators().give_back(std::move(generator));
    return described;
  }();
  return found;
}

const std::string& processor_description() {
  static const std::string& description = *[] {
    std::unique_ptr<Generator> generator = generators().take();
    auto* text = new std::string(
        (generator->machine->getTargetCPU() + " " + generator->machine->getTargetFeatureString()).str());
    generators().give_back(std::move(generator));
    return text;
  }();
  return description;
}

const char* llvm_version() { return LLVM_VERSION_STRING; }

void set_processor(std::string name, std::string features) {
  chosen_processor() = {std::move(name), std::move(features)};
}

std::string compile(const ir::Module& module, uint32_t root, Output output, bool has_lines) {
  static const bool verifying = std::getenv("JITNEY_VERIFY") != nullptr;
  llvm::LLVMContext context;
  llvm::Module lowered("jitney", context);
  const bool is_ordinary = output != Output::assembly && !has_lines;
  std::unique_ptr<Generator> generator =
      is_ordinary ? generators().take()
                  : std::make_unique<Generator>(output == Output::assembly ? llvm::CodeGenFileType::AssemblyFile
                                                                           : llvm::CodeGenFileType::ObjectFile);
  lowered.setTargetTriple(generator->machine->getTargetTriple());
  lowered.setDataLayout(generator->machine->createDataLayout());
  codegen::generate(module, root, lowered, machine().vector_bytes, has_lines);
  std::string text;
  llvm::raw_string_ostream stream(text);
  if (verifying && llvm::verifyModule(lowered, &stream)) {
    stream << lowered;
    throw InternalError(text);
  }
  optimise(lowered, *generator->machine);
  if (output == Output::llvm)
    stream << lowered;
  else
    text = generator->emit(lowered);
  if (is_ordinary) generators().give_back(std::move(generator));
  return text;
}

} // namespace jitney::jit
