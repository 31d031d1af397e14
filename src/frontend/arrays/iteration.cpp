// Walks over all of an array's items or indexes: `flat`, `ndindex`, `ndenumerate` and `nditer`.

#include "frontend/arrays/axes.h"
#include "frontend/arrays/copying.h"
#include "frontend/arrays/creation.h"
#include "frontend/arrays/reshaping.h"
#include "frontend/builtins/slices.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/iterators.h"
#include "frontend/operations.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

using ir::Op;

/// A loop over one that is still at its start is a nest of counted loops. Stepping divides instead.
class GridIterator : public Iterator {
public:
  GridIterator(Emitter& e, Shape shape, Element item, uint16_t flags = ir::bounded)
      : shape_(std::move(shape)), item_(std::move(item)), flags_(flags), position_(e, e.i64(0)) {}

  Value next(Emitter& e, Label& exhausted) const override {
    const ir::Value position = position_.get(e);
    e.go_on_if(Op::loop, {position, size_of(e, shape_)}, exhausted, flags_);
    position_.set(e, e.emit(Op::add, {position, e.i64(1)}, ir::exact));
    return item_(e, unraveled(e, position, shape_));
  }

  void for_each(Emitter& e, FunctionRef<void(const Value&)> body) const override {
    if (shape_.size() <= 1 || position_.get(e) != e.i64(0)) return Iterator::for_each(e, body);
    nest(e, {}, e.i64(0), body);
    position_.set(e, size_of(e, shape_));
  }

private:
  void nest(Emitter& e, const Shape& outer, ir::Value position, FunctionRef<void(const Value&)> body) const {
    if (outer.size() == shape_.size()) {
      position_.set(e, e.add(position, e.i64(1)));
      return body(item_(e, outer));
    }
    const ir::Value extent = shape_[outer.size()];
    e.for_range(
        extent,
        [&](ir::Value index) {
          Shape indexes = outer;
          indexes.push_back(index);
          nest(e, indexes, e.add(e.mul(position, extent), index), body);
        },
        outer.empty() ? flags_ : flags_ & ~ir::parallel);
  }

  Shape shape_;
  Element item_;
  uint16_t flags_;
  Cursor position_;
};

/// With one dimension if no copy is needed for that.
Array flattest(Emitter& e, const Array& array) {
  return array.layout == Layout::c ? Array(raveled(e, array.value())) : array;
}

class FlatIterator final : public GridIterator {
public:
  FlatIterator(Emitter& e, const Array& array)
      : GridIterator(e, array.shape, [array](Emitter& e, Indexes indexes) { return array.load(e, indexes); }),
        array(array) {}

  [[nodiscard]] const char* class_name() const override { return "flatiter"; }

  Array array;
};

/// The 0-d view at a position in C order.
Array flat_item(Emitter& e, const Array& array, const Value& index) {
  const ir::Value position = position_of(e, index, size_of(e, array.shape), "index {0} is out of bounds for size {1}");
  return item_view(e, array, unraveled(e, position, array.shape));
}

Value get_flat(Emitter& e, Args args) {
  const Array& array = args[0].payload<FlatIterator>()->array;
  if (args[1].is(Kind::integer)) return flat_item(e, array, args[1]).load(e, {});
  const Value picked = get_item(e, raveled(e, array.value()), args[1]);
  return picked.is(Kind::array) ? duplicate(e, picked, Layout::c).value() : picked;
}

Value set_flat(Emitter& e, Args args) {
  const Array& array = args[0].payload<FlatIterator>()->array;
  if (args[1].is(Kind::integer)) {
    assign(e, flat_item(e, array, args[1]), args[2]);
    return none_value();
  }
  const Value size = int_value(size_of(e, array.shape));
  const Value positions = args[1].is(Kind::slice)
                              ? call_library(e, "numpy.arange", {call_method(e, args[1], "indices", {{size}}).items()})
                              : get_item(e, call_library(e, "numpy.arange", {{size}}), args[1]);
  return call_library(e, "numpy.put", {{array.value(), positions, args[2]}});
}

Value iterate_indexes(Emitter& e, const Value& given, uint16_t flags) {
  const std::vector<Value> items = given.items();
  const Shape shape = as_shape(e, items.size() == 1 ? items[0] : given);
  require_countable(e, shape);
  return make_transient<GridIterator>(
      e, shape, [](Emitter&, Indexes indexes) { return int_tuple_value(indexes); }, flags);
}

class OperandIterator final : public GridIterator {
public:
  using GridIterator::GridIterator;

  [[nodiscard]] const char* class_name() const override { return "nditer"; }
};

/// The constant strings in a list of flags, all of which must be among those supported.
std::vector<std::string> flags_in(Emitter& e, const Value& list, std::initializer_list<std::string_view> supported) {
  std::vector<std::string> flags;
  for (const Value& flag : list.is_given() ? spread_items(e, list) : std::vector<Value>{}) {
    if (!flag.is(Kind::text) || std::ranges::count(supported, flag.type->text) == 0)
      e.refuse(cat("here nditer() takes only these constant flags: ",
                   join(supported, ", ", [](std::string_view each) { return each; })));
    flags.push_back(flag.type->text);
  }
  return flags;
}

