#include "frontend/numbers/remainder.h"

#include <cmath>

namespace jitney::frontend {

// While floats can tell whole numbers apart, the rounded quotient is right or one too high. Either way what is left is
// smaller than the divisor and a multiple of its last bit, so a fused multiplication gives it exactly.
ir::Value float_remainder(Emitter& e, ir::Value a, ir::Value b) {
  using ir::Op;
  if (e.function().is_constant(a) && e.function().is_constant(b)) return e.math("fmod", {a, b});
  const bool is_single = e.rep(a) == ir::Rep::f32;
  const ir::Value dividend = e.emit(Op::fabs, {a});
  const ir::Value divisor = e.emit(Op::fabs, {b});
  const ir::Value quotient = e.emit(Op::ftrunc, {e.emit(Op::fdiv, {dividend, divisor})});
  const ir::Value is_extreme = e.either(e.emit(Op::fle, {e.real_like(a, is_single ? 0x1p23 : 0x1p52), quotient}),
                                        e.emit(Op::feq, {divisor, e.real_like(a, INFINITY)}));
  const Type& type = types::floating(is_single ? 32 : 64);
  auto directly = [&] {
    const ir::Value left = e.emit(Op::fma, {e.emit(Op::fneg, {quotient}), divisor, dividend});
    const ir::Value rest =
        e.select(e.emit(Op::flt, {left, e.real_like(a, 0)}), e.emit(Op::fadd, {left, divisor}), left);
    return Value{type, {e.emit(Op::copysign, {rest, a})}};
  };
  return e.choose(
              e.negate(is_extreme), directly, [&] { return Value{type, {e.math("fmod", {a, b})}}; }, ir::likely)
      .leaf();
}

} // namespace jitney::frontend
