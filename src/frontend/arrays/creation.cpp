// The functions that make arrays from shapes, ranges and written-out items.

#include "frontend/arrays/creation.h"

#include "frontend/arrays/axes.h"
#include "frontend/arrays/expression.h"
#include "frontend/arrays/items.h"
#include "frontend/arrays/nesting.h"
#include "frontend/containers/list.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/library.h"
#include "frontend/numbers/arithmetic.h"
#include "support/text.h"

#include <bit>

namespace jitney::frontend {
namespace {

using ir::Op;

enum class Content : uint8_t { anything, zeros, ones };

Value make(Emitter& e, const Type& dtype, Shape shape, Layout layout, Content content) {
  const Array array = allocate_array(e, dtype, std::move(shape), layout, content == Content::zeros);
  if (content == Content::ones) assign(e, array, int_value(e.i64(1)));
  return array.value();
}

Value filled(Emitter& e, const Value& array, const Value& value) {
  assign(e, Array(array), value);
  return array;
}

/// The arguments are dtype, order and shape.
Value make_like(Emitter& e, const Value& prototype, Args args, Content content) {
  const Array like(to_array(e, prototype));
  return make(e, as_dtype(e, args[0], like.dtype), args[2].is_given() ? as_shape(e, args[2]) : like.shape,
              as_layout(e, args[1], like.layout, like.layout), content);
}

/// Before AVX-512, no vector instruction converts 64-bit integers. An index fits the fraction of a double that is
/// 2**52.
Value index_as(Emitter& e, ir::Value index, const Type& dtype) {
  if (is_integral(dtype)) return cast_number(e, {types::int64(), {index}}, dtype);
  constexpr double bias = 0x1p52;
  const ir::Value biased = e.convert(Op::bitcast, e.either(index, e.i64(std::bit_cast<int64_t>(bias))), ir::Rep::f64);
  return cast_number(e, {types::float64(), {e.emit(Op::fsub, {biased, e.real_like(biased, bias)})}}, dtype);
}

Value arange(Emitter& e, Args args) {
  if (!args[0] && !args[1]) return {};
  const bool has_both = args[0] && args[1].is_given();
  const Value start = has_both ? as_plain_number(e, args[0]) : int_value(e.i64(0));
  const Value stop = as_plain_number(e, args[1].is_given() ? args[1] : args[0]);
  const Value step = args[2].is_given() ? as_plain_number(e, args[2]) : int_value(e.i64(1));
  Type natural = types::int64();
  for (const Value* bound : {&start, &stop, &step}) {
    if (!is_number(bound->type) || bound->is(Kind::complex)) return {};
    natural = promote(natural, with_origin(bound->type, Origin::numpy));
  }
  const Type dtype = as_dtype(e, args[3], natural);
  e.check(truth(e, step), "ZeroDivisionError", "division by zero");
  ir::Value length;
  if (is_integral(natural)) {
    length = e.emit(Op::range_length, {as_index(e, start), as_index(e, stop), as_index(e, step)});
  } else {
    const ir::Value steps =
        e.emit(Op::ceil,
               {e.emit(Op::fdiv, {e.emit(Op::fsub, {as_double(e, stop), as_double(e, start)}), as_double(e, step)})});
    e.check(e.emit(Op::flt, {e.emit(Op::fabs, {steps}), e.real_like(steps, 0x1p63)}), "ValueError",
            "arange: cannot compute length");
    length = e.max(e.convert(Op::fptosi, steps, ir::Rep::i64), e.i64(0));
  }
  // As NumPy does, it takes the step from the first two items.
  const Value first = fit_number(e, start, dtype);
  const Value second = cast_number(
      e, item_binary(e, BinaryOperator::add, cast_number(e, start, natural), cast_number(e, step, natural)), dtype);
  const Value delta = item_binary(e, BinaryOperator::subtract, second, first);
  if (!delta) return {};
  return map(e, dtype, {as_extent(e, length)}, {}, [=](Emitter& e, Indexes indexes) {
    return item_binary(e, BinaryOperator::add, first,
                       item_binary(e, BinaryOperator::multiply, index_as(e, indexes[0], dtype), delta));
  });
}

/// `copy` is NumPy's: True, False or None.
Value convert(Emitter& e, Args args, const Value& copy) {
  if (!is_array_like(args[0])) return {};
  if (copy.is_given() && !e.known_integer(copy)) e.refuse("copy= must be a constant");
  const Value dtype{types::dtype(args[1].is_given() ? as_dtype(e, args[1]) : nested_dtype(e, args[0]))};
  const Value array = args[0].is(Kind::array) ? args[0] : array_of_nest(e, args[0], dtype.type->items[0]);
  const bool must_copy = array == args[0] && e.known_integer(copy) == 1;
  Value result = call_method(e, array, "astype",
                             {{dtype, args[2] ? args[2] : none_value()}, {{"copy", bool_value(e.i1(must_copy))}}});
  if (e.known_integer(copy) == 0)
    e.check(array == args[0] ? e.eq(Array(result).data, Array(array).data) : e.i1(false), "ValueError",
            "Unable to avoid copy while creating an array as requested.");
  return result;
}

Value make_array(Emitter& e, Args args) {
  Value array = convert(e, args, args[3] ? args[3] : bool_value(e.i1(true)));
  if (args[4] && !e.known_integer(args[4])) e.refuse("ndmin= must be a constant");
  while (array && array.type->rank < e.known_integer(args[4]).value_or(0))
    array = with_unit_axis(e, Array(array), e.i64(0)).value();
  return array;
}

const LibraryPart creation([](Library& library) {
  for (const auto& [name, content] :
       {std::pair{"empty", Content::anything}, {"zeros", Content::zeros}, {"ones", Content::ones}}) {
    library.add(cat("numpy.", name), "shape, dtype=, order=", [kind = content](Emitter& e, Args args) {
      return make(e, as_dtype(e, args[1]), as_shape(e, args[0]), as_layout(e, args[2], Layout::c), kind);
    });
    library.add(cat("numpy.", name, "_like"), "a, dtype=, order=, *, shape=", [kind = content](Emitter& e, Args args) {
      return make_like(e, args[0], args.subspan(1), kind);
    });
  }
  library.add("numpy.full", "shape, fill_value, dtype=, order=", [](Emitter& e, Args args) {
    const Type dtype = args[2].is_given() ? as_dtype(e, args[2]) : nested_dtype(e, args[1]);
    return filled(e, make(e, dtype, as_shape(e, args[0]), as_layout(e, args[3], Layout::c), Content::anything),
                  args[1]);
  });
  library.add("numpy.full_like", "a, fill_value, dtype=, order=, *, shape=", [](Emitter& e, Args args) {
    return filled(e, make_like(e, args[0], args.subspan(2), Content::anything), args[1]);
  });
  library.add("numpy.arange", "start=, stop=, step=, dtype=", arange);
  library.add("numpy.array", "object, dtype=, *, order=, copy=, ndmin=", make_array);
  for (const char* name : {"numpy.asarray", "numpy.asanyarray"})
    library.add(name, "a, dtype=, order=, *, copy=", [](Emitter& e, Args args) { return convert(e, args, args[3]); });
});

} // namespace

bool is_array_like(const Value& value) {
  return value.is(Kind::array) || is_item(value.type) || value.is(Kind::enumeration) || value.is(Kind::range) ||
         static_items(value) || is_list(value.type) || is_mixed_global_list(value);
}

Value to_array(Emitter& e, const Value& maybe_value, const Type& dtype_if_empty) {
  const Value value = present(e, maybe_value);
  return value.is(Kind::array) ? value : array_of_nest(e, value, nested_dtype(e, value, dtype_if_empty));
}

void add_array_function(Library& library, const std::string& name, const char* parameters,
                        const Implementation& implementation) {
  library.add("numpy." + name, parameters, [implementation](Emitter& e, Args args) {
    if (!is_array_like(args[0])) return Value{};
    std::vector<Value> converted(args.begin(), args.end());
    converted[0] = to_array(e, args[0]);
    return implementation(e, converted);
  });
}

void add_array_method(Library& library, const std::string& name, const char* parameters,
                      const Implementation& implementation) {
  add_array_function(library, name, parameters, implementation);
  library.add("ndarray." + name, parameters, implementation);
}

void require_countable(Emitter& e, Indexes shape) {
  ir::Value size = e.i64(1);
  for (ir::Value extent : shape)
    size = e.emit_raising({.op = Op::mul_checked, .operands = {size, e.max(extent, e.i64(1))}},
                          {.name = "ValueError", .message = "array is too big"});
  e.check(e.at_most(size, e.i64(runtime::max_extent)), "ValueError", "array is too big");
}

} // namespace jitney::frontend
