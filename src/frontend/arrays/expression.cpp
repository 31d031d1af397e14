#include "frontend/arrays/expression.h"

#include "frontend/conversion.h"
#include "frontend/limits.h"
#include "frontend/ufuncs/error_state.h"
#include "ir/analysis.h"
#include "support/stack.h"

#include <algorithm>

namespace jitney::frontend {

struct Expression {
  uint64_t key;
  std::vector<ir::Value> leaves;
  std::shared_ptr<const Element> element;
  std::vector<Source> sources;
  unsigned cost;
  uint32_t loop;
  /// How many writes had been emitted when it was made.
  size_t writes_before;
  unsigned readers = 0;
};

namespace {

using ir::Op;

/// Up to this cost, computing an item for a second reader beats storing and loading it.
constexpr unsigned worth_recomputing = 6;
/// Bounds the depth of recursion, and the length of a loop's body.
constexpr unsigned most_fused = 2000;
constexpr size_t stack_per_operation = 1024;

/// Code is emitted in an order that respects all forward paths, so within one loop, every write that can come between
/// the expression and this point is among those emitted since.
const char* obstacle_to_fusing(const Emitter& e, const Expression& expression) {
  if (expression.loop != e.context.loop) return "the expression that this reads is outside the loop";
  if (expression.readers > 0 && expression.cost > worth_recomputing)
    return "the expression that this reads has another reader, and is too dear to compute twice";
  const bool is_overtaken =
      std::ranges::any_of(std::span(e.writes).subspan(expression.writes_before), [&](ir::Value written) {
        return std::ranges::any_of(expression.sources, [&](const Source& source) {
          return !written || ir::may_share_memory(e.function(), written, source.view.owner);
        });
      });
  return is_overtaken ? "the operands of the expression that this reads may have been written to since" : nullptr;
}

bool can_compute_here(Emitter& e, const Expression& expression) {
  const char* obstacle = obstacle_to_fusing(e, expression);
  if (obstacle) e.remark("not fused", obstacle);
  return !obstacle;
}

/// Computing an item recurs once for each operation, and so does freeing the expression.
bool is_too_long(const Expression& expression) {
  return expression.cost > most_fused || least_stack_room + (expression.cost * stack_per_operation) > stack_room();
}

void fill(Emitter& e, const Array& array, const Element& element) {
  for_each_index(
      e, array.shape, array.layout, [&](Indexes indexes) { array.store(e, indexes, element(e, indexes)); },
      ir::independent);
}

} // namespace

Reader::Reader(Emitter& e, const Value& operand) {
  if (!operand.is(Kind::array)) {
    dtype = operand.type;
    element_ = std::make_shared<Element>([operand](Emitter&, Indexes) { return operand; });
    return;
  }
  const Array array(operand);
  dtype = array.dtype;
  shape = array.shape;
  layout = array.layout;
  const auto found = e.expressions.find(array.data.id);
  if (found != e.expressions.end() && found->second->leaves == operand.leaves && can_compute_here(e, *found->second)) {
    Expression& expression = *found->second;
    ++expression.readers;
    element_ = expression.element;
    sources = expression.sources;
    cost = expression.cost;
    key_ = expression.key;
    return;
  }
  element_ = std::make_shared<Element>([array](Emitter& e, Indexes indexes) { return array.load(e, indexes); });
  sources = {{array}};
  cost = cheap;
}

void Reader::expect_rereading(Emitter& e) const {
  if (key_ && cost > worth_recomputing) e.must_retry |= e.lessons.no_shortcut.insert(*key_).second;
}

Reader Reader::broadcast_to(Emitter& e, const Shape& target) const {
  if (shape == target) return *this;
  auto is_one = [&](ir::Value extent) { return e.function().as_integer(extent) == 1; };
  if (shape.size() < target.size() || std::ranges::any_of(shape, is_one)) expect_rereading(e);
  Reader stretched = *this;
  stretched.shape = target;
  stretched.element_ =
      std::make_shared<Element>([own = shape, target, element = element_](Emitter& e, Indexes indexes) {
        Shape mine;
        for (size_t k = target.size() - own.size(); k < target.size(); ++k)
          mine.push_back(e.emit(Op::broadcast_index, {indexes[k], own[mine.size()], target[k]}));
        return (*element)(e, mine);
      });
  return stretched;
}

Value map(Emitter& e, const Type& dtype, const Shape& shape, std::span<const Reader> inputs, Element element,
          MapOptions options) {
  auto expression = std::make_shared<Expression>(
      Expression{.key = e.next_key(), .cost = options.cost, .loop = e.context.loop, .writes_before = e.writes.size()});
  for (const Reader& input : inputs) {
    expression->cost += input.cost;
    for (Source source : input.sources) {
      source.is_pointwise &= options.is_pointwise;
      expression->sources.push_back(std::move(source));
    }
  }
  if (is_too_long(*expression) || e.lessons.no_shortcut.contains(expression->key) || raises_float_errors(e)) {
    // The keys of this instruction's other expressions must not depend on whether this one is built.
    const ContextScope scope(e);
    e.context.key = expression->key;
    const Array array = allocate_array(e, dtype, shape, options.layout);
    fill(e, array, element);
    return array.value();
  }
  Array array;
  array.dtype = dtype;
  array.layout = options.layout == Layout::any ? Layout::c : options.layout;
  const ir::Instruction unbuilt{.op = Op::unbuilt, .immediate = static_cast<int64_t>(expression->key)};
  array.owner = e.emit(unbuilt, ir::Rep::ref);
  array.data = e.emit(unbuilt, ir::Rep::ptr);
  array.shape = shape;
  array.strides = contiguous_strides(e, dtype, shape, array.layout);
  Value value = array.value();
  expression->leaves = value.leaves;
  expression->element = std::make_shared<Element>(std::move(element));
  e.expressions[array.data.id] = std::move(expression);
  return value;
}

Shape broadcast_shapes(Emitter& e, const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  for (size_t k = 1; k <= std::min(a.size(), b.size()); ++k) {
    const ir::Value left = a[a.size() - k];
    const ir::Value right = b[b.size() - k];
    ir::Value& extent = result[result.size() - k];
    extent = e.emit_raising(
        {.op = Op::broadcast, .operands = {left, right}},
        {.name = "ValueError", .message = "operands could not be broadcast together: dimensions {0} and {1}"});
    if (extent != left && extent != right) e.function().mark_extent(extent);
    for (ir::Value side : {left, right})
      if (e.function().as_integer(side).value_or(1) != 1) extent = side;
  }
  return result;
}

Value elementwise(Emitter& e, const Type& dtype, std::span<const Value> operands, Kernel kernel, unsigned cost) {
  std::vector<Reader> readers;
  Shape shape;
  size_t matrices = 0;
  size_t in_fortran_order = 0;
  for (const Value& operand : operands) {
    const Reader& reader = readers.emplace_back(e, operand);
    shape = broadcast_shapes(e, shape, reader.shape);
    matrices += reader.shape.size() > 1;
    in_fortran_order += reader.layout == Layout::fortran;
  }
  for (Reader& reader : readers) reader = reader.broadcast_to(e, shape);
  Element element = [readers, kernel = std::move(kernel)](Emitter& e, Indexes indexes) {
    std::vector<Value> items;
    items.reserve(readers.size());
    for (const Reader& reader : readers) items.push_back(reader(e, indexes));
    return kernel(e, items);
  };
  if (shape.empty()) return element(e, {});
  return map(e, dtype, shape, readers, std::move(element),
             {.layout = matrices > 0 && in_fortran_order == matrices ? Layout::fortran : Layout::c, .cost = cost});
}

Array copy_array(Emitter& e, const Value& array, Layout layout) {
  const Reader reader(e, array);
  Array copy = allocate_array(e, reader.dtype, reader.shape, layout);
  fill(e, copy, reader);
  return copy;
}

} // namespace jitney::frontend
