#pragma once

#include <nanobind/nanobind.h>

#include <string_view>

/// The native half of `jitney.llvm.binding`.
namespace jitney::python::binding {

namespace nb = nanobind;

void add_object_ref(nb::module_& module);
void add_type_ref(nb::module_& module);
void add_value_ref(nb::module_& module);
void add_modules(nb::module_& module);
void add_targets(nb::module_& module);
void add_execution(nb::module_& module);

/// Releases the GIL for a long operation. No thread waits for a context's lock while it holds the GIL, so one that
/// holds a context's lock can always get the GIL back.
class WithoutGil {
public:
  WithoutGil();
  ~WithoutGil();
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;

private:
  /// Null if this thread had already released the GIL.
  PyThreadState* thread_;
};

using Slow = nb::call_guard<WithoutGil>;

template <class Work>
auto without_gil(const Work& work) {
  const WithoutGil released;
  return work();
}

/// LLVM's names are bytes, which need not be UTF-8.
inline nb::str to_str(std::string_view text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), text.size(), "surrogateescape"));
}
inline nb::bytes to_bytes(std::string_view data) { return nb::bytes(data.data(), data.size()); }
inline std::string_view view_of(const nb::bytes& data) { return {data.c_str(), data.size()}; }

/// Sets the Python exception for the C++ exception that is being handled, and returns null.
PyObject* raise_current_exception() noexcept;

/// The body of a function that Python calls through a type slot.
template <class Body>
PyObject* slot_result(const Body& body) noexcept {
  try {
    return body().release().ptr();
  } catch (...) {
    return raise_current_exception();
  }
}

} // namespace jitney::python::binding
