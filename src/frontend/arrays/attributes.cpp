// What an array tells about itself, and the methods that only copy or fill it.

#include "frontend/arrays/axes.h"
#include "frontend/arrays/copying.h"
#include "frontend/arrays/creation.h"
#include "frontend/arrays/items.h"
#include "frontend/arrays/nesting.h"
#include "frontend/arrays/reshaping.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/library.h"
#include "frontend/operations.h"
#include "support/text.h"

#include <algorithm>
#include <array>

namespace jitney::frontend {
namespace {

struct Flags final : Payload {
  explicit Flags(Array array) : array(std::move(array)) {}

  Array array;

  [[nodiscard]] const char* class_name() const override { return "flagsobj"; }
};

/// `names` are those of the flags c_contiguous, f_contiguous, contiguous and writeable.
Value flag(Emitter& e, Args args, std::array<const char*, 4> names) {
  const Array& array = args[0].payload<Flags>()->array;
  const auto which = std::ranges::find(names, args[1].type->text) - names.begin();
  if (which == std::ssize(names)) return {};
  return bool_value(which == 3 ? e.i1(array.is_writable)
                               : is_contiguous(e, array, which == 1 ? Layout::fortran : Layout::c));
}

Value complex_part(Emitter& e, Array array, int64_t index) {
  if (array.dtype->kind != Kind::complex) {
    if (index == 0) return array.value();
    Array zeros = allocate_array(e, array.dtype, array.shape, array.layout, true);
    zeros.is_writable = false;
    return zeros.value();
  }
  array.dtype = part_type(array.dtype);
  array.data = e.offset(array.data, index * item_size(array.dtype));
  array.layout = Layout::any;
  return array.value();
}

Value astype(Emitter& e, Args args) {
  const Type dtype = as_dtype(e, args[1]);
  const Array array(args[0]);
  const Layout layout = as_layout(e, args[2], array.layout, array.layout);
  require_cast(e, array.dtype, dtype, args[3]);
  if (args[4] && !e.known_integer(args[4])) e.refuse("copy= must be a constant");
  if (e.known_integer(args[4]) == 0 && dtype == array.dtype)
    return layout == array.layout ? args[0] : in_layout(e, args[0], layout).value();
  const Reader reader(e, args[0]);
  return map(e, dtype, array.shape, {&reader, 1},
             [reader, dtype](Emitter& e, Indexes indexes) { return cast_item(e, reader(e, indexes), dtype); },
             {.layout = layout});
}

Value only_item(Emitter& e, const Value& self, const char* exception, const char* message) {
  const Reader reader(e, self);
  e.check(e.eq(size_of(e, reader.shape), e.i64(1)), exception, message);
  return reader(e, Shape(reader.shape.size(), e.i64(0)));
}

const LibraryPart attributes([](Library& library) {
  auto add = [&](const std::string& name, Value (*getter)(Emitter&, const Array&)) {
    library.add_attribute("ndarray." + name,
                          [getter](Emitter& e, const Value& self) { return getter(e, Array(self)); });
  };
  add("shape", [](Emitter&, const Array& array) { return int_tuple_value(array.shape); });
  add("strides", [](Emitter&, const Array& array) { return int_tuple_value(array.strides); });
  add("ndim", [](Emitter& e, const Array& array) { return int_value(e.i64(std::ssize(array.shape))); });
  add("size", [](Emitter& e, const Array& array) { return int_value(size_of(e, array.shape)); });
  add("itemsize", [](Emitter& e, const Array& array) { return int_value(e.i64(item_size(array.dtype))); });
  add("nbytes", [](Emitter& e, const Array& array) {
    return int_value(e.mul(size_of(e, array.shape), e.i64(item_size(array.dtype))));
  });
  add("dtype", [](Emitter&, const Array& array) { return Value{types::dtype(array.dtype)}; });
  add("T", [](Emitter&, const Array& array) { return transposed(array).value(); });
  add("real", [](Emitter& e, const Array& array) { return complex_part(e, array, 0); });
  add("imag", [](Emitter& e, const Array& array) { return complex_part(e, array, 1); });
  add("flags", [](Emitter&, const Array& array) { return make_transient<Flags>(array); });

  // NumPy's scalars answer as 0-d arrays do.
  auto as_array = [](Emitter& e, const Value& self) {
    return self.type->origin == Origin::python ? Value{} : to_array(e, self);
  };
  for (const char* name : {"shape", "ndim", "size", "itemsize", "nbytes"})
    library.add_attribute(cat("number.", name), [=](Emitter& e, const Value& self) {
      const Value array = as_array(e, self);
      return array ? get_attribute(e, array, name) : array;
    });
  for (const char* name : {"astype", "copy", "flatten", "ravel", "reshape"})
    library.add(cat("number.", name), "self, *args, **keywords", [=](Emitter& e, Args args) {
      const Value array = as_array(e, args[0]);
      return array ? as_plain_number(e, call_method(e, array, name, {args[1].items(), spread_keywords(e, args[2])}))
                   : array;
    });

  library.add("flagsobj.__getattr__", "self, name", [](Emitter& e, Args args) {
    return flag(e, args, {"c_contiguous", "f_contiguous", "contiguous", "writeable"});
  });
  library.add("flagsobj.__getitem__", "self, name", [](Emitter& e, Args args) {
    return flag(e, args, {"C_CONTIGUOUS", "F_CONTIGUOUS", "CONTIGUOUS", "WRITEABLE"});
  });
  library.add("numpy.shape", "a", [](Emitter& e, Args args) {
    return is_array_like(args[0]) ? int_tuple_value(nested_shape(e, args[0])) : Value{};
  });
  library.add("numpy.ndim", "a", [](Emitter& e, Args args) {
    return is_array_like(args[0]) ? int_value(e.i64(std::ssize(nested_shape(e, args[0])))) : Value{};
  });
  library.add("numpy.size", "a, axis=", [](Emitter& e, Args args) {
    if (!is_array_like(args[0])) return Value{};
    const Shape shape = nested_shape(e, args[0]);
    return int_value(args[1].is_given() ? entry_at(e, shape, axis_position(e, args[1], shape.size()))
                                        : size_of(e, shape));
  });
  library.add("ndarray.__len__", "self", [](Emitter&, Args args) {
    return args[0].type->rank > 0 ? int_value(Array(args[0]).shape[0]) : Value{};
  });
  library.add("ndarray.__bool__", "self", [](Emitter& e, Args args) {
    return only_item(
        e, args[0], "ValueError",
        "The truth value of an array that has not exactly one element is ambiguous. Use a.any() or a.all()");
  });
  library.add("ndarray.item", "self, *index", [](Emitter& e, Args args) {
    const std::vector<Value> index = args[1].items();
    if (index.empty())
      return python_item(e,
                         only_item(e, args[0], "ValueError", "can only convert an array of size 1 to a Python scalar"));
    const Value whole = index.size() == 1 ? index[0] : args[1];
    return python_item(e, get_item(e, whole.is(Kind::tuple) ? args[0] : get_attribute(e, args[0], "flat"), whole));
  });
  library.add("ndarray.copy", "self, order=", [](Emitter& e, Args args) {
    return duplicate(e, args[0], as_layout(e, args[1], Layout::c, args[0].type->layout)).value();
  });
  add_array_function(library, "copy", "a, order=", [](Emitter& e, Args args) {
    const Layout own = args[0].type->layout;
    return duplicate(e, args[0], as_layout(e, args[1], own, own)).value();
  });
  library.add("ndarray.fill", "self, value", [](Emitter& e, Args args) {
    if (args[1].is(Kind::array) && args[1].type->rank > 0) return Value{};
    assign(e, Array(args[0]), args[1]);
    return none_value();
  });
  add_array_method(library, "astype", "x, dtype, order=, casting=, *, copy=", astype);
});

} // namespace
} // namespace jitney::frontend
