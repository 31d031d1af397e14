#pragma once

// The compiler's side of `jitney.extending`'s low-level interface. jitney/core/snippets.py has the other.

#include "frontend/emitter.h"
#include "frontend/family.h"

namespace jitney::frontend {

/// The types that users give a data model. `object` is the public type, and `items` are those of its members, whose
/// leaves it has.
const Family& extension_family();

/// Emits what an overload offered, if that is a snippet of LLVM IR or a member of a user's type. Absent otherwise.
Value call_extension(Emitter& e, const HostRef& offered, const Arguments& arguments);

/// What the user has registered for a function of the library, if an argument has a type of theirs. Absent otherwise.
Value call_for_user_types(Emitter& e, const Value& callee, const Arguments& arguments);

/// Whether `jitney.compat` is installed, and so libraries get a few liberties that Numba gives them.
bool stands_in_for_numba(Emitter& e);

/// What a `lower_cast` makes of the value. Absent if there is none for these types.
Value cast_extension(Emitter& e, const Value& value, const Type& to);

} // namespace jitney::frontend
