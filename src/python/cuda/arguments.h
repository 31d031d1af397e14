#pragma once

// The arguments of a launch. They are as for the CPU, but that arrays are on the device.

#include "python/values.h"

#include <span>

namespace jitney::python::cuda {

using Objects = std::span<PyObject* const>;

inline Objects items_of(nb::handle tuple) {
  return {PySequence_Fast_ITEMS(tuple.ptr()), static_cast<size_t>(PyTuple_GET_SIZE(tuple.ptr()))};
}

/// False for those that jitney/cuda/_arguments.py must look at first, such as the arrays of NumPy or PyTorch.
bool is_ready(PyObject* argument);

/// Raises TypeError for what has no type.
Type argument_type(PyObject* argument);

/// If the arguments have the types, writes their leaves without the owners, and moves `slots` past them. Raises
/// ValueError for an array that the device cannot use.
bool try_marshal(Objects arguments, std::span<const Type> types, int ordinal, uint64_t*& slots);

} // namespace jitney::python::cuda
