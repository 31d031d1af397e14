#include "frontend/reductions/reduce.h"

#include "frontend/conversion.h"
#include "frontend/numbers/arithmetic.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

using ir::Op;

constexpr int64_t block_length = 2048;
/// A fold that may end early is asked after so many bytes of its widest source.
constexpr int64_t settling_bytes = 2048;
/// A block that is stored lies on the stack.
constexpr int64_t stored_block_length = 512;
/// Up to this constant length, a row is not worth storing.
constexpr int64_t short_row = 16;

Layout layout_for(Layout input, size_t rank) { return input == Layout::fortran && rank > 1 ? input : Layout::c; }

size_t innermost_axis(Layout layout, size_t rank) { return layout == Layout::fortran ? 0 : rank - 1; }

ir::Value flat_position(Emitter& e, Indexes shape, Indexes indexes) {
  ir::Value position = e.i64(0);
  for (size_t axis = 0; axis < shape.size(); ++axis) position = e.add(e.mul(position, shape[axis]), indexes[axis]);
  return position;
}

/// Gives the operand's indexes for an index into a block.
using Locate = FunctionRef<Shape(ir::Value index)>;

/// A reduction with its inputs at hand.
struct Folder {
  Fold fold;
  Axes axes;
  /// The operand, then the mask.
  std::vector<Reader> inputs;
  /// The order of the loops.
  Layout layout;

  [[nodiscard]] const Shape& shape() const { return inputs[0].shape; }

  [[nodiscard]] Accumulators step(Emitter& e, const Accumulators& state, Indexes indexes) const {
    return fold.step(e, state, {inputs[0](e, indexes), truth(e, inputs[1](e, indexes)), position(e, indexes)});
  }

  [[nodiscard]] ir::Value position(Emitter& e, Indexes indexes) const {
    return flat_position(e, axes.inside(shape()), axes.inside(indexes));
  }

  [[nodiscard]] Value finish(Emitter& e, const Accumulators& state) const {
    return fold.finish ? fold.finish(e, state, size_of(e, axes.inside(shape()))) : state[0];
  }

  /// One item of the result, with the accumulators in registers.
  [[nodiscard]] Value compute(Emitter& e, Indexes kept) const;
  void for_each_block(Emitter& e, Indexes kept, int64_t most, FunctionRef<void(ir::Value count, Locate)> body) const;
  void fold_in_blocks(Emitter& e, Variable& total, Indexes kept) const;
  void fold_decisive_items(Emitter& e, Variable& total, Indexes kept) const;
  /// The whole result, where the innermost axis is kept: the accumulators are arrays, and take in a row at a time.
  [[nodiscard]] Value compute_by_rows(Emitter& e) const;
};

Value Folder::compute(Emitter& e, Indexes kept) const {
  const Shape extents = axes.inside(shape());
  Variable total(e, tuple_value(fold.start));
  const bool is_short = e.function().as_integer(size_of(e, extents)).value_or(INT64_MAX) <= block_length;
  if ((fold.sums_in_blocks || fold.is_settled) && !is_short) {
    fold_in_blocks(e, total, kept);
  } else if (fold.find_decisive && !extents.empty() &&
             e.function().as_integer(extents[innermost_axis(layout, extents.size())]).value_or(INT64_MAX) > short_row) {
    fold_decisive_items(e, total, kept);
  } else {
    for_each_index(e, extents, layout, [&](Indexes inner) {
      total.set(tuple_value(step(e, total.get().items(), axes.interleave(inner, kept))).leaves);
    });
  }
  return finish(e, total.get().items());
}

/// Cuts the innermost axis into runs of at most so many items, a power of two.
void Folder::for_each_block(Emitter& e, Indexes kept, int64_t most, FunctionRef<void(ir::Value, Locate)> body) const {
  Shape blocks = axes.inside(shape());
  const size_t axis = innermost_axis(layout, blocks.size());
  const ir::Value length = blocks[axis];
  blocks[axis] = e.emit(Op::lshr, {e.emit(Op::add, {length, e.i64(most - 1)}, ir::exact),
                                   e.i64(std::countr_zero(static_cast<uint64_t>(most)))});
  for_each_index(e, blocks, layout, [&](Indexes block) {
    const ir::Value begin = e.emit(Op::mul, {block[axis], e.i64(most)}, ir::exact);
    body(e.min(e.emit(Op::sub, {length, begin}, ir::exact), e.i64(most)), [&](ir::Value index) {
      Shape inner(block.begin(), block.end());
      inner[axis] = e.emit(Op::add, {begin, index}, ir::exact);
      return axes.interleave(inner, kept);
    });
  });
}

