#include "frontend/classes/members.h"

#include "frontend/classes/dataclasses.h"
#include "frontend/classes/instances.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/functions/python_objects.h"
#include "frontend/library.h"
#include "frontend/operations.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

/// As jitney.core.members numbers them.
enum class Role : uint8_t { none, method, getter, value };

struct Member {
  Role role = Role::none;
  Value value;
};

Value frozen(HostRef object) { return {Type({.kind = Kind::constant, .object = std::move(object)})}; }

Member find_member(Emitter& e, const HostRef& user_class, const std::string& name) {
  if (!user_class || !e.host.attribute(user_class, name)) return {};
  const Value request[] = {frozen(user_class), {types::text(name)}};
  const std::vector<Value> found = evaluate(e, "jitney.core.members.find", request).items();
  return {static_cast<Role>(*e.known_integer(found[0])), found[1]};
}

/// Null if the type has no members of the user's.
HostRef user_class_of(const Type& type) {
  return type->kind == Kind::tuple || dataclass_family().has(type) || is_jitclass_instance(type) ? type->object
                                                                                                 : HostRef{};
}

Value call_bound(Emitter& e, const Value& function, const Value& self, Arguments arguments) {
  arguments.positional.insert(arguments.positional.begin(), self);
  return call(e, function, std::move(arguments));
}

/// What `==` does when the left operand's class has no answer.
Value default_equality(Emitter& e, Args args) {
  if (Value reflected = call_user_method(e, args[1], "__eq__", {{args[0]}})) return reflected;
  return bool_value(is_same(e, args[0], args[1]));
}

const std::string& constant_name(Emitter& e, const Value& name) {
  if (!name.is(Kind::text)) e.refuse("the name of an attribute must be a constant string in compiled code");
  return name.type->text;
}

Value is_callable(Emitter& e, const Value& value) {
  if (value.is(Kind::optional)) return bool_value(e.both(value.leaf(), is_callable(e, value.items()[0]).leaf()));
  if (value.is(Kind::constant) || value.is(Kind::dtype)) return evaluate(e, "builtins.callable", {&value, 1});
  return bool_value(value.is(Kind::method) ? e.i1(true) : has_attribute(e, value, "__call__"));
}

Value replace_fields(Emitter& e, Args args) {
  if (!args[0].type->object) return {};
  const std::vector<Type> fields = get_attribute(e, args[0], "_fields").type->items;
  std::vector<Value> items = args[0].items();
  for (const auto& [name, value] : spread_keywords(e, args[1])) {
    const auto found = std::ranges::find(fields, types::text(name));
    if (found == fields.end()) e.refuse(cat(args[0].type->text, " has no field '", name, "'"));
    items[found - fields.begin()] = value;
  }
  return compose(*args[0].type, items);
}

const LibraryPart members([](Library& library) {
  for (const char* owner : {"instance", "dataclass"}) {
    library.add(cat(owner, ".__eq__"), "self, other", default_equality);
    library.add(cat(owner, ".__ne__"), "self, other", [](Emitter& e, Args args) {
      return unary(e, UnaryOperator::logical_not, compare(e, Comparison::equal, args[0], args[1]));
    });
    library.add_attribute(cat(owner, ".__class__"),
                          [](Emitter& e, const Value& self) { return e.constant(e.host.class_of(self.type)); });
  }
  library.add_keeping_optionals("tuple._replace", "self, **fields", replace_fields);

  library.add_keeping_optionals("builtins.hasattr", "obj, name", [](Emitter& e, Args args) {
    return bool_value(has_attribute(e, args[0], constant_name(e, args[1])));
  });
  library.add_keeping_optionals("builtins.getattr", "obj, name, default=", [](Emitter& e, Args args) {
    const std::string& name = constant_name(e, args[1]);
    return e.choose(
        args[2] ? has_attribute(e, args[0], name) : e.i1(true), [&] { return get_attribute(e, args[0], name); },
        [&] { return args[2]; });
  });
  library.add_keeping_optionals("builtins.setattr", "obj, name, value", [](Emitter& e, Args args) {
    set_attribute(e, args[0], constant_name(e, args[1]), args[2]);
    return none_value();
  });
  library.add_keeping_optionals("builtins.callable", "obj",
                                [](Emitter& e, Args args) { return is_callable(e, args[0]); });
});

} // namespace

