#pragma once

#include "frontend/emitter.h"

namespace jitney::frontend {

/// What calling an exception class gives. The Python object is made only if it is raised.
Value make_exception(const Value& exception_class, Arguments arguments);

/// `raise exception from cause`. Either may be absent.
void raise(Emitter& e, const Value& exception, const Value& cause);
void reraise(Emitter& e, const Value& error);

/// At the start of a handler: the pending error.
Value catch_exception(Emitter& e);
/// Sets the exception that a bare `raise` means, and gives the one before.
Value exchange_handled(Emitter& e, const Value& error);
ir::Value matches(Emitter& e, const Value& error, const Value& classes);

} // namespace jitney::frontend
