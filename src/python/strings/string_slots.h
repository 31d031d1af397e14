#pragma once

// What the boxers of str and bytes share.

#include "python/objects.h"
#include "runtime/strings/string.h"

namespace jitney::python {

/// A shorter string is copied, so that releasing it never needs the GIL.
inline constexpr int64_t shortest_borrowed = 128;

/// A string that keeps the object alive, and reads its characters in place.
runtime::String* borrow_string(nb::handle object, runtime::Text text, runtime::Flavour flavour, char32_t bound);

/// Throws std::bad_alloc for null.
uint64_t slot_of(runtime::String* string);

inline runtime::String& string_in(uint64_t slot) {
  return *static_cast<runtime::String*>(reinterpret_cast<runtime::Managed*>(slot));
}

} // namespace jitney::python
