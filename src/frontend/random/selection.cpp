// Shuffles, choices, and the distributions whose parameter is a vector.

#include "frontend/arrays/axes.h"
#include "frontend/arrays/copying.h"
#include "frontend/conversion.h"
#include "frontend/operations.h"
#include "frontend/random/source.h"
#include "support/text.h"

#include <cmath>

namespace jitney::frontend {
namespace {

using ir::Op;
using ir::Rep;

/// The arguments that only `Generator`'s method has are absent from the function of `np.random`.
Value optional_argument(Args args, size_t index) { return index < args.size() ? args[index] : Value{}; }

ir::Value checked_axis(Emitter& e, const Value& axis, const Array& array) {
  if (array.rank() == 0) e.refuse("the array must have at least one dimension");
  return axis ? axis_position(e, axis, array.rank()) : e.i64(0);
}

void shuffle_array(Emitter& e, const RandomSource& source, const Array& array, ir::Value axis) {
  const Array block = without_axis(e, array, axis);
  std::vector axes{entry_at(e, array.shape, axis), entry_at(e, array.strides, axis)};
  for (size_t k = 0; k < block.rank(); ++k) axes.insert(axes.end(), {block.shape[k], block.strides[k]});
  source.call(e, "shuffle_array", {},
              {e.i64(source.is_legacy()), array.data, stack_table(e, axes), e.i64(std::ssize(array.shape)),
               e.i64(item_size(array.dtype))},
              {array.owner});
}

Value shuffle(Emitter& e, const RandomSource& source, Args args) {
  if (args[0].is(Kind::array)) {
    const Array array(args[0]);
    array.require_writable(e);
    const ir::Value axis = checked_axis(e, optional_argument(args, 1), array);
    e.when(e.ne(size_of(e, array.shape), e.i64(0)), [&] { shuffle_array(e, source, array, axis); });
    return none_value();
  }
  if (const Value axis = optional_argument(args, 1))
    e.check(e.eq(as_index(e, axis, "an axis"), e.i64(0)), "NotImplementedError", "only an array has a second axis");
  const ir::Value last = e.sub(call_library(e, "builtins.len", {{args[0]}}).leaf(), e.i64(1));
  e.for_range(e.max(last, e.i64(0)), [&](ir::Value done) {
    const Value place = int_value(e.sub(last, done));
    const Value partner =
        int_value(source.call(e, "swap_partner", Rep::i64, {e.i64(source.is_legacy()), place.leaf()}));
    const Value held = get_item(e, args[0], place);
    set_item(e, args[0], place, get_item(e, args[0], partner));
    set_item(e, args[0], partner, held);
  });
  return none_value();
}

Value permutation(Emitter& e, const RandomSource& source, Args args) {
  const Value given = as_number_or_array(e, args[0]);
  const Value items = given.is(Kind::array)
                          ? given
                          : call_library(e, "numpy.arange", {{int_value(as_index(e, given, "the number of items"))}});
  const ir::Value axis = checked_axis(e, optional_argument(args, 1), Array(items));
  const Array copy = duplicate(e, items, Layout::c);
  shuffle_array(e, source, copy, axis);
  return copy.value();
}

struct Choice {
  ir::Value population;
  ir::Value replaces;
  ir::Value shuffles;
  Value chances;
};

ir::Value as_flag(Emitter& e, ir::Value condition) { return e.convert(Op::zext, condition, Rep::i64); }

void choose_indexes(Emitter& e, const RandomSource& source, const Choice& choice, ir::Value count, ir::Value out,
                    ir::Value owner) {
  const ir::Value is_legacy = e.i64(source.is_legacy());
  if (choice.chances.is_given()) {
    const Value given = as_number_or_array(e, choice.chances);
    const Array p = as_vector(e, given, types::float64(), "p");
    e.check(e.eq(p.shape[0], choice.population), "ValueError", "a and p must have the same size");
    const double tolerance = std::sqrt(given.type->items[0] == types::floating(32) ? 0x1p-23 : 0x1p-52);
    e.check_native(source.call(
        e, "choose_weighted", Rep::i1,
        {p.data, p.shape[0], e.function().real(Rep::f64, tolerance), as_flag(e, choice.replaces), count, out},
        {p.owner, owner}));
    return;
  }
  e.when(choice.replaces, [&] {
    source.call(e, "fill_integers", {},
                {e.i64(0), e.sub(choice.population, e.i64(1)), e.i64(64), is_legacy, count, out}, {owner});
  });
  e.when(e.negate(choice.replaces), [&] {
    e.check_native(source.call(e, "choose_distinct", Rep::i1,
                               {is_legacy, choice.population, as_flag(e, choice.shuffles), count, out}, {owner}));
  });
}

/// One index, or an array of them.
Value chosen_indexes(Emitter& e, const RandomSource& source, const Choice& choice, const std::optional<Shape>& size) {
  const ir::Value count = size_of(e, size.value_or(Shape{}));
  e.check(e.either(e.less(e.i64(0), choice.population), e.eq(count, e.i64(0))), "ValueError",
          "a must be positive or not empty, unless no samples are taken");
  e.check(e.either(choice.replaces, e.at_most(count, choice.population)), "ValueError",
          "Cannot take a larger sample than population when replace is False");
  if (size) {
    const Array indexes = allocate_array(e, types::int64(), *size);
    choose_indexes(e, source, choice, count, indexes.data, indexes.owner);
    return indexes.value();
  }
  if (!choice.chances.is_given() && e.function().as_integer(choice.replaces) == 1)
    return int_value(source.up_to(e, e.sub(choice.population, e.i64(1))));
  const ir::Value slot = e.stack_slot(sizeof(int64_t));
  choose_indexes(e, source, choice, count, slot, e.zero(Rep::ref));
  return int_value(e.load(Rep::i64, slot, e.zero(Rep::ref)));
}

/// The arguments are a, size, replace, p, and perhaps axis and shuffle.
Value choice(Emitter& e, const RandomSource& source, Args args) {
  auto flag = [&](const Value& value) { return value ? truth(e, value) : e.i1(true); };
  const Value items = as_number_or_array(e, args[0]);
  const Value axis = optional_argument(args, 4);
  ir::Value population;
  if (items.is(Kind::array)) {
    const Array array(items);
    e.check(e.i1(array.rank() == 1 || !source.is_legacy()), "ValueError", "a must be 1-dimensional");
    population = entry_at(e, array.shape, checked_axis(e, axis, array));
  } else {
    population = as_index(e, items, "a");
  }
  Value indexes = chosen_indexes(e, source, {population, flag(args[2]), flag(optional_argument(args, 5)), args[3]},
                                 as_size(e, args[1]));
  if (!items.is(Kind::array)) return indexes;
  if (items.type->rank > 1) return call_library(e, "numpy.take", {{items, indexes, axis ? axis : int_value(e.i64(0))}});
  Value chosen = get_item(e, items, indexes);
  return indexes.is(Kind::array) && !chosen.is(Kind::array) ? call_library(e, "numpy.array", {{chosen}}) : chosen;
}

/// Gives `size` rows as long as the parameter, which the native fills. It gets `extra` as its last arguments.
Value draw_rows(Emitter& e, const RandomSource& source, const char* native, const Array& parameter, const Value& size,
                const Type& dtype, std::initializer_list<ir::Value> extra = {}) {
  Shape shape = as_size(e, size).value_or(Shape{});
  const size_t leading = shape.size();
  shape.push_back(parameter.shape[0]);
  const Array out = allocate_array(e, dtype, shape, Layout::c, true);
  std::vector arguments{e.i64(source.is_legacy()), parameter.data, parameter.shape[0],
                        size_of(e, std::span(shape).first(leading)), out.data};
  arguments.insert(arguments.end(), extra);
  e.check_native(source.call(e, native, Rep::i1, std::move(arguments), {parameter.owner, out.owner}));
  return out.value();
}

Value dirichlet(Emitter& e, const RandomSource& source, Args args) {
  return draw_rows(e, source, "draw_dirichlet", as_vector(e, args[0], types::float64(), "alpha"), args[1],
                   types::float64());
}

Value multinomial(Emitter& e, const RandomSource& source, Args args) {
  const ir::Value trials = as_index(e, args[0], "n");
  e.check(e.at_most(e.i64(0), trials), "ValueError", "n < 0");
  return draw_rows(e, source, "draw_multinomial", as_vector(e, args[1], types::float64(), "pvals"), args[2],
                   types::int64(), {trials});
}

const LibraryPart selection([](Library& library) {
  for (const Interface interface : {Interface::legacy, Interface::generator}) {
    const bool is_legacy = interface == Interface::legacy;
    add_random(library, interface, "shuffle", is_legacy ? "x" : "x, axis=", shuffle);
    add_random(library, interface, "permutation", is_legacy ? "x" : "x, axis=", permutation);
    add_random(library, interface, "choice", cat("a, size=, replace=, p=", is_legacy ? "" : ", axis=, shuffle="),
               choice);
    add_random(library, interface, "dirichlet", "alpha, size=", dirichlet);
    add_random(library, interface, "multinomial", "n, pvals, size=", multinomial);
  }
});

} // namespace
} // namespace jitney::frontend
