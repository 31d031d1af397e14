#include "frontend/classes/dataclasses.h"
#include "python/boxer.h"

namespace jitney::python {
namespace {

namespace types = frontend::types;

class DataclassBoxer final : public Boxer {
public:
  DataclassBoxer() noexcept : Boxer(frontend::dataclass_family()) {}

  [[nodiscard]] Type type_of(nb::handle object, Role role) const override {
    static PyObject* const marker = PyUnicode_InternFromString("__dataclass_fields__");
    if (!_PyType_Lookup(Py_TYPE(object.ptr()), marker) || PyExceptionInstance_Check(object.ptr())) return {};
    constexpr int deepest = 32;
    constinit thread_local int depth = 0;
    if (depth >= deepest) throw UnsupportedValue("a dataclass that holds itself", "Use a jitclass.");
    const Type names = python::type_of(import_name("jitney.core.members.field_names")(object.type()), Role::constant);
    ++depth;
    const std::unique_ptr<int, void (*)(int*)> leave(&depth, [](int* level) { --*level; });
    return dataclass_type(hold(object.type()), text_of(object.type().attr("__name__")), names,
                          python::type_of(fields_of(object, names), role));
  }

  [[nodiscard]] bool has_type(nb::handle object, const Type& type) const override {
    return object.type().is(handle_of(type->object)) &&
           python::has_type(fields_of(object, type->items[1]).ptr(), type->items[2]);
  }

  void unbox(nb::handle object, const Type& type, uint64_t* slots, Role role) const override {
    python::unbox(fields_of(object, type->items[1]), type->items[2], slots + 1, role);
    python::unbox(object, types::object(), slots);
  }

  [[nodiscard]] nb::object box(const Type& type, const uint64_t* slots) const override {
    if (slots[0]) return python::box(types::object(), slots);
    // Its `__init__` has run already, in compiled code.
    nb::object made = nb::handle(&PyBaseObject_Type).attr("__new__")(class_of(type));
    const nb::object values = python::box(type->items[2], slots + 1);
    for (size_t k = 0; const Type& name : type->items[1]->items)
      if (PyObject_GenericSetAttr(made.ptr(), interned(name).ptr(), PyTuple_GET_ITEM(values.ptr(), k++)) < 0)
        throw nb::python_error();
    return made;
  }

  [[nodiscard]] nb::object class_of(const Type& type) const override { return nb::borrow(handle_of(type->object)); }

private:
  static nb::object interned(const Type& name) { return own(PyUnicode_InternFromString(name->text.c_str())); }

  static nb::object fields_of(nb::handle object, const Type& names) {
    nb::object values = own(PyTuple_New(std::ssize(names->items)));
    for (Py_ssize_t k = 0; const Type& name : names->items)
      PyTuple_SET_ITEM(values.ptr(), k++, own(PyObject_GetAttr(object.ptr(), interned(name).ptr())).release().ptr());
    return values;
  }
};

const DataclassBoxer boxer;

} // namespace
} // namespace jitney::python
