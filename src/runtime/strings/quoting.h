#pragma once

namespace jitney::runtime {

/// Before 3.15, CPython escapes an apostrophe in a bytearray even between double quotes. The Python layer sets this.
inline bool bytearrays_always_escape_apostrophes = true;

} // namespace jitney::runtime
