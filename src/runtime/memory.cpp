#include "runtime/memory.h"

#include "runtime/natives.h"

#include <cstdlib>
#include <new>
#include <sys/mman.h>

namespace jitney::runtime {
namespace {

constinit std::atomic<int64_t> objects_made = 0;
constinit std::atomic<int64_t> objects_freed = 0;

constexpr int64_t huge_page_threshold = int64_t{4} << 20;
constexpr uintptr_t page_size = 4096;

uintptr_t round_up(const void* address, uintptr_t multiple) {
  return (reinterpret_cast<uintptr_t>(address) + multiple - 1) & ~(multiple - 1);
}

Managed* make_buffer(int64_t bytes, bool zeroed) {
  static_assert(sizeof(Managed) <= buffer_offset);
  if (bytes < 0) return nullptr;
  const size_t padded = static_cast<size_t>(bytes) + (2 * buffer_offset);
  void* block = zeroed ? std::calloc(padded, 1) : std::malloc(padded);
  if (!block) return nullptr;
  // As NumPy does: filling a large array is otherwise bound by page faults.
  if (bytes >= huge_page_threshold)
    madvise(reinterpret_cast<void*>(round_up(block, page_size)), bytes - page_size, MADV_HUGEPAGE);
  auto* header = reinterpret_cast<char*>(round_up(block, buffer_offset));
  auto* buffer = new (header) Managed([](Managed* self) { std::free(self->context); });
  buffer->context = block;
  buffer->data = header + buffer_offset;
  buffer->size = bytes;
  return buffer;
}

} // namespace

Managed::Managed(Destroy destroy) noexcept : destroy(destroy) { objects_made.fetch_add(1, std::memory_order_relaxed); }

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
  objects_freed.fetch_add(1, std::memory_order_relaxed);
  object->destroy(object);
}
JITNEY_NATIVE(release);

static bool owners_overlap(const Managed* a, const Managed* b) {
  if (!a || !b) return false;
  const uint64_t distance = reinterpret_cast<uint64_t>(a->data) - reinterpret_cast<uint64_t>(b->data);
  return a == b || distance < static_cast<uint64_t>(b->size) || -distance < static_cast<uint64_t>(a->size);
}
JITNEY_NATIVE(owners_overlap);

AllocationCounts allocation_counts() { return {.made = objects_made, .freed = objects_freed}; }

} // namespace jitney::runtime
