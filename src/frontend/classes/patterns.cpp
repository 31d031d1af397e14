// The patterns of `match`, other than the sequence patterns that displays.cpp decides.

#include "frontend/classes/members.h"
#include "frontend/conversion.h"
#include "frontend/library.h"
#include "frontend/operations.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

Value is_instance_of(Emitter& e, const Value& subject, const Value& some_class) {
  return call_library(e, "builtins.isinstance", {{subject, some_class}});
}

/// The values for the sub-patterns, or None.
Value match_class(Emitter& e, Args args) {
  const auto count = static_cast<size_t>(*e.known_integer(args[0]));
  const std::vector<Value> in = args[1].items();
  const Type& pattern = in[1].type;
  const HostRef declared = in[1].is(Kind::constant) ? e.host.attribute(pattern->object, "__match_args__") : HostRef{};
  // As in `case int(x)`.
  const bool matches_itself = !declared && count == 1 && pattern->text.starts_with("builtins.");
  std::vector<Type> names = declared ? e.constant(declared).type->items : std::vector<Type>{};
  if (count > names.size() && !matches_itself)
    e.refuse(cat(describe(pattern), " accepts ", names.size(), " positional sub-patterns, not ", count));
  names.resize(count - matches_itself);
  names.insert(names.end(), in[2].type->items.begin(), in[2].type->items.end());

  auto attributes = [&] {
    const Value subject = in[0].is(Kind::optional) ? in[0].items()[0] : in[0];
    ir::Value has_all = e.i1(true);
    for (const Type& name : names) has_all = e.both(has_all, has_attribute(e, subject, name->text));
    auto values = [&] {
      std::vector<Value> found(matches_itself, subject);
      for (const Type& name : names) found.push_back(get_attribute(e, subject, name->text));
      return tuple_value(found);
    };
    return e.choose(has_all, values, [] { return none_value(); });
  };
  return e.choose(is_instance_of(e, in[0], in[1]).leaf(), attributes, [] { return none_value(); });
}

Value match_keys(Emitter& e, Args args) {
  const std::vector<Value> in = args[1].items();
  ir::Value has_all = e.i1(true);
  for (const Value& key : in[1].items()) has_all = e.both(has_all, contains(e, in[0], key));
  auto values = [&] {
    std::vector<Value> found;
    for (const Value& key : in[1].items()) found.push_back(get_item(e, in[0], key));
    return tuple_value(found);
  };
  return e.choose(has_all, values, [] { return none_value(); });
}

Value match_sequence(Emitter& e, Args args) {
  const Value subject = args[1].items()[0];
  if (subject.is(Kind::range)) return bool_value(e.i1(true));
  if (!subject.is(Kind::optional)) return {};
  const Value held = (*find_builtin("syntax.match_sequence"))(e, {{args[0], tuple_value(subject.items())}});
  return held ? bool_value(e.both(subject.leaf(), held.leaf())) : held;
}

const LibraryPart patterns([](Library& library) {
  library.add("syntax.match_class", "argument, inputs", match_class);
  library.add("syntax.match_keys", "argument, inputs", match_keys);
  library.add("syntax.match_sequence", "argument, inputs", match_sequence);
  library.add("syntax.match_mapping", "argument, inputs", [](Emitter& e, Args args) {
    return is_instance_of(e, args[1].items()[0], e.constant(e.host.import("collections.abc.Mapping")));
  });
});

} // namespace
} // namespace jitney::frontend
