#include "frontend/arrays/array.h"

#include "frontend/calls.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/family.h"
#include "frontend/numbers/half.h"
#include "frontend/records/record.h"
#include "frontend/strings/string.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

using ir::Op;

/// The axis that is `k`-th from the outermost in memory.
size_t axis_in_memory(size_t k, size_t rank, Layout layout) { return layout == Layout::fortran ? rank - 1 - k : k; }

/// Gives the strides, and leaves the size in bytes in `bytes`.
std::vector<ir::Value> lay_out(Indexes shape, Layout layout, ir::Value& bytes,
                               FunctionRef<ir::Value(ir::Value, ir::Value)> multiply) {
  std::vector<ir::Value> strides(shape.size());
  for (size_t k = shape.size(); k-- > 0;) {
    const size_t axis = axis_in_memory(k, shape.size(), layout);
    strides[axis] = bytes;
    bytes = multiply(shape[axis], bytes);
  }
  return strides;
}

void nest_loops(Emitter& e, Indexes shape, Layout layout, Shape& indexes, size_t depth, FunctionRef<void(Indexes)> body,
                uint16_t flags) {
  if (depth == shape.size()) return body(indexes);
  const size_t axis = axis_in_memory(depth, shape.size(), layout);
  e.for_range(
      shape[axis],
      [&](ir::Value index) {
        indexes[axis] = index;
        nest_loops(e, shape, layout, indexes, depth + 1, body, flags);
      },
      ir::bounded | (depth == 0 && e.options().parallel ? ir::parallel : 0) | (depth + 1 == shape.size() ? flags : 0));
}

} // namespace

Array::Array(const Value& value)
    : dtype(value.type->items[0]), layout(value.type->layout), is_writable(value.type->is_writable),
      owner(value.leaves[0]), data(value.leaves[1]),
      shape(value.leaves.begin() + 2, value.leaves.end() - value.type->rank),
      strides(value.leaves.end() - value.type->rank, value.leaves.end()) {}

Value Array::value() const {
  Value whole{types::array(dtype, rank(), layout, is_writable), {owner, data}};
  whole.leaves.insert(whole.leaves.end(), shape.begin(), shape.end());
  whole.leaves.insert(whole.leaves.end(), strides.begin(), strides.end());
  return whole;
}

ir::Value Array::address(Emitter& e, Indexes indexes) const {
  ir::Value at = data;
  for (size_t k = 0; k < rank(); ++k) {
    const size_t axis = axis_in_memory(k, rank(), layout);
    at = e.offset(at, indexes[axis], strides[axis]);
  }
  return at;
}

Value Array::load(Emitter& e, Indexes indexes) const {
  return load_item(e, is_record(dtype) ? record_with_access(dtype, is_writable) : dtype, address(e, indexes), owner);
}

void Array::store(Emitter& e, Indexes indexes, const Value& item) const {
  // A string does not know how wide its place is.
  store_item(e, dtype->family ? Value{dtype, item.leaves} : item, address(e, indexes), owner);
}

void Array::require_writable(Emitter& e) const {
  e.check(e.i1(is_writable), "ValueError", "assignment destination is read-only");
}

Value load_item(Emitter& e, const Type& dtype, ir::Value address, ir::Value owner) {
  if (Value own = dtype->family ? dtype->family->load(e, dtype, address, owner) : Value{}) return own;
  if (is_half(dtype)) return {dtype, {decode_half(e, e.load(ir::Rep::i16, address, owner))}};
  Value item{dtype};
  for (ir::Rep rep : dtype->leaves)
    item.leaves.push_back(e.load(rep, e.offset(address, std::ssize(item.leaves) * byte_size(rep)), owner));
  return item;
}

void store_item(Emitter& e, const Value& item, ir::Value address, ir::Value owner) {
  if (item.type->family && item.type->family->store(e, item, address, owner)) return;
  if (is_half(item.type)) return e.store(address, owner, encode_half(e, item.leaf()));
  for (int64_t k = 0; ir::Value leaf : item.leaves)
    e.store(e.offset(address, k++ * byte_size(e.rep(leaf))), owner, leaf);
}

