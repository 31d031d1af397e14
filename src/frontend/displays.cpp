#include "frontend/displays.h"

#include "frontend/builtins/slices.h"
#include "frontend/containers/list.h"
#include "frontend/containers/table.h"
#include "frontend/conversion.h"
#include "frontend/library.h"
#include "frontend/operations.h"
#include "frontend/strings/string.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

/// Up to this many items, a run-time index picks one from registers.
constexpr int64_t longest_selected = 8;

Value make_list(Emitter& e, uint64_t key, std::span<const Value> given) {
  std::vector<Value> items;
  Type common = types::never();
  for (const Value& item : given) common = unify(common, stored_type(items.emplace_back(in_memory(e, item)).type));
  // `append` says what is wrong with such items.
  if (common->is_transient) common = types::never();
  Value list = allocate_list(e, inferred(e, key, list_family.of({common})), e.i64(std::ssize(items)));
  fill_list(e, list, items);
  return list;
}

Value build_list(Emitter& e, int64_t /*count*/, Args items) {
  const uint64_t key = e.next_key();
  if (e.lessons.no_shortcut.contains(key)) return make_list(e, key, items);
  return make_transient<ListDisplay>(std::vector(items.begin(), items.end()), e.context.loop, key);
}

Value extend_list(Emitter& e, const Value& list, const Value& iterable) {
  const auto* display = list.payload<ListDisplay>();
  const std::optional<std::vector<Value>> more = static_items(iterable);
  if (display && more && display->loop == e.context.loop) {
    std::vector<Value> items = display->items;
    items.insert(items.end(), more->begin(), more->end());
    return make_transient<ListDisplay>(std::move(items), display->loop, display->key);
  }
  Value real = in_memory(e, list);
  if (more && more->size() == 1)
    append(e, real, more->front());
  else
    extend(e, real, iterable);
  return real;
}

Value extend_keywords(Emitter& e, const KeywordDisplay* display, const Keywords& more, bool unique) {
  if (!display || display->loop != e.context.loop) return {};
  Keywords items = display->items;
  for (const auto& entry : more) {
    const auto found = std::ranges::find(items, entry.first, &Keywords::value_type::first);
    if (found == items.end())
      items.push_back(entry);
    else if (unique)
      e.refuse(cat("the call has two values for its argument '", entry.first, "'"));
    else
      *found = entry;
  }
  return make_transient<KeywordDisplay>(std::move(items), display->loop, display->key);
}

/// `pairs` has keys and values in turn. If they are alike, one loop over them is far less code than a probe for each.
void set_entries(Emitter& e, const Value& dict, std::span<const Value> pairs) {
  std::vector<Value> rows;
  for (size_t k = 0; k < pairs.size(); k += 2) rows.push_back(in_memory(e, tuple_value(pairs.subspan(k, 2))));
  const Value all = tuple_value(rows);
  update_dict(e, dict, widen(e, all, stored_type(all.type)));
}

Value make_dict(Emitter& e, uint64_t key, const Keywords& items) {
  Value dict = allocate_table(e, inferred(e, key, dict_family.of({types::never(), types::never()})));
  std::vector<Value> pairs;
  for (const auto& [name, value] : items) pairs.insert(pairs.end(), {{types::text(name)}, value});
  set_entries(e, dict, pairs);
  return dict;
}

Value add_pairs(Emitter& e, const Value& dict, std::span<const Value> pairs) {
  Keywords named;
  for (size_t k = 0; k < pairs.size() && pairs[k].is(Kind::text); k += 2)
    named.emplace_back(pairs[k].type->text, pairs[k + 1]);
  if (2 * named.size() == pairs.size())
    if (Value display = extend_keywords(e, dict.payload<KeywordDisplay>(), named, false)) return display;
  Value real = in_memory(e, dict);
  set_entries(e, real, pairs);
  return real;
}

