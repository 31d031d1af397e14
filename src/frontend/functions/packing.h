#pragma once

// An inner function is normally inlined, and its variables stay in the emitter's state. To be compiled on its own, as a
// recursive one or a generator object must be, a call is packed into one plain value whose type describes the function.

#include "frontend/calls.h"
#include "frontend/compiler.h"

namespace jitney::frontend {

struct PackedCall {
  Value value;
  /// The variables of enclosing functions that it took the values of.
  std::vector<Slot> cells;
  /// Those among them that it may assign to.
  std::vector<Slot> written;
};

struct UnpackedCall {
  Closure function;
  std::vector<Value> arguments;
  /// In the order of PackedCall::written.
  std::vector<Slot> written;
};

/// Nothing if it involves something that exists only during compilation, such as an iterator.
std::optional<PackedCall> pack_call(Emitter& e, const Closure& function, std::span<const Value> arguments);
UnpackedCall unpack_call(Emitter& e, const Value& packed);

/// Compiles a function whose body is what the library's method "entry.<method>" emits for the arguments.
const Compiler::Specialization& compile_entry(Emitter& e, const char* method, std::span<const Value> arguments);

/// The arguments have the callee's parameter types.
Value emit_call(Emitter& e, const Compiler::Specialization& callee, std::span<const Value> arguments);

/// Whether the code is already being inlined, so that inlining it again might never end.
bool is_recursion(const Emitter& e, const Closure& function);

/// Calls the function without inlining it. Absent if that cannot be done.
Value call_packed(Emitter& e, const Closure& function, std::span<const Value> arguments);

} // namespace jitney::frontend
