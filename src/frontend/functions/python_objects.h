#pragma once

// What only Python knows the type of: the attributes of exceptions, and the undeclared results of `objmode`.

#include "frontend/library.h"

namespace jitney::frontend {

/// Whether the interpreter must be asked about the value's class and attributes.
inline bool is_opaque(const Value& value) { return value.is(Kind::object) || value.is(Kind::error); }

/// Calls a Python function, like "builtins.getattr", at run time.
Value ask_python(Emitter& e, const std::string& function, std::vector<Value> arguments,
                 const Type& result = types::object());

/// Converts a Python object, raising TypeError if it does not have the type.
Value from_python(Emitter& e, const Value& object, const Type& to);

/// `isinstance`, for one class.
Value is_opaque_instance(Emitter& e, const Value& value, const Value& some_class);

/// The `__is__` of a type whose leaves do not tell.
Value python_identity(Emitter& e, Args args);

} // namespace jitney::frontend