void Folder::fold_in_blocks(Emitter& e, Variable& total, Indexes kept) const {
  Label done;
  uint64_t widest = 1;
  for (const Source& source : inputs[0].sources) widest = std::max<uint64_t>(widest, item_size(source.view.dtype));
  const auto settling_length = static_cast<int64_t>(settling_bytes / std::bit_floor(std::min<uint64_t>(widest, 16)));
  for_each_block(e, kept, fold.is_settled ? settling_length : block_length, [&](ir::Value count, Locate locate) {
    Variable part(e, fold.sums_in_blocks ? tuple_value(fold.start) : total.get());
    e.for_range(
        count, [&](ir::Value index) { part.set(tuple_value(step(e, part.get().items(), locate(index))).leaves); },
        ir::bounded);
    Accumulators state = part.get().items();
    if (fold.sums_in_blocks)
      for (size_t k = 0; k < state.size(); ++k)
        state[k] = item_binary(e, BinaryOperator::add, total.get().items()[k], state[k]);
    total.set(tuple_value(state).leaves);
    if (fold.is_settled) e.go_to_if(fold.is_settled(e, state), done);
  });
  e.bind(done);
}

void Folder::fold_decisive_items(Emitter& e, Variable& total, Indexes kept) const {
  for_each_block(e, kept, stored_block_length, [&](ir::Value count, Locate locate) {
    Array row;
    row.dtype = inputs[0].dtype;
    row.layout = Layout::c;
    row.owner = e.zero(ir::Rep::ref);
    row.data = e.stack_slot(stored_block_length * item_size(row.dtype));
    row.shape = {count};
    row.strides = {e.i64(item_size(row.dtype))};
    e.for_range(
        count, [&](ir::Value index) { row.store(e, {&index, 1}, inputs[0](e, locate(index))); },
        ir::bounded | ir::independent);
    const ir::Value found = fold.find_decisive(e, row);
    const Fold::Item item{row.load(e, {&found, 1}), e.i1(true), position(e, locate(found))};
    total.set(tuple_value(fold.step(e, total.get().items(), item)).leaves);
  });
}

Value Folder::compute_by_rows(Emitter& e) const {
  const Shape kept = axes.outside(shape());
  const Layout result_layout = layout_for(layout, kept.size());
  std::vector<Array> rows;
  rows.reserve(fold.start.size());
  for (const Value& start : fold.start) rows.push_back(allocate_array(e, start.type, kept, result_layout));
  auto load = [&](Indexes indexes) {
    Accumulators state;
    for (const Array& row : rows) state.push_back(row.load(e, indexes));
    return state;
  };
  auto store = [&](Indexes indexes, const Accumulators& state) {
    for (size_t k = 0; k < rows.size(); ++k) rows[k].store(e, indexes, state[k]);
  };
  for_each_index(e, kept, result_layout, [&](Indexes indexes) { store(indexes, fold.start); }, ir::independent);
  for_each_index(
      e, shape(), layout,
      [&](Indexes indexes) {
        const Shape place = axes.outside(indexes);
        store(place, step(e, load(place), indexes));
      },
      ir::independent);
  if (!fold.finish) return rows[0].value();
  const Array result = rows[0].dtype == fold.dtype ? rows[0] : allocate_array(e, fold.dtype, kept, result_layout);
  for_each_index(
      e, kept, result_layout, [&](Indexes indexes) { result.store(e, indexes, finish(e, load(indexes))); },
      ir::independent);
  return result.value();
}

Reader mask_reader(Emitter& e, const Value& where, const Shape& shape) {
  const Reader mask(e, where ? as_operand(e, where) : bool_value(e.i1(true)));
  if (mask.dtype->kind != Kind::boolean) e.refuse(cat("where= must hold booleans, not ", describe(mask.dtype)));
  if (mask.shape.size() > shape.size()) e.refuse("where= has more dimensions than the array");
  for (size_t k = 1; k <= mask.shape.size(); ++k) {
    const ir::Value from = mask.shape[mask.shape.size() - k];
    const ir::Value to = shape[shape.size() - k];
    e.check(e.either(e.eq(from, to), e.eq(from, e.i64(1))), "ValueError",
            "where= could not be broadcast from dimension {0} to dimension {1}", {from, to});
  }
  return mask.broadcast_to(e, shape);
}

/// A new, contiguous array under another shape of the same size.
Value reshaped(Emitter& e, Array array, Shape shape, Layout layout) {
  array.layout = layout_for(layout, shape.size());
  array.strides = contiguous_strides(e, array.dtype, shape, array.layout);
  array.shape = std::move(shape);
  return array.value();
}

