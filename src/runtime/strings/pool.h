#pragma once

#include <cstdlib>
#include <iterator>
#include <new>

namespace jitney::runtime {

/// Most strings are short and die young. Each thread keeps their memory for its next ones, which takes no lock.
///
/// It has no destructor, so that reaching a thread's pool costs no test of whether it has been constructed.
class Pool {
public:
  /// Of the blocks in each size class, header included.
  static constexpr size_t sizes[] = {88, 136, 328};

  /// Null if there is no memory. Any thread may give the block back.
  void* take(size_t size_class) noexcept {
    FreeBlock* block = first_[size_class];
    if (!block) return std::malloc(sizes[size_class]);
    first_[size_class] = block->next;
    room_ += sizes[size_class];
    return block;
  }

  void give(void* block, size_t size_class) noexcept {
    if (room_ < sizes[size_class]) return overflow(block);
    room_ -= sizes[size_class];
    first_[size_class] = new (block) FreeBlock{first_[size_class]};
  }

  /// Frees the blocks, and keeps no more.
  void close() noexcept;

private:
  struct FreeBlock {
    FreeBlock* next;
  };

  void overflow(void* block) noexcept;

  FreeBlock* first_[std::size(sizes)] = {};
  /// In bytes. There is none until the pool is opened, by the first block that comes back.
  size_t room_ = 0;
  bool was_opened_ = false;
};

extern constinit thread_local Pool own_pool;

} // namespace jitney::runtime
