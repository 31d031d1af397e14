#pragma once

#include <immintrin.h>

namespace jitney::runtime {

/// A function of math.h for eight doubles, made of two others. The result for a lane never depends on the other lanes.
struct GuardedMath {
  /// Arguments are passed in registers, so this also serves for the functions that ignore the second.
  using Routine = __m512d (*)(__m512d, __m512d);

  const char* name;
  /// Needs both of the others.
  Routine entry;
  /// For the lanes whose first argument is in the function's usual range.
  Routine fast = nullptr;
  Routine general = nullptr;
};

/// Null for a function that has none. The processor must have AVX-512.
GuardedMath* find_guarded_math(const char* name);

} // namespace jitney::runtime
