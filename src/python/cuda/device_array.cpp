#include "python/cuda/device_array.h"

#include "frontend/records/record.h"
#include "python/arrays.h"
#include "python/cuda/bindings.h"

#include <nanobind/stl/vector.h>

#include <algorithm>

namespace jitney::python::cuda {
namespace {

using frontend::Layout;

PyTypeObject* array_class = nullptr;

/// Empty unless the strides are those of the layout, wherever that can show.
std::vector<int64_t> packed_strides(const std::vector<int64_t>& shape, const std::vector<int64_t>& strides,
                                    int64_t item_bytes, Layout layout) {
  const bool is_empty = std::ranges::count(shape, 0) > 0;
  std::vector<int64_t> packed(shape.size());
  for (size_t k = 0; k < shape.size(); ++k) {
    const size_t axis = layout == Layout::fortran ? k : shape.size() - 1 - k;
    if (!is_empty && shape[axis] > 1 && strides[axis] != item_bytes) return {};
    packed[axis] = item_bytes;
    item_bytes *= std::max<int64_t>(shape[axis], 1);
  }
  return packed;
}

void initialise(DeviceArray* self, uint64_t address, const std::vector<int64_t>& shape, std::vector<int64_t> strides,
                nb::handle dtype, bool is_writable, int ordinal) {
  load_numpy();
  if (shape.size() != strides.size() || shape.size() > frontend::max_rank)
    throw nb::value_error("a device array has at most 32 dimensions, and a stride for each");
  int64_t size = 1;
  for (int64_t extent : shape)
    if (extent < 0 || __builtin_mul_overflow(size, std::max<int64_t>(extent, 1), &size) || size > runtime::max_extent)
      throw nb::value_error("a device array has no negative dimensions, and fewer than 2**48 items");
  DeviceArray& array = *new (self) DeviceArray{.ordinal = ordinal};
  const Type item = item_type_of(dtype);
  if (!item) return;

  Layout layout = Layout::any;
  for (const Layout candidate : {Layout::c, Layout::fortran})
    if (auto packed = packed_strides(shape, strides, item_size(item), candidate);
        layout == Layout::any && packed.size() == shape.size()) {
      layout = candidate;
      strides = std::move(packed);
    }
  array.type = frontend::types::array(item, shape.size(), layout, is_writable);
  array.leaves = {address};
  array.leaves.insert(array.leaves.end(), shape.begin(), shape.end());
  array.leaves.insert(array.leaves.end(), strides.begin(), strides.end());
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] > 1) address |= strides[axis];
  array.is_aligned = address % alignment_of(item) == 0;
}

} // namespace

const DeviceArray* as_device_array(PyObject* object) {
  return PyObject_TypeCheck(object, array_class) && nb::inst_ready(object) ? nb::inst_ptr<DeviceArray>(object)
                                                                           : nullptr;
}

unsigned alignment_of(const Type& item) {
  uint64_t multiples = sizeof(uint64_t) | item_size(item->kind == frontend::Kind::complex ? part_type(item) : item);
  if (is_record(item))
    for (const frontend::Field& field : fields_of(item))
      multiples |= field.offset | (is_record(field.dtype) ? alignment_of(field.dtype) : 0);
  return multiples & -multiples;
}

void bind_arrays(nb::module_& module) {
  const nb::handle made = nb::class_<DeviceArray>(module, "DeviceArray").def("__init__", initialise);
  array_class = reinterpret_cast<PyTypeObject*>(made.ptr());
}

} // namespace jitney::python::cuda