Value build_dict(Emitter& e, int64_t /*count*/, Args pairs) {
  const uint64_t key = e.next_key();
  const bool is_real = e.lessons.no_shortcut.contains(key);
  return add_pairs(e, is_real ? make_dict(e, key, {}) : make_transient<KeywordDisplay>(Keywords{}, e.context.loop, key),
                   pairs);
}

Value merge_dicts(Emitter& e, int64_t is_for_call, Args in) {
  const auto* more = in[1].payload<KeywordDisplay>();
  if (Value display =
          more ? extend_keywords(e, in[0].payload<KeywordDisplay>(), more->items, is_for_call != 0) : Value{})
    return display;
  if (is_for_call) spread_keywords(e, in[1]);
  Value real = in_memory(e, in[0]);
  update_dict(e, real, present(e, in[1]));
  return real;
}

/// Null unless the key is a constant that the display has.
const Value* known_entry(const Value& display, const Value& key) {
  const Keywords& items = display.payload<KeywordDisplay>()->items;
  const auto found = std::ranges::find(items, key.type->text, &Keywords::value_type::first);
  return key.is(Kind::text) && found != items.end() ? &found->second : nullptr;
}

/// `values()` or `items()`. Values of several types, as in `**kwargs`, keep them in a tuple.
Value view_of(Emitter& e, const Value& display, bool with_keys) {
  std::vector<Value> rows;
  for (const auto& [name, value] : display.payload<KeywordDisplay>()->items)
    rows.push_back(with_keys ? tuple_value({{types::text(name)}, value}) : value);
  Value tuple = tuple_value(rows);
  if (!rows.empty() && (tuple.type->is_transient || !is_homogeneous(stored_type(tuple.type)))) return tuple;
  return call_method(e, as_real(e, display), with_keys ? "items" : "values", {});
}

/// Constant strings differ in type, which would give each its own copy of the loop's body.
Value iterate_items(Emitter& e, const Value& tuple) {
  const Type stored = stored_type(tuple.type);
  return iterate(e, is_homogeneous(stored) ? widen(e, tuple, stored) : tuple);
}

Value keys_of(const Value& mapping) {
  std::vector<Value> keys;
  for (const auto& [name, value] : mapping.payload<KeywordDisplay>()->items) keys.push_back({types::text(name)});
  return tuple_value(keys);
}

/// The items of a list display as a tuple, if no real list could hold them all. Absent otherwise.
Value mixed_items(const Value& display) {
  return shown_type(display)->kind == Kind::tuple ? tuple_value(*static_items(display)) : Value{};
}

/// A new list that is made from a display. Changing it gives up the shortcut for both.
Value derived_display(const Value& display, std::vector<Value> items) {
  return make_transient<ListDisplay>(std::move(items), display.payload<Display>()->loop,
                                     display.payload<Display>()->key);
}

void add_syntax(Library& library, const char* name,
                Value (*apply)(Emitter&, int64_t argument, std::span<const Value> inputs)) {
  library.add(cat("syntax.", name), "argument, inputs",
              [apply](Emitter& e, Args args) { return apply(e, *e.known_integer(args[0]), args[1].items()); });
}

Value changeable(Emitter& e, const Value& display) {
  if (display.payload<Display>()->key == 0) e.refuse("cannot change `**` arguments in compiled code", "Change a copy.");
  return in_memory(e, display);
}

/// Methods that a display leaves to the container that `realise` gives.
void add_real_methods(Library& library, const char* owner, Value (*realise)(Emitter&, const Value&),
                      std::initializer_list<const char*> methods) {
  for (const char* method : methods)
    library.add_keeping_optionals(cat(owner, ".", method), "self, *args, **keywords", [=](Emitter& e, Args args) {
      return try_method(e, realise(e, args[0]), method, {args[1].items(), spread_keywords(e, args[2])});
    });
}

