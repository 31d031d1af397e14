#pragma once

#include <cstdint>

namespace jitney::bytecode {

enum class UnaryOperator : uint8_t { negative, positive, invert, logical_not };

enum class BinaryOperator : uint8_t {
  add,
  subtract,
  multiply,
  true_divide,
  floor_divide,
  remainder,
  power,
  matrix_multiply,
  left_shift,
  right_shift,
  bit_and,
  bit_or,
  bit_xor,
};

enum class Comparison : uint8_t { less, less_equal, equal, not_equal, greater, greater_equal };

} // namespace jitney::bytecode
