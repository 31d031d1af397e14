// The same bytes under another shape or dtype.

#include "frontend/arrays/reshaping.h"

#include "frontend/arrays/copying.h"
#include "frontend/arrays/creation.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/operations.h"
#include "frontend/strings/natives.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

using ir::Op;

bool has_layout(const Array& array, Layout layout) {
  return array.layout == layout || array.rank() == 0 || (array.rank() == 1 && array.layout != Layout::any);
}

Array packed_as(Emitter& e, Array array, const Shape& shape, Layout layout) {
  array.shape = shape;
  array.strides = contiguous_strides(e, array.dtype, shape, layout);
  array.layout = layout;
  return array;
}

/// Here the order decides the result's values, so it must not be guessed from a type that leaves it open.
Layout reading_order(Emitter& e, const Value& order, const Value& array) {
  const Layout layout = as_layout(e, order, Layout::c, array.type->rank <= 1 ? Layout::c : array.type->layout);
  if (layout == Layout::any) e.refuse("order must be 'C' or 'F' for an array that may not be contiguous");
  return layout;
}

/// Works out the one dimension that may be negative.
Shape resolve_shape(Emitter& e, const Value& wanted, ir::Value size) {
  constexpr const char* mismatch = "cannot reshape array of size {0} into that shape";
  Shape shape;
  std::vector<ir::Value> is_open;
  ir::Value any_open = e.i1(false);
  ir::Value given = e.i64(1);
  for (const Value& item : static_items(wanted).value_or(std::vector{wanted})) {
    const ir::Value length = shape.emplace_back(as_index(e, item, "a dimension"));
    const ir::Value open =
        is_open.emplace_back(e.function()[length].is_extent ? e.i1(false) : e.less(length, e.i64(0)));
    e.check(e.negate(e.both(any_open, open)), "ValueError", "can only specify one unknown dimension");
    any_open = e.either(any_open, open);
    given = e.emit_raising({.op = Op::mul_checked, .operands = {given, e.select(open, e.i64(1), length)}},
                           {.name = "ValueError", .message = "array is too big"});
  }
  if (shape.size() > max_rank) e.refuse(cat("an array may have at most ", max_rank, " dimensions"));
  const ir::Value missing = any_open == e.i1(false) ? e.i64(1)
                            : given == e.i64(1)     ? size
                                                    : e.emit(Op::udiv, {size, e.max(given, e.i64(1))});
  e.check(e.select(any_open, e.both(e.ne(given, e.i64(0)), e.eq(e.mul(given, missing), size)), e.eq(given, size)),
          "ValueError", mismatch, {size});
  for (size_t k = 0; k < shape.size(); ++k)
    shape[k] =
        is_open[k] == e.i1(true) ? known_extent(e, missing) : as_extent(e, e.select(is_open[k], missing, shape[k]));
  return shape;
}

Value reshape(Emitter& e, const Value& array, const Value& shape, const Value& order, const Value& copy) {
  if (order.is(Kind::text) && order.type->text != "C" && order.type->text != "F")
    e.refuse("reshape() takes order='C' or order='F'");
  if (copy.is_given() && e.known_integer(copy) != 1) e.refuse("reshape() takes copy=None or copy=True");
  const Layout layout = as_layout(e, order, Layout::c);
  const Shape resolved = resolve_shape(e, shape, size_of(e, Array(array).shape));
  return reshaped(e, copy.is_given() ? duplicate(e, array, layout).value() : array, resolved, layout);
}

constexpr const char* same_size_for_0d =
    "Changing the dtype of a 0d array is only supported if the itemsize is unchanged";

