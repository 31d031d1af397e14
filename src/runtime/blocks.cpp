#include "runtime/blocks.h"

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <sys/mman.h>

namespace jitney::runtime {
namespace {

constexpr size_t smallest_kept = size_t{128} << 10;
constexpr size_t largest_kept = size_t{16} << 20;
constexpr size_t huge_page_threshold = size_t{4} << 20;
constexpr uintptr_t page_size = 4096;

/// Each starts with its size. Without a lock, a fork can come at any moment.
constinit std::atomic<size_t*> kept[4] = {};
constinit std::atomic<unsigned> next_to_evict = 0;

void keep(size_t* block) {
  for (std::atomic<size_t*>& place : kept)
    if (size_t* empty = nullptr; place.compare_exchange_strong(empty, block)) return;
  std::free(kept[next_to_evict++ % std::size(kept)].exchange(block));
}

Block reuse(size_t size) {
  for (std::atomic<size_t*>& place : kept) {
    size_t* block = place.exchange(nullptr);
    if (block && *block >= size && *block / 2 < size) return {block, *block};
    if (block) std::free(place.exchange(block));
  }
  return {};
}

bool is_worth_keeping(size_t size) { return size >= smallest_kept && size <= largest_kept; }

} // namespace

Block allocate_block(size_t size, bool zeroed) noexcept {
  if (const Block block = is_worth_keeping(size) ? reuse(size) : Block{}; block.start) {
    if (zeroed) std::memset(block.start, 0, size);
    return block;
  }
  void* start = zeroed ? std::calloc(size, 1) : std::malloc(size);
  // As NumPy does, so that filling it takes fewer faults.
  if (start && size >= huge_page_threshold)
    madvise(reinterpret_cast<void*>((reinterpret_cast<uintptr_t>(start) + page_size) & ~(page_size - 1)),
            size - page_size, MADV_HUGEPAGE);
  return {start, size};
}

void free_block(Block block) noexcept {
  if (!is_worth_keeping(block.size)) return std::free(block.start);
  auto* start = static_cast<size_t*>(block.start);
  *start = block.size;
  keep(start);
}

} // namespace jitney::runtime
