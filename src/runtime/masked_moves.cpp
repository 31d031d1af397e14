// Processors before AVX-512 cannot load or store items of one or two bytes under a mask.

#include "runtime/natives.h"

#include <bit>
#include <cstdint>
#include <cstring>

namespace jitney::runtime {
namespace {

void move_under_mask(char* target, const char* source, uint64_t lanes, int64_t size) {
  for (; lanes != 0; lanes &= lanes - 1) {
    const int64_t at = std::countr_zero(lanes) * size;
    if (size == 1)
      target[at] = source[at];
    else
      std::memcpy(target + at, source + at, 2);
  }
}
JITNEY_NATIVE(move_under_mask);

} // namespace
} // namespace jitney::runtime
