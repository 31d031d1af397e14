#include "runtime/gufunc.h"

#include "runtime/errors.h"

#include <algorithm>
#include <array>
#include <cfenv>
#include <cstring>

namespace jitney::runtime {
namespace {

using Pointers = std::array<char*, Gufunc::most_operands>;

/// The core axes of an input. A vector is a matrix of one column.
struct Matrix {
  Matrix(const Gufunc::Operand& operand, const int64_t* extents, const int64_t* strides)
      : item_size(operand.item_size), rows(extents[operand.axes[0]]),
        columns(operand.axes.size() > 1 ? extents[operand.axes[1]] : 1), row_stride(strides[0]),
        column_stride(operand.axes.size() > 1 ? strides[1] : item_size) {}

  int64_t item_size, rows, columns, row_stride, column_stride;

  [[nodiscard]] bool suits_blas(const char* data, int64_t stack_stride) const {
    auto is_leading = [&](int64_t stride, int64_t count, int64_t length) {
      return count == 1 || (stride % item_size == 0 && stride >= length * item_size);
    };
    const auto alignment = static_cast<uint64_t>(std::min<int64_t>(item_size, alignof(double)));
    return (reinterpret_cast<uint64_t>(data) | static_cast<uint64_t>(stack_stride)) % alignment == 0 &&
           (((columns == 1 || column_stride == item_size) && is_leading(row_stride, rows, columns)) ||
            ((rows == 1 || row_stride == item_size) && is_leading(column_stride, columns, rows)));
  }

  template <size_t ItemSize>
  void pack(char* to, const char* from) const {
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t column = 0; column < columns; ++column, to += ItemSize)
        std::memcpy(to, from + row * row_stride + column * column_stride, ItemSize);
  }

  /// Copies it in C order. BLAS knows items of only these sizes.
  void pack(char* to, const char* from) const {
    item_size == 4 ? pack<4>(to, from) : item_size == 8 ? pack<8>(to, from) : pack<16>(to, from);
  }
};

bool call_loop(const Gufunc& gufunc, const LoopCall& call) {
  // Some loops move the pointers.
  Pointers data;
  std::copy_n(call.data, gufunc.operands.size(), data.begin());
  if (gufunc.failure && std::fetestexcept(FE_INVALID)) std::feclearexcept(FE_INVALID);
  gufunc.loop(data.data(), call.extents, call.strides, gufunc.context);
  if (!gufunc.failure || !std::fetestexcept(FE_INVALID)) return true;
  std::feclearexcept(FE_INVALID);
  set_error("numpy.linalg.LinAlgError", gufunc.failure);
  return false;
}

/// Where the strides of an operand's core axes begin.
size_t first_core_stride(const Gufunc& gufunc, size_t operand) {
  size_t first = gufunc.operands.size();
  for (size_t k = 0; k < operand; ++k) first += gufunc.operands[k].axes.size();
  return first;
}

Matrix matrix_of(const Gufunc& gufunc, const LoopCall& call, size_t input) {
  return {gufunc.operands[input], call.extents, call.strides + first_core_stride(gufunc, input)};
}

/// Calls the loop on one item of the stack at a time, with copies of the inputs whose bits are set in `awkward`.
bool call_with_copies(const Gufunc& gufunc, const LoopCall& call, unsigned awkward) {
  std::array<int64_t, Gufunc::most_operands> extents;
  std::array<int64_t, 3 * Gufunc::most_operands> strides;
  std::copy_n(call.extents, gufunc.extent_count, extents.begin());
  std::copy_n(call.strides, gufunc.stride_count, strides.begin());
  extents[0] = 1;
  std::array<Ref<>, Gufunc::most_operands> copies;
  Pointers data;
  for (int64_t item = 0; item < call.extents[0]; ++item) {
    for (size_t k = 0; k < gufunc.operands.size(); ++k) {
      char* original = data[k] = call.data[k] + item * call.strides[k];
      if (!((awkward >> k) & 1U)) continue;
      const Matrix matrix = matrix_of(gufunc, call, k);
      if (item == 0) copies[k] = Ref<>(allocate_buffer(matrix.rows * matrix.columns * matrix.item_size));
      if (!copies[k]) {
        set_error("MemoryError", "Unable to allocate a contiguous copy of a matrix");
        return false;
      }
      data[k] = static_cast<char*>(copies[k]->data);
      if (item == 0 || call.strides[k] != 0) matrix.pack(data[k], original);
      const size_t first = first_core_stride(gufunc, k);
      strides[first + gufunc.operands[k].axes.size() - 1] = matrix.item_size;
      strides[first] = matrix.columns * matrix.item_size;
    }
    if (!call_loop(gufunc, {data.data(), extents.data(), strides.data()})) return false;
  }
  return true;
}

bool run_innermost(const Gufunc& gufunc, const LoopCall& call) {
  if (call.extents[0] == 0 || (gufunc.shortcut && gufunc.shortcut(call))) return true;
  unsigned awkward = 0;
  for (size_t k = 0; gufunc.uses_blas && k < gufunc.input_count; ++k)
    if (!gufunc.operands[k].axes.empty() && !matrix_of(gufunc, call, k).suits_blas(call.data[k], call.strides[k]))
      awkward |= 1U << k;
  return awkward ? call_with_copies(gufunc, call, awkward) : call_loop(gufunc, call);
}

bool run_axes(const Gufunc& gufunc, const LoopCall& call, const int64_t* axis, size_t count) {
  if (count == 0) return run_innermost(gufunc, call);
  Pointers data;
  for (int64_t index = 0; index < axis[0]; ++index) {
    for (size_t k = 0; k < gufunc.operands.size(); ++k) data[k] = call.data[k] + index * axis[1 + k];
    if (!run_axes(gufunc, {data.data(), call.extents, call.strides}, axis + 1 + gufunc.operands.size(), count - 1))
      return false;
  }
  return true;
}

} // namespace

bool Gufunc::run(const int64_t* frame) const {
  const int64_t* extents = frame + operands.size();
  const int64_t* strides = extents + extent_count;
  return run_axes(*this, {reinterpret_cast<char* const*>(frame), extents, strides}, strides + stride_count, outer_rank);
}

} // namespace jitney::runtime
