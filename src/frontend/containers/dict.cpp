#include "frontend/containers/table.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/iterators.h"
#include "frontend/library.h"
#include "frontend/operations.h"

#include <array>

namespace jitney::frontend {
namespace {

const Family keys_family("dict_keys");
const Family values_family("dict_values");
const Family items_family("dict_items");

Value new_dict(Emitter& e) { return new_table(e, dict_family.of({types::never(), types::never()})); }

Value value_at(Emitter& e, const Value& dict, ir::Value position) { return entry_part(e, dict, position, 1).load(e); }

Value pop(Emitter& e, Args args) {
  require_mutable(e, args[0]);
  auto found = [&](ir::Value position) {
    Value value = value_at(e, args[0], position);
    remove_entry(e, args[0], position);
    return value;
  };
  return look_up(e, args[0], args[1], found,
                 [&] { return args[2] ? in_memory(e, args[2]) : raise_key_error(e, args[1]); });
}

Value pop_item(Emitter& e, Args args) {
  const ir::Value position = entry_to_pop(e, args[0], "popitem(): dictionary is empty");
  Value pair = tuple_value({entry_part(e, args[0], position, 0).load(e), value_at(e, args[0], position)});
  remove_entry(e, args[0], position);
  return pair;
}

Value set_default(Emitter& e, Args args) {
  Value dict = args[0];
  require_mutable(e, dict);
  const Value value = admit(e, dict, 1, args[2] ? args[2] : none_value());
  return value_at(e, dict, claim_key(e, dict, args[1], [&](ir::Value position) {
                    entry_part(e, dict, position, 1).initialise(e, value);
                  }));
}

void update_with(Emitter& e, const Value& dict, const Value& source, const Value& keywords) {
  require_mutable(e, dict);
  if (source) update_dict(e, dict, source);
  update_dict(e, dict, keywords);
}

ir::Value has_pair(Emitter& e, const Value& dict, const Value& pair) {
  const std::vector<Value> parts = pair.items();
  auto found = [&](ir::Value position) {
    return bool_value(truth(e, compare(e, Comparison::equal, value_at(e, dict, position), parts[1])));
  };
  return truth(e, look_up(e, dict, parts[0], found, [&] { return bool_value(e.i1(false)); }));
}

ir::Value are_equal(Emitter& e, const Value& dict, const Value& other) {
  if (!is_dict(other.type)) return e.i1(false);
  Variable equal(e, bool_value(e.eq(table_length(e, dict), table_length(e, other))));
  Label done;
  e.go_on_if(ir::Op::branch, {e.both(equal.leaf(), e.ne(dict.leaf(), other.leaf()))}, done);
  if (e.is_reachable())
    for_each(e, iterate_table(e, dict, Yield::items), [&](const Value& pair) {
      equal.set(has_pair(e, other, pair));
      e.go_on_if(ir::Op::branch, {equal.leaf()}, done);
    });
  e.bind(done);
  return equal.leaf();
}

Value dict_of(const Value& view) { return {view.type->items[0], view.leaves}; }

void add_view(Library& library, const char* method, Yield what) {
  const std::string owner = view_family(what).name;
  library.add(std::string("dict.") + method, "self", [what](Emitter&, Args args) {
    return Value{view_family(what).make({.items = {args[0].type}}), args[0].leaves};
  });
  library.add(owner + ".__len__", "self",
              [](Emitter& e, Args args) { return int_value(table_length(e, dict_of(args[0]))); });
  for (const bool backwards : {false, true})
    library.add(owner + (backwards ? ".__reversed__" : ".__iter__"), "self",
                [=](Emitter& e, Args args) { return iterate_table(e, dict_of(args[0]), what, backwards); });
  if (what == Yield::values) return;
  library.add_keeping_optionals(owner + ".__contains__", "self, item", [what](Emitter& e, Args args) {
    if (what == Yield::keys) return bool_value(has_key(e, dict_of(args[0]), args[1]));
    return args[1].is(Kind::tuple) && args[1].type->items.size() == 2
               ? bool_value(has_pair(e, dict_of(args[0]), args[1]))
               : Value{};
  });
  // They act as sets, and take any iterable on the other side.
  auto as_set = [](Emitter& e, const Value& iterable) { return call_library(e, "builtins.set", {{iterable}}); };
  for (BinaryOperator op :
       {BinaryOperator::bit_and, BinaryOperator::bit_or, BinaryOperator::bit_xor, BinaryOperator::subtract})
    for (const bool is_right : {false, true})
      library.add(owner + (is_right ? ".__r" : ".__") + names_of(op).stem + "__", "self, other",
                  [=](Emitter& e, Args args) {
                    const Value left = as_set(e, args[is_right]);
                    return binary(e, op, left, as_set(e, args[!is_right]));
                  });
  for (int k = 0; k < comparison_count; ++k)
    library.add(
        owner + ".__" + names_of(static_cast<Comparison>(k)).stem + "__", "self, other",
        [=](Emitter& e, Args args) { return compare(e, static_cast<Comparison>(k), as_set(e, args[0]), args[1]); });
  library.add(owner + ".isdisjoint", "self, other",
              [=](Emitter& e, Args args) { return call_method(e, as_set(e, args[0]), "isdisjoint", {{args[1]}}); });
}

const LibraryPart dicts([](Library& library) {
  library.add("builtins.dict", "*source, **keywords", [](Emitter& e, Args args) {
    const std::vector<Value> sources = args[0].items();
    if (sources.size() > 1) return Value{};
    Value dict = new_dict(e);
    update_with(e, dict, sources.empty() ? Value{} : present(e, sources[0]), args[1]);
    return dict;
  });
  library.add_keeping_optionals("builtins.dict.fromkeys", "iterable, value=", [](Emitter& e, Args args) {
    Value dict = new_dict(e);
    const Value value = args[1] ? in_memory(e, args[1]) : none_value();
    for_each(e, args[0], [&](const Value& key) { set_entry(e, dict, key, value); });
    return dict;
  });
  library.add_keeping_optionals("dict.__getitem__", "self, key", [](Emitter& e, Args args) {
    return look_up(
        e, args[0], args[1], [&](ir::Value position) { return value_at(e, args[0], position); },
        [&] { return raise_key_error(e, args[1]); });
  });
  library.add_keeping_optionals("dict.get", "self, key, default=", [](Emitter& e, Args args) {
    return look_up(
        e, args[0], args[1], [&](ir::Value position) { return value_at(e, args[0], position); },
        [&] { return args[2] ? in_memory(e, args[2]) : none_value(); });
  });
  library.add_keeping_optionals("dict.__setitem__", "self, key, value", [](Emitter& e, Args args) {
    set_entry(e, args[0], args[1], args[2]);
    return none_value();
  });
  library.add_keeping_optionals("dict.__delitem__", "self, key", [](Emitter& e, Args args) {
    pop(e, std::array{args[0], args[1], Value{}});
    return none_value();
  });
  library.add_keeping_optionals("dict.pop", "self, key, default=", pop);
  library.add("dict.popitem", "self", pop_item);
  library.add_keeping_optionals("dict.setdefault", "self, key, default=", set_default);
  library.add("dict.update", "self, *source, **keywords", [](Emitter& e, Args args) {
    const std::vector<Value> sources = args[1].items();
    if (sources.size() > 1) return Value{};
    update_with(e, args[0], sources.empty() ? Value{} : sources[0], args[2]);
    return none_value();
  });
  library.add("dict.__ior__", "self, other", [](Emitter& e, Args args) {
    require_mutable(e, args[0]);
    update_dict(e, args[0], args[1]);
    return args[0];
  });
  library.add("dict.__or__", "self, other", [](Emitter& e, Args args) {
    if (!is_dict(args[1].type) && !args[1].payload<KeywordDisplay>()) return Value{};
    Value joined = call_method(e, args[0], "copy", {});
    update_dict(e, joined, args[1]);
    return joined;
  });
  library.add("dict.__eq__", "self, other",
              [](Emitter& e, Args args) { return bool_value(are_equal(e, args[0], as_real(e, args[1]))); });
  library.add("dict.__ne__", "self, other",
              [](Emitter& e, Args args) { return bool_value(e.negate(are_equal(e, args[0], as_real(e, args[1])))); });
  library.add("dict.__reversed__", "self",
              [](Emitter& e, Args args) { return iterate_table(e, args[0], Yield::keys, true); });
  add_view(library, "keys", Yield::keys);
  add_view(library, "values", Yield::values);
  add_view(library, "items", Yield::items);
});

} // namespace

void set_entry(Emitter& e, Value dict, const Value& key, const Value& value) {
  require_mutable(e, dict);
  const Value admitted = admit(e, dict, 1, value);
  const ir::Value position = claim_key(e, dict, key, [](ir::Value) {});
  entry_part(e, dict, position, 1).replace(e, admitted);
}

void update_dict(Emitter& e, const Value& dict, const Value& source) {
  if (is_dict(source.type)) return merge_tables(e, dict, source);
  if (const auto* display = source.payload<KeywordDisplay>()) {
    for (const auto& [name, value] : display->items) set_entry(e, dict, {types::text(name)}, value);
    return;
  }
  // A frozen mapping whose values differ in type.
  const bool is_mapping = source.is(Kind::constant) && e.host.attribute(source.type->object, "keys");
  for_each(e, source, [&](const Value& item) {
    if (is_mapping) return set_entry(e, dict, item, get_item(e, source, item));
    const std::vector<Value> pair = unpack(e, item, 2, std::nullopt);
    set_entry(e, dict, pair[0], pair[1]);
  });
}

const Family& view_family(Yield what) {
  return what == Yield::keys ? keys_family : what == Yield::values ? values_family : items_family;
}

} // namespace jitney::frontend
