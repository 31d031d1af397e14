#include "python/small_shapes.h"

#include <algorithm>
#include <numeric>

namespace jitney::python {

using frontend::Kind;

constexpr uint64_t longest_small_axis = 8;
constexpr uint64_t fewest_items_of_large = 128;
constexpr int64_t least_large_integer = 1000;

std::vector<passes::KnownArgument> small_shapes(std::span<const frontend::Type> parameters, const uint64_t* slots) {
  std::vector<passes::KnownArgument> known;
  bool has_large = false;
  for (size_t end = 0; const frontend::Type& type : parameters) {
    end += type->leaves.size();
    if (type == frontend::types::python_int()) has_large |= static_cast<int64_t>(slots[end - 1]) >= least_large_integer;
    if (type->kind != Kind::array) continue;
    // An array's leaves end with its extents and its strides.
    const size_t rank = type->rank;
    const size_t first = end - (2 * rank);
    const std::span shape(slots + first, rank);
    has_large |= std::reduce(shape.begin(), shape.end(), uint64_t{1}, std::multiplies()) >= fewest_items_of_large;
    if (type->layout != frontend::Layout::c) continue;
    auto note = [&](size_t index) { known.push_back({index, static_cast<int64_t>(slots[index])}); };
    for (size_t axis = rank; axis-- > 0;) {
      if (shape[axis] == 0 || shape[axis] > longest_small_axis) break;
      note(first + axis);
      if (axis > 0) note(first + rank + axis - 1);
    }
  }
  if (!has_large) known.clear();
  return known;
}

} // namespace jitney::python
