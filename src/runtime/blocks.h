#pragma once

#include <cstddef>

namespace jitney::runtime {

struct Block {
  void* start = nullptr;
  size_t size = 0;
};

/// At least `size` bytes; a null start if they cannot be had.
///
/// A few large blocks are kept when they are freed. The C library would hand them back to the kernel, and a function
/// that makes a large array on each call would then spend most of its time in page faults.
Block allocate_block(size_t size, bool zeroed) noexcept;
void free_block(Block block) noexcept;

} // namespace jitney::runtime
