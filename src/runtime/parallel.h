#pragma once

#include "runtime/loop_plan.h"
#include "support/function_ref.h"

#include <atomic>
#include <span>

namespace jitney::runtime {

/// How a run of a parallel loop went.
enum class Outcome : uint8_t {
  none,
  on_threads,
  with_copies,
  after_inspection,
  one_thread,
  nested,
  too_short,
  overlapping,
  colliding,
  dear_copies,
  dear_inspection,
};

/// What is remembered about a parallel loop from one run to the next, to keep it from what did not pay.
struct LoopHistory {
  std::atomic<int64_t> iterations = 0;
  std::atomic<int64_t> nanoseconds = 0;
  /// A bit for each Outcome that a run has had.
  std::atomic<uint32_t> outcomes = 0;
  /// After an inspection that was in vain: how many runs go without, and how many of those are left.
  std::atomic<int32_t> pause = 0;
  std::atomic<int32_t> pause_left = 0;
  std::atomic<Outcome> pause_reason = Outcome::none;
};

struct ParallelLoop {
  using Entry = bool (*)(uint64_t* slots);

  /// The runtime's word in its slots is 0 if the loop must not be divided, and otherwise the cost of an iteration.
  Entry body;
  std::span<uint64_t> slots;
  /// The text of a LoopPlan.
  const char* plan;
  /// An iteration is only a few instructions.
  bool is_light;
  LoopHistory& history;
  /// Gives null, with an error pending, if it cannot be compiled.
  FunctionRef<Entry(Inspection)> inspector;
};

/// Runs the body on parts of the range and combines the results in order, into the slots. The parts depend only on the
/// arguments and the settings, so sums repeat from run to run. On failure, the earliest part's error is pending.
bool run_in_parallel(const ParallelLoop& loop);

/// For `parallel_diagnostics`: on what terms the loop runs in parallel, and in lines of their own how its
/// runs went.
std::string describe(const LoopPlan& plan, uint32_t outcomes);

/// For loops that the calling thread starts; 0 is the default.
struct ThreadSettings {
  int64_t threads = 0;
  int64_t chunk_size = 0;
};

ThreadSettings& thread_settings();
/// The default number of threads, and the most that can be set.
void set_thread_limit(int64_t limit);
/// As Numba names them: "tbb", or "workqueue" for plain threads.
const char* threading_layer();

/// Runs `wait(context)` without the GIL, which the workers may need.
using WithoutGil = void (*)(void (*wait)(const void*), const void* context);
void set_without_gil(WithoutGil hook);

} // namespace jitney::runtime
