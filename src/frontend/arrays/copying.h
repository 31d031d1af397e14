#pragma once

#include "frontend/arrays/expression.h"

namespace jitney::frontend {

/// Stores i64s side by side on the stack, for a native function.
ir::Value stack_table(Emitter& e, Indexes entries);
ir::Value table_entry(Emitter& e, ir::Value table, size_t position);

/// As `assign`, for a target that has the source's shape and that nothing else refers to yet. A plain copy calls
/// precompiled code, which costs no compile time.
void copy_into(Emitter& e, const Array& target, const Value& source);

/// A copy in a buffer of its own, made by `copy_into`.
Array duplicate(Emitter& e, const Value& array, Layout layout);

/// The result; or, if `out` is given, that array with the result copied into it.
Value into(Emitter& e, const Value& out, const Value& result);

/// The operand, or a copy of it if writing to the target could change what it reads. `in_step` says that each item
/// will be read just before the target's item at the same indexes is written.
Value safe_from(Emitter& e, const Value& operand, const Array& target, bool in_step = false);

// In assignment.cpp.

/// Whether a store to the target may change an item of the source that is yet to be read.
ir::Value interferes(Emitter& e, const Array& target, const Source& source);
/// Reads what is assigned to items of this dtype and shape: checked and broadcast, but still to be cast.
Reader assigned_items(Emitter& e, const Type& dtype, const Shape& shape, const Value& source);

} // namespace jitney::frontend
