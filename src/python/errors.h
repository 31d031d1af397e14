#pragma once

#include "python/objects.h"
#include "runtime/errors.h"

namespace jitney::python {

nb::object exception_class_of(const runtime::Failure& failure);

/// The Python exception for an error, made on first use.
nb::object exception_of(runtime::Error& error);

/// Moves the pending error of compiled code to Python, with the user's lines in its traceback.
void raise_pending_error();

/// In a `catch (...)`: sets the Python exception that fits what was thrown.
void raise_current_exception();

/// The same, but makes it the pending error of compiled code.
void set_error_from_current_exception();

} // namespace jitney::python
