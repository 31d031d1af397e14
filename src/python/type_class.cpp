#include "python/type_class.h"

#include "frontend/arrays/items.h"
#include "frontend/promotion.h"
#include "python/arrays.h"
#include "python/values.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace jitney::python {
namespace {

using frontend::Layout;
namespace types = frontend::types;

Type make_array(const Type& dtype, unsigned rank, const std::string& layout, bool is_writable) {
  if (!frontend::is_dtype_type(dtype)) throw nb::type_error("the items of an array must have a NumPy dtype");
  if (rank > frontend::max_rank) throw nb::value_error("an array has too many dimensions");
  return types::array(dtype, rank,
                      layout == "C"   ? Layout::c
                      : layout == "F" ? Layout::fortran
                                      : Layout::any,
                      is_writable);
}

Type public_type_of(nb::handle value) {
  load_numpy();
  try {
    return type_of(value, Role::argument);
  } catch (const UnsupportedValue& error) {
    throw nb::value_error((std::string("compiled code cannot take ") + error.what()).c_str());
  }
}

int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  return nb::inst_ready(self) ? nb::inst_ptr<TypeObject>(self)->claims.traverse(visit, arg) : 0;
}

} // namespace

void bind_types(nb::module_& module) {
  static const PyType_Slot slots[] = {{Py_tp_traverse, reinterpret_cast<void*>(traverse)}, {}};
  nb::class_<TypeObject>(module, "Type", nb::type_slots(slots))
      .def_prop_ro("class_name", frontend::class_name)
      .def_prop_ro("items", [](const Type& type) { return type->items; })
      .def_prop_ro("rank", [](const Type& type) { return type->rank; })
      .def_prop_ro("layout", [](const Type& type) { return std::string(1, "CFA"[static_cast<int>(type->layout)]); })
      .def_prop_ro("is_writable", [](const Type& type) { return type->is_writable; })
      .def_prop_ro("is_python", [](const Type& type) { return type->origin == frontend::Origin::python; })
      .def_prop_ro("object",
                   [](const Type& type) { return type->object ? nb::borrow(handle_of(type->object)) : nb::none(); })
      .def_prop_ro("parameter", [](const Type& type) { return type->parameter; })
      .def_prop_ro("text", [](const Type& type) { return string_of(type->text); })
      .def("__str__", [](const Type& type) { return string_of(describe(type)); })
      .def_static("array", make_array)
      .def_static("string_literal", [](nb::handle text) { return types::text(text_of(text)); })
      .def_static("optional", types::optional)
      .def_static("dtype", types::dtype)
      .def_static("tuple", [](std::vector<Type> items) { return types::tuple(std::move(items)); })
      .def_static("named_tuple",
                  [](std::vector<Type> items, nb::handle tuple_class) {
                    return types::tuple(std::move(items), hold(tuple_class), text_of(tuple_class.attr("__name__")));
                  })
      .def_static("unify", frontend::unify);
  module.def("type_of", public_type_of, nb::arg("value").none());
}

} // namespace jitney::python
