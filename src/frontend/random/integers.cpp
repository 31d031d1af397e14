// Random integers between bounds, for all three interfaces.

#include "frontend/conversion.h"
#include "frontend/random/source.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

using ir::Op;
using ir::Rep;

/// Any int64 or uint64.
struct Bound {
  ir::Value is_negative;
  ir::Value bits;
};

/// NumPy cuts a float off.
Bound as_bound(Emitter& e, const Value& given) {
  const Value number = given.is(Kind::floating) ? float_to_int(e, as_double(e, given)) : given;
  if (is_uint64(number.type)) return {e.i1(false), number.leaf()};
  const ir::Value bits = as_index(e, number, "a bound");
  return {e.less(bits, e.i64(0)), bits};
}

ir::Value at_most(Emitter& e, Bound a, Bound b) {
  return e.select(e.eq(a.is_negative, b.is_negative), e.emit(Op::ule, {a.bits, b.bits}), a.is_negative);
}

int64_t width_of(const Type& dtype) { return dtype->kind == Kind::boolean ? 1 : dtype->bits; }

/// The integers from `low` to `low + last`.
struct Interval {
  ir::Value low;
  ir::Value last;
};

Interval checked_interval(Emitter& e, Broadcast::Items bounds, ir::Value is_closed, const Type& dtype) {
  const Bound low = as_bound(e, bounds[0]);
  const Bound high = as_bound(e, bounds[1]);
  e.check(e.select(is_closed, at_most(e, low, high), e.negate(at_most(e, high, low))), "ValueError",
          "low >= high: there is no integer to draw");
  const ir::Value is_open = e.negate(is_closed);
  const Bound top{e.either(high.is_negative, e.both(is_open, e.eq(high.bits, e.i64(0)))),
                  e.sub(high.bits, e.convert(Op::zext, is_open, Rep::i64))};
  const bool is_signed = dtype->kind == Kind::integer && dtype->is_signed;
  const auto largest = static_cast<int64_t>(UINT64_MAX >> (64 - width_of(dtype) + is_signed));
  e.check(at_most(e, {e.i1(is_signed), e.i64(is_signed ? ~largest : 0)}, low), "ValueError",
          cat("low is out of bounds for ", describe(dtype)));
  e.check(at_most(e, top, {e.i1(false), e.i64(largest)}), "ValueError",
          cat("high is out of bounds for ", describe(dtype)));
  return {low.bits, e.sub(top.bits, low.bits)};
}

/// The arguments are low, high, size, dtype and perhaps endpoint.
Value integers(Emitter& e, const RandomSource& source, Args args) {
  const Type dtype = as_dtype(e, args[3], types::int64());
  if (!is_integral(dtype)) e.refuse(cat("cannot draw integers of dtype ", describe(dtype)));
  const ir::Value is_closed = args.size() > 4 && args[4] ? truth(e, args[4]) : e.i1(false);
  const Broadcast broadcast(
      e, args[1].is_given() ? std::vector{args[0], args[1]} : std::vector{int_value(e.i64(0)), args[0]},
      as_size(e, args[2]));
  const ir::Value width = e.i64(width_of(dtype));
  const ir::Value is_legacy = e.i64(source.is_legacy());

  ir::Value leftover;
  if (width_of(dtype) < 32) {
    leftover = e.stack_slot(sizeof(uint64_t));
    e.store(leftover, e.zero(Rep::ref), e.i64(0));
  }
  auto draw_one = [&](Broadcast::Items bounds) {
    const auto [low, last] = checked_interval(e, bounds, is_closed, dtype);
    const ir::Value drawn =
        leftover ? source.call(e, "narrow_up_to", Rep::i64, {last, width, is_legacy, leftover}) : source.up_to(e, last);
    return cast_number(e, {types::int64(), {e.add(low, drawn)}}, dtype);
  };
  if (broadcast.is_scalar()) {
    const Value drawn = draw_one(broadcast.items(e));
    return source.is_legacy() && !args[3] ? int_value(drawn.leaf()) : drawn;
  }

  const Array out = allocate_array(e, dtype, broadcast.shape());
  const ir::Value count = size_of(e, out.shape);
  // NumPy does not look at the bounds of an empty result.
  e.when(e.ne(count, e.i64(0)), [&] {
    if (broadcast.is_uniform()) {
      const auto [low, last] = checked_interval(e, broadcast.items(e), is_closed, dtype);
      source.call(e, "fill_integers", {}, {low, last, width, is_legacy, count, out.data}, {out.owner});
    } else {
      broadcast.for_each(e, [&](Broadcast::Items bounds) { checked_interval(e, bounds, is_closed, dtype); });
      broadcast.fill(e, out, draw_one);
    }
  });
  return out.value();
}

Value python_randint(Emitter& e, const RandomSource& source, Args args) {
  const ir::Value low = as_index(e, args[0], "a bound");
  const ir::Value high = as_index(e, args[1], "a bound");
  e.check(e.at_most(low, high), "ValueError", "empty range in randint({0}, {1})", {low, high});
  return int_value(e.add(low, source.up_to(e, e.sub(high, low))));
}

Value python_randrange(Emitter& e, const RandomSource& source, Args args) {
  const bool has_stop = args[1].is_given();
  const ir::Value start = has_stop ? as_index(e, args[0], "a bound") : e.i64(0);
  const ir::Value stop = as_index(e, args[has_stop], "a bound");
  const ir::Value step = args[2] ? as_index(e, args[2], "a step") : e.i64(1);
  if (!has_stop) e.check(e.eq(step, e.i64(1)), "TypeError", "Missing a non-None stop argument");
  e.check(e.ne(step, e.i64(0)), "ValueError", "zero step for randrange()");
  const ir::Value rises = e.less(e.i64(0), step);
  const ir::Value least = e.select(rises, start, stop);
  const ir::Value most = e.select(rises, stop, start);
  e.check(e.less(least, most), "ValueError", "empty range in randrange({0}, {1})", {start, stop});
  const ir::Value stride = e.select(rises, step, e.sub(e.i64(0), step));
  const ir::Value last = e.emit(Op::udiv, {e.sub(e.sub(most, least), e.i64(1)), stride});
  return int_value(e.add(start, e.mul(source.up_to(e, last), step)));
}

Value python_getrandbits(Emitter& e, const RandomSource& source, Args args) {
  const ir::Value count = as_index(e, args[0], "the number of bits");
  e.check(e.at_most(e.i64(0), count), "ValueError", "number of bits must be non-negative");
  e.check_limit(e.at_most(count, e.i64(64)), "OverflowError", "getrandbits() gives at most 64 bits in compiled code");
  const bool is_signed = e.known_integer(args[0]).value_or(64) < 64;
  return {types::integer(64, is_signed, Origin::python), {source.call(e, "python_getrandbits", Rep::i64, {count})}};
}

const LibraryPart random_integers([](Library& library) {
  add_random(library, Interface::legacy, "randint", "low, high=, size=, dtype=", integers);
  add_random(library, Interface::generator, "integers", "low, high=, size=, dtype=, endpoint=", integers);
  add_random(library, Interface::python, "randint", "a, b", python_randint);
  add_random(library, Interface::python, "randrange", "start, stop=, step=", python_randrange);
  add_random(library, Interface::python, "getrandbits", "k", python_getrandbits);
});

} // namespace
} // namespace jitney::frontend
