#include "frontend/conversion.h"

#include "frontend/arrays/expression.h"
#include "frontend/extensions/extensions.h"
#include "frontend/family.h"
#include "frontend/functions/python_objects.h"
#include "frontend/numbers/half.h"
#include "frontend/operations.h"
#include "frontend/times/time.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

using ir::Op;
using ir::Rep;

ir::Value to_real(Emitter& e, const Value& number, Rep rep) {
  if (!is_integral(number.type)) return e.convert(Op::fconvert, number.leaf(), rep);
  // A Python int becomes a double first, also on its way to a float32.
  const Rep first = number.type->origin == Origin::python ? Rep::f64 : rep;
  return e.convert(Op::fconvert, e.convert(number.type->is_signed ? Op::sitofp : Op::uitofp, number.leaf(), first),
                   rep);
}

ir::Value to_integer(Emitter& e, const Value& number, const Type& to) {
  const Rep rep = to->leaves[0];
  ir::Value leaf = number.leaf();
  if (is_integral(number.type))
    return e.convert(bit_width(rep) < bit_width(e.rep(leaf)) ? Op::trunc
                     : number.type->is_signed                ? Op::sext
                                                             : Op::zext,
                     leaf, rep);
  // Through a signed type that is wide enough, so that negative values wrap as they do in NumPy.
  const Rep wide = to->bits < 32 || (rep == Rep::i32 && to->is_signed) ? Rep::i32 : Rep::i64;
  const ir::Value as_signed = e.convert(Op::fptosi, leaf, wide);
  if (!is_uint64(to)) return e.convert(Op::trunc, as_signed, rep);
  return e.select(e.emit(Op::flt, {leaf, e.real_like(leaf, 0)}), as_signed, e.convert(Op::fptoui, leaf, rep));
}

ir::Value is_nonzero(Emitter& e, const Value& number) {
  if (number.is(Kind::boolean)) return number.leaf();
  ir::Value any = e.i1(false);
  for (ir::Value leaf : number.leaves)
    any = e.either(any, e.emit(is_integral(number.type) ? Op::ne : Op::fne, {leaf, e.zero(e.rep(leaf))}));
  return any;
}

void check_fits(Emitter& e, const Value& integer, const Type& to) {
  if (to->bits == 64 && integer.type->is_signed == to->is_signed) return;
  const unsigned value_bits = to->bits == 64 ? 63 : to->bits - to->is_signed;
  const int64_t highest = static_cast<int64_t>((uint64_t{1} << value_bits) - 1);
  const int64_t lowest = to->is_signed && integer.type->is_signed ? -highest - 1 : 0;
  e.check(e.both(e.at_most(e.i64(lowest), integer.leaf()), e.at_most(integer.leaf(), e.i64(highest))), "OverflowError",
          cat("Python integer ", integer.type->is_signed ? "{0} " : "", "out of bounds for ", describe(to)),
          {integer.leaf()});
}

Value widen_number(Emitter& e, const Value& number, const Type& to) {
  const Type& from = number.type;
  if (from->kind != Kind::integer || from->bits < 64) return cast_number(e, number, to);
  if (to->kind == Kind::integer)
    return {to, {from->is_signed == to->is_signed ? number.leaf() : checked(e, Op::sign_checked, {number.leaf()})}};
  Value result = cast_number(e, number, to);
  const ir::Value real = result.leaf();
  const ir::Value in_range = e.emit(Op::flt, {real, e.real_like(real, from->is_signed ? 0x1p63 : 0x1p64)});
  const ir::Value back = e.convert(from->is_signed ? Op::fptosi : Op::fptoui, real, Rep::i64);
  e.check_limit(
      e.both(in_range, e.eq(back, number.leaf())), "OverflowError",
      "a variable is an int on one path and a float on another, and this int has too many digits for a float");
  return result;
}

using Convert = Value (*)(Emitter&, const Value&, const Type&);

Value convert_to_optional(Emitter& e, const Value& value, const Type& to, Convert convert) {
  if (value.is(Kind::none)) return e.placeholder(to);
  const bool was_optional = value.is(Kind::optional);
  const Value item = convert(e, was_optional ? value.items()[0] : value, to->items[0]);
  Value result{types::optional(item.type), {was_optional ? value.leaf() : e.i1(true)}};
  result.leaves.insert(result.leaves.end(), item.leaves.begin(), item.leaves.end());
  return result;
}

