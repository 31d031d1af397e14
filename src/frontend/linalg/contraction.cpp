#include "frontend/linalg/contraction.h"

#include "frontend/arrays/copying.h"
#include "frontend/conversion.h"
#include "frontend/linalg/gufunc.h"
#include "frontend/numbers/arithmetic.h"
#include "frontend/reductions/folds.h"
#include "runtime/matrix_product.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

using ir::Op;

/// A sum of at most this many products is written out.
constexpr int64_t longest_unrolled = 4;

bool has(std::string_view labels, char label) { return labels.find(label) != std::string_view::npos; }

/// A contraction whose extents have been checked.
struct Plan {
  Type dtype;
  /// Those of the output, then the summed ones.
  std::string labels;
  Shape extents;
  size_t output_rank = 0;

  [[nodiscard]] ir::Value extent(char label) const { return extents[labels.find(label)]; }
  [[nodiscard]] Shape output_shape() const { return {extents.begin(), extents.begin() + std::ssize(output())}; }
  [[nodiscard]] Indexes summed_shape() const { return std::span(extents).subspan(output_rank); }
  [[nodiscard]] std::string output() const { return labels.substr(0, output_rank); }
  [[nodiscard]] std::string summed() const { return labels.substr(output_rank); }
};

Plan make_plan(Emitter& e, const Contraction& contraction) {
  Plan plan{.labels = contraction.output,
            .extents = Shape(contraction.output.size()),
            .output_rank = contraction.output.size()};
  if (plan.output_rank > max_rank) e.refuse(cat("an array may have at most ", max_rank, " dimensions"));
  for (const Term& term : contraction.terms) {
    const Type item = item_type_of(term.operand);
    plan.dtype = plan.dtype ? promote(plan.dtype, item) : item;
    const Shape shape = shape_of(term.operand);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const char label = term.labels[axis];
      if (!has(plan.labels, label)) {
        plan.labels += label;
        plan.extents.emplace_back();
      }
      ir::Value& extent = plan.extents[plan.labels.find(label)];
      if (extent && has(contraction.broadcasting, label)) {
        extent = broadcast_shapes(e, {extent}, {shape[axis]})[0];
      } else if (extent) {
        e.check(e.eq(extent, shape[axis]), "ValueError",
                cat(contraction.caller, ": shapes are not aligned: dimensions {0} and {1} differ"),
                {extent, shape[axis]});
        if (e.function().is_constant(shape[axis])) extent = shape[axis];
      } else {
        extent = shape[axis];
      }
    }
  }
  if (contraction.dtype) plan.dtype = contraction.dtype;
  return plan;
}

/// Computes the product of the terms' items, given an index for each label of the plan.
class Product {
public:
  Product(Emitter& e, const Contraction& contraction, const Plan& plan) : plan_(plan) {
    for (size_t k = 0; k < contraction.terms.size(); ++k) {
      const Term& term = contraction.terms[k];
      // An expression times itself is computed once.
      const bool is_square =
          k > 0 && term.operand == contraction.terms[k - 1].operand && term.labels == contraction.terms[k - 1].labels;
      if (!is_square) readers.emplace_back(e, term.operand);
      if (term.labels.size() < plan.labels.size()) readers.back().expect_rereading(e);
      factors_.push_back({readers.size() - 1, term.labels});
    }
    for (const char label : plan.labels) broadcasts_.push_back(has(contraction.broadcasting, label));
  }

  Value operator()(Emitter& e, Indexes indexes) const {
    std::vector<Value> items;
    Value product;
    for (const Factor& factor : factors_) {
      if (factor.reader == items.size()) items.push_back(cast_number(e, read(e, factor, indexes), plan_.dtype));
      product = product ? item_binary(e, BinaryOperator::multiply, product, items.back()) : items.back();
    }
    return product;
  }

  std::vector<Reader> readers;

private:
  struct Factor {
    size_t reader;
    std::string labels;
  };