/// Reorders and reverses the axes of views of one shape, so that C order walks them as they lie in memory.
void follow_memory(Emitter& e, std::vector<Array>& views) {
  const size_t rank = views[0].rank();
  std::vector<ir::Value> entries(views.size(), e.i64(0));
  for (size_t axis = 0; axis < rank; ++axis) {
    entries.push_back(views[0].shape[axis]);
    for (const Array& view : views) entries.push_back(view.strides[axis]);
  }
  const ir::Value table = stack_table(e, entries);
  e.call_native("order_axes_as_in_memory", {}, {table, e.i64(std::ssize(views)), e.i64(static_cast<int64_t>(rank))});
  size_t next = 0;
  for (Array& view : views) view.data = e.offset(view.data, table_entry(e, table, next++), e.i64(1));
  for (size_t axis = 0; axis < rank; ++axis) {
    const ir::Value extent = known_extent(e, table_entry(e, table, next++));
    for (Array& view : views)
      std::tie(view.shape[axis], view.strides[axis]) = std::pair{extent, table_entry(e, table, next++)};
  }
}

Value nditer(Emitter& e, Args args) {
  const std::vector<Value> operands = static_items(args[0]).value_or(std::vector{args[0]});
  if (operands.empty()) return {};
  std::vector<Array> views;
  Shape shape;
  for (const Value& operand : operands)
    shape = broadcast_shapes(e, shape, views.emplace_back(to_array(e, operand)).shape);
  if (flags_in(e, args[1], {"zerosize_ok"}).empty())
    e.check(e.ne(size_of(e, shape), e.i64(0)), "ValueError", "Iteration of zero-sized operands is not enabled");
  const bool is_in_c_order = std::ranges::count(views, Layout::c, &Array::layout) == std::ssize(views);
  std::vector<Value> accesses = args[2].is_given() ? spread_items(e, args[2]) : std::vector<Value>{};
  if (accesses.empty() || accesses[0].is(Kind::text)) accesses.assign(views.size(), args[2]);
  if (accesses.size() != views.size()) e.refuse("op_flags needs one list for each operand");
  for (size_t k = 0; k < views.size(); ++k) {
    const std::vector<std::string> access = flags_in(e, accesses[k], {"readonly", "readwrite", "writeonly"});
    const bool is_written = !access.empty() && access[0] != "readonly";
    if (is_written) {
      views[k].require_writable(e);
      e.check(e.eq(size_of(e, views[k].shape), size_of(e, shape)), "ValueError",
              "an operand that is written cannot be broadcast");
    }
    views[k] = stretched(e, views[k], shape);
    views[k].is_writable = is_written;
  }
  if (args[3].is(Kind::text) && args[3].type->text == "A") e.refuse("nditer() takes order='C', 'F' or 'K'");
  const Layout order = as_layout(e, args[3], Layout::any, Layout::any);
  if (order == Layout::fortran) std::ranges::transform(views, views.begin(), transposed);
  if (order == Layout::any && !is_in_c_order) follow_memory(e, views);
  return make_transient<OperandIterator>(e, views[0].shape, [views](Emitter& e, Indexes indexes) {
    std::vector<Value> items;
    items.reserve(views.size());
    for (const Array& view : views) items.push_back(item_view(e, view, indexes).value());
    return items.size() == 1 ? items[0] : tuple_value(items);
  });
}

const LibraryPart iteration([](Library& library) {
  library.add_attribute("ndarray.flat", [](Emitter& e, const Value& self) {
    return make_transient<FlatIterator>(e, flattest(e, Array(self)));
  });
  library.add("flatiter.__len__", "self", [](Emitter& e, Args args) {
    return int_value(size_of(e, args[0].payload<FlatIterator>()->array.shape));
  });
  library.add("flatiter.__getitem__", "self, index", get_flat);
  library.add("flatiter.__setitem__", "self, index, value", set_flat);
  library.add("numpy.ndindex", "*shape", [](Emitter& e, Args args) { return iterate_indexes(e, args[0], 0); });
  library.add("jitney.pndindex", "*shape", [](Emitter& e, Args args) {
    return iterate_indexes(e, args[0], e.options().parallel ? ir::parallel : 0);
  });
  add_array_function(library, "ndenumerate", "arr", [](Emitter& e, Args args) {
    const Array array(args[0]);
    return make_transient<GridIterator>(e, array.shape, [array](Emitter& e, Indexes indexes) {
      return tuple_value({int_tuple_value(indexes), array.load(e, indexes)});
    });
  });
  library.add("numpy.nditer", "op, flags=, op_flags=, *, order=", nditer);
  library.add("nditer.__enter__", "self", [](Emitter&, Args args) { return args[0]; });
  library.add_keeping_optionals("nditer.__exit__", "self, *exception", [](Emitter&, Args) { return none_value(); });
});

} // namespace
} // namespace jitney::frontend
