#pragma once

#include <atomic>
#include <cstdint>
#include <span>

namespace jitney::runtime {

/// What is remembered about a parallel loop from one run to the next, to keep short runs off the threads.
struct LoopHistory {
  std::atomic<int64_t> iterations = 0;
  std::atomic<int64_t> nanoseconds = 0;
};

struct ParallelLoop {
  /// Its slots start with the first iteration, one past the last, and whether threads may be used at all.
  bool (*body)(uint64_t* slots);
  std::span<uint64_t> slots;
  /// For each result of the body, an operation and a representation, each followed by a space.
  const char* reductions;
  /// An iteration is only a few instructions.
  bool is_light;
  LoopHistory& history;
};

/// Runs the body on parts of the range and combines the results in order, into the slots. The parts depend only on the
/// range and the settings, so sums repeat from run to run. On failure, the earliest part's error is pending.
bool run_in_parallel(const ParallelLoop& loop);

/// For loops that the calling thread starts; 0 is the default.
struct ThreadSettings {
  int64_t threads = 0;
  int64_t chunk_size = 0;
};

ThreadSettings& thread_settings();
/// The default number of threads, and the most that can be set.
void set_thread_limit(int64_t limit);
/// Empty in a build without oneTBB, where loops run on the calling thread.
const char* threading_layer();

/// Runs `wait(context)` without the GIL, which the workers may need.
using WithoutGil = void (*)(void (*wait)(const void*), const void* context);
void set_without_gil(WithoutGil hook);

} // namespace jitney::runtime
