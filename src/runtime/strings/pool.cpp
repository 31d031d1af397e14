#include "runtime/strings/pool.h"

#include <memory>
#include <utility>

namespace jitney::runtime {
namespace {
constexpr size_t most_bytes_kept = size_t{512} << 10;
}

constinit thread_local Pool own_pool;

void Pool::overflow(void* block) noexcept {
  std::free(block);
  if (std::exchange(was_opened_, true)) return;
  room_ = most_bytes_kept;
  thread_local const std::unique_ptr<Pool, void (*)(Pool*)> closes_with_thread(this, [](Pool* pool) { pool->close(); });
}

void Pool::close() noexcept {
  room_ = 0;
  for (FreeBlock*& first : first_)
    while (FreeBlock* block = first) {
      first = block->next;
      std::free(block);
    }
}

} // namespace jitney::runtime