Value convert_items(Emitter& e, const Value& value, const Type& to, Convert convert) {
  std::vector<Value> items = value.items();
  for (size_t k = 0; k < items.size(); ++k) items[k] = convert(e, items[k], to->items[k]);
  return compose(*value.type, items);
}

} // namespace

ir::Value checked(Emitter& e, Op op, std::initializer_list<ir::Value> operands, uint16_t flags) {
  return e.emit_raising({.op = op, .flags = flags, .operands = operands},
                        {.name = "OverflowError",
                         .message = "Python int does not fit in 64 bits; to wrap around, mask the result, use np.int64 "
                                    "or np.uint64, or set JITNEY_NUMBA_SCALARS=1",
                         .is_limit = true});
}

ir::Value fits_double(Emitter& e, const Value& integer) {
  constexpr int64_t limit = int64_t{1} << 53;
  if (integer.type->bits < 64) return e.i1(true);
  return e.both(e.at_most(e.i64(integer.type->is_signed ? -limit : 0), integer.leaf()),
                e.at_most(integer.leaf(), e.i64(limit)));
}

Value cast_number(Emitter& e, const Value& number, const Type& to) {
  if (number.type == to) return number;
  if (to->family) return to->family->convert(e, number, to);
  if (is_time(number.type)) return cast_number(e, {types::int64(), number.leaves}, to);
  const Rep rep = to->leaves[0];
  if (is_half(to))
    return {to, {round_to_half(e, to_real(e, number, e.rep(number.leaf()) == Rep::f64 ? Rep::f64 : rep))}};
  switch (to->kind) {
  case Kind::boolean: return {to, {is_nonzero(e, number)}};
  case Kind::integer: return {to, {to_integer(e, number, to)}};
  case Kind::floating: return {to, {to_real(e, number, rep)}};
  default:
    return {to,
            {to_real(e, number, rep),
             number.is(Kind::complex) ? e.convert(Op::fconvert, number.leaves[1], rep) : e.zero(rep)}};
  }
}

Value fit_number(Emitter& e, const Value& number, const Type& to) {
  if (number.is(Kind::complex) && to->kind != Kind::complex && to->kind != Kind::boolean)
    e.refuse(cat("cannot convert ", describe(number.type), " to ", describe(to)), "Take its .real, .imag or abs().");
  if (to->kind != Kind::integer || number.type->origin != Origin::python || number.is(Kind::boolean))
    return cast_number(e, number, to);
  const Value integer = number.is(Kind::floating) ? float_to_int(e, number.leaf()) : number;
  check_fits(e, integer, to);
  return cast_number(e, integer, to);
}

Value float_to_int(Emitter& e, ir::Value real) {
  // One test on the way that matters; which error it is can be sorted out at leisure.
  real = e.convert(Op::fconvert, real, Rep::f64);
  Label unusual;
  Label done;
  e.go_on_if(Op::branch, {e.emit(Op::flt, {e.emit(Op::fabs, {real}), e.real_like(real, 0x1p63)})}, unusual, ir::likely);
  e.go_to(done);
  e.bind(unusual);
  if (e.is_reachable()) {
    e.call_native("set_float_to_int_error", {}, {real});
    e.check_native(e.i1(false));
  }
  e.bind(done);
  return int_value(e.convert(Op::fptosi, real, Rep::i64));
}

Value widen(Emitter& e, const Value& value, const Type& to) {
  if (value.type == to) return value;
  if (to->kind == Kind::conflict || value.is(Kind::never)) return e.placeholder(to);
  if (value.is(Kind::object)) return from_python(e, value, to);
  if (is_number(to)) return widen_number(e, value, to);
  if (to->kind == Kind::optional) return convert_to_optional(e, value, to, widen);
  if (to->kind == Kind::tuple || to->kind == Kind::slice) return convert_items(e, value, to, widen);
  return to->family ? to->family->convert(e, value, to) : Value{to, value.leaves};
}

