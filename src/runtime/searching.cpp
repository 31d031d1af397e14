// Searches through contiguous memory that gain nothing from being inlined.

#include "runtime/natives.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <span>

namespace jitney::runtime {
namespace {

int64_t count_true(const uint8_t* mask, int64_t size) {
  // A block's count fits a byte, so a vector holds many of them.
  constexpr int block = 128;
  int64_t total = 0;
  int64_t at = 0;
  for (; at + block <= size; at += block) {
    uint8_t part = 0;
    for (int k = 0; k < block; ++k) part += mask[at + k] != 0;
    total += part;
  }
  for (; at < size; ++at) total += mask[at] != 0;
  return total;
}
JITNEY_NATIVE(count_true);

/// Writes nothing at or past `end`, even if another thread changes the mask. Returns the end of what it found.
int64_t* list_row(const uint8_t* row, int64_t length, int64_t* next, const int64_t* end) {
  constexpr int word_size = sizeof(uint64_t);
  int64_t at = 0;
  for (; at + word_size <= length && end - next >= word_size; at += word_size) {
    uint64_t word = 0;
    std::memcpy(&word, row + at, word_size);
    if (word == 0) continue;
#pragma GCC unroll 8
    for (int k = 0; k < word_size; ++k) {
      *next = at + k;
      next += row[at + k] != 0;
    }
  }
  for (; at < length && next != end; ++at) {
    *next = at;
    next += row[at] != 0;
  }
  return next;
}

/// Fills a row of `count` indexes for each axis.
void list_true(const uint8_t* mask, const int64_t* shape, int64_t rank, int64_t* indexes, int64_t count) {
  const int64_t length = shape[rank - 1];
  int64_t rows = 1;
  for (int64_t axis = 0; axis + 1 < rank; ++axis) rows *= shape[axis];
  int64_t* const columns = indexes + ((rank - 1) * count);
  int64_t found = 0;
  for (int64_t row = 0; row < rows && found < count; ++row) {
    const int64_t before = found;
    found = list_row(mask + (row * length), length, columns + found, columns + count) - columns;
    for (int64_t axis = rank - 1, rest = row; found > before && axis-- > 0; rest /= shape[axis])
      std::fill(indexes + (axis * count) + before, indexes + (axis * count) + found, rest % shape[axis]);
  }
}
JITNEY_NATIVE(list_true);

/// The last knot that is at most x, for an x within their range. Successive values tend to be close.
int64_t knot_before(const double* knots, int64_t count, double x, int64_t guess) {
  if (guess + 1 < count && knots[guess] <= x && x < knots[guess + 1]) return guess;
  constexpr int64_t nearby = 8;
  const int64_t low = std::max<int64_t>(guess - 1, 0);
  const bool is_near = low + nearby < count && knots[low] <= x && x < knots[low + nearby];
  int64_t place = is_near ? low : 0;
  for (int64_t span = is_near ? nearby : count; span > 1; span -= span / 2)
    place += knots[place + (span / 2)] <= x ? span / 2 : 0;
  return place;
}

/// One double for a real number, and two for a complex one.
template <size_t Parts>
using Number = std::array<double, Parts>;

template <size_t Parts>
Number<Parts> value_at(double x, const double* knots, const Number<Parts>* values) {
  const double width = knots[1] - knots[0];
  Number<Parts> result{};
  for (size_t k = 0; k < Parts; ++k) {
    const double start = values[0][k];
    const double end = values[1][k];
    // Both round as NumPy does.
    const double slope = Parts == 1 ? (end - start) / width : (end - start) * (1 / width);
    double value = (slope * (x - knots[0])) + start;
    // An infinity at one end may leave a result that can be reached from the other.
    if (std::isnan(value)) value = (slope * (x - knots[1])) + end;
    result[k] = std::isnan(value) && start == end ? start : value;
  }
  return result;
}

/// `np.interp`, in place. There is at least one knot. `beyond` has the values for the left and for the right.
template <size_t Parts>
void interpolate(Number<Parts>* points, int64_t size, const double* knots, const Number<Parts>* values, int64_t count,
                 const Number<Parts>* beyond) {
  int64_t place = 0;
  for (Number<Parts>& point : std::span(points, size)) {
    const double x = point[0];
    if (x < knots[0] || x > knots[count - 1]) {
      point = beyond[x > knots[count - 1] ? 1 : 0];
    } else if (count == 1 || !std::isnan(x)) {
      place = knot_before(knots, count, x, place);
      point = place == count - 1 || knots[place] == x ? values[place] : value_at(x, knots + place, values + place);
    }
  }
}
constexpr auto& interpolate_reals = interpolate<1>;
constexpr auto& interpolate_complex = interpolate<2>;
JITNEY_NATIVE(interpolate_reals);
JITNEY_NATIVE(interpolate_complex);

} // namespace
} // namespace jitney::runtime
