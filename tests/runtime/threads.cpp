// Drives the runtime's shared state from many threads at once. `make tsan` runs it under ThreadSanitizer, without
// oneTBB: the sanitizer cannot see the synchronisation inside the prebuilt library.

#include "runtime/errors.h"
#include "runtime/natives.h"
#include "runtime/parallel.h"

#include <cstdio>
#include <thread>
#include <vector>

namespace {

using namespace jitney::runtime;

constexpr uint64_t iterations = 400;
constexpr uint64_t bins = 8;

enum Slot : uint8_t { begin, end, word, out, failing, period, counts, counts_data };

uint64_t* items_of(uint64_t owner) { return static_cast<uint64_t*>(reinterpret_cast<Managed*>(owner)->data); }

/// Writes `out[k % period]`, counts the indexes in bins, and returns their sum.
bool body(uint64_t* slots) {
  const auto shared = Ref<>::share(reinterpret_cast<Managed*>(slots[out]));
  uint64_t sum = 0;
  for (uint64_t k = slots[begin]; k < slots[end]; ++k) {
    if (k == slots[failing]) {
      set_error("ValueError", "as asked");
      return false;
    }
    const Ref<> own(allocate_buffer(k % 8 == 0 ? 1 << 18 : 64));
    *static_cast<uint64_t*>(own->data) = items_of(slots[out])[k % slots[period]] = k;
    ++reinterpret_cast<uint64_t*>(slots[counts_data])[k % bins];
    sum += k;
  }
  slots[0] = sum;
  return true;
}

template <Inspection Detail>
bool inspect(uint64_t* slots) {
  using Claim = void (*)(uint64_t, size_t, size_t, int64_t, uint64_t, uint64_t);
  const auto claim = reinterpret_cast<Claim>(
      const_cast<void*>(Native::find(Detail == Inspection::spans ? "claim_span" : "claim_items")));
  for (uint64_t k = slots[begin]; k < slots[end]; ++k)
    claim(slots[word], 0, 0, 1, k % slots[period], k % slots[period]);
  return true;
}

bool runs_correctly(uint64_t fails_at, uint64_t repeats_after, LoopHistory& history) {
  const Ref<> written(allocate_zeroed_buffer(iterations * sizeof(uint64_t)));
  const Ref<> counted(allocate_zeroed_buffer(bins * sizeof(uint64_t)));
  auto address = [](const void* pointer) { return reinterpret_cast<uint64_t>(pointer); };
  uint64_t slots[] = {0,
                      iterations,
                      1 << 20,
                      address(written.get()),
                      fails_at,
                      repeats_after,
                      address(counted.get()),
                      address(counted->data)};
  const LoopPlan plan{.results = {{"add", "i64"}},
                      .arrays = {{.owner_slot = out, .is_inspected = true},
                                 {.owner_slot = counts, .gathering = {"add", "i64"}, .data_slot = counts_data}}};
  auto inspector = [](Inspection detail) {
    return detail == Inspection::spans ? inspect<Inspection::spans> : inspect<Inspection::items>;
  };
  if (!run_in_parallel({body, slots, plan.text().c_str(), false, history, inspector}))
    return fails_at < iterations && take_error();
  return slots[0] == iterations * (iterations - 1) / 2 && items_of(slots[out])[repeats_after - 1] == iterations - 1 &&
         items_of(slots[counts])[bins - 1] == iterations / bins;
}

} // namespace

int main() {
  set_thread_limit(4);
  set_without_gil([](void (*wait)(const void*), const void* context) { wait(context); });
  LoopHistory apart;
  LoopHistory colliding;
  std::atomic<int> failed = 0;
  constexpr int caller_count = 3;
  constexpr int rounds = 200;
  {
    std::vector<std::jthread> callers(caller_count);
    for (std::jthread& caller : callers)
      caller = std::jthread([&] {
        for (uint64_t round = 0; round < rounds; ++round)
          failed += round % 4 == 0 ? !runs_correctly(round * 5, iterations / 2, colliding)
                                   : !runs_correctly(round * 5, iterations, apart);
      });
  }
  failed += allocation_counts().made != allocation_counts().freed;
  std::printf("%d passed, %d failed\n", (caller_count * rounds) + 1 - failed, failed.load());
  return failed != 0;
}
