#include "runtime/workers.h"

#include <atomic>
#include <map>
#include <pthread.h>
#include <system_error>
#include <thread>
#include <vector>

#ifdef JITNEY_HAS_TBB
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#endif

namespace jitney::runtime {
namespace {

void on_new_threads(int64_t threads, FunctionRef<void(int64_t)> work) {
  std::vector<std::jthread> helpers;
  int64_t next = 1;
  try {
    for (; next < threads; ++next) helpers.emplace_back(work, next);
  } catch (const std::system_error&) {
    for (; next < threads; ++next) work(next);
  }
  work(0);
}

} // namespace

#ifdef JITNEY_HAS_TBB
namespace {

/// oneTBB's workers do not survive a fork, and its locks may be held, so a child stays away from it.
constinit std::atomic<bool> has_lost_workers = false;

} // namespace

void on_threads(int64_t threads, int64_t limit, FunctionRef<void(int64_t)> work) {
  if (has_lost_workers) return on_new_threads(threads, work);
  [[maybe_unused]] static const tbb::global_control* const control = [&] {
    pthread_atfork(nullptr, nullptr, [] { has_lost_workers = true; });
    return new tbb::global_control(tbb::global_control::max_allowed_parallelism, limit);
  }();
  // An arena for each calling thread, so that callers never wait for a place in each other's.
  thread_local std::map<int64_t, tbb::task_arena> arenas;
  arenas.try_emplace(threads, static_cast<int>(threads)).first->second.execute([&] {
    tbb::parallel_for(int64_t{0}, threads, work, tbb::simple_partitioner());
  });
}

bool has_thread_pool() { return !has_lost_workers; }
#else
void on_threads(int64_t threads, int64_t /*limit*/, FunctionRef<void(int64_t)> work) { on_new_threads(threads, work); }

bool has_thread_pool() { return false; }
#endif

} // namespace jitney::runtime
