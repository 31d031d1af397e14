// Storing an array, an expression or a number into an array that it may overlap.

#include "frontend/arrays/copying.h"
#include "frontend/arrays/items.h"
#include "frontend/conversion.h"
#include "frontend/cuda/device.h"
#include "frontend/displays.h"
#include "frontend/operations.h"
#include "frontend/records/record.h"
#include "ir/analysis.h"
#include "support/text.h"

#include <array>

namespace jitney::frontend {
namespace {

using ir::Op;
using ir::Rep;

struct Span {
  ir::Value begin, end;
};

/// Arbitrary for an empty array, where nothing depends on it.
Span bytes_spanned(Emitter& e, const Array& array) {
  ir::Value begin = e.convert(Op::bitcast, array.data, Rep::i64);
  ir::Value end = e.add(begin, e.i64(item_size(array.dtype)));
  for (size_t axis = 0; axis < array.rank(); ++axis) {
    const ir::Value reach = e.mul(e.sub(array.shape[axis], e.i64(1)), array.strides[axis]);
    if (array.layout == Layout::any) begin = e.add(begin, e.min(reach, e.i64(0)));
    end = e.add(end, array.layout == Layout::any ? e.max(reach, e.i64(0)) : reach);
  }
  return {begin, end};
}

ir::Value is_same_view(Emitter& e, const Array& a, const Array& b) {
  if (a.rank() != b.rank() || a.dtype != b.dtype) return e.i1(false);
  ir::Value same = e.eq(a.data, b.data);
  for (size_t axis = 0; axis < a.rank(); ++axis)
    same = e.both(same, e.both(e.eq(a.shape[axis], b.shape[axis]), e.eq(a.strides[axis], b.strides[axis])));
  return same;
}

/// Two columns of a table span the same memory, and share none of it.
ir::Value are_interleaved(Emitter& e, const Array& a, const Array& b) {
  if (a.rank() != 1 || b.rank() != 1 || a.strides != b.strides || a.layout != Layout::any) return e.i1(false);
  auto start_of = [&](const Array& array) { return e.convert(Op::bitcast, array.data, Rep::i64); };
  const ir::Value gap = e.emit(Op::abs, {e.sub(start_of(a), start_of(b))});
  const ir::Value size = e.i64(std::max(item_size(a.dtype), item_size(b.dtype)));
  return e.both(e.at_most(size, gap), e.at_most(e.add(gap, size), e.emit(Op::abs, {a.strides[0]})));
}

void copy_back(Emitter& e, const Array& target, const Array& spare) {
  // The bytes between a record's fields are not the target's to change.
  if (is_record(target.dtype))
    return for_each_index(e, target.shape, target.layout, [&](Indexes at) { target.store(e, at, spare.load(e, at)); });
  const ir::Value table = e.stack_slot(static_cast<int64_t>(2 * sizeof(int64_t) * target.rank()));
  for (size_t k = 0; k < target.rank(); ++k) {
    const size_t axis = spare.layout == Layout::fortran ? target.rank() - 1 - k : k;
    const ir::Value entry = e.offset(table, static_cast<int64_t>(2 * sizeof(int64_t) * k));
    e.store(entry, e.zero(Rep::ref), target.shape[axis]);
    e.store(e.offset(entry, sizeof(int64_t)), e.zero(Rep::ref), target.strides[axis]);
  }
  e.call_native("scatter_items", {},
                {target.data, spare.data, table, e.i64(std::ssize(target.shape)), e.i64(item_size(target.dtype))},
                ir::reads | ir::writes, std::array{target.owner, spare.owner});
}

/// Drops leading dimensions that the target lacks, which NumPy allows if they are 1.
Value without_leading_axes(Emitter& e, const Value& source, size_t rank) {
  if (!source.is(Kind::array) || source.type->rank <= rank) return source;
  Array view(source);
  const auto extra = static_cast<ptrdiff_t>(view.rank() - rank);
  for (ir::Value extent : std::span(view.shape).first(extra))
    e.check(e.eq(extent, e.i64(1)), "ValueError",
            "could not broadcast input array: it has more dimensions than the target");
  view.shape.erase(view.shape.begin(), view.shape.begin() + extra);
  view.strides.erase(view.strides.begin(), view.strides.begin() + extra);
  return view.value();
}

Value as_source(Emitter& e, const Type& dtype, const Value& given) {
  Value source = given.is(Kind::enumeration) ? given.items()[0] : given;
  if (Value item = fit_item(e, source, dtype)) return item;
  if (!source.is(Kind::array)) return call_library(e, "numpy.array", {{source, {types::dtype(dtype)}}});
  if (source.type->items[0]->kind == Kind::complex && dtype->kind != Kind::complex)
    e.refuse(cat("cannot assign ", describe(source.type), " to an array of ", describe(dtype)),
             "Take its .real, .imag or abs().");
  return source;
}

} // namespace

ir::Value interferes(Emitter& e, const Array& target, const Source& source) {
  if (!ir::may_share_memory(e.function(), target.owner, source.view.owner)) return e.i1(false);
  const bool is_on_device = cuda::device_of(e) != nullptr;
  if (target.owner != source.view.owner && !is_on_device)
    return e.emit(Op::owners_overlap, {target.owner, source.view.owner});
  const Span written = bytes_spanned(e, target);
  const Span read = bytes_spanned(e, source.view);
  const ir::Value overlap =
      e.both(e.both(e.emit(Op::ult, {written.begin, read.end}), e.emit(Op::ult, {read.begin, written.end})),
             e.negate(are_interleaved(e, target, source.view)));
  const ir::Value harm =
      source.is_pointwise ? e.both(overlap, e.negate(is_same_view(e, target, source.view))) : overlap;
  if (!is_on_device) return harm;
  e.check_limit(e.either(e.negate(harm), e.eq(size_of(e, target.shape), e.i64(0))), "ValueError",
                "a kernel cannot assign between arrays that may overlap, as it has no memory for a copy");
  return e.i1(false);
}

Reader assigned_items(Emitter& e, const Type& dtype, const Shape& shape, const Value& source) {
  const Reader unstretched(e, without_leading_axes(e, as_source(e, dtype, source), shape.size()));
  for (size_t k = 1; k <= unstretched.shape.size(); ++k) {
    const ir::Value from = unstretched.shape.end()[-static_cast<ptrdiff_t>(k)];
    const ir::Value to = shape.end()[-static_cast<ptrdiff_t>(k)];
    e.check(e.either(e.eq(from, to), e.eq(from, e.i64(1))), "ValueError",
            "could not broadcast input array from dimension {0} into dimension {1}", {from, to});
  }
  return unstretched.broadcast_to(e, shape);
}

void assign(Emitter& e, const Array& target, const Value& source) {
  target.require_writable(e);
  const Reader reader = assigned_items(e, target.dtype, target.shape, source);
  ir::Value needs_spare = e.i1(false);
  if (target.rank() > 0)
    for (const Source& read : reader.sources) needs_spare = e.either(needs_spare, interferes(e, target, read));

  // One loop serves both cases: where they overlap, it fills a spare buffer that is then copied into place.
  const Array destination(e.choose(
      e.negate(needs_spare), [&] { return target.value(); },
      [&] {
        Array spare = allocate_array(e, target.dtype, target.shape, target.layout);
        spare.layout = target.layout;
        return spare.value();
      },
      ir::likely));
  for_each_index(
      e, target.shape, target.layout,
      [&](Indexes indexes) { destination.store(e, indexes, cast_item(e, reader(e, indexes), target.dtype)); },
      ir::independent);
  e.when(needs_spare, [&] { copy_back(e, target, destination); });
}

} // namespace jitney::frontend
