#pragma once

#include "support/host_ref.h"

#include <nanobind/nanobind.h>

#include <string>

namespace jitney::python {

namespace nb = nanobind;

/// The deleter of what `hold` gives.
struct ReleaseObject {
  PyObject* object;
  void operator()(void* held) const;
};

/// Null for a null handle.
HostRef hold(nb::handle object);
inline nb::handle handle_of(const HostRef& object) { return static_cast<PyObject*>(object.get()); }

/// Drops a reference on any thread.
void release_anywhere(PyObject* object);

/// Takes over what a function of the C API returned, and throws if that is null.
nb::object own(PyObject* result);

/// Like "jitney.core.errors.TypingError".
nb::object import_name(const std::string& dotted_name);

/// UTF-8 that lets lone surrogates through, so that every string makes the round trip.
std::string text_of(nb::handle string);
nb::object string_of(const std::string& text);

/// Holds the GIL for a scope, on a thread that may or may not have it.
class Gil {
public:
  Gil() = default;
  Gil(const Gil&) = delete;
  Gil& operator=(const Gil&) = delete;
  ~Gil() { PyGILState_Release(state_); }

private:
  PyGILState_STATE state_ = PyGILState_Ensure();
};

} // namespace jitney::python
