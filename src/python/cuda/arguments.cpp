#include "python/cuda/arguments.h"

#include "python/arrays.h"
#include "python/cuda/device_array.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::python::cuda {
namespace {

using frontend::Kind;

bool try_marshal_array(PyObject* argument, const Type& type, int ordinal, uint64_t*& slots) {
  const DeviceArray* array = as_device_array(argument);
  if (!array || array->type != type) return false;
  if (array->ordinal >= 0 && array->ordinal != ordinal)
    throw std::invalid_argument(
        cat("an array is on GPU ", array->ordinal, ", but the kernel is launched on GPU ", ordinal));
  if (!array->is_aligned) throw std::invalid_argument("a kernel cannot take an array whose items are not aligned");
  slots = std::ranges::copy(array->leaves, slots).out;
  return true;
}

bool try_marshal_one(PyObject* argument, const Type& type, int ordinal, uint64_t*& slots) {
  if (type->kind == Kind::array) return try_marshal_array(argument, type, ordinal, slots);
  if (type->kind == Kind::tuple)
    return Py_TYPE(argument) == (type->object ? type->object.get() : &PyTuple_Type) &&
           try_marshal(items_of(argument), type->items, ordinal, slots);
  if (as_device_array(argument) || !has_type(argument, type)) return false;
  unbox(argument, type, slots);
  slots += type->leaves.size();
  return true;
}

} // namespace

bool is_ready(PyObject* argument) {
  if (PyTuple_CheckExact(argument)) return std::ranges::all_of(items_of(argument), is_ready);
  return as_device_array(argument) || PyLong_Check(argument) || PyFloat_Check(argument);
}

Type argument_type(PyObject* argument) {
  if (const DeviceArray* array = as_device_array(argument)) {
    if (array->type) return array->type;
    throw nb::type_error(
        cat("a kernel cannot take an array of dtype ", text_of(nb::handle(argument).attr("dtype").attr("__str__")()))
            .c_str());
  }
  if (PyTuple_Check(argument)) {
    std::vector<Type> items;
    for (PyObject* item : items_of(argument)) items.push_back(argument_type(item));
    const nb::handle own_class = nb::handle(argument).type();
    return PyTuple_CheckExact(argument)
               ? frontend::types::tuple(std::move(items))
               : frontend::types::tuple(std::move(items), hold(own_class), text_of(own_class.attr("__name__")));
  }
  try {
    load_numpy();
    return type_of(argument, Role::argument);
  } catch (const UnsupportedValue& error) {
    throw nb::type_error(cat("a kernel cannot take ", error.what()).c_str());
  }
}

bool try_marshal(Objects arguments, std::span<const Type> types, int ordinal, uint64_t*& slots) {
  if (arguments.size() != types.size()) return false;
  for (size_t k = 0; k < types.size(); ++k)
    if (!try_marshal_one(arguments[k], types[k], ordinal, slots)) return false;
  return true;
}

} // namespace jitney::python::cuda