Value call_user_method(Emitter& e, const Value& self, const std::string& name, const Arguments& arguments) {
  const Member member = find_member(e, user_class_of(self.type), name);
  if (member.role != Role::method) return {};
  Value result = call_bound(e, member.value, self, arguments);
  const bool declines = result.is(Kind::constant) && result.type->object == e.host.import("builtins.NotImplemented");
  return declines ? Value{} : result;
}

Value user_attribute(Emitter& e, const Value& self, const std::string& name) {
  // A dataclass keeps the defaults of its fields as class attributes.
  if (Value field = dataclass_field(self, name)) return field;
  const Member member = find_member(e, user_class_of(self.type), name);
  switch (member.role) {
  case Role::method: return compose({.kind = Kind::method, .text = name}, {&self, 1});
  case Role::getter: return call(e, member.value, {{self}});
  case Role::value: return member.value;
  default: return {};
  }
}

bool set_user_property(Emitter& e, const Value& self, const std::string& name, const Value& value) {
  const HostRef user_class = user_class_of(self.type);
  if (find_member(e, user_class, name).role != Role::getter) return false;
  const Value setter = e.constant(e.host.attribute(e.host.attribute(user_class, name), "fset"));
  return setter.is_given() && call(e, setter, {{self, value}});
}

bool defines(Emitter& e, const HostRef& user_class, const std::string& name) {
  return find_member(e, user_class, name).role != Role::none;
}

Value call_user_constant(Emitter& e, const Value& callee, const Arguments& arguments) {
  const HostRef& object = callee.type->object;
  if (const HostRef function = e.host.attribute(object, "__func__"))
    if (const HostRef self = e.host.attribute(object, "__self__"))
      return call_bound(e, e.constant(function), e.constant(self), arguments);
  if (e.host.attribute(object, "__dataclass_fields__")) return make_dataclass(e, callee, arguments);
  const HostRef class_type = e.host.attribute(object, "class_type");
  const HostRef instance_type = class_type ? e.host.attribute(class_type, "instance_type") : HostRef{};
  if (!instance_type) return {};
  Value self = make_instance(e, e.constant(instance_type).type->items[0]);
  if (!call_user_method(e, self, "__init__", arguments)) bind_arguments(e, self.type->text, {}, arguments);
  return self;
}

ir::Value has_attribute(Emitter& e, const Value& object, const std::string& name) {
  if (object.is(Kind::optional))
    return e
        .choose(
            object.leaf(), [&] { return bool_value(has_attribute(e, object.items()[0], name)); },
            [&] { return bool_value(has_attribute(e, none_value(), name)); })
        .leaf();
  if (is_opaque(object))
    return ask_python(e, "builtins.hasattr", {object, {types::text(name)}}, types::boolean()).leaf();
  if (object.is(Kind::constant)) return e.i1(bool(e.host.attribute(object.type->object, name)));
  const Type type = present(e, object).type;
  if (dataclass_field(object, name) || (instance_family().has(type) && layout_of_class(type).find(name)) ||
      e.host.has_overload(Host::Role::method, type, name) || e.host.has_overload(Host::Role::attribute, type, name))
    return e.i1(true);
  if (instance_family().has(type) && !is_jitclass_instance(type)) return e.i1(false);
  const Value request[] = {frozen(e.host.class_of(type)), {types::text(name)}};
  return evaluate(e, "jitney.core.members.instances_have", request).leaf();
}

} // namespace jitney::frontend
