#include "python/llvm_ir/ref.h"

#include <array>

namespace jitney::python::llvm_ir {
namespace {

constexpr int max_nesting = 1000;
thread_local int nesting = 0;

using CallStack = std::array<PyObject*, 8>;

CallStack stack_of(PyObject* first, std::initializer_list<Ref> rest) {
  CallStack stack{first};
  std::size_t size = 1;
  for (const Ref& argument : rest) stack.at(size++) = argument;
  return stack;
}

Ref filled(PyObject* sequence, std::initializer_list<Ref> items) {
  Ref result = Ref::own(sequence);
  PyObject** slot = PySequence_Fast_ITEMS(sequence);
  for (const Ref& item : items) *slot++ = Py_NewRef(item.get());
  return result;
}

} // namespace

bool Ref::truthy() const { return checked(PyObject_IsTrue(object_)) != 0; }

bool Ref::equals(const Ref& other) const {
  return object_ == other.object_ || checked(PyObject_RichCompareBool(object_, other, Py_EQ)) != 0;
}

bool Ref::contains(const Ref& item) const { return checked(PySequence_Contains(object_, item)) != 0; }

Py_ssize_t Ref::size() const { return checked(PyObject_Size(object_)); }

Py_ssize_t Ref::as_index() const {
  const Py_ssize_t index = PyNumber_AsSsize_t(object_, PyExc_OverflowError);
  if (index == -1 && PyErr_Occurred()) throw PythonError();
  return index;
}

std::string_view Ref::utf8() const {
  if (!is_str()) {
    PyErr_Format(PyExc_TypeError, "expected a str, got %s", Py_TYPE(object_)->tp_name);
    throw PythonError();
  }
  if (PyUnicode_IS_COMPACT_ASCII(object_))
    return {static_cast<const char*>(PyUnicode_DATA(object_)), static_cast<std::size_t>(PyUnicode_GET_LENGTH(object_))};
  Py_ssize_t size = 0;
  const char* data = PyUnicode_AsUTF8AndSize(object_, &size);
  if (!data) throw PythonError();
  return {data, static_cast<std::size_t>(size)};
}

void Ref::set_attr(PyObject* name, const Ref& value) const { checked(PyObject_SetAttr(object_, name, value)); }

void Ref::set_item(const Ref& key, const Ref& value) const { checked(PyObject_SetItem(object_, key, value)); }

void Ref::append(const Ref& item) const {
  if (PyList_CheckExact(object_))
    checked(PyList_Append(object_, item));
  else
    call_method("append"_s, {item});
}

Ref Ref::call(std::initializer_list<Ref> arguments) const {
  const CallStack stack = stack_of(nullptr, arguments);
  return own(PyObject_Vectorcall(object_, &stack[1], arguments.size(), nullptr));
}

Ref Ref::call_method(PyObject* name, std::initializer_list<Ref> arguments) const {
  const CallStack stack = stack_of(object_, arguments);
  return own(PyObject_VectorcallMethod(name, stack.data(), arguments.size() + 1, nullptr));
}

Ref str(std::string_view utf8) { return Ref::own(PyUnicode_FromStringAndSize(utf8.data(), utf8.size())); }

Ref list(std::initializer_list<Ref> items) { return filled(PyList_New(items.size()), items); }

Ref tuple(std::initializer_list<Ref> items) { return filled(PyTuple_New(items.size()), items); }

Ref word_set(std::string_view words) { return Ref::own(PyFrozenSet_New(str(words).call_method("split"_s))); }

void Items::fail_index() {
  PyErr_SetString(PyExc_IndexError, "too few operands");
  throw PythonError();
}

Nesting::Nesting() : depth_(nesting) {
  if (depth_ >= max_nesting) {
    PyErr_SetString(PyExc_RecursionError, "IR is cyclic or nested too deeply");
    throw PythonError();
  }
  ++depth_;
}

} // namespace jitney::python::llvm_ir
