#pragma once

#include "frontend/emitter.h"

namespace jitney::frontend {

/// What calling an exception class gives. To raise one with a constant message, no Python object is needed.
Value make_exception(const Value& exception_class, Arguments arguments);

/// Makes the Python object of what `make_exception` gave. Other values pass unchanged.
Value built(Emitter& e, const Value& value);

/// `raise exception from cause`. Either may be absent.
void raise(Emitter& e, const Value& exception, const Value& cause);
void reraise(Emitter& e, const Value& error);

/// At the start of a handler: the pending error.
Value catch_exception(Emitter& e);
/// Sets the exception that a bare `raise` means, and gives the one before.
Value exchange_handled(Emitter& e, const Value& error);
ir::Value matches(Emitter& e, const Value& error, const Value& classes);

/// Gives the body's result. If it raises the class, like "builtins.StopIteration", the handler runs, and must jump
/// away.
Value catching(Emitter& e, const char* exception_class, FunctionRef<Value()> body, FunctionRef<void()> handler);

} // namespace jitney::frontend
