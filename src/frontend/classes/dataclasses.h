#pragma once

// A dataclass instance is a value, like a named tuple: its fields travel in registers, and cannot be assigned to.

#include "frontend/family.h"

namespace jitney::frontend {

/// `object` is the class. The items are the Python object that it came from, which is null if
/// compiled code made it; the names of the fields; and their values.
const Family& dataclass_family();

Type dataclass_type(HostRef dataclass, std::string name, Type field_names, Type field_values);

/// Absent unless the value is a dataclass instance with such a field.
Value dataclass_field(const Value& self, const std::string& name);

Value make_dataclass(Emitter& e, const Value& dataclass, const Arguments& arguments);

} // namespace jitney::frontend
