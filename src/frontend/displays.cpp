#include "frontend/displays.h"

#include "frontend/containers/list.h"
#include "frontend/conversion.h"
#include "frontend/library.h"
#include "frontend/operations.h"
#include "frontend/strings/string.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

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

Value add_pairs(Emitter& e, const KeywordDisplay* display, std::span<const Value> pairs) {
  Keywords more;
  for (size_t k = 0; k < pairs.size(); k += 2) {
    if (!pairs[k].is(Kind::text)) return {};
    more.emplace_back(pairs[k].type->text, pairs[k + 1]);
  }
  return extend_keywords(e, display, more, false);
}

Value keys_of(const Value& mapping) {
  std::vector<Value> keys;
  for (const auto& [name, value] : mapping.payload<KeywordDisplay>()->items) keys.push_back({types::text(name)});
  return tuple_value(keys);
}

void add_syntax(Library& library, const char* name,
                Value (*apply)(Emitter&, int64_t argument, std::span<const Value> inputs)) {
  library.add(cat("syntax.", name), "argument, inputs",
              [apply](Emitter& e, Args args) { return apply(e, *e.known_integer(args[0]), args[1].items()); });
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
  add_syntax(library, "build_dict", [](Emitter& e, int64_t, Args in) {
    const KeywordDisplay empty({}, e.context.loop);
    return add_pairs(e, &empty, in);
  });
  add_syntax(library, "dict_add",
             [](Emitter& e, int64_t, Args in) { return add_pairs(e, in[0].payload<KeywordDisplay>(), in.subspan(1)); });
  add_syntax(library, "dict_update", [](Emitter& e, int64_t unique, Args in) {
    const auto* more = in[1].payload<KeywordDisplay>();
    return more ? extend_keywords(e, in[0].payload<KeywordDisplay>(), more->items, unique != 0) : Value{};
  });
  add_syntax(library, "match_sequence", [](Emitter& e, int64_t, Args in) {
    return in[0].is(Kind::optional) || in[0].is(Kind::range)
               ? Value{}
               : bool_value(e.i1(static_items(in[0]) || is_list(in[0].type)));
  });

  for (const char* method : {"__len__", "__iter__", "__contains__"}) {
    library.add(cat("list display.", method), "self, *args", [method](Emitter& e, Args args) {
      return call_method(e, tuple_value(*static_items(args[0])), method, {args[1].items()});
    });
    library.add(cat("dict display.", method), "self, *args", [method](Emitter& e, Args args) {
      return call_method(e, keys_of(args[0]), method, {args[1].items()});
    });
  }
  library.add("list display.__getitem__", "self, index", [](Emitter& e, Args args) {
    const Value items = tuple_value(*static_items(args[0]));
    const std::optional<int64_t> index = e.known_integer(args[1]);
    const int64_t length = std::ssize(items.type->items);
    return get_item(e, index && -length <= *index && *index < length ? items : as_real(e, args[0]), args[1]);
  });
  add_real_methods(library, "list display", as_real,
                   {"__add__", "__mul__", "__rmul__", "__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__",
                    "copy", "count", "index"});
  add_real_methods(library, "list display", in_memory,
                   {"__setitem__", "__delitem__", "__iadd__", "__imul__", "append", "clear", "extend", "insert", "pop",
                    "remove", "reverse", "sort"});
  library.add("dict display.__getitem__", "self, key", [](Emitter&, Args args) {
    const Keywords& items = args[0].payload<KeywordDisplay>()->items;
    const auto found = std::ranges::find(items, args[1].type->text, &Keywords::value_type::first);
    return args[1].is(Kind::text) && found != items.end() ? found->second : Value{};
  });
});

} // namespace

const Family* display_family(const Type& type) {
  if (dynamic_cast<const ListDisplay*>(type->payload.get())) return &list_family;
  return dynamic_cast<const KeywordDisplay*>(type->payload.get()) ? &dict_family : nullptr;
}

Value as_real(Emitter& e, const Value& value) {
  if (const auto* list = value.payload<ListDisplay>())
    return make_list(e, list->key != 0 ? list->key : e.next_key(), list->items);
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
  const std::optional<std::vector<Value>> items = value.type->is_transient ? static_items(value) : std::nullopt;
  if (!items) return value.type;
  std::vector<Type> shown;
  for (const Value& item : *items) shown.push_back(shown_type(item));
  return types::tuple(std::move(shown));
}

Value for_python(Emitter& e, const Value& value) {
  if (value.is(Kind::conflict)) present(e, value);
  Value real = as_real(e, value);
  if (real.type->is_transient) e.refuse(cat(describe(value.type), " cannot be handed to Python"));
  return real;
}

} // namespace jitney::frontend
