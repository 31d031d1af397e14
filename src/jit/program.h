#pragma once

#include "jit/backend.h"
#include "passes/specialise.h"
#include "runtime/parallel.h"
#include "support/remark.h"

#include <atomic>
#include <mutex>

namespace jitney::jit {

/// A module and its machine code, which is made as it is needed and freed with it. Any thread may use it.
class Program : public std::enable_shared_from_this<Program> {
public:
  /// See codegen::entry_symbol.
  using Entry = bool (*)(uint64_t* slots);

  /// With `has_lines`, every instruction has a site. The code then gets debug information, and bypasses the cache.
  explicit Program(ir::Module module, bool uses_cache = true, bool has_lines = false)
      : module_(std::move(module)), uses_cache_(uses_cache && !has_lines), has_lines_(has_lines) {}

  /// Compiling changes it, so read it only before.
  [[nodiscard]] const ir::Module& module() const { return module_; }
  /// Whether the first function's machine code came from the disk cache. Nothing if there is none yet.
  [[nodiscard]] std::optional<bool> was_cached() const;

  /// Has the first function compiled for these values, unless that is too late. Others still work.
  void expect(std::span<const passes::KnownArgument> known);
  std::vector<passes::KnownArgument> expected();
  /// Compiles the function if that has not been done.
  Entry entry(uint32_t function = 0);
  /// Of a function that `entry` has compiled.
  runtime::LoopHistory& history(uint32_t function) { return find(function)->history; }
  /// The place of each loop that asked for threads, and why it does not get them, if it does not.
  std::vector<std::pair<runtime::Location, std::string>> parallel_notes();
  /// Runs the passes on all that ordinary runs would compile, and adds what they remark. For a new program.
  void explain(std::span<const passes::KnownArgument> known, std::vector<Remark>& remarks);
  /// The first function and its callees, as our IR after all passes.
  std::string ir();
  /// The same, as LLVM's IR or as assembly.
  std::string show(Output output);
  /// For each loop that `parallel_notes` has given threads: on what terms, and how its runs went.
  std::vector<std::pair<runtime::Location, std::string>> parallel_terms();

private:
  struct Unit {
    uint32_t function;
    LoadedCode code;
    const Unit* next;
    bool was_cached;
    mutable runtime::LoopHistory history;
  };

  /// Does the work alone, on a stack that is large enough for the passes and LLVM.
  void exclusively(FunctionRef<void()> work);
  void load(uint32_t function);
  void optimise(uint32_t root);
  [[nodiscard]] const Unit* find(uint32_t function) const;
  const void* resolve(std::string_view symbol);

  std::mutex mutex_;
  ir::Module module_;
  bool uses_cache_;
  bool has_lines_;
  std::vector<passes::KnownArgument> expected_;
  std::vector<bool> optimised_;
  std::vector<std::unique_ptr<Unit>> units_;
  /// A list of the units that is read without the lock.
  std::atomic<const Unit*> newest_ = nullptr;
};

} // namespace jitney::jit
