#include "runtime/memory.h"

#include "runtime/blocks.h"
#include "runtime/natives.h"

#include <new>
#include <pthread.h>

namespace jitney::runtime {
namespace {

/// One thread's share of the counts. Only that thread writes it, so counting takes no locked instruction. When the
/// thread ends, the next new one carries it on.
struct alignas(64) Tally {
  std::atomic<int64_t> made = 0;
  std::atomic<int64_t> freed = 0;
  std::atomic<bool> is_taken = true;
  Tally* next = nullptr;
};

constinit std::atomic<Tally*> tallies = nullptr;
constinit thread_local Tally* own_tally = nullptr;

[[gnu::noinline]] Tally* take_tally() {
  // A key's destructor runs after those of thread-local objects, which may still free something.
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void*) { std::exchange(own_tally, nullptr)->is_taken = false; });
    return made;
  }();
  Tally* tally = tallies;
  while (tally && tally->is_taken.exchange(true)) tally = tally->next;
  if (!tally)
    for (tally = new Tally; !tallies.compare_exchange_weak(tally->next, tally);) continue;
  pthread_setspecific(key, tally);
  return own_tally = tally;
}

void count(std::atomic<int64_t> Tally::* which) {
  std::atomic<int64_t>& counter = (own_tally ? own_tally : take_tally())->*which;
  counter.store(counter.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

/// The header of an array's memory.
struct Buffer : Managed {
  explicit Buffer(Block block)
      : Managed([](Managed* self) { free_block(static_cast<Buffer*>(self)->block); }), block(block) {}

  Block block;
};

Managed* make_buffer(int64_t bytes, bool zeroed) {
  static_assert(sizeof(Buffer) <= buffer_offset);
  const Block block = bytes < 0 ? Block{} : allocate_block(static_cast<size_t>(bytes) + (2 * buffer_offset), zeroed);
  if (!block.start) return nullptr;
  auto* header =
      reinterpret_cast<char*>((reinterpret_cast<uintptr_t>(block.start) + buffer_offset - 1) & -buffer_offset);
  auto* buffer = new (header) Buffer(block);
  buffer->data = header + buffer_offset;
  buffer->size = bytes;
  return buffer;
}

} // namespace

Managed::Managed(Destroy destroy) noexcept : destroy(destroy) { count(&Tally::made); }

Managed* allocate_buffer(int64_t bytes) noexcept { return make_buffer(bytes, false); }
JITNEY_NATIVE(allocate_buffer);

Managed* allocate_zeroed_buffer(int64_t bytes) noexcept { return make_buffer(bytes, true); }
JITNEY_NATIVE(allocate_zeroed_buffer);

void retain(Managed* object) noexcept {
  if (object) object->references.fetch_add(1, std::memory_order_relaxed);
}
JITNEY_NATIVE(retain);

void release(Managed* object) noexcept {
  if (!object) return;
  // The sole owner needs no locked instruction: nobody else can be counting.
  if (object->references.load(std::memory_order_acquire) != 1 &&
      object->references.fetch_sub(1, std::memory_order_acq_rel) != 1)
    return;
  count(&Tally::freed);
  object->destroy(object);
}
JITNEY_NATIVE(release);

static bool owners_overlap(const Managed* a, const Managed* b) {
  if (!a || !b) return false;
  const uint64_t distance = reinterpret_cast<uint64_t>(a->data) - reinterpret_cast<uint64_t>(b->data);
  return a == b || distance < static_cast<uint64_t>(b->size) || -distance < static_cast<uint64_t>(a->size);
}
JITNEY_NATIVE(owners_overlap);

AllocationCounts allocation_counts() {
  AllocationCounts counts{};
  for (const Tally* tally = tallies; tally; tally = tally->next) {
    counts.made += tally->made;
    counts.freed += tally->freed;
  }
  return counts;
}

} // namespace jitney::runtime
