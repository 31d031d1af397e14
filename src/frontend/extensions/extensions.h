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

} // namespace jitney::frontend
