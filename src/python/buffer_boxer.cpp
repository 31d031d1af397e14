// `memoryview` and `array.array` cross the boundary as NumPy arrays over their memory.

#include "frontend/arrays/buffers.h"
#include "python/arrays.h"
#include "python/boxer.h"
#include "python/numpy_api.h"
#include "python/submodules.h"
#include "support/text.h"

namespace jitney::python {
namespace {

PyArrayObject* as_array(nb::handle object) { return reinterpret_cast<PyArrayObject*>(object.ptr()); }

/// While the array lives, the object can neither move its memory nor release it.
nb::object exported(nb::handle object) { return own(PyArray_FROM_O(own(PyMemoryView_FromObject(object.ptr())).ptr())); }

/// The base of the result is a pair that begins with the object, by which `box` finds that again.
nb::object traceable_array(nb::handle object) {
  const nb::object source = exported(object);
  PyArrayObject* like = as_array(source);
  Py_INCREF(PyArray_DESCR(like));
  nb::object array = own(PyArray_NewFromDescr(&PyArray_Type, PyArray_DESCR(like), PyArray_NDIM(like),
                                              PyArray_DIMS(like), PyArray_STRIDES(like), PyArray_DATA(like),
                                              PyArray_FLAGS(like) & NPY_ARRAY_WRITEABLE, nullptr));
  if (PyArray_SetBaseObject(as_array(array), nb::make_tuple(object, source).release().ptr()) < 0)
    throw nb::python_error();
  return array;
}

class BufferBoxer final : public Boxer {
public:
  BufferBoxer(const frontend::Family& family, const char* class_path) noexcept
      : Boxer(family), class_path_(class_path) {}

  [[nodiscard]] Type type_of(nb::handle object, Role role) const override {
    if (std::string_view(Py_TYPE(object.ptr())->tp_name) != family.name) return {};
    const nb::object array = exported(object);
    const Type type = array_type_of(role == Role::constant ? frozen_array(array) : array);
    if (!is_number(type->items[0])) throw UnsupportedValue(cat("a ", family.name, " whose items are not numbers"));
    return family.make(
        {.items = {type}, .text = PyMemoryView_Check(object.ptr()) ? "" : text_of(object.attr("typecode"))});
  }

  void unbox(nb::handle object, const Type& type, uint64_t* slots, Role role) const override {
    unbox_array(role == Role::constant ? frozen_array(exported(object)) : traceable_array(object), *type->items[0],
                slots);
  }

  [[nodiscard]] nb::object box(const Type& type, const uint64_t* slots) const override {
    const nb::object array = box_array(*type->items[0], slots);
    const nb::object own_class = class_of(type);
    if (PyObject* base = PyArray_BASE(as_array(array)); base && PyTuple_CheckExact(base))
      if (const nb::handle source = PyTuple_GET_ITEM(base, 0); source.type().is(own_class)) return nb::borrow(source);
    if (frontend::memoryview_family().has(type)) return own_class(array);
    return own_class(type->text.empty() ? nb::object(array.attr("dtype").attr("char")) : string_of(type->text),
                     array.attr("tobytes")());
  }

  [[nodiscard]] nb::object class_of(const Type& /*type*/) const override { return import_name(class_path_); }

private:
  const char* class_path_;
};

const BufferBoxer memoryviews(frontend::memoryview_family(), "builtins.memoryview");
const BufferBoxer packed_arrays(frontend::packed_array_family(), "array.array");

const LazySubmodule buffers("buffers", [](nb::module_& module) {
  module.def("buffer_type", [](bool is_view, const Type& array) {
    return (is_view ? frontend::memoryview_family() : frontend::packed_array_family()).make({.items = {array}});
  });
});

} // namespace
} // namespace jitney::python
