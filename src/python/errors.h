#pragma once

#include "python/objects.h"
#include "runtime/errors.h"

namespace jitney::python {

/// The Python exception for an error, made on first use.
nb::object exception_of(runtime::Error& error);

/// Moves the pending error of compiled code to Python, with the user's lines in its traceback.
void raise_pending_error();

/// In a `catch (...)`: sets the Python exception that fits what was thrown.
void raise_current_exception();

/// The same, but makes it the pending error of compiled code.
void set_error_from_current_exception();

/// What `raise exception from cause` does, while `context` is being handled.
[[noreturn]] void throw_exception(nb::handle exception, nb::handle context, const nb::args& cause);

} // namespace jitney::python
