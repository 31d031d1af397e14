// NumPy's products of two arrays. Each only labels the axes of a contraction.

#include "frontend/arrays/creation.h"
#include "frontend/arrays/expression.h"
#include "frontend/arrays/reshaping.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/library.h"
#include "frontend/linalg/contraction.h"
#include "frontend/linalg/gufunc.h"
#include "frontend/operations.h"
#include "support/text.h"

#include <algorithm>
#include <numeric>

namespace jitney::frontend {
namespace {

using Product = Value (*)(Emitter&, const Value&, const Value&);

size_t rank_of(const Value& operand) { return operand.type->rank; }

/// As many consecutive labels. None of them is a lowercase letter, so letters are free for single axes.
std::string labels_from(size_t first, size_t count) {
  std::string labels(count, 0);
  std::iota(labels.begin(), labels.end(), static_cast<char>(first));
  return labels;
}

/// Sums over the pairs of axes. The result has the other axes of `a`, then those of `b`.
Value sum_over(Emitter& e, const char* caller, const Value& a, const Value& b,
               std::span<const std::pair<size_t, size_t>> pairs) {
  Term left{a, labels_from(0, rank_of(a))};
  Term right{b, labels_from(rank_of(a), rank_of(b))};
  std::string output = left.labels + right.labels;
  for (const auto& [in_a, in_b] : pairs) {
    std::erase(output, left.labels[in_a]);
    std::erase(output, right.labels[in_b]);
    right.labels[in_b] = left.labels[in_a];
  }
  return contract(e, {.terms = {left, right}, .output = output, .caller = caller});
}

/// Pairs the last axis of `a` with the one of `b` that is `back` from the end.
Value sum_over_last(Emitter& e, const char* caller, const Value& a, const Value& b, size_t back) {
  if (rank_of(a) == 0 || rank_of(b) == 0) return sum_over(e, caller, a, b, {});
  const std::pair axes{rank_of(a) - 1, rank_of(b) - std::min(back, rank_of(b))};
  return sum_over(e, caller, a, b, {&axes, 1});
}

Value dot(Emitter& e, const Value& a, const Value& b) { return sum_over_last(e, "dot", a, b, 2); }

Value inner(Emitter& e, const Value& a, const Value& b) { return sum_over_last(e, "inner", a, b, 1); }

/// A generalised ufunc with these core axes. Its other axes broadcast.
Value stacked(Emitter& e, const char* caller, Term a, Term b, const std::string& core_output) {
  const bool has_core = rank_of(a.operand) >= a.labels.size() && rank_of(b.operand) >= b.labels.size();
  e.check(e.i1(has_core), "ValueError", cat(caller, ": an operand does not have enough dimensions"));
  if (!has_core) return {types::never()};
  const size_t a_stack = rank_of(a.operand) - a.labels.size();
  const size_t b_stack = rank_of(b.operand) - b.labels.size();
  const std::string stack = labels_from(0, std::max(a_stack, b_stack));
  a.labels.insert(0, stack, stack.size() - a_stack);
  b.labels.insert(0, stack, stack.size() - b_stack);
  return contract(e, {.terms = {a, b}, .output = stack + core_output, .broadcasting = stack, .caller = caller});
}

Value matmul(Emitter& e, const Value& a, const Value& b) {
  const std::string rows = rank_of(a) > 1 ? "m" : "";
  const std::string columns = rank_of(b) > 1 ? "n" : "";
  return stacked(e, "matmul", {a, rows + "k"}, {b, "k" + columns}, rows + columns);
}

Value conjugated(Emitter& e, const Value& operand) {
  if (item_type_of(operand)->kind != Kind::complex) return operand;
  return elementwise(e, item_type_of(operand), {&operand, 1}, [](Emitter& e, Args items) {
    return Value{items[0].type, {items[0].leaves[0], e.emit(ir::Op::fneg, {items[0].leaves[1]})}};
  });
}

Value vecdot(Emitter& e, const Value& a, const Value& b) {
  return stacked(e, "vecdot", {conjugated(e, a), "k"}, {b, "k"}, "");
}

Value matvec(Emitter& e, const Value& a, const Value& b) { return stacked(e, "matvec", {a, "mk"}, {b, "k"}, "m"); }

Value vecmat(Emitter& e, const Value& a, const Value& b) {
  return stacked(e, "vecmat", {conjugated(e, a), "k"}, {b, "kn"}, "n");
}

Value flattened(Emitter& e, const Value& operand) {
  return rank_of(operand) == 1 ? operand : raveled(e, to_array(e, operand));
}

Value vdot(Emitter& e, const Value& a, const Value& b) {
  // Equal shapes need no flattening, which would give an expression a buffer.
  const bool is_aligned = shape_of(a) == shape_of(b) &&
                          (rank_of(a) <= 1 || a.type->layout != Layout::c || e.expressions.contains(Array(a).data.id));
  const Value left = is_aligned ? a : flattened(e, a);
  const std::string labels = labels_from(0, rank_of(left));
  return contract(
      e, {.terms = {{conjugated(e, left), labels}, {is_aligned ? b : flattened(e, b), labels}}, .caller = "vdot"});
}

Value outer(Emitter& e, const Value& a, const Value& b) {
  return sum_over(e, "outer", flattened(e, a), flattened(e, b), {});
}

Value kron(Emitter& e, const Value& a, const Value& b) {
  if (rank_of(a) == 0 || rank_of(b) == 0) return sum_over(e, "kron", a, b, {});
  const Term left{a, labels_from(0, rank_of(a))};
  const Term right{b, labels_from(rank_of(a), rank_of(b))};
  std::string interleaved;
  std::vector<size_t> group_ends;
  for (size_t back = std::max(rank_of(a), rank_of(b)); back > 0; --back) {
    for (const std::string& labels : {left.labels, right.labels})
      if (back <= labels.size()) interleaved += labels[labels.size() - back];
    group_ends.push_back(interleaved.size());
  }
  const Array blocks(contract(e, {.terms = {left, right}, .output = interleaved}));
  Shape shape;
  for (size_t begin = 0; const size_t end : group_ends) {
    shape.push_back(size_of(e, std::span(blocks.shape).subspan(begin, end - begin)));
    begin = end;
  }
  return reshaped(e, blocks.value(), shape);
}

int64_t constant_axis(Emitter& e, const Value& axis) {
  const std::optional<int64_t> known = e.known_integer(axis);
  if (!known) e.refuse("the axes of tensordot must be constant integers");
  return *known;
}

std::vector<size_t> constant_axes(Emitter& e, const Value& axes, size_t rank) {
  std::vector<size_t> found;
  for (const Value& item : static_items(axes).value_or(std::vector{axes})) {
    const int64_t given = constant_axis(e, item);
    const size_t axis = given < 0 ? given + rank : given;
    if (axis >= rank || std::ranges::count(found, axis) > 0)
      e.refuse(cat("axis ", given, " is repeated, or out of bounds for an array of dimension ", rank));
    found.push_back(axis);
  }
  return found;
}

Value tensordot(Emitter& e, Args args) {
  const Value a = numeric_operand(e, args[0]);
  const Value b = numeric_operand(e, args[1]);
  if (!a || !b) return {};
  std::vector<std::pair<size_t, size_t>> pairs;
  if (const std::optional<std::vector<Value>> sides = args[2] ? static_items(args[2]) : std::nullopt) {
    if (sides->size() != 2) return {};
    const std::vector<size_t> in_a = constant_axes(e, sides->front(), rank_of(a));
    const std::vector<size_t> in_b = constant_axes(e, sides->back(), rank_of(b));
    if (in_a.size() != in_b.size()) e.refuse("tensordot needs as many axes of one array as of the other");
    for (size_t k = 0; k < in_a.size(); ++k) pairs.emplace_back(in_a[k], in_b[k]);
  } else {
    const size_t count = args[2] ? std::max<int64_t>(constant_axis(e, args[2]), 0) : 2;
    if (count > std::min(rank_of(a), rank_of(b))) e.refuse(cat("an array has fewer than ", count, " axes to sum over"));
    for (size_t k = 0; k < count; ++k) pairs.emplace_back(rank_of(a) - count + k, k);
  }
  const Value result = sum_over(e, "tensordot", a, b, pairs);
  return to_array(e, result);
}

Value apply(Emitter& e, Product product, const Value& left, const Value& right) {
  const Value a = numeric_operand(e, left);
  const Value b = numeric_operand(e, right);
  return a && b ? product(e, a, b) : Value{};
}

/// Unlike a ufunc, `dot` does not convert for its output.
Value dot_into(Emitter& e, Args args) {
  const Value result = apply(e, dot, args[0], args[1]);
  if (!result || !args[2].is(Kind::array)) return result ? deliver_safely(e, result, args[2]) : result;
  const Array out(args[2]);
  ir::Value fits = e.i1(out.dtype == item_type_of(result));
  if (out.layout != Layout::c) {
    const std::vector<ir::Value> packed = contiguous_strides(e, out.dtype, out.shape, Layout::c);
    const ir::Value is_empty = e.eq(size_of(e, out.shape), e.i64(0));
    for (size_t axis = 0; axis < out.rank(); ++axis)
      fits = e.both(
          fits, e.either(e.either(is_empty, e.eq(out.shape[axis], e.i64(1))), e.eq(out.strides[axis], packed[axis])));
  }
  e.check(fits, "ValueError", "dot: the output array must have the result's dtype and be in C order");
  return out.dtype == item_type_of(result) ? deliver_safely(e, result, args[2]) : args[2];
}

const LibraryPart products([](Library& library) {
  auto add = [&](const char* name, const char* parameters, Product product) {
    library.add(name, parameters, [product](Emitter& e, Args args) {
      const Value result = apply(e, product, args[0], args[1]);
      return result && !result.is(Kind::never) && args.size() > 2 ? deliver_safely(e, result, args[2]) : result;
    });
  };
  library.add("numpy.dot", "a, b, out=", dot_into);
  library.add("ndarray.dot", "self, other, out=", dot_into);
  add("numpy.inner", "a, b", inner);
  add("numpy.vdot", "a, b", vdot);
  add("numpy.outer", "a, b, out=", outer);
  add("numpy.kron", "a, b", kron);
  add("numpy.matmul", "x1, x2, out=", matmul);
  add("numpy.vecdot", "x1, x2, out=", vecdot);
  add("numpy.matvec", "x1, x2, out=", matvec);
  add("numpy.vecmat", "x1, x2, out=", vecmat);
  add("numpy.linalg.matmul", "x1, x2", matmul);
  add("numpy.linalg.vecdot", "x1, x2", vecdot);
  library.add("numpy.tensordot", "a, b, axes=", tensordot);
  library.add("numpy.linalg.tensordot", "x1, x2, *, axes=", tensordot);

  // As a tuple, the arrays of a list that is written out may differ in type. The rest is in jitney/lib.
  library.add("numpy.linalg.multi_dot", "arrays", [](Emitter& e, Args args) {
    const auto* list = args[0].payload<ListDisplay>();
    return list ? call_library(e, "numpy.linalg.multi_dot", {{tuple_value(list->items)}}) : Value{};
  });

  add("ndarray.__matmul__", "self, other", matmul);
  library.add("ndarray.__rmatmul__", "self, other",
              [](Emitter& e, Args args) { return apply(e, matmul, args[1], args[0]); });
  library.add("ndarray.__imatmul__", "self, other", [](Emitter& e, Args args) {
    const Value result = apply(e, matmul, args[0], args[1]);
    return result && !result.is(Kind::never) ? deliver_safely(e, result, args[0]) : result;
  });
});

} // namespace
} // namespace jitney::frontend