ir::Value size_of(Emitter& e, Indexes shape) {
  ir::Value size = e.i64(1);
  for (ir::Value extent : shape) size = e.emit(Op::mul, {size, extent}, ir::exact);
  return known_extent(e, size);
}

std::vector<ir::Value> contiguous_strides(Emitter& e, const Type& dtype, Indexes shape, Layout layout) {
  ir::Value bytes = e.i64(item_size(dtype));
  return lay_out(shape, layout, bytes, [&](ir::Value a, ir::Value b) { return e.mul(a, b); });
}

ir::Value known_extent(Emitter& e, ir::Value length) {
  const ir::Value extent = e.emit(Op::extent, {length});
  if (extent != length) e.function().mark_extent(extent);
  return extent;
}

ir::Value as_extent(Emitter& e, ir::Value length) {
  if (e.function()[length].is_extent) return length;
  e.check(e.emit(Op::ule, {length, e.i64(runtime::max_extent)}), "ValueError",
          "negative dimensions are not allowed, and from 2**48 on the array is too big: got {0}", {length});
  return known_extent(e, length);
}

Shape as_shape(Emitter& e, const Value& shape) {
  Shape extents;
  for (const Value& item : static_items(shape).value_or(std::vector{shape}))
    extents.push_back(as_extent(e, as_index(e, item, "a dimension")));
  if (extents.size() > max_rank) e.refuse(cat("an array may have at most ", max_rank, " dimensions"));
  return extents;
}

Type find_dtype(Emitter& e, const Value& dtype) {
  if (dtype.type == string_type()) e.refuse("the name of a dtype must be known at compile time");
  if (is_number(dtype.type) && dtype.type->origin == Origin::numpy) return dtype.type;
  Value resolved = dtype.is(Kind::text) || dtype.is(Kind::constant) ? evaluate(e, "numpy.dtype", {&dtype, 1}) : dtype;
  if (const auto* fields = dtype.payload<ListDisplay>())
    resolved = evaluate(e, "jitney.lib._tuples.structured_dtype", fields->items);
  return resolved.is(Kind::dtype) ? resolved.type->items[0] : Type{};
}

Type as_dtype(Emitter& e, const Value& dtype, const Type& otherwise) {
  Type found = dtype.is_given() ? find_dtype(e, dtype) : otherwise;
  if (!found) e.refuse(cat(describe(dtype.type), " is not a dtype that compiled code supports"));
  return is_number(found) ? with_origin(found, Origin::numpy) : found;
}

Layout as_layout(Emitter& e, const Value& order, Layout otherwise, Layout like) {
  if (!order.is_given()) return otherwise;
  const std::string text = order.is(Kind::text) ? order.type->text : "";
  if (text == "C" || text == "F") return text == "C" ? Layout::c : Layout::fortran;
  if (text != "A" && text != "K") e.refuse("order must be one of the constants 'C', 'F', 'A' and 'K'");
  return like;
}

Array allocate_array(Emitter& e, const Type& dtype, Shape shape, Layout layout, bool zeroed) {
  Array array;
  array.dtype = dtype;
  array.layout = layout == Layout::any ? Layout::c : layout;
  array.shape = std::move(shape);
  ir::Value bytes = e.i64(item_size(dtype));
  array.strides = lay_out(array.shape, array.layout, bytes, [&](ir::Value a, ir::Value b) {
    if (e.function().as_integer(b).value_or(INT64_MAX) < (1 << 15)) return e.emit(Op::mul, {a, b}, ir::exact);
    return e.emit_raising({.op = Op::mul_checked, .operands = {a, b}},
                          {.name = "ValueError", .message = "array is too big"});
  });
  array.owner =
      e.emit_raising({.op = Op::allocate, .flags = static_cast<uint16_t>(zeroed ? ir::zeroed : 0), .operands = {bytes}},
                     {.name = "MemoryError", .message = "Unable to allocate {0} bytes for an array"});
  array.data = e.emit(Op::buffer_data, {array.owner});
  return array;
}

void for_each_index(Emitter& e, Indexes shape, Layout layout, FunctionRef<void(Indexes)> body, uint16_t flags) {
  Shape indexes(shape.size());
  nest_loops(e, shape, layout, indexes, 0, body, flags);
}

} // namespace jitney::frontend
