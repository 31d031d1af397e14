#pragma once

// `memoryview` and `array.array`. Each has the type of an array as its only item, and that array's leaves.

#include "frontend/family.h"

namespace jitney::frontend {

const Family& memoryview_family();
/// Its `text` is the typecode; empty in a declaration, which accepts any with such items.
const Family& packed_array_family();

inline bool is_buffer(const Type& type) { return memoryview_family().has(type) || packed_array_family().has(type); }
/// The array that shares a buffer's memory.
inline Value buffer_array(const Value& buffer) { return {buffer.type->items[0], buffer.leaves}; }

} // namespace jitney::frontend
