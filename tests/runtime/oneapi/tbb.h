#pragma once

// Stands in for oneTBB, on plain threads. ThreadSanitizer cannot see the synchronisation inside the prebuilt library,
// and would report every hand-over of work as a race.

#include <cstdint>
#include <thread>
#include <vector>

namespace tbb {

// NOLINTBEGIN(readability-identifier-naming): the names are oneTBB's.
struct global_control {
  enum parameter : uint8_t { max_allowed_parallelism };
  global_control(parameter /*which*/, int64_t /*value*/) {}
};

struct simple_partitioner {};

struct task_arena {
  explicit task_arena(int /*threads*/) {}
  void execute(const auto& work) { work(); }
};
// NOLINTEND(readability-identifier-naming)

void parallel_for(int64_t begin, int64_t end, const auto& work, simple_partitioner /*partitioner*/) {
  std::vector<std::jthread> workers;
  for (int64_t index = begin + 1; index < end; ++index) workers.emplace_back(work, index);
  work(begin);
}

} // namespace tbb
