// Walks over strided memory whose rank and item size are given at run time.

#include "runtime/memory.h"
#include "runtime/natives.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <span>
#include <utility>

namespace jitney::runtime {
namespace {

/// NumPy's own limit.
constexpr size_t highest_rank = 64;

void move_bytes(char* target, const char* source, int64_t bytes) { std::memmove(target, source, bytes); }
JITNEY_NATIVE(move_bytes);

struct CopiedAxis {
  int64_t extent;
  int64_t target_stride;
  int64_t source_stride;
};

/// A `Size` of 0 stands for any other.
template <int64_t Size>
void copy_plane(char* target, const char* source, CopiedAxis rows, CopiedAxis columns, int64_t size) {
  for (int64_t row = 0; row < rows.extent; ++row, target += rows.target_stride, source += rows.source_stride)
    for (int64_t k = 0; k < columns.extent; ++k)
      std::memcpy(target + (k * columns.target_stride), source + (k * columns.source_stride), Size ? Size : size);
}

void copy_axes(char* target, const char* source, std::span<const CopiedAxis> axes, int64_t size) {
  if (axes.size() > 2) {
    for (int64_t k = 0; k < axes[0].extent; ++k)
      copy_axes(target + (k * axes[0].target_stride), source + (k * axes[0].source_stride), axes.subspan(1), size);
    return;
  }
  constexpr CopiedAxis single{1, 0, 0};
  const auto copy = size == 8    ? copy_plane<8>
                    : size == 4  ? copy_plane<4>
                    : size == 16 ? copy_plane<16>
                    : size == 1  ? copy_plane<1>
                    : size == 2  ? copy_plane<2>
                                 : copy_plane<0>;
  copy(target, source, axes.size() == 2 ? axes[0] : single, axes.empty() ? single : axes.back(), size);
}

/// Copies between arrays of one shape that do not overlap. It rearranges the table.
void copy_items(char* target, const char* source, CopiedAxis* table, int64_t rank, int64_t size) {
  const std::span axes(table, rank);
  if (std::ranges::count(axes, 0, &CopiedAxis::extent) > 0) return;
  std::ranges::sort(axes, std::greater{}, [](const CopiedAxis& axis) { return std::abs(axis.target_stride); });
  size_t kept = 0;
  for (const CopiedAxis axis : axes) {
    if (axis.extent == 1) continue;
    if (kept > 0 && axes[kept - 1].target_stride == axis.extent * axis.target_stride &&
        axes[kept - 1].source_stride == axis.extent * axis.source_stride)
      axes[kept - 1] = {axes[kept - 1].extent * axis.extent, axis.target_stride, axis.source_stride};
    else
      axes[kept++] = axis;
  }
  // A packed row is one large item.
  if (kept > 0 && axes[kept - 1].target_stride == size && axes[kept - 1].source_stride == size)
    size *= axes[--kept].extent;
  copy_axes(target, source, axes.first(kept), size);
}
JITNEY_NATIVE(copy_items);

/// As `copy_items`, but along each axis, items move on by its shift and wrap around. A shift is below its extent.
void roll_items(char* target, const char* source, CopiedAxis* table, int64_t* shifts, int64_t rank, int64_t size) {
  const int64_t k = std::find_if(shifts, shifts + rank, std::identity{}) - shifts;
  if (k == rank) {
    std::array<CopiedAxis, highest_rank> block; // NOLINT(*-member-init): only the first few are used
    std::copy_n(table, rank, block.begin());
    return copy_items(target, source, block.data(), rank, size);
  }
  const CopiedAxis axis = table[k];
  const int64_t tail = std::exchange(shifts[k], 0);
  table[k].extent = axis.extent - tail;
  roll_items(target + (tail * axis.target_stride), source, table, shifts, rank, size);
  table[k].extent = tail;
  roll_items(target, source + ((axis.extent - tail) * axis.source_stride), table, shifts, rank, size);
  table[k] = axis;
  shifts[k] = tail;
}
JITNEY_NATIVE(roll_items);

struct Axis {
  int64_t extent;
  int64_t stride;
};

/// The table has the old axes, then the new ones, which have as many items. Gives the new ones the strides that visit
/// the same items in C order, or returns false if no strides do.
bool find_reshaped_strides(Axis* table, int64_t old_rank, int64_t new_rank) {
  const std::span old_axes(table, old_rank);
  if (std::ranges::count(old_axes, 0, &Axis::extent) > 0) return true;
  // From the innermost axis outwards, `run` is what is left of a stretch of evenly spaced items.
  Axis run{1, 0};
  auto next = old_axes.rbegin();
  for (int64_t k = new_rank; k-- > 0;) {
    Axis& axis = table[old_rank + k];
    for (; run.extent % axis.extent != 0; ++next) {
      if (run.extent == 1)
        run = *next;
      else if (next->extent == 1 || next->stride == run.extent * run.stride)
        run.extent *= next->extent;
      else
        return false;
    }
    axis.stride = run.stride;
    run = {run.extent / axis.extent, run.stride * axis.extent};
  }
  return true;
}
JITNEY_NATIVE(find_reshaped_strides);

bool owner_holds_view(const Managed* owner, const char* data, const Axis* table, int64_t rank, int64_t item_size) {
  const std::span axes(table, rank);
  if (std::ranges::count(axes, 0, &Axis::extent) > 0) return true;
  __int128 low = data - static_cast<const char*>(owner->data);
  __int128 high = low + item_size;
  for (const Axis& axis : axes) (axis.stride < 0 ? low : high) += __int128{axis.extent - 1} * axis.stride;
  return low >= 0 && high <= owner->size;
}
JITNEY_NATIVE(owner_holds_view);

/// Positive if the first axis lies outside the second in the memory of all operands that have both, negative if it
/// does not in one of them, and 0 if no operand has both.
int compare_axes(std::span<const int64_t> first, std::span<const int64_t> second) {
  int verdict = 0;
  for (size_t k = 0; k < first.size() && verdict >= 0; ++k)
    if (first[k] != 0 && second[k] != 0) verdict = std::abs(first[k]) > std::abs(second[k]) ? 1 : -1;
  return verdict;
}

/// NumPy's order 'K'. The table has an offset in bytes for each operand; then, for each axis, the extent and each
/// operand's stride. Reverses the axes along which no operand advances, and moves the longer strides outwards.
void order_axes_as_in_memory(int64_t* table, int64_t operands, int64_t rank) {
  auto entry = [&](int64_t axis) { return table + operands + (axis * (operands + 1)); };
  auto strides = [&](int64_t axis) { return std::span(entry(axis) + 1, operands); };
  for (int64_t axis = rank; axis-- > 0;) {
    const int64_t extent = *entry(axis);
    if (extent == 1) std::ranges::fill(strides(axis), 0);
    if (std::ranges::max(strides(axis)) <= 0)
      for (int64_t k = 0; int64_t& stride : strides(axis)) {
        table[k++] += (extent - 1) * stride;
        stride = -stride;
      }
    int64_t place = axis;
    for (int64_t inner = axis + 1; inner < rank; ++inner) {
      const int verdict = compare_axes(strides(inner), strides(axis));
      if (verdict < 0) break;
      if (verdict > 0) place = inner;
    }
    std::rotate(entry(axis), entry(axis + 1), entry(place + 1));
  }
}
JITNEY_NATIVE(order_axes_as_in_memory);

} // namespace
} // namespace jitney::runtime
