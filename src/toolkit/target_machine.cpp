#include "toolkit/target_machine.h"

#include "toolkit/errors.h"
#include "toolkit/targets.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace jitney::toolkit {
namespace {

std::optional<llvm::Reloc::Model> relocation_model(llvm::StringRef name) {
  return llvm::StringSwitch<std::optional<llvm::Reloc::Model>>(name)
      .Case("static", llvm::Reloc::Static)
      .Case("pic", llvm::Reloc::PIC_)
      .Case("dynamicnopic", llvm::Reloc::DynamicNoPIC)
      .Default(std::nullopt);
}

std::optional<llvm::CodeModel::Model> code_model(llvm::StringRef name, const llvm::Triple& triple) {
  const bool has_large = triple.isArch64Bit() && (triple.isX86() || triple.isAArch64());
  return llvm::StringSwitch<std::optional<llvm::CodeModel::Model>>(name)
      .Case("small", llvm::CodeModel::Small)
      .Case("kernel", llvm::CodeModel::Kernel)
      .Case("medium", llvm::CodeModel::Medium)
      .Case("large", llvm::CodeModel::Large)
      .Case("jitdefault", has_large ? llvm::CodeModel::Large : llvm::CodeModel::Small)
      .Default(std::nullopt);
}

} // namespace

TargetMachine::TargetMachine(MachineOptions options) : options_(std::move(options)) {
  trap_fatal_errors([&] { idle_.emplace_back(create()); });
  data_layout_ = idle_.back()->createDataLayout().getStringRepresentation();
}

TargetMachine::~TargetMachine() = default;

llvm::TargetMachine* TargetMachine::create() const {
  const auto level = llvm::CodeGenOpt::getLevel(options_.optimization);
  if (!level) throw std::invalid_argument("the optimisation level must be from 0 to 3");
  llvm::TargetOptions settings;
  settings.MCOptions.ABIName = options_.abi;
  settings.UseInitArray = true;
  const llvm::Triple triple(options_.triple);
  return find_target(options_.triple)
      .createTargetMachine(triple, options_.cpu, options_.features, settings, relocation_model(options_.relocation),
                           code_model(options_.code_model, triple), *level, options_.jit);
}

std::unique_ptr<TargetMachine> TargetMachine::for_this_process(std::string relocation, std::string code_model) const {
  if (!runs_here(triple())) throw Error("this process cannot run code for " + triple());
  MachineOptions options = options_;
  options.relocation = std::move(relocation);
  options.code_model = std::move(code_model);
  options.jit = true;
  return std::make_unique<TargetMachine>(std::move(options));
}

void TargetMachine::lend(const std::function<void(llvm::TargetMachine&)>& work) {
  Fragile<llvm::TargetMachine> machine;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    machine.reset(idle_.back().release());
    idle_.pop_back();
  }
  if (!machine) machine.reset(create());
  work(*machine);
  const std::lock_guard lock(mutex_);
  idle_.emplace_back(machine.release());
}

std::string TargetMachine::emit(Module& module, bool object) {
  Context& context = module.context();
  const std::lock_guard lock(context);
  module.verify();
  llvm::SmallString<0> output;
  const auto generate = [&](llvm::TargetMachine& machine) {
    // A back end rewrites the IR that it is given, and a fatal error would lose it.
    const Fragile<llvm::Module> copy(llvm::CloneModule(module.get()).release());
    copy->setTargetTriple(machine.getTargetTriple());
    copy->setDataLayout(machine.createDataLayout());
    machine.Options.MCOptions.AsmVerbose = verbose_;
    llvm::raw_svector_ostream stream(output);
    const Fragile<llvm::legacy::PassManager> passes(new llvm::legacy::PassManager);
    passes->add(new llvm::TargetLibraryInfoWrapperPass(machine.getTargetTriple()));
    const auto format = object ? llvm::CodeGenFileType::ObjectFile : llvm::CodeGenFileType::AssemblyFile;
    if (machine.addPassesToEmitFile(*passes, stream, nullptr, format))
      return context.report("the back end for " + triple() + " cannot emit object files");
    passes->run(*copy);
  };
  context.run([&] { lend(generate); });
  return std::string(output);
}

} // namespace jitney::toolkit