void scan_along(Emitter& e, const Reader& items, Axes axes, const Array& result, const Value& identity,
                Combine combine) {
  const Shape extents = axes.inside(items.shape);
  auto next = [&](const Value& so_far, Indexes indexes, bool began_with_identity) {
    const Value given = items(e, indexes);
    const Value item = given.type == result.dtype ? given : cast_number(e, given, result.dtype);
    const ir::Value is_first = e.eq(flat_position(e, extents, axes.inside(indexes)), e.i64(0));
    const Value total = select_value(e, began_with_identity ? e.i1(false) : is_first, item, combine(so_far, item));
    result.store(e, indexes, total);
    return total;
  };
  if (items.shape.empty() || axes.has(innermost_axis(result.layout, result.rank()))) {
    for_each_index(e, axes.outside(items.shape), result.layout, [&](Indexes kept) {
      Variable so_far(e, identity ? identity : e.placeholder(result.dtype));
      for_each_index(e, extents, Layout::c, [&](Indexes inner) {
        so_far.set(next(so_far.get(), axes.interleave(inner, kept), bool(identity)).leaves);
      });
    });
    return;
  }
  for_each_index(
      e, items.shape, result.layout,
      [&](Indexes indexes) {
        Shape before(indexes.begin(), indexes.end());
        before[axes.first()] = e.max(e.sub(before[axes.first()], e.i64(1)), e.i64(0));
        next(result.load(e, before), indexes, false);
      },
      ir::independent);
}

} // namespace

Value reduce(Emitter& e, const Reduction& reduction, const Fold& fold) {
  // The keys of the caller's later expressions must not depend on which loops are emitted here.
  const uint64_t key = e.next_key();
  const ContextScope scope(e);
  e.context.key = key;

  const Axes axes = reduction.axes;
  const Reader items(e, reduction.operand);
  const size_t rank = items.shape.size();
  const Layout layout = fold.is_ordered && axes.size() > 1 ? Layout::c : layout_for(items.layout, rank);
  const auto folder =
      std::make_shared<const Folder>(Folder{fold, axes, {items, mask_reader(e, reduction.where, items.shape)}, layout});
  if (!fold.empty_error.empty())
    e.check(e.ne(size_of(e, axes.inside(items.shape)), e.i64(0)), "ValueError", fold.empty_error);

  const Shape kept = axes.outside(items.shape);
  if (rank == 0 || (kept.empty() && !reduction.keeps_dimensions)) return folder->compute(e, {});
  const Layout result_layout = layout_for(layout, kept.size());
  Value result;
  if (!axes.has(innermost_axis(layout, rank))) {
    result = Folder{fold.in_memory ? *fold.in_memory : fold, axes, folder->inputs, layout}.compute_by_rows(e);
  } else if (reduction.keeps_dimensions) {
    // It is about to be broadcast, so it would need a buffer anyway.
    const Array array = allocate_array(e, fold.dtype, kept, result_layout);
    for_each_index(e, kept, result_layout,
                   [&](Indexes indexes) { array.store(e, indexes, folder->compute(e, indexes)); });
    result = array.value();
  } else {
    result = map(e, fold.dtype, kept, folder->inputs,
                 [folder](Emitter& e, Indexes indexes) { return folder->compute(e, indexes); },
                 {.layout = result_layout, .cost = dear, .is_pointwise = false});
  }
  if (!reduction.keeps_dimensions) return result;
  return reshaped(e, Array(result), axes.interleave(Shape(axes.size(), e.i64(1)), kept), layout);
}

Value scan(Emitter& e, const Value& operand, const Value& axis, const Type& dtype, const Value& identity,
           Combine combine) {
  const Reader items(e, operand);
  const size_t rank = items.shape.size();
  if (axis.is_given()) as_index(e, axis, "an axis");
  const bool is_flat = !axis.is_given() || rank == 0;
  const Array result = allocate_array(e, dtype, items.shape, is_flat ? Layout::c : layout_for(items.layout, rank));
  with_axes(e, axis, rank, [&](Axes axes) {
    scan_along(e, items, axes, result, identity, combine);
    return none_value();
  });
  return is_flat ? reshaped(e, result, {size_of(e, items.shape)}, Layout::c) : result.value();
}

Value as_operand(Emitter& e, const Value& value) {
  if (is_number(value.type)) return {with_origin(value.type, Origin::numpy), value.leaves};
  return value.is(Kind::array) ? value : call_library(e, "numpy.asarray", {{value}});
}

Value flatten_if_contiguous(Emitter& e, const Value& operand, bool needs_c_order) {
  if (!operand.is(Kind::array) || operand.type->rank < 2) return operand;
  const Array array(operand);
  if (e.expressions.contains(array.data.id) || array.layout == Layout::any ||
      (needs_c_order && array.layout != Layout::c))
    return operand;
  return reshaped(e, array, {size_of(e, array.shape)}, Layout::c);
}

Value deliver(Emitter& e, const Value& result, const Value& out) {
  if (!out.is_given()) return result;
  if (!out.is(Kind::array)) e.refuse(cat("out= must be an array, not ", describe(out.type)));
  const Array target(out);
  const Shape shape = result.is(Kind::array) ? Array(result).shape : Shape{};
  e.check(e.i1(shape.size() == target.rank()), "ValueError",
          cat("out= has ", target.rank(), " dimensions, but the result has ", shape.size()));
  if (shape.size() != target.rank()) return out;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    e.check(e.eq(target.shape[axis], shape[axis]), "ValueError", "out= has dimension {0} where the result has {1}",
            {target.shape[axis], shape[axis]});
  assign(e, target, result);
  return out;
}

} // namespace jitney::frontend