Value convert_to_declared(Emitter& e, const Value& value, const Type& to) {
  if (value.type == to || value.is(Kind::never)) return value;
  if (value.is(Kind::object) || to->kind == Kind::object) return from_python(e, value, to);
  if (Value cast = cast_extension(e, value, to)) return cast;
  if (!conversion_cost(value.type, to))
    e.refuse(cat("cannot convert ", describe(value.type), " to the declared type ", describe(to)));
  if (to->kind == Kind::optional) return convert_to_optional(e, value, to, convert_to_declared);
  if (value.is(Kind::optional)) return convert_to_declared(e, present(e, value), to);
  if (value.is(Kind::enumeration)) return convert_to_declared(e, value.items()[0], to);
  if (to->kind == Kind::tuple || to->kind == Kind::slice) return convert_items(e, value, to, convert_to_declared);
  if (to->kind == Kind::array)
    return {types::array(to->items[0], to->rank, value.type->layout, to->is_writable), value.leaves};
  if (!is_number(to)) return widen(e, value, to);
  if (value.is(Kind::integer) && value.type->bits == 64 && to->kind == Kind::integer)
    return cast_number(e, {value.type, {e.emit(Op::low_bits, {value.leaf()})}}, to);
  return cast_number(e, value, to);
}

Value present(Emitter& e, const Value& value) {
  if (value.is(Kind::conflict))
    e.refuse(cat("this value is ", describe(value.type->items[0]), " on one path and ", describe(value.type->items[1]),
                 " on another"),
             "Give it one type on all paths.");
  if (!value.is(Kind::optional)) return value;
  e.check(value.leaf(), "TypeError", cat("expected ", describe(value.type->items[0]), ", got None"));
  return value.items()[0];
}

Value as_plain_number(Emitter& e, const Value& value) {
  // Only an enum that derives from a number class is signed.
  if (value.is(Kind::enumeration) && value.type->is_signed) return value.items()[0];
  if (value.is(Kind::array) && value.type->rank == 0) return Reader(e, value)(e, {});
  return value;
}

ir::Value as_index(Emitter& e, const Value& value, const char* what) {
  const Value number = as_plain_number(e, present(e, value));
  if (!is_integral(number.type))
    e.refuse(cat(what, " must be an integer, not ", describe(number.type)),
             number.is(Kind::floating) ? "Convert it with int(), or divide with //." : "");
  const ir::Value wide = cast_number(e, number, types::int64()).leaf();
  // Past 2**63 it is out of every range, and must not turn negative.
  return is_uint64(number.type) ? e.emit(Op::umin, {wide, e.i64(INT64_MAX)}) : wide;
}

ir::Value as_double(Emitter& e, const Value& value) {
  const Value number = as_plain_number(e, present(e, value));
  if (!is_number(number.type) || number.is(Kind::complex))
    e.refuse(cat("expected a real number, not ", describe(number.type)));
  return cast_number(e, number, types::float64()).leaf();
}

ir::Value truth(Emitter& e, const Value& value) {
  switch (value.kind()) {
  case Kind::boolean:
  case Kind::integer:
  case Kind::floating:
  case Kind::complex: return is_nonzero(e, value);
  case Kind::none:
  case Kind::never: return e.i1(false);
  case Kind::conflict: return truth(e, present(e, value));
  case Kind::optional:
    return e
        .choose(
            value.leaf(), [&] { return bool_value(truth(e, value.items()[0])); },
            [&] { return bool_value(e.i1(false)); })
        .leaf();
  default:
    if (const Value result = try_method(e, value, "__bool__", {})) return truth(e, result);
    if (const Value length = try_method(e, value, "__len__", {})) return truth(e, length);
    return e.i1(true);
  }
}

Value select_value(Emitter& e, ir::Value condition, const Value& a, const Value& b) {
  if (e.function().is_constant(condition)) return e.function().as_integer(condition) == 1 ? a : b;
  const Type type = unify(a.type, b.type);
  // Widening can raise, and must not for the value that is passed over.
  auto is_safe = [&](const Value& value) {
    if (value.type == type || !is_number(type)) return value.type == type;
    if (!value.is(Kind::integer) || value.type->bits < 64) return true;
    const int64_t known = e.known_integer(value).value_or(-1);
    return (type->kind == Kind::integer && type->is_signed == value.type->is_signed) ||
           (known >= 0 && known <= INT32_MAX);
  };
  if (!is_safe(a) || !is_safe(b)) return e.choose(condition, [&] { return a; }, [&] { return b; });
  Value result = widen(e, a, type);
  const Value other = widen(e, b, type);
  for (size_t k = 0; k < result.leaves.size(); ++k)
    result.leaves[k] = e.select(condition, result.leaves[k], other.leaves[k]);
  return result;
}

} // namespace jitney::frontend
