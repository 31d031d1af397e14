// Runs the inner loop of any ufunc for compiled code.

#include "python/errors.h"
#include "python/ufuncs/ufunc_api.h"
#include "runtime/natives.h"

#include <algorithm>
#include <array>
#include <cfenv>

namespace jitney::python {
namespace {

/// A view of the table that compiled code lays out: the shape, then each operand's address and strides.
struct Operands {
  npy_intp* table;
  int64_t rank;
  int count;

  [[nodiscard]] npy_intp& extent(int64_t axis) const { return table[axis]; }
  [[nodiscard]] char* data(int operand) const { return reinterpret_cast<char*>(table[rank + (operand * (rank + 1))]); }
  [[nodiscard]] npy_intp stride(int operand, int64_t axis) const {
    return table[rank + (operand * (rank + 1)) + 1 + axis];
  }

  /// The axis along which the last output is contiguous, after it has absorbed all axes that continue it.
  [[nodiscard]] int64_t merge_axes() const {
    const bool is_reversed = extent(0) > 1 && stride(count - 1, 0) < stride(count - 1, rank - 1);
    const int64_t inner = is_reversed ? 0 : rank - 1;
    for (int64_t k = 1; k < rank; ++k) {
      const int64_t axis = is_reversed ? k : inner - k;
      bool continues = true;
      for (int operand = 0; operand < count; ++operand)
        continues &= stride(operand, axis) == stride(operand, inner) * extent(inner);
      if (continues) extent(inner) *= std::exchange(extent(axis), 1);
    }
    return inner;
  }
};

bool run_inner_loop(const PyUFuncObject* ufunc, int64_t index, int64_t rank, npy_intp* table) {
  const Operands operands{table, rank, ufunc->nargs};
  std::array<char*, NPY_MAXARGS> addresses; // NOLINT(*-member-init): only the first few are used
  std::array<npy_intp, NPY_MAXARGS> steps;  // NOLINT(*-member-init)
  const int64_t inner = rank > 0 ? operands.merge_axes() : 0;
  const npy_intp length = rank > 0 ? std::exchange(operands.extent(inner), 1) : 1;
  npy_intp rows = length > 0;
  for (int64_t axis = 0; axis < rank; ++axis) rows *= operands.extent(axis);
  for (npy_intp row = 0; row < rows; ++row) {
    for (int k = 0; k < operands.count; ++k) {
      addresses[k] = operands.data(k);
      steps[k] = rank > 0 ? operands.stride(k, inner) : 0;
    }
    for (npy_intp rest = row, axis = rank - 1; rest > 0; rest /= operands.extent(axis--))
      for (int k = 0; k < operands.count; ++k) addresses[k] += rest % operands.extent(axis) * operands.stride(k, axis);
    ufunc->functions[index](addresses.data(), &length, steps.data(), ufunc->data ? ufunc->data[index] : nullptr);
  }
  // A loop has no result: it reports an error, such as scipy.special's under its `errstate`, by leaving it pending.
  if (!PyGILState_Check() || !PyErr_Occurred()) return true;
  try {
    throw nb::python_error();
  } catch (...) {
    set_error_from_current_exception();
    return false;
  }
}
JITNEY_NATIVE(run_inner_loop);

bool watch_inner_loop(const PyUFuncObject* ufunc, int64_t index, int64_t rank, npy_intp* table, int64_t* flags) {
  std::feclearexcept(FE_ALL_EXCEPT);
  const bool succeeded = run_inner_loop(ufunc, index, rank, table);
  *flags = std::fetestexcept(FE_ALL_EXCEPT);
  return succeeded;
}
JITNEY_NATIVE(watch_inner_loop);

} // namespace
} // namespace jitney::python
