#include "runtime/natives.h"

#include <cstdint>
#include <cstring>

namespace jitney::runtime {
namespace {

struct Axis {
  int64_t extent;
  int64_t stride;
};

/// Copies packed items to a strided array whose axes are given outermost first. Returns the end of what it read.
const char* scatter_items(char* target, const char* packed, const Axis* axes, int64_t rank, int64_t item_size) {
  if (rank == 0 || (rank == 1 && axes->stride == item_size)) {
    const int64_t bytes = rank == 0 ? item_size : axes->extent * item_size;
    std::memcpy(target, packed, bytes);
    return packed + bytes;
  }
  for (int64_t k = 0; k < axes->extent; ++k)
    packed = scatter_items(target + (k * axes->stride), packed, axes + 1, rank - 1, item_size);
  return packed;
}
JITNEY_NATIVE(scatter_items);

} // namespace
} // namespace jitney::runtime
