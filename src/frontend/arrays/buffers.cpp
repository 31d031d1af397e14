#include "frontend/arrays/buffers.h"

#include "frontend/arrays/array.h"
#include "frontend/arrays/items.h"
#include "frontend/arrays/reshaping.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/iterators.h"
#include "frontend/library.h"
#include "frontend/operations.h"
#include "frontend/strings/string.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

class BufferFamily final : public Family {
public:
  using Family::Family;

  [[nodiscard]] std::vector<ir::Rep> leaves(const TypeInfo& type) const override { return type.items[0]->leaves; }
  [[nodiscard]] std::string describe(const Type& type) const override {
    return cat(name, " of ", frontend::describe(type->items[0]));
  }
  [[nodiscard]] Type unify(const Type& a, const Type& b) const override {
    if (!has(a) || !has(b) || a->text != b->text) return {};
    const Type array = frontend::unify(a->items[0], b->items[0]);
    return array->kind == Kind::array ? make({.items = {array}, .text = a->text}) : Type{};
  }
  [[nodiscard]] std::optional<unsigned> conversion_cost(const Type& from, const Type& to) const override {
    return has(from) ? frontend::conversion_cost(from->items[0], to->items[0]) : std::nullopt;
  }
};

const BufferFamily memoryviews("memoryview");
const BufferFamily packed_arrays("array.array");

Value view_of(const Value& array) { return {memoryviews.make({.items = {array.type}}), array.leaves}; }

/// Only a memoryview takes a tuple, and neither takes fewer indexes than it has axes.
bool names_an_item(const Value& buffer, const Value& index) {
  const bool is_tuple = index.is(Kind::tuple) && memoryviews.has(buffer.type);
  const std::vector<Type> positions = is_tuple ? index.type->items : std::vector{index.type};
  return positions.size() == buffer.type->items[0]->rank && std::ranges::all_of(positions, is_integral);
}

/// To a buffer a bool is a position, and to an array a mask.
Value as_positions(Emitter& e, const Value& index) {
  std::vector<ir::Value> positions;
  for (const Value& each : static_items(index).value_or(std::vector{index})) positions.push_back(as_index(e, each));
  return int_tuple_value(positions);
}

Value item_or_slice(Emitter& e, Args args) {
  const Value array = buffer_array(args[0]);
  if (args[1].is(Kind::slice) && memoryviews.has(args[0].type)) return view_of(get_item(e, array, args[1]));
  return names_an_item(args[0], args[1]) ? python_item(e, get_item(e, array, as_positions(e, args[1]))) : Value{};
}

Value assign_item(Emitter& e, Args args) {
  const Value array = buffer_array(args[0]);
  const Type& dtype = array.type->items[0];
  const Value& item = args[2];
  if (!names_an_item(args[0], args[1]) || !is_number(item.type) || item.kind() > std::max(dtype->kind, Kind::integer))
    return {};
  const bool is_view = memoryviews.has(args[0].type);
  e.check(e.i1(array.type->is_writable), "TypeError", "cannot modify read-only memory");
  const Value stored = cast_number(e, item, dtype);
  if (dtype->kind == Kind::integer)
    e.check(truth(e, compare(e, Comparison::equal, stored, item)), is_view ? "ValueError" : "OverflowError",
            cat("this integer is out of bounds for ", describe(dtype)));
  set_item(e, array, as_positions(e, args[1]), stored);
  return none_value();
}

Value iterate_items(Emitter& e, Args args) {
  const Array array(buffer_array(args[0]));
  if (array.rank() != 1) return {};
  auto item = [array](Emitter& e, ir::Value position) { return python_item(e, array.load(e, {&position, 1})); };
  return make_iterator(e, {array.shape[0], item, ir::bounded});
}

Value make_memoryview(Emitter& e, Args args) {
  if (is_buffer(args[0].type)) return view_of(buffer_array(args[0]));
  if (is_binary(args[0].type))
    return view_of(call_library(e, "numpy.frombuffer", {{args[0], {types::dtype(types::integer(8, false))}}}));
  return args[0].is(Kind::array) && is_number(args[0].type->items[0]) ? view_of(args[0]) : Value{};
}

void add_memoryview_attributes(Library& library) {
  for (const std::string name : {"nbytes", "ndim", "shape", "strides"})
    library.add_attribute("memoryview." + name,
                          [name](Emitter& e, const Value& self) { return get_attribute(e, buffer_array(self), name); });
  auto add_flag = [&](const std::string& name, ir::Value (*holds)(Emitter&, const Array&)) {
    library.add_attribute("memoryview." + name, [holds](Emitter& e, const Value& self) {
      return bool_value(holds(e, Array(buffer_array(self))));
    });
  };
  add_flag("readonly", [](Emitter& e, const Array& array) { return e.i1(!array.is_writable); });
  add_flag("c_contiguous", [](Emitter& e, const Array& array) { return is_contiguous(e, array, Layout::c); });
  add_flag("f_contiguous", [](Emitter& e, const Array& array) { return is_contiguous(e, array, Layout::fortran); });
  add_flag("contiguous", [](Emitter& e, const Array& array) {
    const ir::Value in_c_order = is_contiguous(e, array, Layout::c);
    return e.either(in_c_order, is_contiguous(e, array, Layout::fortran));
  });
}

const LibraryPart buffers([](Library& library) {
  for (const std::string owner : {memoryviews.name, packed_arrays.name}) {
    library.add(owner + ".__getitem__", "self, index", item_or_slice);
    library.add(owner + ".__setitem__", "self, index, item", assign_item);
    library.add(owner + ".__iter__", "self", iterate_items);
    for (const char* method : {"__len__", "tobytes", "tolist"})
      library.add(cat(owner, ".", method), "self",
                  [method](Emitter& e, Args args) { return try_method(e, buffer_array(args[0]), method, {}); });
    library.add_attribute(owner + ".itemsize", [](Emitter& e, const Value& self) {
      return get_attribute(e, buffer_array(self), "itemsize");
    });
  }
  add_memoryview_attributes(library);
  library.add("builtins.memoryview", "object", make_memoryview);
  for (const char* name : {"numpy.array", "numpy.asarray", "numpy.frombuffer"})
    library.add_keeping_optionals(name, "*args, **keywords", [name](Emitter& e, Args args) {
      std::vector<Value> given = args[0].items();
      if (given.empty() || !is_buffer(given[0].type)) return Value{};
      given[0] = buffer_array(given[0]);
      return call_library(e, name, {std::move(given), spread_keywords(e, args[1])});
    });
});

} // namespace

const Family& memoryview_family() { return memoryviews; }
const Family& packed_array_family() { return packed_arrays; }

} // namespace jitney::frontend
