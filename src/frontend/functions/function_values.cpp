#include "frontend/functions/function_values.h"

#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/foreign/foreign.h"
#include "frontend/functions/python_objects.h"
#include "frontend/functions/slots.h"
#include "frontend/library.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

bool is_global_function(const Type& type) {
  return type->kind == Kind::constant && (type->category == Category::function || type->category == Category::builtin);
}

/// Null unless it is an inner function that its type says all about.
const Closure* plain_closure(const Type& type) {
  const auto* inner = dynamic_cast<const InnerFunction*>(type->payload.get());
  return inner && std::ranges::none_of(inner->closure.defaults, [](const Value& value) { return bool(value); })
             ? &inner->closure
             : nullptr;
}

/// Each attempt at a loop makes its inner functions anew.
bool same_function(const Type& a, const Type& b) {
  const Closure* left = plain_closure(a);
  const Closure* right = plain_closure(b);
  if (!left || !right) return a == b;
  return left->code == right->code && left->globals == right->globals && left->options == right->options &&
         std::ranges::equal(left->cells, right->cells,
                            [](const Cell& x, const Cell& y) { return x.slot == y.slot && x.content == y.content; });
}

std::optional<int64_t> position_of(const Type& function, std::span<const Type> functions) {
  const auto found = std::ranges::find_if(functions, [&](const Type& each) { return same_function(each, function); });
  return found == functions.end() ? std::nullopt : std::optional(found - functions.begin());
}

std::string describe_each(std::span<const Type> types, const char* separator) {
  return join(types, separator, [](const Type& type) { return describe(type); });
}

class ChoiceFamily final : public Family {
public:
  using Family::Family;

  /// The functions that a value may be; none if it is something else.
  [[nodiscard]] std::vector<Type> members(const Type& type) const {
    if (has(type)) return type->items;
    return is_global_function(type) || plain_closure(type) ? std::vector{type} : std::vector<Type>{};
  }

  [[nodiscard]] std::vector<ir::Rep> leaves(const TypeInfo& /*type*/) const override { return {ir::Rep::i64}; }

  [[nodiscard]] std::string describe(const Type& type) const override { return describe_each(type->items, " | "); }

  [[nodiscard]] Type unify(const Type& a, const Type& b) const override {
    std::vector<Type> all = members(a);
    const std::vector<Type> more = members(b);
    if (all.empty() || more.empty()) return {};
    for (const Type& function : more)
      if (!position_of(function, all)) all.push_back(function);
    return all.size() == 1 ? a : make({.items = std::move(all)});
  }

  [[nodiscard]] std::optional<unsigned> conversion_cost(const Type& from, const Type& to) const override {
    return unify(to, from) == to ? std::optional(1) : std::nullopt;
  }

  Value convert(Emitter& e, const Value& value, const Type& to) const override {
    ir::Value chosen;
    for (int64_t k = 0; const Type& function : members(value.type)) {
      const ir::Value position = e.i64(*position_of(function, to->items));
      chosen = chosen ? e.select(e.eq(value.leaf(), e.i64(++k)), position, chosen) : position;
    }
    return {to, {chosen}};
  }
};

const ChoiceFamily choices("function choice");

class PointerFamily final : public Family {
public:
  using Family::Family;

  [[nodiscard]] std::string describe(const Type& type) const override {
    return cat("FunctionType[", frontend::describe(type->items[0]), "(",
               describe_each(std::span(type->items).subspan(1), ", "), ")]");
  }

  [[nodiscard]] Type unify(const Type& a, const Type& b) const override {
    if (has(a) && conversion_cost(b, a)) return a;
    return has(b) && conversion_cost(a, b) ? b : Type{};
  }

  [[nodiscard]] std::optional<unsigned> conversion_cost(const Type& from, const Type& /*to*/) const override {
    if (c_function_family().has(from)) return 1;
    return choices.members(from).empty() || from->is_transient ? std::nullopt : std::optional(1);
  }

  Value convert(Emitter& e, const Value& value, const Type& to) const override { return from_python(e, value, to); }
};

const PointerFamily pointers("function pointer");

Value call_choice(Emitter& e, const Value& choice, size_t first, const Arguments& arguments) {
  auto call_first = [&] { return call(e, {choice.type->items[first]}, arguments); };
  if (first + 1 == choice.type->items.size()) return call_first();
  return e.choose(e.eq(choice.leaf(), e.i64(static_cast<int64_t>(first))), call_first,
                  [&] { return call_choice(e, choice, first + 1, arguments); });
}

Value is_chosen(Emitter& e, Args args) {
  const Type both = choices.unify(args[0].type, args[1].type);
  if (!both) return {};
  return bool_value(e.eq(widen(e, args[0], both).leaf(), widen(e, args[1], both).leaf()));
}

Value call_pointer(Emitter& e, Args args) {
  const std::vector<Type>& signature = args[0].type->items;
  if (args[1].type->items.size() + 1 != signature.size()) return {};
  const Value given = convert_to_declared(e, args[1], types::tuple({signature.begin() + 1, signature.end()}));
  e.emit_raising({.op = ir::Op::check_stack}, {});
  return call_through_slots(e, "call_function_pointer", args[0].leaf(), given.leaves, signature[0]);
}

const LibraryPart function_values([](Library& library) {
  library.add_keeping_optionals("function choice.__call__", "self, *args, **keywords", [](Emitter& e, Args args) {
    return call_choice(e, args[0], 0, {args[1].items(), spread_keywords(e, args[2])});
  });
  library.add("function choice.__is__", "self, other", is_chosen);
  library.add("function choice.__eq__", "self, other", is_chosen);
  library.add_keeping_optionals("function pointer.__call__", "self, *args", call_pointer);
  library.add("function pointer.__is__", "self, other", python_identity);
});

} // namespace

const Family& function_choice_family() { return choices; }
const Family& function_pointer_family() { return pointers; }

} // namespace jitney::frontend