const LibraryPart displays([](Library& library) {
  add_syntax(library, "build_list", build_list);
  add_syntax(library, "list_append",
             [](Emitter& e, int64_t, Args in) { return extend_list(e, in[0], tuple_value({in[1]})); });
  add_syntax(library, "list_extend",
             [](Emitter& e, int64_t, Args in) { return extend_list(e, in[0], present(e, in[1])); });
  add_syntax(library, "list_to_tuple", [](Emitter&, int64_t, Args in) {
    const std::optional<std::vector<Value>> items = static_items(in[0]);
    return items ? tuple_value(*items) : Value{};
  });
  add_syntax(library, "build_dict", build_dict);
  add_syntax(library, "dict_add", [](Emitter& e, int64_t, Args in) { return add_pairs(e, in[0], in.subspan(1)); });
  add_syntax(library, "dict_update", merge_dicts);
  add_syntax(library, "match_sequence", [](Emitter& e, int64_t, Args in) {
    return in[0].is(Kind::optional) || in[0].is(Kind::range)
               ? Value{}
               : bool_value(e.i1(static_items(in[0]) || is_list(in[0].type)));
  });

  for (const char* method : {"__len__", "__contains__"}) {
    library.add(cat("list display.", method), "self, *args", [method](Emitter& e, Args args) {
      return call_method(e, tuple_value(*static_items(args[0])), method, {args[1].items()});
    });
    library.add(cat("dict display.", method), "self, *args", [method](Emitter& e, Args args) {
      return call_method(e, keys_of(args[0]), method, {args[1].items()});
    });
  }
  library.add("list display.__iter__", "self",
              [](Emitter& e, Args args) { return iterate_items(e, tuple_value(*static_items(args[0]))); });
  library.add("dict display.__iter__", "self", [](Emitter& e, Args args) { return iterate(e, keys_of(args[0])); });
  library.add("list display.__getitem__", "self, index", [](Emitter& e, Args args) {
    const Value items = tuple_value(*static_items(args[0]));
    const int64_t length = std::ssize(items.type->items);
    if (args[1].is(Kind::slice) && mixed_items(args[0]))
      return derived_display(args[0], get_item(e, items, args[1]).items());
    const bool is_short = length <= longest_selected && is_homogeneous(items.type);
    if (!is_integral(args[1].type) || !(is_short || e.known_integer(args[1])))
      return get_item(e, as_real(e, args[0]), args[1]);
    return get_item(e, items, int_value(position_of(e, args[1], e.i64(length), "list index out of range")));
  });
  add_real_methods(library, "list display", as_real,
                   {"__add__", "__mul__", "__rmul__", "__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__",
                    "copy", "count", "index"});
  library.add("list display.copy", "self", [](Emitter&, Args args) {
    return mixed_items(args[0]) ? derived_display(args[0], *static_items(args[0])) : Value{};
  });
  for (const char* method : {"count", "index"})
    library.add_keeping_optionals(cat("list display.", method), "self, *args", [method](Emitter& e, Args args) {
      const Value items = mixed_items(args[0]);
      return items ? call_method(e, items, method, {args[1].items()}) : Value{};
    });
  add_real_methods(library, "list display", changeable,
                   {"__setitem__", "__delitem__", "__iadd__", "__imul__", "append", "clear", "extend", "insert", "pop",
                    "remove", "reverse", "sort"});
  library.add_keeping_optionals("dict display.__getitem__", "self, key", [](Emitter& e, Args args) {
    const Value* known = known_entry(args[0], args[1]);
    if (known) return *known;
    return args[1].is(Kind::text) ? raise_key_error(e, args[1]) : get_item(e, as_real(e, args[0]), args[1]);
  });
  library.add_keeping_optionals("dict display.get", "self, key, default=", [](Emitter& e, Args args) {
    const Value otherwise = args[2] ? args[2] : none_value();
    const Value* known = known_entry(args[0], args[1]);
    if (known) return *known;
    return args[1].is(Kind::text) ? otherwise : call_method(e, as_real(e, args[0]), "get", {{args[1], otherwise}});
  });
  library.add("dict display.values", "self", [](Emitter& e, Args args) { return view_of(e, args[0], false); });
  library.add("dict display.items", "self", [](Emitter& e, Args args) { return view_of(e, args[0], true); });
  library.add("dict display.keys", "self", [](Emitter& e, Args args) {
    Keywords keys = args[0].payload<KeywordDisplay>()->items;
    for (auto& [name, value] : keys) value = none_value();
    return call_method(e, make_dict(e, e.next_key(), keys), "keys", {});
  });
  add_real_methods(library, "dict display", as_real, {"__eq__", "__ne__", "__or__", "__reversed__", "copy"});
  add_real_methods(library, "dict display", changeable,
                   {"__setitem__", "__delitem__", "__ior__", "clear", "pop", "popitem", "setdefault", "update"});
});

} // namespace

