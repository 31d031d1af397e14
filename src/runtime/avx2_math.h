#pragma once

namespace jitney::runtime {

/// A function that stands in for SLEEF's `general` one of that name, such as "expd4", or else that one itself. It is up
/// to twice as fast for usual arguments, and within 1 ULP too. The processor must have AVX2 and FMA.
const void* with_avx2_math(const char* name, const void* general);

} // namespace jitney::runtime
