// Drives the runtime's shared state from many threads at once. `make tsan` runs it under ThreadSanitizer.

#include "runtime/errors.h"
#include "runtime/parallel.h"

#include <cstdio>
#include <thread>
#include <vector>

namespace {

using namespace jitney::runtime;

constexpr uint64_t iterations = 400;

/// Takes a shared buffer and the iteration to fail at; writes to the buffer, and returns the sum of the indexes.
bool body(uint64_t* slots) {
  const auto shared = Ref<>::share(reinterpret_cast<Managed*>(slots[3]));
  uint64_t sum = 0;
  for (uint64_t k = slots[0]; k < slots[1]; ++k) {
    if (k == slots[4]) {
      set_error("ValueError", "as asked");
      return false;
    }
    const Ref<> own(allocate_buffer(k % 8 == 0 ? 1 << 18 : 64));
    *static_cast<uint64_t*>(own->data) = static_cast<uint64_t*>(shared->data)[k] = k;
    sum += k;
  }
  slots[0] = sum;
  return true;
}

bool runs_correctly(uint64_t failing, LoopHistory& history) {
  const Ref<> shared(allocate_zeroed_buffer(iterations * sizeof(uint64_t)));
  uint64_t slots[] = {0, iterations, 1, reinterpret_cast<uint64_t>(shared.get()), failing};
  if (!run_in_parallel({body, slots, "add i64 ", false, history})) return failing < iterations && take_error();
  return slots[0] == iterations * (iterations - 1) / 2 &&
         static_cast<uint64_t*>(shared->data)[iterations - 1] == iterations - 1;
}

} // namespace

int main() {
  set_thread_limit(4);
  set_without_gil([](void (*wait)(const void*), const void* context) { wait(context); });
  LoopHistory history;
  std::atomic<int> failed = 0;
  constexpr int caller_count = 3;
  constexpr int rounds = 200;
  {
    std::vector<std::jthread> callers(caller_count);
    for (std::jthread& caller : callers)
      caller = std::jthread([&] {
        for (uint64_t round = 0; round < rounds; ++round) failed += !runs_correctly(round * 5, history);
      });
  }
  failed += allocation_counts().made != allocation_counts().freed;
  std::printf("%d passed, %d failed\n", (caller_count * rounds) + 1 - failed, failed.load());
  return failed != 0;
}