  Value read(Emitter& e, const Factor& factor, Indexes indexes) const {
    const Reader& reader = readers[factor.reader];
    Shape own;
    for (const char label : factor.labels) {
      const size_t at = plan_.labels.find(label);
      own.push_back(broadcasts_[at]
                        ? e.emit(Op::broadcast_index, {indexes[at], reader.shape[own.size()], plan_.extents[at]})
                        : indexes[at]);
    }
    return reader(e, own);
  }

  Plan plan_;
  std::vector<Factor> factors_;
  std::vector<bool> broadcasts_;
};

/// The indexes of each product in a sum that is short enough to write out. Empty for any other sum.
std::vector<Shape> unrolled_indexes(Emitter& e, Indexes summed_shape) {
  std::vector<Shape> all{{}};
  for (ir::Value extent : summed_shape) {
    const int64_t length = e.function().as_integer(extent).value_or(longest_unrolled + 1);
    if (length * std::ssize(all) > longest_unrolled) return {};
    std::vector<Shape> longer;
    for (const Shape& indexes : all)
      for (int64_t index = 0; index < length; ++index) longer.emplace_back(indexes).push_back(e.i64(index));
    all = std::move(longer);
  }
  return all;
}

Shape joined(Indexes first, Indexes second) {
  Shape both(first.begin(), first.end());
  both.insert(both.end(), second.begin(), second.end());
  return both;
}

Value as_expression(Emitter& e, const Plan& plan, const Product& product, const std::vector<Shape>& summands) {
  if (summands.size() > 1 && plan.output_rank > 0)
    for (const Reader& reader : product.readers) reader.expect_rereading(e);
  Element element = [product, summands, dtype = plan.dtype](Emitter& e, Indexes indexes) {
    if (summands[0].empty()) return product(e, indexes);
    Value sum = e.placeholder(dtype);
    for (const Shape& summed : summands)
      sum = item_binary(e, BinaryOperator::add, sum, product(e, joined(indexes, summed)));
    return sum;
  };
  if (plan.output_rank == 0) return element(e, {});
  const auto cost = static_cast<unsigned>(2 * summands.size() * product.readers.size());
  return map(e, plan.dtype, plan.output_shape(), product.readers, std::move(element),
             {.cost = cost, .is_pointwise = false});
}

/// A sum over an expression that has an axis for each label.
Value as_reduction(Emitter& e, const Plan& plan, const Product& product, const Term& widest) {
  // If one term has all the labels, its own order is the one to walk.
  std::string kept = widest.labels;
  std::erase_if(kept, [&](char label) { return !has(plan.output(), label); });
  const bool follows_term = widest.labels.size() == plan.labels.size() && kept == plan.output();
  const std::string order = follows_term ? widest.labels : plan.labels;
  if (order.size() > max_rank) e.refuse(cat("a sum of products may have at most ", max_rank, " axes"));
  Shape shape;
  Axes summed;
  for (const char label : order) {
    summed.bits |= uint64_t{!has(plan.output(), label)} << shape.size();
    shape.push_back(plan.extent(label));
  }
  Element element = [product, order, labels = plan.labels](Emitter& e, Indexes indexes) {
    Shape planned;
    for (const char label : labels) planned.push_back(indexes[order.find(label)]);
    return product(e, planned);
  };
  const Value products = map(e, plan.dtype, shape, product.readers, std::move(element),
                             {.layout = follows_term ? widest.operand.type->layout : Layout::c, .is_pointwise = false});
  return reduce(e, {.operand = products, .axes = summed}, sum_fold(e, plan.dtype));
}

/// The labels that make each axis of a stack of matrices.
struct Grouping {
  std::string stack, rows, columns;
};

/// A view of the labelled array with the axes in this order. It is stretched to the plan's extents, except along the
/// stack. An axis that it lacks gets the extent 1.
Array arranged(Emitter& e, const Plan& plan, const Array& array, const std::string& labels, const Grouping& grouping) {
  Array view = array;
  view.shape.clear();
  view.strides.clear();
  const std::string order = grouping.stack + grouping.rows + grouping.columns;
  for (const char label : order) {
    const size_t axis = labels.find(label);
    const bool is_present = axis != std::string::npos;
    const ir::Value extent = is_present ? array.shape[axis] : e.i64(1);
    view.shape.push_back(has(grouping.stack, label) ? extent : plan.extent(label));
    view.strides.push_back(is_present ? stretched_stride(e, extent, array.strides[axis], view.shape.back()) : e.i64(0));
  }
  view.layout = Layout::any;
  return view;
}

