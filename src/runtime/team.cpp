// The settings of each thread, and the threads that work on one loop.

#include "runtime/team.h"

#include "runtime/errors.h"
#include "runtime/natives.h"
#include "runtime/parallel.h"
#include "runtime/workers.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::runtime {
namespace {

constinit std::atomic<int64_t> thread_limit = 1;
constinit WithoutGil without_gil = nullptr;
constinit thread_local ThreadSettings settings;
/// -1 outside a parallel loop.
constinit thread_local int64_t own_id = -1;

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

} // namespace

int64_t thread_count() { return settings.threads > 0 ? settings.threads : thread_limit.load(); }
JITNEY_NATIVE(thread_count);

bool is_in_team() { return own_id >= 0; }

bool share_out(int64_t parts, int64_t threads, FunctionRef<bool(int64_t)> work) {
  std::atomic<int64_t> next = 0;
  std::atomic<bool> has_failed = false;
  auto take_parts = [&, inherited = settings](int64_t id) {
    const int64_t outer_id = std::exchange(own_id, id);
    const ThreadSettings outer_settings = std::exchange(settings, inherited);
    for (int64_t part = next++; part < parts; part = next++)
      if (!work(part)) {
        next = parts;
        has_failed = true;
      }
    settings = outer_settings;
    own_id = outer_id;
  };
  auto spread = [&] { on_threads(threads, thread_limit, take_parts); };
  if (threads == 1)
    take_parts(0);
  else
    without_gil([](const void* context) { (*static_cast<const decltype(spread)*>(context))(); }, &spread);
  return !has_failed;
}

ThreadSettings& thread_settings() { return settings; }

void set_thread_limit(int64_t limit) { thread_limit = limit; }

const char* threading_layer() { return has_thread_pool() ? "tbb" : "workqueue"; }

void set_without_gil(WithoutGil hook) { without_gil = hook; }

} // namespace jitney::runtime
