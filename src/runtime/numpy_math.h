#pragma once

#include <string>

namespace jitney::runtime {

/// A faster equivalent of `general`, which is SLEEF's form of a function of math.h for eight doubles. It is `general`
/// itself unless NumPy is loaded and has one.
const void* with_numpy_math(const std::string& function, const void* general);

} // namespace jitney::runtime