/// Copies the array if a group of its axes cannot be walked with one stride.
Array as_matrices(Emitter& e, const Plan& plan, const Array& array, const std::string& labels,
                  const Grouping& grouping) {
  auto is_one_axis = [&](const std::string& group) {
    auto is_whole = [&](char label) { return array.shape[labels.find(label)] == plan.extent(label); };
    return group.size() <= 1 || (array.layout == Layout::c && labels.find(group) != std::string::npos &&
                                 std::ranges::all_of(group, is_whole));
  };
  Array view = arranged(e, plan, array, labels, grouping);
  if (!is_one_axis(grouping.rows) || !is_one_axis(grouping.columns)) view = duplicate(e, view.value(), Layout::c);
  Array matrices = view;
  size_t axis = grouping.stack.size();
  matrices.shape.resize(axis);
  matrices.strides.resize(axis);
  for (const size_t size : {grouping.rows.size(), grouping.columns.size()}) {
    matrices.shape.push_back(size_of(e, std::span(view.shape).subspan(axis, size)));
    axis += size;
    matrices.strides.push_back(size > 0 ? view.strides[axis - 1] : e.i64(item_size(array.dtype)));
  }
  return matrices;
}

Gufunc matmul_for(const Type& dtype) {
  const char kind = dtype->kind == Kind::boolean    ? 'b'
                    : dtype->kind == Kind::integer  ? 'i'
                    : dtype->kind == Kind::floating ? 'f'
                                                    : 'c';
  return {.name = is_integral(dtype) ? "" : "numpy.matmul",
          .signature = "mk,kn->mn",
          .shortcut = runtime::matrix_product(kind, item_size(dtype))};
}

/// Absent unless the terms share all the summed axes, and the output ends in axes that only `right` has.
Value as_matrix_product(Emitter& e, const Plan& plan, const Term& left, const Term& right) {
  std::string stack = plan.output();
  auto take_trailing = [&](const Term& other) {
    const size_t first = stack.find_last_of(other.labels) + 1;
    std::string taken = stack.substr(first);
    stack.resize(first);
    return taken;
  };
  const std::string columns = take_trailing(left);
  const std::string rows = take_trailing(right);
  const std::string inner = plan.summed();
  auto is_shared = [&](char label) { return has(left.labels, label) && has(right.labels, label); };
  if (columns.empty() || inner.empty() || !std::ranges::all_of(inner, is_shared)) return {};

  const Array a = as_matrices(e, plan, with_dtype(e, left.operand, plan.dtype), left.labels, {stack, rows, inner});
  const Array b = as_matrices(e, plan, with_dtype(e, right.operand, plan.dtype), right.labels, {stack, inner, columns});
  const Array result = allocate_array(e, plan.dtype, plan.output_shape());
  run_gufunc(e, matmul_for(plan.dtype),
             std::vector{a, b, as_matrices(e, plan, result, plan.output(), {stack, rows, columns})});
  return result.value();
}

} // namespace

Value contract(Emitter& e, const Contraction& contraction) {
  const Plan plan = make_plan(e, contraction);
  if (plan.dtype == types::floating(16)) {
    // NumPy also sums these in single precision.
    Contraction wider = contraction;
    wider.dtype = types::floating(32);
    return converted(e, contract(e, wider), plan.dtype);
  }
  if (const std::vector<Shape> summands = unrolled_indexes(e, plan.summed_shape()); !summands.empty())
    return as_expression(e, plan, Product(e, contraction, plan), summands);
  if (const std::vector<Term>& terms = contraction.terms; terms.size() == 2)
    for (const size_t left : {0, 1})
      if (Value product = as_matrix_product(e, plan, terms[left], terms[1 - left])) return product;
  return as_reduction(
      e, plan, Product(e, contraction, plan),
      *std::ranges::max_element(contraction.terms, {}, [](const Term& term) { return term.labels.size(); }));
}

} // namespace jitney::frontend
