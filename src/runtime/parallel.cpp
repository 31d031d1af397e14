#include "runtime/parallel.h"

#include "runtime/errors.h"
#include "runtime/natives.h"
#include "runtime/partial_results.h"
#include "support/text.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <mutex>
#include <pthread.h>

#ifdef JITNEY_HAS_TBB
#include <oneapi/tbb.h>
#endif

namespace jitney::runtime {
namespace {

constexpr int64_t parts_per_thread = 16;
constexpr int64_t most_parts = 1 << 14;
constexpr int64_t least_light_part = 1 << 14;
/// Waking a thread takes about as long as this much work.
constexpr int64_t least_nanoseconds = 40'000;

constinit std::atomic<int64_t> thread_limit = 1;
constinit WithoutGil without_gil = nullptr;
constinit thread_local ThreadSettings settings;
/// -1 outside a parallel loop.
constinit thread_local int64_t own_id = -1;

int64_t thread_count() { return settings.threads > 0 ? settings.threads : thread_limit.load(); }
JITNEY_NATIVE(thread_count);

bool set_thread_count(int64_t count) {
  if (count < 1 || count > thread_limit) {
    set_error("ValueError", cat("The number of threads must be between 1 and ", thread_limit.load()));
    return false;
  }
  settings.threads = count;
  return true;
}
JITNEY_NATIVE(set_thread_count);

int64_t thread_id() { return std::max<int64_t>(own_id, 0); }
JITNEY_NATIVE(thread_id);

/// A negative size only asks.
int64_t exchange_chunk_size(int64_t size) {
  return size < 0 ? settings.chunk_size : std::exchange(settings.chunk_size, size);
}
JITNEY_NATIVE(exchange_chunk_size);

#ifdef JITNEY_HAS_TBB
/// oneTBB's workers do not survive a fork, and its locks may be held, so a child stays away from it.
constinit std::atomic<bool> has_lost_workers = false;

template <class Work>
void on_threads(int64_t threads, const Work& work) {
  static const tbb::global_control& limit = *[] {
    pthread_atfork(nullptr, nullptr, [] { has_lost_workers = true; });
    return new tbb::global_control(tbb::global_control::max_allowed_parallelism, thread_limit);
  }();
  static_cast<void>(limit);
  // An arena for each calling thread, so that callers never wait for a place in each other's.
  thread_local std::map<int64_t, tbb::task_arena> arenas;
  arenas.try_emplace(threads, static_cast<int>(threads)).first->second.execute([&] {
    tbb::parallel_for(int64_t{0}, threads, work, tbb::simple_partitioner());
  });
}
#else
constexpr bool has_lost_workers = true;

template <class Work>
void on_threads(int64_t /*threads*/, const Work& work) {
  work(0);
}
#endif

/// Parts are handed out in order, so all those before one that fails have been started, and will finish.
class Run {
public:
  Run(const ParallelLoop& loop, int64_t parts)
      : loop_(loop), parts_(parts), slots_(parts * loop.slots.size()), inherited_(settings) {}

  void work(int64_t id) const {
    const int64_t outer_id = std::exchange(own_id, id);
    const ThreadSettings outer_settings = std::exchange(settings, inherited_);
    const auto count = static_cast<__int128>(loop_.slots[1]);
    for (int64_t part = next_++; part < parts_; part = next_++) {
      uint64_t* slots = slots_of(part);
      std::ranges::copy(loop_.slots, slots);
      slots[0] = static_cast<uint64_t>(count * part / parts_);
      slots[1] = static_cast<uint64_t>(count * (part + 1) / parts_);
      if (loop_.body(slots)) continue;
      next_ = parts_;
      Ref<Error> error = take_error();
      const std::scoped_lock lock(mutex_);
      if (!error_ || part < failed_part_) {
        std::swap(error_, error);
        failed_part_ = part;
      }
    }
    settings = outer_settings;
    own_id = outer_id;
  }

  bool finish() {
    if (error_) {
      set_error(std::move(error_));
      return false;
    }
    std::copy_n(slots_of(0), loop_.slots.size(), loop_.slots.begin());
    for (int64_t part = 1; part < parts_; ++part)
      if (!combine_partial_results(loop_.reductions, loop_.slots.data(), slots_of(part))) return false;
    return true;
  }

private:
  [[nodiscard]] uint64_t* slots_of(int64_t part) const { return &slots_[part * loop_.slots.size()]; }

  const ParallelLoop& loop_;
  int64_t parts_;
  mutable std::vector<uint64_t> slots_;
  ThreadSettings inherited_;
  mutable std::atomic<int64_t> next_ = 0;
  mutable std::mutex mutex_;
  mutable Ref<Error> error_;
  mutable int64_t failed_part_ = 0;
};

} // namespace

bool run_in_parallel(const ParallelLoop& loop) {
  const auto count = static_cast<int64_t>(loop.slots[1]);
  const int64_t threads = thread_count();
  const int64_t parts = settings.chunk_size > 0
                            ? std::min(count / settings.chunk_size, most_parts)
                            : std::min(loop.is_light ? count / least_light_part : count, threads * parts_per_thread);
  if (parts <= 1 || threads == 1 || own_id >= 0 || (loop.slots[2] & 1) == 0) return loop.body(loop.slots.data());

  Run run(loop, parts);
  const bool is_short = count / 2 < loop.history.iterations && loop.history.nanoseconds < least_nanoseconds;
  const auto start = std::chrono::steady_clock::now();
  if (is_short || has_lost_workers)
    run.work(0);
  else
    without_gil(
        [](const void* context) {
          on_threads(thread_count(), [&](int64_t id) { static_cast<const Run*>(context)->work(id); });
        },
        &run);
  loop.history.nanoseconds = std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
  loop.history.iterations = count;
  return run.finish();
}

ThreadSettings& thread_settings() { return settings; }

void set_thread_limit(int64_t limit) { thread_limit = limit; }

const char* threading_layer() { return std::is_const_v<decltype(has_lost_workers)> ? "" : "tbb"; }

void set_without_gil(WithoutGil hook) { without_gil = hook; }

} // namespace jitney::runtime
