#pragma once

#include "toolkit/target_machine.h"

namespace llvm {
class TimePassesHandler;
}

namespace jitney::toolkit {

struct Tuning {
  bool loop_interleaving = true;
  bool loop_vectorization = true;
  bool slp_vectorization = false;
  bool loop_unrolling = true;
  /// Negative for the default of the optimisation level.
  int inlining_threshold = -1;
};

/// Adds up the time of each pass over the runs that it is given to.
class PassTimer {
public:
  PassTimer();
  ~PassTimer();

  /// The table of times, which then start again from zero; empty if nothing ran.
  std::string report();
  [[nodiscard]] llvm::TimePassesHandler& handler() const { return *handler_; }

private:
  std::unique_ptr<llvm::TimePassesHandler> handler_;
};

/// Runs a pipeline, written as for `opt -passes=`, on a module or on one function of it. `timer` and `function` may be
/// null.
///
/// Three more passes are known: `jump-threading<THRESHOLD>`, `refprune<SUBPASSES;LIMIT>`, and `optimize<LEVEL>`, the
/// default pipeline of a module or a function. Unlike LLVM's `default<O2>`, that one does not override `tuning`.
void run_pipeline(const std::string& pipeline, const Tuning& tuning, TargetMachine& machine, PassTimer* timer,
                  Module& module, const TrackedValue* function);

} // namespace jitney::toolkit
