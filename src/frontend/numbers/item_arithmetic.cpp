// Arithmetic on two numbers of one type, which scalars and arrays share.

#include "frontend/conversion.h"
#include "frontend/cuda/device.h"
#include "frontend/numbers/arithmetic.h"
#include "frontend/numbers/half.h"
#include "frontend/numbers/remainder.h"

#include <bit>
#include <cmath>

namespace jitney::frontend {
namespace {

using ir::Op;
using ir::Rep;
using enum BinaryOperator;

ir::Value divide_integers(Emitter& e, BinaryOperator op, bool is_signed, ir::Value a, ir::Value b) {
  const ir::Value zero = e.integer_like(b, 0);
  const ir::Value by_zero = e.eq(b, zero);
  const ir::Value divisor = e.select(by_zero, e.integer_like(b, 1), b);
  if (op == remainder) return e.emit(is_signed ? Op::floor_mod : Op::urem, {a, divisor});
  return e.select(by_zero, zero, e.emit(is_signed ? Op::floor_div : Op::udiv, {a, divisor}));
}

/// A count that is negative or past the width shifts everything out.
ir::Value shift(Emitter& e, BinaryOperator op, bool is_signed, ir::Value a, ir::Value count) {
  const ir::Value last = e.integer_like(a, bit_width(e.rep(a)) - 1);
  const ir::Value clamped = e.emit(Op::umin, {count, last});
  if (op == right_shift && is_signed) return e.emit(Op::ashr, {a, clamped});
  return e.select(e.emit(Op::ule, {count, last}), e.emit(op == left_shift ? Op::shl : Op::lshr, {a, clamped}),
                  e.integer_like(a, 0));
}

struct Division {
  ir::Value quotient;
  ir::Value remainder;
};

/// Python's divmod. The quotient comes from the exact remainder, so it can differ from floor(a / b).
Division divide_floats(Emitter& e, ir::Value a, ir::Value b, ir::Value rest) {
  const ir::Value zero = e.real_like(a, 0);
  const ir::Value one = e.real_like(a, 1);
  const ir::Value has_rest = e.emit(Op::fne, {rest, zero});
  const ir::Value wrong_sign = e.both(has_rest, e.ne(e.emit(Op::flt, {b, zero}), e.emit(Op::flt, {rest, zero})));
  const ir::Value ratio = e.emit(Op::fdiv, {a, b});
  ir::Value whole = e.emit(Op::fdiv, {e.emit(Op::fsub, {a, rest}), b});
  whole = e.select(wrong_sign, e.emit(Op::fsub, {whole, one}), whole);
  const ir::Value below = e.emit(Op::floor, {whole});
  const ir::Value nearest = e.select(e.emit(Op::flt, {e.real_like(a, 0.5), e.emit(Op::fsub, {whole, below})}),
                                     e.emit(Op::fadd, {below, one}), below);
  const ir::Value quotient = e.select(e.emit(Op::fne, {whole, zero}), nearest, e.emit(Op::copysign, {zero, ratio}));
  return {e.select(e.emit(Op::feq, {b, zero}), ratio, quotient),
          e.select(wrong_sign, e.emit(Op::fadd, {rest, b}), e.select(has_rest, rest, e.emit(Op::copysign, {zero, b})))};
}

/// Up to a size, Python's quotient is the floor of the exact one. That is the floor of the rounded one, or one less,
/// and the sign of a fused multiplication tells which.
Value floor_quotient(Emitter& e, ir::Value a, ir::Value b) {
  const Type& type = types::floating(bit_width(e.rep(a)));
  auto by_remainder = [&] { return Value{type, {divide_floats(e, a, b, e.math("fmod", {a, b})).quotient}}; };
  if (e.function().is_constant(a) && e.function().is_constant(b)) return by_remainder();
  const ir::Value zero = e.real_like(a, 0);
  const ir::Value whole = e.emit(Op::floor, {e.emit(Op::fdiv, {a, b})});
  // One comparison finds both a large quotient and an infinite divisor.
  const bool is_single = type->bits == 32;
  const ir::Value size = e.emit(
      Op::fma, {e.emit(Op::fabs, {b}), e.real_like(a, is_single ? 0x1p-80 : 0x1p-500), e.emit(Op::fabs, {whole})});
  const ir::Value is_extreme = e.emit(Op::fle, {e.real_like(a, is_single ? 0x1p21 : 0x1p50), size});
  auto directly = [&] {
    const ir::Value rest = e.emit(Op::fma, {e.emit(Op::fneg, {whole}), b, a});
    const ir::Value along_divisor = e.emit(Op::fmul, {rest, e.emit(Op::copysign, {e.real_like(a, 1), b})});
    const ir::Value is_high = e.emit(Op::flt, {along_divisor, zero});
    return Value{type, {e.select(is_high, e.emit(Op::fsub, {whole, e.real_like(a, 1)}), whole)}};
  };
  return e.choose(e.negate(is_extreme), directly, by_remainder, ir::likely);
}

/// Carries each product's rounding error along, so the result is as accurate as pow's at a fraction of the cost.
ir::Value small_power(Emitter& e, ir::Value base, int exponent) {
  ir::Value high = base;
  ir::Value low;
  auto times = [&](ir::Value other_high, ir::Value other_low) {
    const ir::Value product = e.emit(Op::fmul, {high, other_high});
    ir::Value error = e.emit(Op::fma, {high, other_high, e.emit(Op::fneg, {product})});
    if (low) error = e.emit(Op::fma, {low, other_high, error});
    if (other_low) error = e.emit(Op::fma, {high, other_low, error});
    high = product;
    low = error;
  };
  for (int bit = std::bit_width(static_cast<unsigned>(exponent)) - 2; bit >= 0; --bit) {
    times(high, low);
    if ((exponent >> bit) & 1) times(base, {});
  }
  // At zero and infinity the error term would spoil the sign or give NaN.
  return e.select(e.emit(Op::flt, {e.emit(Op::fabs, {low}), e.emit(Op::fabs, {high})}), e.emit(Op::fadd, {high, low}),
                  high);
}

ir::Value float_power(Emitter& e, ir::Value base, ir::Value exponent) {
  const double known = e.function().as_real(exponent).value_or(NAN);
  const ir::Value one = e.real_like(base, 1);
  if (known == 0 || known == 1) return known == 0 ? one : base;
  if (known == 2) return e.real(Op::fmul, {base, base});
  if (known == -1) return e.real(Op::fdiv, {one, base});
  if (known == 0.5) {
    const ir::Value infinity = e.real_like(base, INFINITY);
    return e.select(e.emit(Op::feq, {base, e.real_like(base, -INFINITY)}), infinity,
                    e.emit(Op::fabs, {e.real(Op::sqrt, {base})}));
  }
  if (known == std::trunc(known) && std::fabs(known) <= 32 && (e.options().fast_math & ir::allow_approximation)) {
    const ir::Value power = power_by_squaring(e, base, e.i64(static_cast<int64_t>(std::fabs(known))),
                                              [&](ir::Value a, ir::Value b) { return e.real(Op::fmul, {a, b}); });
    return known > 0 ? power : e.real(Op::fdiv, {one, power});
  }
  if (known == std::trunc(known) && known > 0 && known <= 32) return small_power(e, base, static_cast<int>(known));
  return e.math("pow", {base, exponent});
}

/// Smith's method, which keeps the intermediate results in range.
std::vector<ir::Value> divide_complex(Emitter& e, const Value& a, const Value& b) {
  auto op = [&](Op which, ir::Value x, ir::Value y) { return e.real(which, {x, y}); };
  const ir::Value swapped = op(Op::flt, e.emit(Op::fabs, {b.leaves[0]}), e.emit(Op::fabs, {b.leaves[1]}));
  auto part = [&](const Value& z, int k) { return e.select(swapped, z.leaves[1 - k], z.leaves[k]); };
  const ir::Value large = part(b, 0);
  const ir::Value small = part(b, 1);
  const ir::Value by_zero = op(Op::feq, large, e.real_like(large, 0));
  const ir::Value ratio = e.select(by_zero, e.real_like(large, 0), op(Op::fdiv, small, large));
  const ir::Value scale = op(Op::fadd, large, op(Op::fmul, small, ratio));
  const ir::Value cross = op(Op::fmul, part(a, 0), ratio);
  const ir::Value imaginary = e.select(swapped, op(Op::fsub, cross, part(a, 1)), op(Op::fsub, part(a, 1), cross));
  return {op(Op::fdiv, op(Op::fadd, part(a, 0), op(Op::fmul, part(a, 1), ratio)), scale),
          op(Op::fdiv, imaginary, scale)};
}

/// From real functions, which vectorise, unless a part is extreme.
Value complex_exp(Emitter& e, const Value& z) {
  auto is_below = [&](ir::Value part, double limit) {
    return e.emit(Op::flt, {e.emit(Op::fabs, {part}), e.real_like(part, limit)});
  };
  auto from_parts = [&](const auto& part) { return Value{z.type, {part(false), part(true)}}; };
  return e.choose(
      e.both(is_below(z.leaves[0], 700), is_below(z.leaves[1], INFINITY)),
      [&] {
        const ir::Value length = e.math("exp", {z.leaves[0]});
        return from_parts([&](bool is_imaginary) {
          return e.emit(Op::fmul, {length, e.math(is_imaginary ? "sin" : "cos", {z.leaves[1]})});
        });
      },
      [&] {
        return from_parts([&](bool is_imaginary) {
          return e.call_native("complex_exp_part", Rep::f64, {z.leaves[0], z.leaves[1], e.i1(is_imaginary)}, ir::pure);
        });
      },
      ir::likely);
}

ir::Value any_part(Emitter& e, const Value& number, FunctionRef<ir::Value(ir::Value)> test) {
  ir::Value any = e.i1(false);
  if (!is_integral(number.type))
    for (ir::Value part : number.leaves) any = e.either(any, test(part));
  return any;
}

} // namespace

ir::Value power_by_squaring(Emitter& e, ir::Value base, ir::Value exponent,
                            FunctionRef<ir::Value(ir::Value, ir::Value)> multiply) {
  const ir::Value one = is_float(e.rep(base)) ? e.real_like(base, 1) : e.integer_like(base, 1);
  if (const std::optional<int64_t> known = e.function().as_integer(exponent); known >= 0) {
    ir::Value result = *known == 0 ? one : base;
    for (int bit = std::bit_width(static_cast<uint64_t>(*known)) - 2; bit >= 0; --bit) {
      result = multiply(result, result);
      if ((*known >> bit) & 1) result = multiply(result, base);
    }
    return result;
  }
  // From the top bit down, so that no intermediate result is larger than the last.
  Variable result(e, {types::integer(bit_width(e.rep(base)), true), {one}});
  const ir::Value wide = e.convert(Op::zext, exponent, Rep::i64);
  const ir::Value length = e.sub(e.i64(64), e.emit(Op::leading_zeros, {wide}));
  e.for_range(
      length,
      [&](ir::Value step) {
        const ir::Value bit = e.both(e.emit(Op::lshr, {wide, e.sub(e.sub(length, e.i64(1)), step)}), e.i64(1));
        result.set(multiply(multiply(result.leaf(), result.leaf()), e.select(e.ne(bit, e.i64(0)), base, one)));
      },
      ir::bounded);
  return result.leaf();
}

Value integer_binary(Emitter& e, BinaryOperator op, const Value& left, const Value& right) {
  const ir::Value a = left.leaf();
  const ir::Value b = right.leaf();
  const bool is_signed = left.type->is_signed;
  auto result = [&](ir::Value leaf) { return Value{left.type, {leaf}}; };
  switch (op) {
  case add: return result(e.add(a, b));
  case subtract: return result(e.sub(a, b));
  case multiply: return result(e.mul(a, b));
  case floor_divide:
  case remainder: return result(divide_integers(e, op, is_signed, a, b));
  case power: return result(power_by_squaring(e, a, b, [&](ir::Value x, ir::Value y) { return e.mul(x, y); }));
  case left_shift:
  case right_shift: return result(shift(e, op, is_signed, a, b));
  case bit_and: return result(e.both(a, b));
  case bit_or: return result(e.either(a, b));
  case bit_xor: return result(e.emit(Op::bit_xor, {a, b}));
  default: return {};
  }
}

Value float_binary(Emitter& e, BinaryOperator op, const Value& left, const Value& right) {
  const ir::Value a = left.leaf();
  const ir::Value b = right.leaf();
  auto result = [&](ir::Value leaf) { return Value{left.type, {is_half(left.type) ? round_to_half(e, leaf) : leaf}}; };
  switch (op) {
  case add: return result(e.real(Op::fadd, {a, b}));
  case subtract: return result(e.real(Op::fsub, {a, b}));
  case multiply: return result(e.real(Op::fmul, {a, b}));
  case true_divide: return result(e.real(Op::fdiv, {a, b}));
  case floor_divide: return result(floor_quotient(e, a, b).leaf());
  case remainder: return result(divide_floats(e, a, b, float_remainder(e, a, b)).remainder);
  case power: return result(float_power(e, a, b));
  default: return {};
  }
}

Value complex_binary(Emitter& e, BinaryOperator op, const Value& left, const Value& right) {
  auto parts = [&](Op which, int j, int k) { return e.real(which, {left.leaves[j], right.leaves[k]}); };
  switch (op) {
  case add: return {left.type, {parts(Op::fadd, 0, 0), parts(Op::fadd, 1, 1)}};
  case subtract: return {left.type, {parts(Op::fsub, 0, 0), parts(Op::fsub, 1, 1)}};
  case multiply:
    return {left.type,
            {e.real(Op::fsub, {parts(Op::fmul, 0, 0), parts(Op::fmul, 1, 1)}),
             e.real(Op::fadd, {parts(Op::fmul, 0, 1), parts(Op::fmul, 1, 0)})}};
  case true_divide: return {left.type, divide_complex(e, left, right)};
  case power:
    if (e.function().as_real(right.leaves[0]) == 2 && e.function().as_real(right.leaves[1]) == 0)
      return complex_binary(e, multiply, left, left);
    return complex_function(e, "pow", {left, right});
  default: return {};
  }
}

Value item_binary(Emitter& e, BinaryOperator op, const Value& left, const Value& right) {
  switch (left.kind()) {
  case Kind::boolean:
    op = op == add ? bit_or : op == multiply ? bit_and : op;
    return op >= bit_and ? integer_binary(e, op, left, right) : Value{};
  case Kind::integer: return integer_binary(e, op, left, right);
  case Kind::floating: return float_binary(e, op, left, right);
  default: return complex_binary(e, op, left, right);
  }
}

Value complex_function(Emitter& e, const std::string& name, std::initializer_list<Value> operands) {
  if (name == "exp" && !cuda::device_of(e))
    return cast_number(e, complex_exp(e, cast_number(e, *operands.begin(), types::complex(128))),
                       operands.begin()->type);
  std::vector<ir::Value> arguments{e.stack_slot(2 * sizeof(double))};
  for (const Value& operand : operands)
    for (ir::Value part : cast_number(e, operand, types::complex(128)).leaves) arguments.push_back(part);
  e.call_native("complex_" + name, {}, arguments);
  const ir::Value nobody = e.zero(Rep::ref);
  const Value result{
      types::complex(128),
      {e.load(Rep::f64, arguments[0], nobody), e.load(Rep::f64, e.offset(arguments[0], sizeof(double)), nobody)}};
  return cast_number(e, result, operands.begin()->type);
}

ir::Value is_nan(Emitter& e, const Value& number) {
  return any_part(e, number, [&](ir::Value part) { return e.emit(Op::fne, {part, part}); });
}

ir::Value is_infinite(Emitter& e, const Value& number) {
  return any_part(e, number, [&](ir::Value part) {
    return e.emit(Op::feq, {e.emit(Op::fabs, {part}), e.real_like(part, INFINITY)});
  });
}

ir::Value is_finite(Emitter& e, const Value& number) {
  return e.negate(any_part(e, number, [&](ir::Value part) {
    return e.negate(e.emit(Op::flt, {e.emit(Op::fabs, {part}), e.real_like(part, INFINITY)}));
  }));
}

} // namespace jitney::frontend
