#include "python/objects.h"

namespace jitney::python {

HostRef hold(nb::handle object) {
  if (!object) return {};
  return {object.inc_ref().ptr(), ReleaseObject{object.ptr()}};
}

void ReleaseObject::operator()(void* /*held*/) const { release_anywhere(object); }

void release_anywhere(PyObject* object) {
  if (!Py_IsInitialized()) return;
  const Gil gil;
  Py_DECREF(object);
}

nb::object own(PyObject* result) {
  if (!result) throw nb::python_error();
  return nb::steal(result);
}

nb::object import_name(const std::string& dotted_name) {
  const size_t dot = dotted_name.rfind('.');
  const nb::object module_name = string_of(dotted_name.substr(0, dot));
  nb::object module = nb::steal(PyImport_GetModule(module_name.ptr()));
  if (!module) module = own(PyImport_Import(module_name.ptr()));
  return module.attr(dotted_name.c_str() + dot + 1);
}

std::string text_of(nb::handle string) {
  const nb::object bytes = own(PyUnicode_AsEncodedString(string.ptr(), "utf-8", "surrogatepass"));
  return {PyBytes_AS_STRING(bytes.ptr()), static_cast<size_t>(PyBytes_GET_SIZE(bytes.ptr()))};
}

nb::object string_of(const std::string& text) {
  return own(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogatepass"));
}

} // namespace jitney::python
