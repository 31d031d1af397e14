#include "frontend/functions/python_objects.h"

#include "frontend/displays.h"
#include "frontend/exceptions.h"
#include "frontend/family.h"
#include "frontend/operations.h"
#include "frontend/strings/string.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

/// Has no types. It says that where a Python object meets a typed value, it is expected to have that type.
class Expectation final : public Family {
public:
  using Family::Family;

  [[nodiscard]] Type unify(const Type& a, const Type& b) const override {
    if (a->kind != Kind::object && b->kind != Kind::object) return {};
    const Type& other = a->kind == Kind::object ? b : a;
    const bool is_data = is_number(other) || is_string(other) || other->kind == Kind::tuple ||
                         other->kind == Kind::array || other->kind == Kind::error;
    return is_data && !other->is_transient ? stored_type(other) : Type{};
  }
};

const Expectation expectation("expectation");

void forward(Library& library, const std::string& method, const std::string& function, const Type& result) {
  library.add_keeping_optionals(
      method, "*args", [=](Emitter& e, Args args) { return ask_python(e, function, args[0].items(), result); });
}

const LibraryPart python_objects([](Library& library) {
  for (const char* owner : {"pyobject", "exception"}) {
    forward(library, cat(owner, ".__getattr__"), "builtins.getattr", types::object());
    forward(library, cat(owner, ".__setattr__"), "builtins.setattr", types::none());
    library.add(cat(owner, ".__is__"), "self, other", python_identity);
  }
  forward(library, "pyobject.__format__", "builtins.format", string_type());
  forward(library, "pyobject.__getitem__", "operator.getitem", types::object());
  forward(library, "pyobject.__contains__", "operator.contains", types::boolean());
  forward(library, "pyobject.__len__", "builtins.len", types::python_int());
  forward(library, "pyobject.__bool__", "builtins.bool", types::boolean());
  forward(library, "pyobject.__int__", "builtins.int", types::python_int());
  forward(library, "pyobject.__float__", "builtins.float", types::python_float());
  forward(library, "pyobject.__neg__", "operator.neg", types::object());
  for (int k = 0; k < comparison_count; ++k) {
    const char* stem = names_of(static_cast<Comparison>(k)).stem;
    forward(library, cat("pyobject.__", stem, "__"), cat("operator.", stem), types::boolean());
  }
  for (int k = 0; k < binary_operator_count; ++k) {
    const char* stem = names_of(static_cast<BinaryOperator>(k)).stem;
    const std::string function = cat("operator.__", stem, "__");
    forward(library, cat("pyobject.__", stem, "__"), function, types::object());
    library.add(cat("pyobject.__r", stem, "__"), "self, other",
                [function](Emitter& e, Args args) { return ask_python(e, function, {args[1], args[0]}); });
  }
  library.add_keeping_optionals("pyobject.__call__", "self, *args", [](Emitter& e, Args args) {
    std::vector<Value> all = args[1].items();
    all.insert(all.begin(), args[0]);
    return ask_python(e, "jitney.lib.builtins.apply", std::move(all));
  });
  library.add("builtins.issubclass", "cls, classes", [](Emitter& e, Args args) {
    return is_opaque(args[0]) ? ask_python(e, "builtins.issubclass", {args[0], args[1]}, types::boolean())
                              : evaluate(e, "builtins.issubclass", args);
  });
});

} // namespace

Value ask_python(Emitter& e, const std::string& function, std::vector<Value> arguments, const Type& result) {
  return call_host(e, e.host.import(function), {std::move(arguments)}, result);
}

Value from_python(Emitter& e, const Value& object, const Type& to) { return call_host(e, {}, {{object}}, to); }

Value is_opaque_instance(Emitter& e, const Value& value, const Value& some_class) {
  if (value.is(Kind::error) && some_class.type->category == Category::exception_class)
    return bool_value(matches(e, value, some_class));
  return ask_python(e, "builtins.isinstance", {value, some_class}, types::boolean());
}

Value python_identity(Emitter& e, Args args) {
  if (args[1].is(Kind::none) && !args[0].is(Kind::object)) return bool_value(e.i1(false));
  return ask_python(e, "operator.is_", {args[0], args[1]}, types::boolean());
}

} // namespace jitney::frontend