Value view_as(Emitter& e, Args args) {
  Array view(args[0]);
  const int64_t old_size = item_size(view.dtype);
  view.dtype = as_dtype(e, args[1], view.dtype);
  const int64_t size = item_size(view.dtype);
  if (size == old_size) return view.value();
  e.check(e.i1(view.rank() > 0), "ValueError", same_size_for_0d);
  if (view.rank() == 0) return view.value();
  if (size == 0) e.refuse("cannot view an array as items of size zero");
  const ir::Value length = view.shape.back();
  e.check(e.either(e.eq(view.strides.back(), e.i64(old_size)),
                   e.either(e.eq(length, e.i64(1)), e.eq(size_of(e, view.shape), e.i64(0)))),
          "ValueError", "To change to a dtype of a different size, the last axis must be contiguous");
  const ir::Value bytes = e.mul(length, e.i64(old_size));
  if (size < old_size)
    e.check(e.i1(old_size % size == 0), "ValueError",
            "When changing to a smaller dtype, its size must be a divisor of the size of original dtype");
  else
    e.check(e.eq(e.emit(Op::urem, {bytes, e.i64(size)}), e.i64(0)), "ValueError",
            "When changing to a larger dtype, its size must be a divisor of the total size in bytes of the last axis "
            "of the array.");
  view.shape.back() = as_extent(e, e.emit(Op::udiv, {bytes, e.i64(size)}));
  view.strides.back() = e.i64(size);
  if (view.layout == Layout::fortran) view.layout = Layout::any;
  return view.value();
}

Value bytes_of(Emitter& e, const Value& buffer) {
  Array bytes;
  if (buffer.is(Kind::array)) {
    bytes = Array(buffer);
    e.check(is_contiguous(e, bytes, Layout::c), "ValueError", "ndarray is not C-contiguous");
  } else {
    bytes.owner = buffer.leaf();
    bytes.data = string_data(e, buffer);
    bytes.is_writable = buffer.type == bytearray_type();
  }
  const ir::Value size =
      bytes.dtype ? e.mul(size_of(e, bytes.shape), e.i64(item_size(bytes.dtype))) : string_length(e, buffer);
  bytes.dtype = types::integer(8, false);
  return packed_as(e, bytes, {as_extent(e, size)}, Layout::c).value();
}

Value frombuffer(Emitter& e, Args args) {
  if (!args[0].is(Kind::array) && !is_binary(args[0].type)) return {};
  if (bytearray_family().has(args[0].type))
    e.check_native(e.call_native("pin_bytearray", ir::Rep::i1, {args[0].leaf()}));
  Array view(bytes_of(e, args[0]));
  view.dtype = as_dtype(e, args[1]);
  if (item_size(view.dtype) == 0) e.refuse("itemsize cannot be zero");
  const ir::Value size = e.i64(item_size(view.dtype));
  const ir::Value count = args[2] ? as_index(e, args[2], "count") : e.i64(-1);
  const ir::Value offset = args[3] ? as_index(e, args[3], "offset") : e.i64(0);
  e.check(e.emit(Op::ule, {offset, view.shape[0]}), "ValueError",
          "offset must be non-negative and no greater than buffer length ({0})", {view.shape[0]});
  const ir::Value rest = e.sub(view.shape[0], offset);
  const ir::Value available = e.emit(Op::udiv, {rest, size});
  e.check(e.either(e.at_most(e.i64(0), count), e.eq(e.mul(available, size), rest)), "ValueError",
          "buffer size must be a multiple of element size");
  e.check(e.at_most(count, available), "ValueError", "buffer is smaller than requested size");
  view.data = e.offset(view.data, offset, e.i64(1));
  return packed_as(e, view, {known_extent(e, e.select(e.less(count, e.i64(0)), available, count))}, Layout::c).value();
}

Value tobytes(Emitter& e, Args args) {
  const Array bytes(bytes_of(e, raveled(e, args[0], reading_order(e, args[1], args[0]))));
  return call_for_reference(e, "bytes_from_memory", bytes_type(), {bytes.data, bytes.shape[0]}, {&bytes.owner, 1});
}

Value make_contiguous(Emitter& e, Args args, Layout layout) {
  const Type dtype = as_dtype(e, args[1], args[0].type->items[0]);
  const Value array = args[0].type->rank == 0 ? raveled(e, args[0]) : args[0];
  if (dtype == array.type->items[0]) return in_layout(e, array, layout).value();
  return call_method(e, array, "astype", {{{types::dtype(dtype)}, {types::text(layout == Layout::c ? "C" : "F")}}});
}

