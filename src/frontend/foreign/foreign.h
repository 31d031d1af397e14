#pragma once

// C's pointers and functions. The leaves of both are an owner, which keeps the target alive if anything does, and the
// address.

#include "frontend/emitter.h"
#include "frontend/family.h"

namespace jitney::frontend {

/// `items` holds the type pointed to, and is empty for `void*`.
const Family& pointer_family();
/// `items` holds the result, then the parameters. `parameter` is 1 for a function of Python's C API, which is called
/// with the GIL and may set an exception.
const Family& c_function_family();
/// A `cffi.FFI` object. It has no leaves.
const Family& ffi_family();

/// The owner of the array whose `.ctypes.data` an integer was computed from. No value if that cannot be seen.
ir::Value owner_behind(Emitter& e, ir::Value address);

/// An owner that may share memory with all that exists at this point.
ir::Value unknown_owner(Emitter& e);

} // namespace jitney::frontend
