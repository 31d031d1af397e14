// `np.fft`, on NumPy's own one-dimensional transforms. Axes need not be constants.

#include "frontend/arrays/axes.h"
#include "frontend/arrays/expression.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/library.h"
#include "frontend/linalg/gufunc.h"
#include "frontend/operations.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

using ir::Op;

enum class Transform : uint8_t { forward, inverse, from_real, to_real };

/// The power of the length that a transform's result is divided by.
enum class Scale : uint8_t { none, root, length };

Scale scale_for(Emitter& e, const Value& norm, bool is_inverse) {
  const std::string mode = !norm.is_given() ? "backward" : norm.is(Kind::text) ? norm.type->text : "";
  if (mode == "ortho") return Scale::root;
  if (mode != "backward" && mode != "forward")
    e.refuse("norm must be one of the constants 'backward', 'ortho' and 'forward'");
  return (mode == "backward") == is_inverse ? Scale::length : Scale::none;
}

Value factor_for(Emitter& e, Scale scale, ir::Value length, const Type& real) {
  const ir::Value count = cast_number(e, int_value(length), real).leaf();
  const ir::Value one = e.real_like(count, 1);
  if (scale == Scale::none) return {real, {one}};
  return {real, {e.emit(Op::fdiv, {one, scale == Scale::root ? e.emit(Op::sqrt, {count}) : count})}};
}

/// Swaps the axis with the last one.
Array with_axis_last(Emitter& e, Array array, ir::Value axis) {
  for (Shape* entries : {&array.shape, &array.strides}) {
    const ir::Value moved = entry_at(e, *entries, axis);
    *entries = with_entry(e, *entries, axis, entries->back());
    entries->back() = moved;
  }
  return array;
}

/// The number of points that a transform of this many items has by default.
ir::Value natural_length(Emitter& e, Transform kind, ir::Value extent) {
  return kind == Transform::to_real ? e.mul(e.sub(extent, e.i64(1)), e.i64(2)) : extent;
}

/// `axis` is checked. `length` is absent for the natural one.
Value transform(Emitter& e, const Value& array, Transform kind, ir::Value length, ir::Value axis, Scale scale) {
  const Type item = item_type_of(array);
  if (kind == Transform::from_real && item->kind == Kind::complex)
    e.refuse(cat("this transform needs real input, not ", describe(array.type)), "Use np.fft.fft, or take its .real.");
  const Type complex = is_integral(item) ? types::complex(128) : promote(item, types::complex(64));
  const Type real = part_type(complex);
  const Array input = with_dtype(e, array, kind == Transform::from_real ? real : complex);
  const ir::Value extent = entry_at(e, input.shape, axis);
  const bool may_be_all_padding = bool(length);
  if (!length) length = natural_length(e, kind, extent);
  e.check(e.less(e.i64(0), length), "ValueError", "Invalid number of FFT data points ({0}) specified.", {length});
  length = as_extent(e, length);

  const ir::Value kept = kind == Transform::from_real ? e.add(e.emit(Op::lshr, {length, e.i64(1)}), e.i64(1)) : length;
  Shape shape = with_entry(e, input.shape, axis, kept);
  for (ir::Value& each : shape) each = known_extent(e, each);
  const Array output = allocate_array(e, kind == Transform::to_real ? real : complex, shape, array.type->layout,
                                      may_be_all_padding && kind == Transform::to_real);
  const std::vector<Array> operands{with_axis_last(e, input, axis),
                                    scalar_operand(e, factor_for(e, scale, length, real)),
                                    with_axis_last(e, output, axis)};
  auto run_if = [&](ir::Value condition, const char* loop) {
    e.when(condition, [&] {
      run_gufunc(e, {.name = cat("numpy.fft._pocketfft_umath.", loop), .signature = "n,->m", .uses_blas = false},
                 operands);
    });
  };
  if (kind == Transform::from_real) {
    const ir::Value is_even = e.eq(e.both(length, e.i64(1)), e.i64(0));
    run_if(is_even, "rfft_n_even");
    run_if(e.negate(is_even), "rfft_n_odd");
  } else if (kind == Transform::to_real) {
    // That loop reads a first item even if there is none.
    run_if(e.ne(extent, e.i64(0)), "irfft");
  } else {
    run_if(e.i1(true), kind == Transform::forward ? "fft" : "ifft");
  }
  return kind == Transform::to_real && item == types::floating(16) ? converted(e, output.value(), item)
                                                                   : output.value();
}

bool is_inverse(Transform kind) { return kind == Transform::inverse || kind == Transform::to_real; }

/// Absent unless it has an axis.
Value array_operand(Emitter& e, const Value& given) {
  const Value array = numeric_operand(e, given);
  return array && array.type->rank > 0 ? array : Value{};
}

/// The transforms of a Hermitian signal are the real ones in the other direction, conjugated.
Value along_one_axis(Emitter& e, Args args, Transform kind, bool is_hermitian) {
  Value array = array_operand(e, args[0]);
  if (!array) return {};
  auto conjugate = [&](const Value& value) { return call_library(e, "numpy.conjugate", {{value}}); };
  const ir::Value axis = axis_position(e, args[2] ? args[2] : int_value(e.i64(-1)), array.type->rank);
  if (is_hermitian && kind == Transform::to_real) array = conjugate(array);
  const Value result = transform(e, array, kind, args[1].is_given() ? as_index(e, args[1], "n") : ir::Value{}, axis,
                                 scale_for(e, args[3], is_inverse(kind) != is_hermitian));
  return deliver_safely(e, is_hermitian && kind == Transform::from_real ? conjugate(result) : result, args[4]);
}

