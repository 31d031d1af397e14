#pragma once

// The functions of math.h on whole vectors, within 1 ULP. They are SLEEF's, which is loaded when it is first wanted.
// Without it, loops that call them stay scalar. numpy_math.h and avx2_math.h put faster forms in front.

#include <optional>
#include <string>
#include <string_view>

namespace jitney::runtime {

/// Nothing if there is no vector form. Otherwise the magnitude above which it must not be used, or 0 for none.
std::optional<double> vector_math_limit(std::string_view function, bool is_single, unsigned vector_bytes);

/// For a vector of 16, 32 or 64 bytes.
std::string vector_math_symbol(std::string_view function, bool is_single, unsigned vector_bytes);

/// Null for a symbol that is not one of them.
const void* find_vector_math(const std::string& symbol);

} // namespace jitney::runtime
