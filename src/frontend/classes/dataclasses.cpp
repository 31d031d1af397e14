#include "frontend/classes/dataclasses.h"

#include "frontend/classes/members.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/functions/python_objects.h"
#include "frontend/library.h"
#include "frontend/strings/string.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

class DataclassFamily final : public Family {
public:
  using Family::Family;

  [[nodiscard]] std::vector<ir::Rep> leaves(const TypeInfo& type) const override {
    return types::tuple(type.items)->leaves;
  }

  [[nodiscard]] std::string describe(const Type& type) const override {
    return cat(type->text, "(",
               join(type->items[2]->items, ", ", [](const Type& field) { return frontend::describe(field); }), ")");
  }

  [[nodiscard]] Type unify(const Type& a, const Type& b) const override {
    if (!has(a) || !has(b) || a->object != b->object) return {};
    const Type fields = frontend::unify(a->items[2], b->items[2]);
    return fields->kind == Kind::conflict ? Type{} : dataclass_type(a->object, a->text, a->items[1], fields);
  }

  [[nodiscard]] std::optional<unsigned> conversion_cost(const Type& from, const Type& to) const override {
    if (!has(from) || from->object != to->object) return std::nullopt;
    return frontend::conversion_cost(from->items[2], to->items[2]);
  }

  Value convert(Emitter& e, const Value& value, const Type& to) const override {
    std::vector<Value> parts = value.items();
    parts[2] = frontend::unify(parts[2].type, to->items[2]) == to->items[2]
                   ? widen(e, parts[2], to->items[2])
                   : convert_to_declared(e, parts[2], to->items[2]);
    return {to, tuple_value(parts).leaves};
  }
};

const DataclassFamily dataclasses("dataclass");

Value replace(Emitter& e, Args args) {
  if (!dataclasses.has(args[0].type)) return {};
  Keywords fields = spread_keywords(e, args[1]);
  for (const Type& name : args[0].type->items[1]->items)
    if (std::ranges::count(fields, name->text, &Keywords::value_type::first) == 0)
      fields.emplace_back(name->text, dataclass_field(args[0], name->text));
  return make_dataclass(e, e.constant(args[0].type->object), {.keywords = std::move(fields)});
}

const LibraryPart dataclass_methods([](Library& library) {
  library.add_keeping_optionals("dataclasses.replace", "obj, **changes", replace);
  library.add_keeping_optionals("dataclass.__setattr__", "self, name, value", [](Emitter& e, Args args) -> Value {
    e.refuse(cat("cannot assign to the field '", args[1].type->text, "' of the dataclass ", args[0].type->text,
                 " in compiled code"),
             "Use dataclasses.replace(), keep the value in an array field, or make the class a jitclass.");
  });
  library.add("dataclass.__is__", "self, other", [](Emitter& e, Args args) {
    if (args[1].type->object != args[0].type->object || !dataclasses.has(args[1].type)) return bool_value(e.i1(false));
    e.refuse(cat("`is` has no defined result for two instances of the dataclass ", args[0].type->text),
             "Compare their fields.");
  });
  library.add("dataclass.__repr__", "self",
              [](Emitter& e, Args args) { return ask_python(e, "builtins.repr", {args[0]}, string_type()); });
});

} // namespace

const Family& dataclass_family() { return dataclasses; }

Type dataclass_type(HostRef dataclass, std::string name, Type field_names, Type field_values) {
  return dataclasses.make({.items = {types::object(), std::move(field_names), std::move(field_values)},
                           .object = std::move(dataclass),
                           .text = std::move(name)});
}

Value dataclass_field(const Value& self, const std::string& name) {
  if (!dataclasses.has(self.type)) return {};
  const std::vector<Type>& names = self.type->items[1]->items;
  const auto found = std::ranges::find(names, types::text(name));
  return found == names.end() ? Value{} : self.items()[2].items()[found - names.begin()];
}

Value make_dataclass(Emitter& e, const Value& dataclass, const Arguments& arguments) {
  Value fields = call(e, evaluate(e, "jitney.core.members.field_maker", {&dataclass, 1}), arguments);
  if (fields.is(Kind::never)) return fields;
  const Value names = evaluate(e, "jitney.core.members.field_names", {&dataclass, 1});
  const Value parts = tuple_value({e.placeholder(types::object()), names, for_python(e, in_memory(e, fields))});
  const std::string name = e.constant(e.host.attribute(dataclass.type->object, "__name__")).type->text;
  Value self{dataclass_type(dataclass.type->object, name, names.type, parts.type->items[2]), parts.leaves};
  call_user_method(e, self, "__post_init__", {});
  return self;
}

} // namespace jitney::frontend