std::vector<Value> items_of(Emitter& e, const Value& sequence, const char* name) {
  const std::optional<std::vector<Value>> items = static_items(sequence);
  if (!items) e.refuse(cat(name, " must be a tuple, or a list that is written out, not ", describe(sequence.type)));
  return *items;
}

/// The given axes, or else the last `count`.
Shape checked_axes(Emitter& e, const Value& axes, size_t count, size_t rank) {
  Shape found;
  if (axes.is_given())
    for (const Value& axis : is_integral(axes.type) ? std::vector{axes} : items_of(e, axes, "axes"))
      found.push_back(axis_position(e, axis, rank));
  else
    for (; count > 0; --count) found.push_back(axis_position(e, int_value(e.i64(-static_cast<int64_t>(count))), rank));
  return found;
}

/// By default, `is_planar` takes the last two axes. Only the last of the axes has real items on one side.
Value along_several_axes(Emitter& e, Args args, Transform kind, bool is_planar) {
  Value array = array_operand(e, args[0]);
  if (!array) return {};
  const Shape shape = shape_of(array);
  const std::vector<Value> sizes = args[1].is_given() ? items_of(e, args[1], "s") : std::vector<Value>{};
  const size_t count = is_planar && !args[2] ? 2 : args[1].is_given() ? sizes.size() : shape.size();
  const Shape axes = checked_axes(e, args[2], count, shape.size());
  if (axes.empty() || (args[1].is_given() && sizes.size() != axes.size()))
    e.refuse("a transform needs at least one axis, and as many lengths in s as axes");
  for (size_t step = 0; step < axes.size(); ++step) {
    const size_t k = kind == Transform::to_real ? step : axes.size() - 1 - step;
    const Transform own = k + 1 == axes.size() ? kind : is_inverse(kind) ? Transform::inverse : Transform::forward;
    ir::Value length = natural_length(e, own, entry_at(e, shape, axes[k]));
    if (!sizes.empty()) {
      const ir::Value size = as_index(e, sizes[k], "a length");
      length = e.select(e.eq(size, e.i64(-1)), entry_at(e, shape, axes[k]), size);
    }
    array = transform(e, array, own, length, axes[k], scale_for(e, args[3], is_inverse(kind)));
  }
  return deliver_safely(e, array, args[4]);
}

Value shifted(Emitter& e, Args args, bool is_inverse) {
  const Value array = array_operand(e, args[0]);
  if (!array) return {};
  const Shape shape = shape_of(array);
  const Shape axes = checked_axes(e, args[1], shape.size(), shape.size());
  if (axes.empty()) return call_library(e, "numpy.copy", {{array}});
  Shape shifts;
  for (const ir::Value axis : axes) {
    const ir::Value half = e.emit(Op::lshr, {entry_at(e, shape, axis), e.i64(1)});
    shifts.push_back(is_inverse ? e.sub(e.i64(0), half) : half);
  }
  return call_library(e, "numpy.roll", {{array, int_tuple_value(shifts), int_tuple_value(axes)}});
}

Value frequencies(Emitter& e, Args args, bool is_one_sided) {
  const ir::Value count = as_index(e, args[0], "n");
  const ir::Value length = as_double(e, int_value(count));
  const ir::Value duration = args[1] ? e.emit(Op::fmul, {length, as_double(e, args[1])}) : length;
  e.check(e.emit(Op::fne, {duration, e.real_like(duration, 0)}), "ZeroDivisionError", "float division by zero");
  const ir::Value step = e.emit(Op::fdiv, {e.real_like(duration, 1), duration});
  const ir::Value half = e.emit(Op::ashr, {count, e.i64(1)});
  const ir::Value extent = as_extent(e, is_one_sided ? e.max(e.add(half, e.i64(1)), e.i64(0)) : count);
  return map(e, types::float64(), {extent}, {}, [=](Emitter& e, Indexes indexes) {
    const ir::Value is_positive = is_one_sided ? e.i1(true) : e.less(indexes[0], e.sub(count, half));
    const ir::Value harmonic = e.select(is_positive, indexes[0], e.sub(indexes[0], count));
    return Value{types::float64(), {e.emit(Op::fmul, {as_double(e, int_value(harmonic)), step})}};
  });
}

const LibraryPart fft([](Library& library) {
  using enum Transform;
  const char* one_axis = "a, n=, axis=, norm=, out=";
  for (const auto& [name, transform] :
       {std::pair{"fft", forward}, {"ifft", inverse}, {"rfft", from_real}, {"irfft", to_real}}) {
    library.add(cat("numpy.fft.", name), one_axis,
                [kind = transform](Emitter& e, Args args) { return along_one_axis(e, args, kind, false); });
    for (const bool is_planar : {true, false})
      library.add(cat("numpy.fft.", name, is_planar ? "2" : "n"),
                  "a, s=, axes=, norm=, out=", [kind = transform, is_planar](Emitter& e, Args args) {
                    return along_several_axes(e, args, kind, is_planar);
                  });
  }
  library.add("numpy.fft.hfft", one_axis, [](Emitter& e, Args args) { return along_one_axis(e, args, to_real, true); });
  library.add("numpy.fft.ihfft", one_axis,
              [](Emitter& e, Args args) { return along_one_axis(e, args, from_real, true); });
  library.add("numpy.fft.fftshift", "x, axes=", [](Emitter& e, Args args) { return shifted(e, args, false); });
  library.add("numpy.fft.ifftshift", "x, axes=", [](Emitter& e, Args args) { return shifted(e, args, true); });
  library.add("numpy.fft.fftfreq", "n, d=", [](Emitter& e, Args args) { return frequencies(e, args, false); });
  library.add("numpy.fft.rfftfreq", "n, d=", [](Emitter& e, Args args) { return frequencies(e, args, true); });
});

} // namespace
} // namespace jitney::frontend
