#pragma once

#include "passes/passes.h"
#include "support/function_ref.h"

#include <memory>
#include <string>

namespace jitney::jit {

enum class Output : uint8_t { object, assembly, llvm };

/// Compiles a function and its callees, which have been through all the passes, for this machine. Any number of threads
/// may do so at once. With `has_lines`, every instruction has a site, and the code gets debug information.
std::string compile(const ir::Module& module, uint32_t root, Output output, bool has_lines);

/// What the passes need to know about the processor that code is made for.
const passes::Machine& machine();

/// Its name and features.
const std::string& processor_description();

/// Names the processor that code is made for, before the first compilation. Empty strings mean this machine's.
void set_processor(std::string name, std::string features);

const char* llvm_version();

/// From now on, code that has lines is also described in the files that perf reads.
void enable_profiling();

/// Machine code in memory, until it is destroyed.
class LoadedCode {
public:
  /// `resolve` gives the address of each symbol that the object refers to, or null. Debuggers are told of code that
  /// has lines.
  LoadedCode(std::string_view object, bool has_lines, FunctionRef<const void*(std::string_view)> resolve);
  LoadedCode(const LoadedCode&) = delete;
  LoadedCode& operator=(const LoadedCode&) = delete;
  ~LoadedCode();

  [[nodiscard]] void* entry() const { return entry_; }

private:
  struct Memory;

  std::unique_ptr<Memory> memory_;
  void* entry_ = nullptr;
};

} // namespace jitney::jit
