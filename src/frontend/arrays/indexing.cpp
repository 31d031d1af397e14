#include "frontend/arrays/indexing.h"

#include "frontend/arrays/expression.h"
#include "frontend/builtins/slices.h"
#include "frontend/conversion.h"
#include "frontend/iterators.h"
#include "frontend/library.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

/// What an index does to an axis, in the order in which they can follow each other in a contiguous view.
enum class Use : uint8_t { dropped, trimmed, whole, strided };

Layout layout_after(std::vector<Use> uses, Layout layout) {
  if (layout == Layout::fortran) std::ranges::reverse(uses);
  const bool stays = std::ranges::is_sorted(uses) && std::ranges::count(uses, Use::trimmed) <= 1 &&
                     std::ranges::count(uses, Use::strided) == 0;
  return stays ? layout : Layout::any;
}

/// As opposed to a 0-d view, which is what `...` leaves.
bool selects_item(const Array& view, std::span<const Value> index) {
  return view.rank() == 0 && std::ranges::none_of(index, is_ellipsis);
}

Value get(Emitter& e, Args args) {
  const std::vector<Value> index = index_parts(args[1]);
  const std::optional<Array> view = view_by_index(e, Array(args[0]), index);
  if (!view) return {};
  return selects_item(*view, index) ? view->load(e, {}) : view->value();
}

Value set(Emitter& e, Args args) {
  const std::optional<Array> view = view_by_index(e, Array(args[0]), index_parts(args[1]));
  if (!view) return {};
  const Value source = present(e, args[2]);
  // `a[i] += x` stores back the very view that it has just updated.
  if (source == view->value() && view->is_writable) return none_value();
  assign(e, *view, source);
  return none_value();
}

Value iterate_rows(Emitter& e, Args args) {
  const Array array(args[0]);
  if (array.rank() == 0) return {};
  return make_iterator(e, {array.shape[0],
                           [array](Emitter& e, ir::Value position) {
                             Array row = array;
                             row.data = e.offset(array.data, position, array.strides[0]);
                             row.shape.erase(row.shape.begin());
                             row.strides.erase(row.strides.begin());
                             row.layout =
                                 layout_by_strides(e, row, array.layout == Layout::c ? Layout::c : Layout::any);
                             return row.rank() == 0 ? row.load(e, {}) : row.value();
                           },
                           ir::bounded});
}

const LibraryPart indexing([](Library& library) {
  library.add_keeping_optionals("ndarray.__getitem__", "self, index", get);
  library.add_keeping_optionals("ndarray.__setitem__", "self, index, value", set);
  library.add("ndarray.__iter__", "self", iterate_rows);
});

} // namespace

bool is_integer_index(const Value& value) {
  if (value.is(Kind::optional)) return value.type->items[0]->kind == Kind::integer;
  if (value.is(Kind::array)) return value.type->rank == 0 && value.type->items[0]->kind == Kind::integer;
  return value.is(Kind::integer) || (value.is(Kind::enumeration) && value.type->is_signed);
}

std::vector<Value> index_parts(const Value& index) {
  return index.is(Kind::tuple) ? index.items() : std::vector{index};
}

bool is_ellipsis(const Value& value) { return value.is(Kind::constant) && value.type->text == "ellipsis"; }

Layout layout_by_strides(const Emitter& e, const Array& view, Layout otherwise) {
  return view.rank() == 1 && e.function().as_integer(view.strides[0]) == item_size(view.dtype) ? Layout::c : otherwise;
}

std::optional<Array> view_by_index(Emitter& e, const Array& array, std::span<const Value> index) {
  size_t consumed = 0;
  for (const Value& part : index) {
    if (is_integer_index(part) || part.is(Kind::slice))
      ++consumed;
    else if (part.is(Kind::floating))
      as_index(e, part);
    else if (!part.is(Kind::none) && !is_ellipsis(part))
      return std::nullopt;
  }
  if (consumed > array.rank())
    e.refuse(cat("too many indices: the array has ", array.rank(), " dimension(s), but ", consumed, " were indexed"));
  if (std::ranges::count_if(index, is_ellipsis) > 1) e.refuse("an index can only have a single ellipsis ('...')");

  Array view = array;
  view.shape.clear();
  view.strides.clear();
  Shape starts;
  std::vector<Use> uses;
  auto take = [&](Use use, ir::Value start, ir::Value extent, ir::Value stride) {
    uses.push_back(use);
    starts.push_back(start);
    if (use == Use::dropped) return;
    view.shape.push_back(extent);
    view.strides.push_back(stride);
  };
  auto take_whole = [&] { take(Use::whole, e.i64(0), array.shape[uses.size()], array.strides[uses.size()]); };
  for (const Value& part : index) {
    const size_t axis = uses.size();
    if (part.is(Kind::none)) {
      view.shape.push_back(e.i64(1));
      view.strides.push_back(e.i64(item_size(array.dtype)));
    } else if (is_ellipsis(part)) {
      for (size_t k = consumed; k < array.rank(); ++k) take_whole();
    } else if (part.is(Kind::slice)) {
      const Selection selection = select_by_slice(e, part, array.shape[axis]);
      const Use use = e.function().as_integer(selection.step) != 1 ? Use::strided
                      : selection.length == array.shape[axis]      ? Use::whole
                                                                   : Use::trimmed;
      take(use, selection.start, known_extent(e, selection.length), e.mul(array.strides[axis], selection.step));
    } else {
      take(Use::dropped,
           position_of(e, part, array.shape[axis], cat("index {0} is out of bounds for axis ", axis, " with size {1}")),
           {}, {});
    }
  }
  while (uses.size() < array.rank()) take_whole();
  if (view.rank() > max_rank) e.refuse(cat("an array may have at most ", max_rank, " dimensions"));
  view.data = array.address(e, starts);
  view.layout = layout_by_strides(e, view, layout_after(std::move(uses), array.layout));
  return view;
}

} // namespace jitney::frontend
