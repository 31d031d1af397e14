#pragma once

// The methods and properties that users define in Python: on a jitclass, a dataclass or a named tuple.

#include "frontend/calls.h"

namespace jitney::frontend {

/// Absent if the class has no such method, or if it returns NotImplemented.
Value call_user_method(Emitter& e, const Value& self, const std::string& name, const Arguments& arguments);

/// A bound method, a property's value or a class attribute. Absent if the class has none of that name.
Value user_attribute(Emitter& e, const Value& self, const std::string& name);

/// Calls the property's setter. False if there is none.
bool set_user_property(Emitter& e, const Value& self, const std::string& name, const Value& value);

/// Whether a Python function defines the member for the class.
bool defines(Emitter& e, const HostRef& user_class, const std::string& name);

/// Calls a jitclass, a dataclass or a bound method. Absent for other constants.
Value call_user_constant(Emitter& e, const Value& callee, const Arguments& arguments);

/// `hasattr`.
ir::Value has_attribute(Emitter& e, const Value& object, const std::string& name);

} // namespace jitney::frontend
