// The methods of ufuncs: reduce, accumulate, reduceat, outer and at.

#include "frontend/arrays/advanced_indexing.h"
#include "frontend/arrays/axes.h"
#include "frontend/arrays/creation.h"
#include "frontend/conversion.h"
#include "frontend/operations.h"
#include "frontend/reductions/reduce.h"
#include "frontend/ufuncs/error_state.h"
#include "frontend/ufuncs/loops.h"
#include "support/text.h"

#include <array>

namespace jitney::frontend {
namespace {

constexpr const char* no_identity = "zero-size array to reduction operation which has no identity";

/// The library's own, faster function for a reduction of numbers, or null.
const char* own_reduction(const Ufunc& ufunc) {
  for (const auto& [name, function] : {std::pair{"add", "numpy.sum"},
                                       {"multiply", "numpy.prod"},
                                       {"maximum", "numpy.max"},
                                       {"minimum", "numpy.min"},
                                       {"fmax", "numpy.nanmax"},
                                       {"fmin", "numpy.nanmin"}})
    if (ufunc.name == name) return function;
  return nullptr;
}

/// Here an operand is known only item by item, so the kernel itself must check it.
UfuncLoop checking_each_item(Emitter& e, UfuncLoop loop) {
  if (needs_watching(e, loop)) e.refuse("this method of a ufunc cannot be inside numpy.errstate() with 'raise'");
  if (loop.name != "power" || loop.inputs[1]->kind != Kind::integer) return loop;
  loop.kernel = [unchecked = loop](Emitter& e, Args items) {
    check_operands(e, unchecked, items);
    return unchecked(e, items);
  };
  loop.can_fuse = false;
  return loop;
}

UfuncLoop reducing_loop(Emitter& e, const Ufunc& ufunc, const Value& array, const Value& dtype, const Value& out) {
  LoopRequest request{.inputs = {item_type(array)}, .casting = "unsafe", .is_reduction = true};
  if (ufunc.inputs != 2 || ufunc.outputs != 1) e.refuse("only a ufunc with two inputs and one output can reduce");
  if (dtype.is_given()) request.dtype = as_dtype(e, dtype);
  if (out.is_given()) request.outputs = {item_type(out)};
  return checking_each_item(e, resolve_loop(e, ufunc, request));
}

Value axis_or_first(Emitter& e, const Value& axis) { return axis ? axis : int_value(e.i64(0)); }

/// Without a start, a second accumulator says whether the first item has been seen.
Fold fold_with(Emitter& e, const UfuncLoop& loop, const Value& start) {
  const Type& dtype = loop.outputs[0];
  Fold fold{.dtype = dtype, .start = {start ? start : e.placeholder(dtype)}, .is_ordered = true};
  if (!start) {
    fold.start.push_back({types::boolean(Origin::numpy), {e.i1(false)}});
    fold.finish = [](Emitter&, const Accumulators& state, ir::Value) { return state[0]; };
    fold.empty_error = no_identity;
  }
  fold.step = [loop](Emitter& e, Accumulators state, const Fold::Item& item) {
    const bool has_start = state.size() == 1;
    const ir::Value combines = has_start ? item.is_included : state[1].leaf();
    const Value otherwise = has_start ? state[0] : cast_number(e, item.value, loop.outputs[0]);
    state[0] =
        loop.can_fuse
            ? select_value(e, combines, loop(e, state[0], item.value), otherwise)
            : e.choose(combines, [&] { return loop(e, state[0], item.value); }, [&] { return Value(otherwise); });
    if (!has_start) state[1].leaves = {e.i1(true)};
    return state;
  };
  return fold;
}

bool is_reorderable(Emitter& e, const Ufunc& ufunc) {
  return e.known_integer(evaluate(e, "jitney.core.ufunc_loops.is_reorderable", {&ufunc.object, 1})) == 1;
}

/// The arguments are array, axis, dtype, out, keepdims, initial and where.
Value reduce_method(Emitter& e, const Ufunc& ufunc, Args args) {
  Value array = to_array(e, args[0]);
  const Value axis = args[1] || array.type->rank > 0 ? axis_or_first(e, args[1]) : none_value();
  const bool uses_identity = !args[5].is(Kind::none);
  if (const char* function = own_reduction(ufunc); function && uses_identity && is_number(item_type(array))) {
    Arguments arguments{{array, axis}};
    for (size_t k = 2; const char* name : {"dtype", "out", "keepdims", "initial", "where"})
      if (const Value& given = args[k++]; given.is_given()) arguments.keywords.emplace_back(name, given);
    // The `nan` functions let a NaN in `initial` win, and need no `initial` with `where`.
    const bool differs = args[2].is_given() || (ufunc.name[0] == 'f' && (args[5] || args[6]));
    if (!differs || ufunc.name == "add" || ufunc.name == "multiply") return call_library(e, function, arguments);
  }
  const UfuncLoop loop = reducing_loop(e, ufunc, array, args[2], args[3]);
  const Type& dtype = loop.outputs[0];
  Value start;
  if (args[5].is_given()) {
    start = is_number(dtype) ? fit_number(e, as_plain_number(e, args[5]), dtype) : cast_number(e, args[5], dtype);
  } else if (const Value identity = get_attribute(e, ufunc.object, "identity"); identity.is_given() && uses_identity) {
    start = cast_number(e, identity, dtype);
  }
  const Value where = args[6].is_given() && e.known_integer(args[6]) != 1 ? args[6] : Value{};
  e.check(e.i1(start || !where), "ValueError",
          "this reduction has no identity, so to use a where mask one has to specify 'initial'");
  if (const Array row(array);
      !start && row.rank() == 1 && !axis.is(Kind::tuple) && !e.expressions.contains(row.data.id)) {
    // With the first item as the start, the loop does the same to all others, and may vectorise.
    e.check(e.ne(row.shape[0], e.i64(0)), "ValueError", no_identity);
    start = cast_number(e, row.load(e, Shape{e.i64(0)}), dtype);
    array = section(e, row, e.i64(0), e.i64(1), e.max(e.sub(row.shape[0], e.i64(1)), e.i64(0))).value();
  }
  const Fold fold = fold_with(e, loop, start);
  const bool keeps = constant_flag(e, args[4], "keepdims");
  const Value result = with_axes(e, axis, array.type->rank, [&](Axes axes) {
    e.check(e.i1(axes.size() < 2 || is_reorderable(e, ufunc)), "ValueError",
            "this reduction is not reorderable, so at most one axis may be specified");
    const Value folded = reduce(e, {array, axes, keeps, where}, fold);
    // What may raise must not be put off, as an array expression would be.
    return loop.can_fuse || !folded.is(Kind::array) ? folded : copy_array(e, folded, folded.type->layout).value();
  });
  return deliver(e, result, args[3]);
}

/// Emits the body for the one axis that `accumulate` or `reduceat` works along.
Value along_axis(Emitter& e, const Value& array, const Value& axis, FunctionRef<Value(size_t)> body) {
  if (array.type->rank == 0) e.refuse("cannot accumulate or reduceat on a scalar");
  if (axis.is(Kind::none) && array.type->rank == 1) return body(0);
  return with_axes(e, int_value(as_index(e, axis_or_first(e, axis), "an axis")), array.type->rank,
                   [&](Axes axes) { return body(axes.first()); });
}

Shape replaced(Indexes entries, size_t axis, ir::Value entry) {
  Shape result(entries.begin(), entries.end());
  result[axis] = entry;
  return result;
}

/// The arguments are array, axis, dtype and out.
Value accumulate(Emitter& e, const Ufunc& ufunc, Args args) {
  const Value array = to_array(e, args[0]);
  const UfuncLoop loop = reducing_loop(e, ufunc, array, args[2], args[3]);
  const Value result = along_axis(e, array, args[1], [&](size_t axis) {
    if (loop.can_fuse)
      return scan(e, array, int_value(e.i64(static_cast<int64_t>(axis))), loop.outputs[0], {},
                  [&](const Value& so_far, const Value& item) { return loop(e, so_far, item); });
    const Array totals = copy_array(e, cast_operand(e, array, loop.outputs[0]), array.type->layout);
    const ir::Value steps = e.max(e.sub(totals.shape[axis], e.i64(1)), e.i64(0));
    if (!loop.kernel && loop.inputs[1] == totals.dtype) {
      // As in NumPy, the loop reads what it has just written.
      const ir::Value at = e.i64(static_cast<int64_t>(axis));
      const Array later = section(e, totals, at, e.i64(1), steps);
      run_inner_loop(e, loop, later.shape, std::array{section(e, totals, at, e.i64(0), steps), later, later});
      return totals.value();
    }
    for_each_index(e, replaced(totals.shape, axis, steps), totals.layout, [&](Indexes before) {
      const Shape here = replaced(before, axis, e.add(before[axis], e.i64(1)));
      totals.store(e, here, loop(e, totals.load(e, before), totals.load(e, here)));
    });
    return totals.value();
  });
  return deliver(e, result, args[3]);
}

/// The arguments are array, indices, axis, dtype and out.
Value reduce_at(Emitter& e, const Ufunc& ufunc, Args args) {
  const Value array = to_array(e, args[0]);
  const Array items(array);
  const Array starts(to_array(e, args[1]));
  if (starts.rank() != 1 || !is_integral(starts.dtype)) e.refuse("the indices of reduceat must be a row of integers");
  const UfuncLoop loop = reducing_loop(e, ufunc, array, args[3], args[4]);
  const ir::Value count = starts.shape[0];
  auto start_of = [&](ir::Value k) { return as_index(e, starts.load(e, {&k, 1})); };
  const Value result = along_axis(e, array, args[2], [&](size_t axis) {
    const ir::Value extent = items.shape[axis];
    e.for_range(count, [&](ir::Value k) {
      const ir::Value start = start_of(k);
      e.check(e.emit(ir::Op::ult, {start, extent}), "IndexError", "index {0} out-of-bounds in reduceat [0, {1})",
              {start, extent});
    });
    const Array totals = allocate_array(e, loop.outputs[0], replaced(items.shape, axis, count));
    for_each_index(e, totals.shape, Layout::c, [&](Indexes place) {
      const ir::Value next = e.add(place[axis], e.i64(1));
      const ir::Value stop = e.select(e.less(next, count), start_of(e.min(next, e.sub(count, e.i64(1)))), extent);
      const ir::Value start = start_of(place[axis]);
      const ir::Value second = e.add(start, e.i64(1));
      Variable total(e, cast_number(e, items.load(e, replaced(place, axis, start)), totals.dtype));
      e.for_range(e.max(e.sub(stop, second), e.i64(0)), [&](ir::Value k) {
        total.set(loop(e, total.get(), items.load(e, replaced(place, axis, e.add(second, k)))).leaves);
      });
      totals.store(e, place, total.get());
    });
    return totals.value();
  });
  return deliver(e, result, args[4]);
}

Value outer(Emitter& e, const Ufunc& ufunc, Arguments arguments) {
  if (ufunc.inputs != 2 || arguments.positional.size() != 2) e.refuse("outer() takes two operands of a binary ufunc");
  Array left(to_array(e, arguments.positional[0]));
  const Value right = to_array(e, arguments.positional[1]);
  if (left.rank() + right.type->rank > max_rank) e.refuse(cat("an array may have at most ", max_rank, " dimensions"));
  left.shape.resize(left.rank() + right.type->rank, e.i64(1));
  left.strides.resize(left.rank(), e.i64(0));
  left.layout = Layout::any;
  arguments.positional = {left.value(), right};
  return try_ufunc(e, ufunc.object, arguments);
}

/// The arguments are a, indices and b.
Value at(Emitter& e, const Ufunc& ufunc, Args args) {
  if (!args[0].is(Kind::array) || ufunc.outputs != 1 || ufunc.inputs != (args[2].is_given() ? 2 : 1))
    e.refuse("at() takes an array, indices and, for a binary ufunc, a second operand");
  const Array array(args[0]);
  const Value values = args[2].is_given() ? to_array(e, args[2]) : Value{};
  LoopRequest request{.inputs = {array.dtype}, .casting = "unsafe"};
  if (values) request.inputs.push_back(item_type(values));
  const UfuncLoop loop = checking_each_item(e, resolve_loop(e, ufunc, request));
  update_items(e, array, args[1], values, [&](Args items) { return cast_number(e, loop(e, items), array.dtype); });
  return none_value();
}

} // namespace

Value call_ufunc_method(Emitter& e, const Ufunc& ufunc, const std::string& name, const Arguments& arguments) {
  auto run = [&](const char* parameters, Value (*method)(Emitter&, const Ufunc&, Args)) {
    const auto bound = [&](Emitter& e, Args args) { return method(e, ufunc, args); };
    return Builtin("ufunc." + name, parameters, bound, false)(e, arguments);
  };
  if (name == "reduce") return run("array, axis=, dtype=, out=, keepdims=, initial=, where=", reduce_method);
  if (name == "accumulate") return run("array, axis=, dtype=, out=", accumulate);
  if (name == "reduceat") return run("array, indices, axis=, dtype=, out=", reduce_at);
  if (name == "at") return run("a, indices, b=", at);
  return name == "outer" ? outer(e, ufunc, arguments) : Value{};
}

} // namespace jitney::frontend
