#pragma once

// The last argument of the natives that serve several methods.

#include <cstdint>

namespace jitney::runtime {

enum class Recasing : uint8_t { lower, upper, fold, swap, capitalize, title };

enum Sides : uint8_t { left_side = 1, right_side = 2, both_sides = 3 };

enum class Encoding : uint8_t { utf8, ascii, latin1 };
enum class OnError : uint8_t { strict, ignore, replace };

} // namespace jitney::runtime
