#pragma once

#include <cstdint>

namespace jitney::runtime {

struct String;

/// A value to be shown, as compiled code lays it out. It writes only the members that the kind needs.
struct Formattable {
  enum class Kind : uint8_t {
    boolean,   ///< integer
    signed_,   ///< integer
    unsigned_, ///< integer
    real,      ///< real
    complex,   ///< real, imaginary
    string,    ///< text, of any flavour
    label,     ///< text, representation: takes the specifications of a str, as the member of an enum does
    object,    ///< text, representation: takes no specification
  };

  /// The first four members make one word.
  static constexpr int64_t header(Kind kind, uint8_t numpy_bits = 0, bool is_named = false,
                                  bool formats_as_name = false) {
    return static_cast<int64_t>(kind) | (numpy_bits << 8) | (is_named << 16) | (formats_as_name << 24);
  }

  Kind kind;
  /// 0 for Python's own numbers.
  uint8_t numpy_bits;
  /// A number that also has a text and a representation: the member of an IntEnum.
  bool is_named;
  bool formats_as_name;
  union {
    uint64_t integer;
    double real;
  };
  double imaginary;
  const String* text;
  const String* representation;

  [[nodiscard]] bool is_integer() const { return kind <= Kind::unsigned_; }
  [[nodiscard]] bool is_negative() const { return kind == Kind::signed_ && static_cast<int64_t>(integer) < 0; }
  /// Of an integer or a real.
  [[nodiscard]] double as_real() const {
    if (kind == Kind::real) return real;
    return is_negative() ? static_cast<double>(static_cast<int64_t>(integer)) : static_cast<double>(integer);
  }
};

} // namespace jitney::runtime
