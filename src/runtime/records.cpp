#include "runtime/records.h"

#include "runtime/errors.h"
#include "runtime/natives.h"

#include <algorithm>
#include <cstdlib>
#include <new>

namespace jitney::runtime {
namespace {

constexpr int deepest_destruction = 64;

/// Freeing a long linked list would exhaust the stack, so records that lie too deep wait for the outermost call.
void destroy_record(Managed* dead) {
  constinit thread_local int depth = 0;
  constinit thread_local Managed* waiting = nullptr;
  if (depth >= deepest_destruction) {
    dead->context = std::exchange(waiting, dead);
    return;
  }
  ++depth;
  for (;;) {
    auto* record = static_cast<Record*>(dead);
    for (int64_t k = 0; k < record->held; ++k) release(reinterpret_cast<Managed*>(record->slots()[k]));
    std::free(record);
    if (depth > 1 || !waiting) break;
    dead = std::exchange(waiting, static_cast<Managed*>(waiting->context));
  }
  --depth;
}

} // namespace

Record* allocate_record(int64_t references, int64_t slots) noexcept {
  void* memory = std::malloc(sizeof(Record) + (slots * sizeof(uint64_t)));
  if (!memory) {
    set_error("MemoryError", {});
    return nullptr;
  }
  auto* record = new (memory) Record(destroy_record, references);
  std::fill_n(record->slots(), slots, 0);
  return record;
}
JITNEY_NATIVE(allocate_record);

} // namespace jitney::runtime
