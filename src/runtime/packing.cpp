// The copies that passes/vector/packing.h asks for.

#include "runtime/memory.h"
#include "runtime/natives.h"

#include <algorithm>
#include <cstring>

namespace jitney::runtime {
namespace {

constexpr int64_t fewest_readings = 3;
constexpr int64_t most_bytes = int64_t{64} << 20;
/// So many rows are done at a time, which stay in the cache from one column to the next.
constexpr int64_t band = 64;

template <int64_t Size>
void transpose(char* target, int64_t pitch, const char* source, int64_t stride, int64_t rows, int64_t columns) {
  for (int64_t first = 0; first < rows; first += band)
    for (int64_t column = 0; column < columns; ++column)
      for (int64_t row = first; row < std::min(first + band, rows); ++row)
        std::memcpy(target + (column * pitch) + (row * Size), source + (row * stride) + (column * Size), Size);
}

/// Null if it is not worth making. The bounds are only upper ones, so they are tested against the owner's memory.
Managed* transposed_copy(const Managed* owner, const char* base, int64_t rows, int64_t stride, int64_t columns,
                         int64_t size, int64_t pitch, int64_t readings) {
  if (rows <= 0 || columns <= 0) return allocate_buffer(0);
  if (!owner || readings < fewest_readings || rows > most_bytes || columns > most_bytes / pitch) return nullptr;
  const __int128 reach = __int128{rows - 1} * stride;
  const int64_t start = base - static_cast<const char*>(owner->data);
  if (start + std::min<__int128>(reach, 0) < 0 ||
      start + std::max<__int128>(reach, 0) + (__int128{columns} * size) > owner->size)
    return nullptr;
  Managed* copy = allocate_buffer(columns * pitch);
  const auto fill = size == 8 ? transpose<8> : size == 4 ? transpose<4> : size == 2 ? transpose<2> : transpose<1>;
  if (copy) fill(static_cast<char*>(copy->data), pitch, base, stride, rows, columns);
  return copy;
}
JITNEY_NATIVE(transposed_copy);

} // namespace
} // namespace jitney::runtime
