// Python objects that are known at compile time: modules, classes, enums and dtypes.

#include "frontend/arrays/array.h"
#include "frontend/conversion.h"
#include "frontend/extensions/extensions.h"
#include "frontend/functions/python_objects.h"
#include "frontend/library.h"
#include "frontend/numbers/numba_scalars.h"
#include "frontend/operations.h"
#include "support/text.h"

#include <algorithm>
#include <array>

namespace jitney::frontend {
namespace {

/// Has Python work the result out now, if all the arguments are known.
void add_evaluated(Library& library, const std::string& name, const std::string& function) {
  library.add(name, "*args", [function](Emitter& e, Args args) { return evaluate(e, function, args[0].items()); });
}

void add_equality(Library& library, const std::string& owner,
                  ir::Value (*equal)(Emitter&, const Value&, const Value&)) {
  for (const bool negated : {false, true})
    library.add(cat(owner, negated ? ".__ne__" : ".__eq__"), "self, other", [=](Emitter& e, Args args) {
      const ir::Value same = equal(e, args[0], args[1]);
      return same ? bool_value(negated ? e.negate(same) : same) : Value{};
    });
}

bool is_collection(Emitter& e, const Value& constant) {
  return bool(e.host.attribute(constant.type->object, "__iter__"));
}

/// The items of a frozen collection or of an enum class, as a tuple.
Value items_of(Emitter& e, const Value& constant) { return evaluate(e, "builtins.tuple", {&constant, 1}); }

Value member_with_value(Emitter& e, Args args) {
  if (args[0].type->category != Category::enum_class) return {};
  if (Value known = evaluate(e, "jitney.lib.builtins.apply", args)) return known;
  Value member;
  ir::Value found = e.i1(false);
  for (const Value& candidate : items_of(e, args[0]).items()) {
    const ir::Value matches = truth(e, compare(e, Comparison::equal, get_attribute(e, candidate, "value"), args[1]));
    member = member ? select_value(e, matches, candidate, member) : candidate;
    found = e.either(found, matches);
  }
  e.check(found, "ValueError", cat("this is not a valid ", args[0].type->text));
  return member;
}

Value member_attribute(Emitter& e, Args args) {
  if (Value known = evaluate(e, "builtins.getattr", args)) return known;
  // Members whose values are not numbers of one type are numbered instead.
  const bool holds_value = args[0].type->bits == 0;
  if (args[1].type->text == "value" && holds_value) return args[0].items()[0];
  Value result;
  for (const Value& member : items_of(e, e.constant(args[0].type->object)).items()) {
    const Value attribute = get_attribute(e, member, args[1].type->text);
    result = result ? select_value(e, is_same(e, member, args[0]), attribute, result) : attribute;
  }
  return result;
}

Value is_instance(Emitter& e, const Value& value, const Value& classes) {
  if (value.is(Kind::optional))
    return select_value(e, value.leaf(), is_instance(e, value.items()[0], classes),
                        is_instance(e, none_value(), classes));
  if (classes.is(Kind::tuple)) {
    ir::Value any = e.i1(false);
    for (const Value& item : classes.items()) any = e.either(any, is_instance(e, value, item).leaf());
    return bool_value(any);
  }
  if (is_opaque(value)) return is_opaque_instance(e, value, classes);
  auto class_of = [&](const Type& type) {
    return Frozen{Type({.kind = Kind::constant, .object = e.host.class_of(type)})};
  };
  const std::optional<Frozen> base = classes.is(Kind::dtype) ? class_of(classes.type->items[0]) : e.known(classes);
  if (!base) e.refuse("isinstance() needs classes that are known at compile time");
  return e.constant(
      e.host.evaluate(e.host.import("builtins.issubclass"), std::array{class_of(present(e, value).type), *base}));
}

/// NumPy's objects that make arrays by being indexed. Their directives, which are strings, are left to Python.
Value index_trick(Emitter& e, Args args) {
  const std::vector<Value> parts = args[1].is(Kind::tuple) ? args[1].items() : std::vector{args[1]};
  if (parts.empty() || parts[0].is(Kind::text)) return {};
  for (const auto& [owner, name] :
       {std::pair{"RClass", "r_"}, {"CClass", "c_"}, {"MGridClass", "mgrid"}, {"OGridClass", "ogrid"}})
    if (args[0].type->text == owner && args[0].type->object == e.host.import(cat("numpy.", name)))
      return call_library(e, cat("jitney.lib.index_tricks.", name), {{args[1]}});
  return {};
}

/// Python's number for NumPy's of the same width, and the reverse. Numba has one type for each such pair.
Type twin_of(const Type& type) {
  for (const Type& own : {types::boolean(), types::python_int(), types::python_float(), types::python_complex()})
    if (type->kind == own->kind && with_origin(type, Origin::python) == own)
      return type->origin == Origin::python ? with_origin(own, Origin::numpy) : own;
  return {};
}

/// To Numba, a bool is no int.
Value is_twin_instance(Emitter& e, const Value& twin, const Value& classes) {
  auto accepts = [&](const Value& value, const Value& one) { return e.known_integer(is_instance(e, value, one)) == 1; };
  return bool_value(
      e.i1(std::ranges::any_of(classes.is(Kind::tuple) ? classes.items() : std::vector{classes}, [&](const Value& one) {
        return accepts(twin, one) && !(twin.is(Kind::boolean) && accepts(int_value(e.i64(0)), one));
      })));
}

/// Code that was written for Numba may count on its answer, and would otherwise take another branch in silence.
Value is_instance_for_user(Emitter& e, const Value& value, const Value& classes) {
  Value answer = is_instance(e, value, classes);
  const Type twin = is_number(value.type) && is_in_users_code(e) ? twin_of(value.type) : Type{};
  if (!twin || e.known_integer(answer) != 0) return answer;
  Value numbas = is_twin_instance(e, {twin, value.leaves}, classes);
  if (has_numba_scalars(e)) return numbas;
  if (e.known_integer(numbas) == 1 && stands_in_for_numba(e))
    evaluate(e, "jitney.compat._internals.warn_about_isinstance",
             std::array{Value{types::text(e.context.place.function->filename)},
                        int_value(e.i64(e.context.place.position.line))});
  return answer;
}

const LibraryPart constants([](Library& library) {
  library.add("constant.__getattr__", "self, name", [](Emitter& e, Args args) {
    const HostRef found = e.host.attribute(args[0].type->object, args[1].type->text);
    return found ? e.constant(found) : Value{};
  });
  library.add("constant.__iter__", "self", [](Emitter& e, Args args) {
    return is_collection(e, args[0]) ? call_method(e, items_of(e, args[0]), "__iter__", {}) : Value{};
  });
  library.add("constant.__contains__", "self, item", [](Emitter& e, Args args) {
    return is_collection(e, args[0]) ? bool_value(contains(e, items_of(e, args[0]), args[1])) : Value{};
  });
  library.add("constant.__call__", "self, value", member_with_value);
  add_evaluated(library, "constant.__getitem__", "operator.getitem");
  library.add("constant.__getitem__", "self, key", index_trick);
  add_evaluated(library, "constant.__len__", "builtins.len");
  add_evaluated(library, "constant.__bool__", "builtins.bool");
  add_evaluated(library, "constant.__eq__", "operator.eq");
  add_evaluated(library, "constant.__ne__", "operator.ne");

  library.add("enum.__getattr__", "self, name", member_attribute);
  library.add("enum.__bool__", "self", [](Emitter& e, Args args) {
    return args[0].type->is_signed ? args[0].items()[0] : evaluate(e, "builtins.bool", args);
  });
  add_equality(library, "enum", [](Emitter& e, const Value& self, const Value& other) {
    return other.is(Kind::enumeration) ? is_same(e, self, other) : ir::Value{};
  });

  library.add_attribute("dtype.type", [](Emitter&, const Value& self) { return self; });
  add_evaluated(library, "dtype.__getattr__", "builtins.getattr");
  add_evaluated(library, "dtype.__getitem__", "jitney.core.types.native.subscript");
  add_equality(library, "dtype", [](Emitter& e, const Value& self, const Value& other) {
    const Type item = other.is_given() ? find_dtype(e, other) : Type{};
    return e.i1(item == self.type->items[0]);
  });
  library.add("numpy.dtype", "dtype", [](Emitter& e, Args args) { return Value{types::dtype(as_dtype(e, args[0]))}; });
  for (const char* name : {"numpy.iinfo", "numpy.finfo"})
    library.add(name, "type", [name](Emitter& e, Args args) {
      return evaluate(e, name,
                      std::array{Value{types::dtype(is_number(args[0].type) ? args[0].type : as_dtype(e, args[0]))}});
    });

  library.add_keeping_optionals("builtins.isinstance", "obj, classes",
                                [](Emitter& e, Args args) { return is_instance_for_user(e, args[0], args[1]); });
  library.add("builtins.type", "obj", [](Emitter& e, Args args) {
    return is_opaque(args[0]) ? ask_python(e, "builtins.type", {args[0]}) : e.constant(e.host.class_of(args[0].type));
  });
  library.add("builtins.len", "obj", [](Emitter& e, Args args) { return try_method(e, args[0], "__len__", {}); });
  library.add_keeping_optionals("builtins.print", "*values, sep=, end=, flush=", [](Emitter& e, Args args) {
    Arguments arguments{args[3].items()};
    for (size_t k = 0; const char* name : {"sep", "end", "flush"})
      if (const Value& given = args[k++]) arguments.keywords.emplace_back(name, given);
    return call_host(e, e.host.import("builtins.print"), arguments, types::none());
  });
});

} // namespace
} // namespace jitney::frontend
