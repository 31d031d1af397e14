#pragma once

#include "toolkit/module.h"

#include <atomic>

namespace llvm {
class TargetMachine;
}

namespace jitney::toolkit {

struct MachineOptions {
  std::string triple, cpu, features, abi;
  int optimization = 2;
  /// "static", "pic" or "dynamicnopic"; anything else leaves the choice to the back end.
  std::string relocation;
  /// "small", "kernel", "medium", "large", or "jitdefault" for one that reaches every address; or the back end's
  /// choice.
  std::string code_model;
  bool jit = false;
};

/// A configured back end. LLVM's own is not thread-safe, so this keeps one for each thread that is using it at once.
class TargetMachine {
public:
  explicit TargetMachine(MachineOptions options);
  ~TargetMachine();

  [[nodiscard]] const std::string& triple() const { return options_.triple; }
  [[nodiscard]] const std::string& data_layout() const { return data_layout_; }
  void set_verbose_assembly(bool verbose) { verbose_ = verbose; }

  /// The same back end with the relocation and code models that a run-time linker needs. Throws `Error` if this process
  /// cannot run its code.
  [[nodiscard]] std::unique_ptr<TargetMachine> for_this_process(std::string relocation, std::string code_model) const;

  /// Both leave the module as it is.
  std::string emit_object(Module& module) { return emit(module, true); }
  std::string emit_assembly(Module& module) { return emit(module, false); }

  /// Lends `work` a machine that no other thread is using.
  void lend(const std::function<void(llvm::TargetMachine&)>& work);

private:
  [[nodiscard]] llvm::TargetMachine* create() const;
  std::string emit(Module& module, bool object);

  MachineOptions options_;
  std::string data_layout_;
  std::atomic<bool> verbose_ = false;
  std::mutex mutex_;
  std::vector<std::unique_ptr<llvm::TargetMachine>> idle_;
};

} // namespace jitney::toolkit
