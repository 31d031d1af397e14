#pragma once

#include "python/values.h"

namespace jitney::python::cuda {

/// What a launch needs of a device array. jitney.cuda's DeviceNDArray derives from it.
struct DeviceArray {
  /// No type if kernels cannot hold such items.
  Type type;
  /// Those of the type, without the owner.
  std::vector<uint64_t> leaves;
  bool is_aligned = true;
  /// Of the only device that can reach it, or -1 if all can.
  int ordinal = -1;
};

/// Null for anything else.
const DeviceArray* as_device_array(PyObject* object);

/// What a kernel needs the address of an item to be a multiple of.
unsigned alignment_of(const Type& item);

} // namespace jitney::python::cuda
