#pragma once

#include "frontend/type.h"
#include "python/objects.h"
#include "runtime/memory.h"

namespace jitney::python {

using frontend::Type;
using frontend::TypeInfo;

/// Imports NumPy. Call it before anything else here.
void load_numpy();

bool is_array(nb::handle object);
bool is_exactly_array(nb::handle object);
bool is_numpy_scalar(nb::handle object);

/// For a dtype, a scalar class or a NumPy scalar. No type if compiled code cannot hold such items.
Type item_type_of(nb::handle object);
bool is_dtype(nb::handle object);
nb::object dtype_object(const Type& item);

/// Throws UnsupportedValue, naming the cause.
Type array_type_of(nb::handle array);
/// False says only that the slow way must decide.
bool is_plainly_array_of(PyObject* object, const TypeInfo& type);
void unbox_array(nb::handle array, const TypeInfo& type, uint64_t* slots);
/// As runtime::release, but quicker for the owner of an unboxed array.
void release_with_gil(runtime::Managed* object);
/// The NumPy array whose memory an owner holds; null for memory of compiled code's own.
nb::handle lent_array(const runtime::Managed* owner);
nb::object box_array(const TypeInfo& type, const uint64_t* slots);

/// A read-only array that later changes to the original do not reach, unless it is too large to be worth copying.
nb::object frozen_array(nb::handle array);

} // namespace jitney::python