const LibraryPart reshaping([](Library& library) {
  add_array_function(library, "reshape", "a, shape, order=, *, copy=", [](Emitter& e, Args args) {
    return reshape(e, args[0], args[1], args[2], args[3]);
  });
  library.add("ndarray.reshape", "self, *shape, order=, copy=", [](Emitter& e, Args args) {
    const std::vector<Value> given = args[3].items();
    return given.empty() ? Value{} : reshape(e, args[0], given.size() == 1 ? given[0] : args[3], args[1], args[2]);
  });
  add_array_method(library, "ravel", "a, order=", [](Emitter& e, Args args) {
    return raveled(e, args[0], reading_order(e, args[1], args[0]));
  });
  library.add("ndarray.flatten", "self, order=", [](Emitter& e, Args args) {
    const Layout order = reading_order(e, args[1], args[0]);
    return raveled(e, duplicate(e, args[0], order).value(), order);
  });
  library.add("ndarray.view", "self, dtype=", view_as);
  library.add("numpy.frombuffer", "buffer, dtype=, count=, offset=", frombuffer);
  library.add("ndarray.tobytes", "self, order=", tobytes);
  library.add("number.view", "self, dtype", [](Emitter& e, Args args) {
    const Type dtype = as_dtype(e, args[1]);
    if (item_size(dtype) != item_size(args[0].type)) e.refuse(same_size_for_0d);
    const ir::Value bytes = e.stack_slot(item_size(dtype));
    store_item(e, args[0], bytes, e.zero(ir::Rep::ref));
    return load_item(e, dtype, bytes, e.zero(ir::Rep::ref));
  });
  add_array_function(library, "ascontiguousarray",
                     "a, dtype=", [](Emitter& e, Args args) { return make_contiguous(e, args, Layout::c); });
  add_array_function(library, "asfortranarray",
                     "a, dtype=", [](Emitter& e, Args args) { return make_contiguous(e, args, Layout::fortran); });
});

} // namespace

ir::Value is_contiguous(Emitter& e, const Array& array, Layout layout) {
  if (has_layout(array, layout)) return e.i1(true);
  const std::vector<ir::Value> packed = contiguous_strides(e, array.dtype, array.shape, layout);
  ir::Value matches = e.i1(true);
  for (size_t k = 0; k < array.rank(); ++k)
    matches = e.both(matches, e.either(e.eq(array.strides[k], packed[k]), e.eq(array.shape[k], e.i64(1))));
  return e.either(matches, e.eq(size_of(e, array.shape), e.i64(0)));
}

Array in_layout(Emitter& e, const Value& value, Layout layout) {
  Array array(value);
  if (has_layout(array, layout)) return array;
  return Array(e.choose(
      is_contiguous(e, array, layout), [&] { return packed_as(e, array, array.shape, layout).value(); },
      [&] { return duplicate(e, value, layout).value(); }));
}

Value raveled(Emitter& e, const Value& array, Layout order) {
  const Array packed = in_layout(e, array, order);
  return packed.rank() == 1 ? packed.value() : packed_as(e, packed, {size_of(e, packed.shape)}, Layout::c).value();
}

Value reshaped(Emitter& e, const Value& value, const Shape& shape, Layout order) {
  Array array(value);
  if (array.shape == shape) return value;
  if (has_layout(array, order) || shape.empty()) return packed_as(e, array, shape, order).value();
  Array view = array;
  view.shape = shape;
  view.layout = Layout::any;
  if (array.rank() == 1) {
    view.strides = contiguous_strides(e, types::integer(8, false), shape, order);
    for (ir::Value& stride : view.strides) stride = e.mul(stride, array.strides[0]);
    return view.value();
  }
  // The native function works in C order.
  auto axis_at = [&](size_t k, size_t rank) { return order == Layout::c ? k : rank - 1 - k; };
  std::vector<ir::Value> entries;
  for (const Array* each : {&array, &view})
    for (size_t k = 0; k < each->rank(); ++k) {
      const size_t axis = axis_at(k, each->rank());
      entries.insert(entries.end(), {each->shape[axis], each == &array ? array.strides[axis] : e.i64(0)});
    }
  const ir::Value table = stack_table(e, entries);
  const ir::Value can_view = e.call_native("find_reshaped_strides", ir::Rep::i1,
                                           {table, e.i64(std::ssize(array.shape)), e.i64(std::ssize(shape))});
  view.strides.resize(shape.size());
  for (size_t k = 0; k < shape.size(); ++k)
    view.strides[axis_at(k, shape.size())] = table_entry(e, table, (2 * (array.rank() + k)) + 1);
  return e.choose(
      can_view, [&] { return view.value(); },
      [&] { return packed_as(e, duplicate(e, value, order), shape, order).value(); });
}

} // namespace jitney::frontend