const Family* display_family(const Type& type) {
  if (dynamic_cast<const ListDisplay*>(type->payload.get())) return &list_family;
  return dynamic_cast<const KeywordDisplay*>(type->payload.get()) ? &dict_family : nullptr;
}

Value as_real(Emitter& e, const Value& value) {
  // Rather than make it anew in each round of a loop.
  if (const auto* display = value.payload<Display>(); display && display->loop != e.context.loop)
    give_up_displays(e, value.type);
  if (const auto* list = value.payload<ListDisplay>())
    return make_list(e, list->key != 0 ? list->key : e.next_key(), list->items);
  if (const auto* dict = value.payload<KeywordDisplay>())
    return make_dict(e, dict->key != 0 ? dict->key : e.next_key(), dict->items);
  if (!value.is(Kind::tuple) || !value.type->is_transient) return value;
  std::vector<Value> items = value.items();
  for (Value& item : items) item = as_real(e, item);
  return compose(*value.type, items);
}

void give_up_displays(Emitter& e, const Type& type) {
  if (!type->is_transient) return;
  if (const auto* display = dynamic_cast<const Display*>(type->payload.get()); display && display->key != 0)
    e.must_retry |= e.lessons.no_shortcut.insert(display->key).second;
  for (const Type& item : type->items) give_up_displays(e, item);
}

Value in_memory(Emitter& e, const Value& value) {
  give_up_displays(e, value.type);
  return as_real(e, value);
}

std::optional<std::vector<Value>> static_items(const Value& value) {
  if (value.is(Kind::tuple)) return value.items();
  const auto* display = value.payload<ListDisplay>();
  return display ? std::optional(display->items) : std::nullopt;
}

std::vector<Value> spread_items(Emitter& e, const Value& value) {
  std::optional<std::vector<Value>> items = static_items(present(e, value));
  if (!items)
    e.refuse(cat("cannot spread ", describe(value.type), ", as its length is not known at compile time"),
             "Use a tuple.");
  return std::move(*items);
}

Keywords spread_keywords(Emitter& e, const Value& value) {
  const auto* display = value.payload<KeywordDisplay>();
  if (!display) e.refuse(cat("cannot spread ", describe(value.type), ", as its keys are not known at compile time"));
  return display->items;
}

Type shown_type(const Value& value) {
  if (const auto* display = value.payload<KeywordDisplay>()) {
    Type common = types::never();
    for (const auto& [name, item] : display->items) common = unify(common, stored_type(shown_type(item)));
    if (common->is_transient || common->kind == Kind::conflict) return value.type;
    return dict_family.of({display->items.empty() ? common : string_type(), common});
  }
  const std::optional<std::vector<Value>> items = value.type->is_transient ? static_items(value) : std::nullopt;
  if (!items) return value.type;
  std::vector<Type> shown;
  Type common = types::never();
  for (const Value& item : *items) common = unify(common, stored_type(shown.emplace_back(shown_type(item))));
  return value.is(Kind::tuple) || common->is_transient ? types::tuple(std::move(shown)) : list_family.of({common});
}

Value for_python(Emitter& e, const Value& value) {
  if (value.is(Kind::conflict)) present(e, value);
  Value real = as_real(e, value);
  if (real.type->is_transient) e.refuse(cat(describe(value.type), " cannot be handed to Python"));
  return real;
}

} // namespace jitney::frontend
