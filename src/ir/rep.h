#pragma once

#include <cstdint>

namespace jitney::ir {

/// How an SSA value is represented. Every value is one machine scalar: tuples, arrays and the like are bundles of them
/// that only the front end knows. A `ref` points to a runtime::Managed, or is null.
enum class Rep : uint8_t { i1, i8, i16, i32, i64, f32, f64, ptr, ref };

constexpr bool is_integer(Rep rep) { return rep <= Rep::i64; }
constexpr bool is_float(Rep rep) { return rep == Rep::f32 || rep == Rep::f64; }

constexpr unsigned bit_width(Rep rep) {
  constexpr unsigned widths[] = {1, 8, 16, 32, 64, 32, 64, 64, 64};
  return widths[static_cast<int>(rep)];
}

/// In memory, where an i1 takes a byte.
constexpr unsigned byte_size(Rep rep) { return (bit_width(rep) + 7) / 8; }

constexpr Rep integer_rep(unsigned bits) {
  return bits == 8 ? Rep::i8 : bits == 16 ? Rep::i16 : bits == 32 ? Rep::i32 : Rep::i64;
}

constexpr const char* rep_name(Rep rep) {
  constexpr const char* names[] = {"i1", "i8", "i16", "i32", "i64", "f32", "f64", "ptr", "ref"};
  return names[static_cast<int>(rep)];
}

/// A value of one function: a constant, a block's parameter or an instruction's result.
struct Value {
  uint32_t id = UINT32_MAX;

  explicit operator bool() const { return id != UINT32_MAX; }
  bool operator==(const Value&) const = default;
};

} // namespace jitney::ir
