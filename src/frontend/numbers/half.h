#pragma once

// A float16 is held as the float32 of the same value, and takes its own form only in an array's memory.

#include "frontend/emitter.h"

namespace jitney::frontend {

inline bool is_half(const Type& type) { return type->kind == Kind::floating && type->bits == 16; }

/// The nearest float16 to an f32 or an f64, as an f32.
ir::Value round_to_half(Emitter& e, ir::Value real);

/// Between the i16 in memory and the f32, both exactly.
ir::Value decode_half(Emitter& e, ir::Value bits);
ir::Value encode_half(Emitter& e, ir::Value real);

} // namespace jitney::frontend
