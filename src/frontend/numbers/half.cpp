// All of these are free of branches, so that loops over float16 vectorise on any processor.

#include "frontend/numbers/half.h"

#include <cmath>

namespace jitney::frontend {
namespace {

using ir::Op;
using ir::Rep;

/// How much longer a float32's significand is, and how much higher its exponent's bias.
constexpr int extra_digits = 13;
constexpr double bias_ratio = 0x1p112;
constexpr int64_t sign_bit = 0x8000;
constexpr int64_t infinity_bits = 0x7c00;

} // namespace

ir::Value round_to_half(Emitter& e, ir::Value real) {
  const bool is_single = e.rep(real) == Rep::f32;
  const Rep integer = is_single ? Rep::i32 : Rep::i64;
  auto constant = [&](double value) { return e.real_like(real, value); };
  const ir::Value size = e.emit(Op::fabs, {real});
  const ir::Value exponent_mask = e.function().constant(integer, is_single ? 0x7f800000 : int64_t{0x7ff} << 52);
  const ir::Value binade =
      e.convert(Op::bitcast, e.both(e.convert(Op::bitcast, size, integer), exponent_mask), e.rep(real));
  // Adding a number whose last place is the float16's makes the processor do the rounding.
  const ir::Value normal = e.select(e.emit(Op::flt, {binade, constant(0x1p-14)}), constant(0x1p-14), binade);
  const ir::Value shifter = e.emit(Op::fmul, {normal, constant(is_single ? 0x1p13 : 0x1p42)});
  const ir::Value rounded = e.emit(Op::fsub, {e.emit(Op::fadd, {size, shifter}), shifter});
  const ir::Value limited = e.select(e.emit(Op::fle, {constant(65520), size}), constant(INFINITY), rounded);
  return e.convert(Op::fconvert, e.emit(Op::copysign, {limited, real}), Rep::f32);
}

ir::Value decode_half(Emitter& e, ir::Value bits) {
  const ir::Value wide = e.convert(Op::sext, bits, Rep::i32);
  auto constant = [&](int64_t value) { return e.integer_like(wide, value); };
  const ir::Value size = e.both(wide, constant(sign_bit - 1));
  const ir::Value special = e.select(e.less(size, constant(infinity_bits)), constant(0), constant(0x7f800000));
  const ir::Value moved = e.either(e.emit(Op::shl, {size, constant(extra_digits)}), special);
  const ir::Value real = e.convert(Op::bitcast, e.either(moved, e.both(wide, constant(INT32_MIN))), Rep::f32);
  return e.emit(Op::fmul, {real, e.real_like(real, bias_ratio)});
}

ir::Value encode_half(Emitter& e, ir::Value real) {
  const ir::Value bits = e.convert(Op::bitcast, e.emit(Op::fmul, {real, e.real_like(real, 1 / bias_ratio)}), Rep::i32);
  auto field = [&](int shift, int64_t mask) {
    return e.both(e.emit(Op::lshr, {bits, e.integer_like(bits, shift)}), e.integer_like(bits, mask));
  };
  return e.convert(Op::trunc, e.either(field(extra_digits, sign_bit - 1), field(16, sign_bit)), Rep::i16);
}

} // namespace jitney::frontend
