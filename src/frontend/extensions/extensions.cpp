#include "frontend/extensions/extensions.h"

#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/iterators.h"
#include "frontend/library.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

using ir::Op;
using ir::Rep;

constexpr int64_t slot_size = sizeof(uint64_t);

class ExtensionFamily final : public Family {
public:
  ExtensionFamily() noexcept : Family("extension") {}

  [[nodiscard]] std::vector<Rep> leaves(const TypeInfo& type) const override {
    return types::tuple(type.items)->leaves;
  }

  [[nodiscard]] std::string describe(const Type& type) const override { return type->text; }
};

const ExtensionFamily extensions;

/// The snippet takes its table of Python objects, the slots for its result, and the leaves of its arguments.
Value call_snippet(Emitter& e, const HostRef& snippet, const HostRef& symbol, const Arguments& arguments) {
  auto declared = [&](const char* name) { return e.constant(e.host.attribute(snippet, name)).type->items[0]; };
  const Type result = declared("result");
  const Type parameters = declared("parameters");
  std::vector<Value> given = arguments.positional;
  for (const auto& [name, value] : arguments.keywords) given.push_back(value);

  const HostRef objects = e.host.attribute(snippet, "objects");
  const ir::Value slots = e.stack_slot(slot_size * std::max<int64_t>(std::ssize(result->leaves), 1));
  std::vector<ir::Value> operands{e.module_constant({std::make_shared<HostRef>(objects), objects.get()}), slots};
  std::vector<ir::Value> kept;
  for (size_t k = 0; k < given.size(); ++k)
    for (ir::Value leaf : convert_to_declared(e, for_python(e, given[k]), parameters->items[k]).leaves) {
      if (e.rep(leaf) == Rep::ref) kept.push_back(leaf);
      operands.push_back(e.rep(leaf) == Rep::ref ? e.convert(Op::bitcast, leaf, Rep::ptr) : leaf);
    }
  const ir::Value succeeded =
      e.call_native(e.constant(symbol).type->text, Rep::i1, std::move(operands), ir::reads | ir::writes, kept);
  e.writes.emplace_back();
  if (e.known_integer(e.constant(e.host.attribute(snippet, "may_raise"))) == 1) e.check_native(succeeded);

  const ir::Value nobody = e.zero(Rep::ref);
  std::vector<ir::Value> leaves;
  for (Rep rep : result->leaves) {
    const ir::Value address = e.offset(slots, slot_size * std::ssize(leaves));
    leaves.push_back(rep == Rep::ref ? e.emit(Op::take, {address, nobody}) : e.load(rep, address, nobody));
  }
  return e.adopt(result, std::move(leaves));
}

/// Absent if the intrinsic of that name, in jitney.core.user_protocols, declines.
Value call_protocol(Emitter& e, const std::string& name, std::vector<Value> arguments) {
  const std::string path = "jitney.core.user_protocols." + name;
  return call_overload(e, Host::Role::function, e.host.import(path), path, {std::move(arguments)});
}

/// Steps what a "getiter" has made, by its "iternext".
class ExtensionIterator final : public Iterator {
public:
  explicit ExtensionIterator(Value state) : state_(std::move(state)) {}

  Value next(Emitter& e, Label& exhausted) const override {
    const std::vector<Value> step = call_protocol(e, "advance", {state_}).items();
    e.go_on_if(Op::branch, {step[0].leaf()}, exhausted);
    return step[1];
  }

private:
  Value state_;
};

/// What the user has registered for a function of Python's own, such as "builtins.len".
Value call_registered(Emitter& e, const std::string& function, const Value& argument) {
  return call_overload(e, Host::Role::function, e.host.import(function), function, {{argument}});
}

const LibraryPart protocols([](Library& library) {
  library.add("extension.__bool__", "self", [](Emitter& e, Args args) {
    if (e.host.has_overload(Host::Role::method, args[0].type, "__bool__")) return Value{};
    for (const char* function : {"builtins.bool", "operator.truth", "builtins.len"})
      if (Value result = call_registered(e, function, args[0])) return result;
    return Value{};
  });
  library.add("extension.__iter__", "self", [](Emitter& e, Args args) {
    // A generator may be suspended, and its stack frame does not last until it resumes.
    const bool may_yield =
        std::ranges::any_of(e.inlining, [](const ParsedCode* code) { return code->code.is_generator; });
    const Value state = call_protocol(e, "begin", {args[0], bool_value(e.i1(may_yield))});
    return state ? make_transient<ExtensionIterator>(state) : Value{};
  });
});

} // namespace

Value call_for_user_types(Emitter& e, const Value& callee, const Arguments& arguments) {
  if (callee.type->category != Category::builtin ||
      std::ranges::none_of(arguments.positional, [](const Value& each) { return extensions.has(each.type); }))
    return {};
  return call_overload(e, Host::Role::function, callee.type->object, "extension." + callee.type->text, arguments);
}

bool stands_in_for_numba(Emitter& e) {
  return e.known_integer(evaluate(e, "jitney.compat._aliases.is_installed", {})) == 1;
}

Value cast_extension(Emitter& e, const Value& value, const Type& to) {
  if (!extensions.has(value.type) && !extensions.has(to)) return {};
  const Value result = call_protocol(e, "convert", {value, {types::dtype(to)}});
  return result ? convert_to_declared(e, result, to) : result;
}

const Family& extension_family() { return extensions; }

Value call_extension(Emitter& e, const HostRef& offered, const Arguments& arguments) {
  if (const HostRef symbol = e.host.attribute(offered, "snippet_symbol"))
    return call_snippet(e, offered, symbol, arguments);
  const HostRef member = e.host.attribute(offered, "model_member");
  if (!member) return {};
  const Value& self = arguments.positional[0];
  return Value{types::tuple(self.type->items), self.leaves}.items().at(e.known_integer(e.constant(member)).value_or(0));
}

} // namespace jitney::frontend
