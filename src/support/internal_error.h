#pragma once

#include <stdexcept>
#include <string>

namespace jitney {

/// A broken invariant: a fault of Jitney's, never of the user's. It reaches Python as an exception.
class InternalError : public std::logic_error {
public:
  using std::logic_error::logic_error;
};

inline void ensure(bool invariant, const char* description) {
  if (!invariant) [[unlikely]]
    throw InternalError(description);
}

} // namespace jitney
