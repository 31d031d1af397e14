// The rules for scalars: arithmetic widens, Python ints are exact, and division by zero raises.

#include "frontend/conversion.h"
#include "frontend/numbers/arithmetic.h"
#include "frontend/numbers/numba_scalars.h"

#include <bit>
#include <cmath>

namespace jitney::frontend {
namespace {

using ir::Op;
using ir::Rep;
using enum BinaryOperator;

bool is_python(const Value& value) { return value.type->origin == Origin::python; }

/// An operand in the 64-bit type of an integer operation.
Value as_operand(Emitter& e, const Value& value, const Type& type) {
  if (!is_python(value) || value.is(Kind::boolean) || value.type->is_signed == type->is_signed)
    return cast_number(e, value, type);
  return {type, {checked(e, Op::sign_checked, {value.leaf()})}};
}

void check_divisor(Emitter& e, const Value& divisor, const char* message) {
  if (!e.options().numpy_errors) e.check(truth(e, divisor), "ZeroDivisionError", message);
}

Value true_divide_integers(Emitter& e, const Value& left, const Value& right) {
  check_divisor(e, right, "division by zero");
  const bool is_exact = is_python(left) && is_python(right);
  const Type& type = types::floating(64, is_exact ? Origin::python : Origin::numpy);
  auto as_floats = [&] {
    return float_binary(e, true_divide, cast_number(e, left, type), cast_number(e, right, type));
  };
  const std::optional<int64_t> divisor = e.known_integer(right);
  if (!is_exact || (divisor > 0 && std::has_single_bit(static_cast<uint64_t>(*divisor)))) return as_floats();
  // CPython rounds once, so integers that a float cannot hold take the long way.
  return e.choose(
      e.both(fits_double(e, left), fits_double(e, right)), as_floats,
      [&] {
        auto wide = [&](const Value& value) { return cast_number(e, value, types::int64()).leaf(); };
        return Value{
            type,
            {e.call_native("divide_exactly", Rep::f64,
                           {wide(left), e.i64(left.type->is_signed), wide(right), e.i64(right.type->is_signed)},
                           ir::pure)}};
      },
      ir::likely);
}

Value shift(Emitter& e, BinaryOperator op, const Value& left, const Value& right) {
  const bool is_exact = is_python(left) && is_python(right);
  const Type& weak_count =
      is_exact || is_python(left) ? with_origin(types::int64(), right.type->origin) : types::python_int();
  Type type = promote_scalars(left.type, weak_count);
  if (op == left_shift && !left.type->is_signed && left.type->bits == 32)
    type = types::integer(64, false, Origin::widened);
  if (is_python(left) && is_uint64(right.type) && !is_exact) type = right.type;
  const Value value = as_operand(e, left, type);
  const ir::Value count = as_index(e, right);
  if (is_exact) e.check(e.at_most(e.i64(0), count), "ValueError", "negative shift count");
  if (is_exact && op == left_shift)
    return {
        type,
        {checked(e, Op::shl_checked, {value.leaf(), e.min(count, e.i64(64))}, type->is_signed ? 0 : ir::is_unsigned)}};
  Value result = integer_binary(e, op, value, {type, {count}});
  if (is_exact && e.function().as_integer(count) > 0) result.type = types::python_int();
  return result;
}

Value integer_power(Emitter& e, const Type& type, const Value& left, const Value& right) {
  const bool is_exact = type->origin == Origin::python;
  if (is_exact && e.known_integer(right).value_or(0) < 0)
    return scalar_binary(e, power, cast_number(e, left, types::python_float()), right);
  const ir::Value exponent = as_index(e, right);
  const ir::Value is_natural = e.at_most(e.i64(0), exponent);
  if (!is_exact) {
    e.check(is_natural, "ValueError", "Integers to negative integer powers are not allowed.");
    return integer_binary(e, power, as_operand(e, left, type), {type, {exponent}});
  }
  e.check_limit(
      is_natural, "ValueError",
      "an int to a negative power is a float, but this one was compiled as an int; convert the base with float()");
  return {type, {power_by_squaring(e, as_operand(e, left, type).leaf(), exponent, [&](ir::Value a, ir::Value b) {
            return checked(e, Op::mul_checked, {a, b}, type->is_signed ? 0 : ir::is_unsigned);
          })}};
}

/// A mask that is a Python int and not negative leaves only low bits of the other operand.
Value masked(Emitter& e, const Value& value, const Value& mask) {
  if (!is_python(value) || !is_python(mask) || !e.function().is_constant(mask.leaf()) || !value.is(Kind::integer) ||
      !mask.is(Kind::integer))
    return {};
  if (mask.type->is_signed && e.known_integer(mask) < 0) return {};
  return {mask.type, {e.both(e.emit(Op::low_bits, {value.leaf()}), mask.leaf())}};
}

Value divide_integers(Emitter& e, BinaryOperator op, const Value& a, const Value& b) {
  if (e.options().numpy_errors) return integer_binary(e, op, a, b);
  check_divisor(e, b, op == remainder ? "integer modulo by zero" : "integer division or modulo by zero");
  const bool is_signed = a.type->is_signed;
  if (op == remainder) return {a.type, {e.emit(is_signed ? Op::floor_mod : Op::urem, {a.leaf(), b.leaf()})}};
  if (is_python(a) && is_signed)
    e.check_limit(e.either(e.less(e.i64(INT64_MIN), a.leaf()), e.ne(b.leaf(), e.i64(-1))), "OverflowError",
                  "Python int does not fit in 64 bits");
  return {a.type, {e.emit(is_signed ? Op::floor_div : Op::udiv, {a.leaf(), b.leaf()})}};
}

/// What would be checked for Python ints, as NumPy's `int64` does it. Absent for what cannot overflow.
Value wrapping(Emitter& e, BinaryOperator op, const Value& left, const Value& right) {
  const bool mixes_signs = left.type->is_signed != right.type->is_signed && (op == bit_or || op == bit_xor);
  const bool can_overflow = op == add || op == subtract || op == multiply || op == left_shift || mixes_signs ||
                            (op == power && e.known_integer(right).value_or(0) >= 0);
  if (!can_overflow || !is_python(left) || !is_python(right) || (left.is(Kind::boolean) && right.is(Kind::boolean)))
    return {};
  const Type& word = types::int64();
  return int_value(scalar_binary(e, op, cast_number(e, left, word), cast_number(e, right, word)).leaf());
}

Value integer_scalars(Emitter& e, BinaryOperator op, const Value& left, const Value& right) {
  const bool is_bitwise = op >= bit_and;
  if (op == matrix_multiply) return {};
  if (op == true_divide) return true_divide_integers(e, left, right);
  if (Value result = has_numba_scalars(e) ? wrapping(e, op, left, right) : Value{}) return result;
  if (op == left_shift || op == right_shift) return shift(e, op, left, right);
  if (is_bitwise && left.is(Kind::boolean) && right.is(Kind::boolean))
    return integer_binary(e, op, {unify(left.type, right.type), left.leaves}, right);
  if (op == bit_and)
    for (const Value& result : {masked(e, left, right), masked(e, right, left)})
      if (result) return result;

  Type type = promote_scalars(left.type, right.type);
  if (type->kind == Kind::floating) {
    if (!is_bitwise) return scalar_binary(e, op, cast_number(e, left, type), right);
    type = types::int64();
  }
  // The product of two uint32 needs all 64 bits.
  if (op == multiply && type->origin == Origin::widened && !left.type->is_signed && !right.type->is_signed &&
      left.type->bits + right.type->bits == 64)
    type = types::integer(64, false, Origin::widened);
  if (op == power) return integer_power(e, type, left, right);
  const Value a = as_operand(e, left, type);
  const Value b = as_operand(e, right, type);
  if (op == floor_divide || op == remainder) {
    Value result = divide_integers(e, op, a, b);
    if (op == remainder && type->origin == Origin::python && right.type->is_signed) result.type = types::python_int();
    return result;
  }
  if (is_bitwise || type->origin != Origin::python) return integer_binary(e, op, a, b);
  const Op exact = op == add ? Op::add_checked : op == subtract ? Op::sub_checked : Op::mul_checked;
  return {type, {checked(e, exact, {a.leaf(), b.leaf()}, type->is_signed ? 0 : ir::is_unsigned)}};
}

/// Where CPython raises or turns to complex numbers.
void check_float_power(Emitter& e, ir::Value base, ir::Value exponent) {
  const ir::Value zero = e.real_like(base, 0);
  if (!e.options().numpy_errors) {
    const ir::Value divides =
        e.both(e.emit(Op::flt, {exponent, zero}), e.emit(Op::fne, {exponent, e.real_like(base, -INFINITY)}));
    e.check(e.negate(e.both(divides, e.emit(Op::feq, {base, zero}))), "ZeroDivisionError",
            "zero cannot be raised to a negative power");
  }
  const ir::Value is_fraction = e.emit(Op::flt, {e.emit(Op::floor, {exponent}), exponent});
  const ir::Value is_negative =
      e.both(e.emit(Op::flt, {base, zero}), e.emit(Op::fne, {base, e.real_like(base, -INFINITY)}));
  e.check_limit(e.negate(e.both(is_fraction, is_negative)), "ValueError",
                "a negative number to a fractional power is complex, but this one was compiled as a float; convert the "
                "base with complex()");
}

ir::Value compare_ordered(Emitter& e, Comparison op, Op less, Op at_most, ir::Value a, ir::Value b) {
  const bool is_real = is_float(e.rep(a));
  const uint16_t flags = is_real ? e.options().fast_math : 0;
  switch (op) {
  case Comparison::less: return e.emit(less, {a, b}, flags);
  case Comparison::less_equal: return e.emit(at_most, {a, b}, flags);
  case Comparison::greater: return e.emit(less, {b, a}, flags);
  case Comparison::greater_equal: return e.emit(at_most, {b, a}, flags);
  case Comparison::equal: return e.emit(is_real ? Op::feq : Op::eq, {a, b}, flags);
  default: return e.emit(is_real ? Op::fne : Op::ne, {a, b}, flags);
  }
}

ir::Value compare_floats(Emitter& e, Comparison op, ir::Value a, ir::Value b) {
  return compare_ordered(e, op, Op::flt, Op::fle, a, b);
}

ir::Value compare_integers(Emitter& e, Comparison op, const Value& left, const Value& right) {
  const bool alike =
      left.is(Kind::integer) && with_origin(left.type, Origin::numpy) == with_origin(right.type, Origin::numpy);
  const ir::Value a = alike ? left.leaf() : cast_number(e, left, types::int64()).leaf();
  const ir::Value b = alike ? right.leaf() : cast_number(e, right, types::int64()).leaf();
  if (alike ? left.type->is_signed : !is_uint64(left.type) && !is_uint64(right.type))
    return compare_ordered(e, op, Op::slt, Op::sle, a, b);
  if (right.type->is_signed) return compare_integers(e, mirrored(op), right, left);
  const ir::Value as_unsigned = compare_ordered(e, op, Op::ult, Op::ule, a, b);
  if (!left.type->is_signed) return as_unsigned;
  const bool if_negative = op == Comparison::less || op == Comparison::less_equal || op == Comparison::not_equal;
  return e.select(e.less(a, e.i64(0)), e.i1(if_negative), as_unsigned);
}

ir::Value compare_int_with_float(Emitter& e, Comparison op, const Value& integer, ir::Value real) {
  auto as_floats = [&] { return bool_value(compare_floats(e, op, as_double(e, integer), real)); };
  // Rounding the integer cannot carry it across a constant this small.
  if (std::fabs(e.function().as_real(real).value_or(INFINITY)) < 0x1p53) return as_floats().leaf();
  return e
      .choose(
          fits_double(e, integer), as_floats,
          [&] {
            const ir::Value sign = e.call_native("compare_exactly", Rep::f64,
                                                 {integer.leaf(), e.i64(integer.type->is_signed), real}, ir::pure);
            return bool_value(compare_floats(e, op, sign, e.real_like(sign, 0)));
          },
          ir::likely)
      .leaf();
}

} // namespace

Value scalar_binary(Emitter& e, BinaryOperator op, const Value& left, const Value& right) {
  if (is_integral(left.type) && is_integral(right.type)) return integer_scalars(e, op, left, right);
  // A float32 to an integer power stays a float32.
  const Type type =
      op == power && is_integral(right.type) && is_python(right) ? left.type : promote_scalars(left.type, right.type);
  const bool is_complex = type->kind == Kind::complex;
  if (op >= matrix_multiply || (is_complex && (op == floor_divide || op == remainder))) return {};
  const Value a = cast_number(e, left, type);
  const Value b = cast_number(e, right, type);
  if (op == true_divide || op == floor_divide || op == remainder)
    check_divisor(e, b, op == remainder ? "modulo by zero" : "division by zero");
  if (op == power && type == types::python_float()) check_float_power(e, a.leaf(), b.leaf());
  if (op == power && type == types::python_complex() && !e.options().numpy_errors) {
    const ir::Value zero = e.real_like(b.leaf(), 0);
    const ir::Value is_natural =
        e.both(e.negate(e.emit(Op::flt, {b.leaves[0], zero})), e.emit(Op::feq, {b.leaves[1], zero}));
    e.check(e.either(is_natural, truth(e, a)), "ZeroDivisionError", "zero to a negative or complex power");
  }
  return item_binary(e, op, a, b);
}

Value scalar_unary(Emitter& e, UnaryOperator op, const Value& operand) {
  if (!is_integral(operand.type)) {
    if (op == UnaryOperator::invert) return {};
    Value result = operand;
    if (op == UnaryOperator::negative)
      for (ir::Value& part : result.leaves) part = e.real(Op::fneg, {part});
    return result;
  }
  if (op == UnaryOperator::invert && !is_python(operand))
    return {operand.type, {e.emit(Op::bit_xor, {operand.leaf(), e.integer_like(operand.leaf(), -1)})}};
  if (op == UnaryOperator::positive && operand.is(Kind::integer)) return operand;
  const Value value = is_python(operand) ? as_operand(e, operand, types::python_int()) : operand;
  if (op == UnaryOperator::invert) return scalar_binary(e, bit_xor, value, int_value(e.i64(-1)));
  return scalar_binary(e, op == UnaryOperator::negative ? subtract : add, int_value(e.i64(0)), value);
}

Value scalar_abs(Emitter& e, const Value& operand) {
  if (operand.is(Kind::complex))
    return {part_type(operand.type), {e.math("hypot", {operand.leaves[0], operand.leaves[1]})}};
  if (operand.is(Kind::floating)) return {operand.type, {e.emit(Op::fabs, {operand.leaf()})}};
  if (operand.is(Kind::boolean) && is_python(operand)) return cast_number(e, operand, types::python_int());
  if (!operand.type->is_signed) return operand;
  const ir::Value magnitude = e.emit(Op::abs, {operand.leaf()});
  if (is_python(operand))
    e.check_limit(e.less(e.i64(INT64_MIN), operand.leaf()), "OverflowError", "Python int does not fit in 64 bits");
  return {operand.type, {magnitude}};
}

Value scalar_compare(Emitter& e, Comparison op, const Value& left, const Value& right) {
  const bool is_exact = is_python(left) && is_python(right);
  auto result = [&](ir::Value leaf) {
    return Value{types::boolean(is_exact ? Origin::python : Origin::numpy), {leaf}};
  };
  if (is_integral(left.type) && is_integral(right.type)) return result(compare_integers(e, op, left, right));
  if (is_exact && left.is(Kind::integer) && right.is(Kind::floating))
    return result(compare_int_with_float(e, op, left, right.leaf()));
  if (is_exact && left.is(Kind::floating) && right.is(Kind::integer))
    return scalar_compare(e, mirrored(op), right, left);
  // As in NumPy, a Python float is rounded to the precision of a float32 that it is compared with.
  const bool is_weak = is_python(left) || is_python(right);
  const Type type = is_weak ? promote(left.type, right.type) : promote_scalars(left.type, right.type);
  const bool was_widened = left.type->origin == Origin::widened || right.type->origin == Origin::widened;
  const Value a = cast_number(e, left, was_widened ? promote_scalars(left.type, right.type) : type);
  const Value b = cast_number(e, right, a.type);
  const ir::Value first = compare_floats(e, op, a.leaves[0], b.leaves[0]);
  if (type->kind != Kind::complex) return result(first);
  const ir::Value second = compare_floats(e, op, a.leaves[1], b.leaves[1]);
  if (op == Comparison::equal || op == Comparison::not_equal)
    return result(op == Comparison::equal ? e.both(first, second) : e.either(first, second));
  if (is_exact) return {};
  // NumPy orders complex numbers by their real parts first.
  const ir::Value imaginary_ordered = e.emit(Op::feq, {a.leaves[1], a.leaves[1]});
  const ir::Value ordered = e.both(imaginary_ordered, e.emit(Op::feq, {b.leaves[1], b.leaves[1]}));
  return result(e.select(e.emit(Op::feq, {a.leaves[0], b.leaves[0]}), second, e.both(first, ordered)));
}

} // namespace jitney::frontend
