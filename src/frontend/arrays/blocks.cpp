// `np.block`. Each block is copied once, straight to its place.

#include "frontend/arrays/axes.h"
#include "frontend/arrays/copying.h"
#include "frontend/arrays/creation.h"
#include "frontend/arrays/items.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/iterators.h"
#include "frontend/operations.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

bool is_list(const Value& value) { return value.payload<ListDisplay>() || class_name(value.type) == "list"; }

/// All the items of a list that is written out, and the first of any other.
std::vector<Value> typical_items(Emitter& e, const Value& list) {
  const std::optional<std::vector<Value>> items = static_items(list);
  if (items && items->empty()) e.refuse("numpy.block() takes no empty list");
  if (items) return *items;
  e.check(truth(e, list), "ValueError", "numpy.block() takes no empty list");
  return {get_item(e, list, int_value(e.i64(0)))};
}

void for_each_item(Emitter& e, const Value& list, FunctionRef<void(const Value&)> body) {
  const std::optional<std::vector<Value>> items = static_items(list);
  if (!items) return for_each(e, list, body);
  for (const Value& item : *items) body(item);
}

/// Nested lists of blocks. The innermost lists run along the last axis.
class Arrangement {
public:
  Arrangement(Emitter& e, const Value& lists) : e_(e) {
    survey(lists, 0);
    if (rank_ > max_rank) e.refuse(cat("an array may have at most ", max_rank, " dimensions"));
  }

  Shape measure(const Value& part, size_t level) {
    if (level == depth_) {
      Shape shape = part.is(Kind::array) ? Array(part).shape : Shape{};
      shape.insert(shape.begin(), rank_ - shape.size(), e_.i64(1));
      return shape;
    }
    const size_t axis = axis_of(level);
    Shape shape = measure(typical_items(e_, part)[0], level + 1);
    Variable length(e_, int_value(e_.i64(0)));
    for_each_item(e_, part, [&](const Value& item) {
      const Shape own = measure(item, level + 1);
      for (size_t k = 0; k < rank_; ++k)
        if (k != axis)
          e_.check(e_.eq(own[k], shape[k]), "ValueError",
                   cat("the blocks do not fit together: along axis ", k, " they have the lengths {0} and {1}"),
                   {shape[k], own[k]});
      length.set(checked(e_, ir::Op::add_checked, {length.leaf(), own[axis]}));
    });
    shape[axis] = as_extent(e_, length.leaf());
    return shape;
  }

  void fill(Array target, const Value& part, size_t level) {
    if (level == depth_) {
      while (target.rank() > part.type->rank) target = without_axis(e_, target, e_.i64(0));
      return copy_into(e_, target, part);
    }
    const size_t axis = axis_of(level);
    Variable start(e_, int_value(e_.i64(0)));
    for_each_item(e_, part, [&](const Value& item) {
      const ir::Value length = measure(item, level + 1)[axis];
      fill(section(e_, target, e_.i64(static_cast<int64_t>(axis)), start.leaf(), length), item, level + 1);
      start.set(e_.add(start.leaf(), length));
    });
  }

  Type dtype;

private:
  [[nodiscard]] size_t axis_of(size_t level) const { return rank_ - depth_ + level; }

  void survey(const Value& part, size_t level) {
    if (is_list(part)) {
      for (const Value& item : typical_items(e_, part)) survey(item, level + 1);
      return;
    }
    if (!part.is(Kind::array) && !is_item(part.type))
      e_.refuse(cat("numpy.block() takes nested lists of arrays and numbers, not ", describe(part.type)));
    if (dtype && level != depth_) e_.refuse("the lists of numpy.block() must all be nested to the same depth");
    const Type own = part.is(Kind::array) ? part.type->items[0] : dtype_for(e_, part.type);
    dtype = dtype ? common_item_type(e_, dtype, own) : own;
    depth_ = level;
    rank_ = std::max({rank_, depth_, size_t{part.type->rank}});
  }

  Emitter& e_;
  size_t depth_ = 0;
  size_t rank_ = 0;
};

const LibraryPart blocks([](Library& library) {
  library.add("numpy.block", "arrays", [](Emitter& e, Args args) {
    Arrangement arrangement(e, args[0]);
    const Array result = allocate_array(e, arrangement.dtype, arrangement.measure(args[0], 0));
    arrangement.fill(result, args[0], 0);
    return result.value();
  });
});

} // namespace
} // namespace jitney::frontend
