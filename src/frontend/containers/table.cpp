#include "frontend/containers/table.h"

#include "frontend/containers/hash.h"
#include "frontend/conversion.h"
#include "frontend/exceptions.h"
#include "frontend/iterators.h"
#include "frontend/library.h"
#include "frontend/operations.h"
#include "frontend/strings/string.h"
#include "runtime/containers/table.h"
#include "support/hash.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

using ir::Op;
using ir::Rep;
using runtime::TableFields;

constexpr size_t most_key_words = 3;

ir::Value load_field(Emitter& e, const Value& table, size_t offset, Rep rep = Rep::i64) {
  return e.load(rep, field_address(e, table.leaf(), offset), table.leaf());
}

ir::Value word(Emitter& e, runtime::Word pattern) { return e.i64(static_cast<int64_t>(pattern)); }

ir::Value entry_address(Emitter& e, const Value& table, ir::Value position) {
  return e.offset(load_field(e, table, offsetof(TableFields, entries), Rep::ptr), position,
                  e.i64(std::ssize(entry_leaves(current(e, table.type))) * word_size));
}

ir::Value tag_at(Emitter& e, const Value& table, ir::Value position) {
  return e.load(Rep::i64, entry_address(e, table, position), table.leaf());
}

ir::Value is_live(Emitter& e, ir::Value tag) { return e.ne(e.emit(Op::shl, {tag, e.i64(1)}), e.i64(0)); }

/// As runtime::tag_of. CPython's hash of a real number is never one that needs care.
ir::Value tag_of(Emitter& e, const Value& table, const Value& key) {
  const bool is_set = !is_dict(table.type);
  const ir::Value tag = e.add(is_set ? set_hash(e, key) : dict_hash(e, key), e.i64(1));
  if (is_set && (is_integral(key.type) || key.is(Kind::floating))) return tag;
  return e.select(is_live(e, tag), tag, e.i64(1));
}

ir::Value first_position(Emitter& e, const Value& table, ir::Value tag) {
  if (!is_dict(table.type))
    return e.both(e.sub(tag, e.i64(1)), e.sub(load_field(e, table, offsetof(TableFields, extent)), e.i64(1)));
  const ir::Value slot = e.emit(
      Op::lshr, {e.mul(tag, word(e, runtime::index_factor)), load_field(e, table, offsetof(TableFields, shift))});
  const ir::Value address =
      e.offset(load_field(e, table, offsetof(TableFields, index), Rep::ptr), slot, e.i64(sizeof(int32_t)));
  return e.convert(Op::sext, e.load(Rep::i32, address, table.leaf()), Rep::i64);
}

bool is_made_of_words(const Type& type) {
  if (type->kind == Kind::tuple) return std::ranges::all_of(type->items, is_made_of_words);
  return type->kind == Kind::integer && type->bits == 64;
}

/// The first entry that the key can be in is tried inline.
ir::Value find_words(Emitter& e, const Value& table, const Value& key, ir::Value tag, Label& absent) {
  Variable position(e, int_value(first_position(e, table, tag)));
  const ir::Value seen = tag_at(e, table, position.leaf());
  const Value held = entry_part(e, table, position.leaf(), 0).load(e);
  ir::Value is_match = e.eq(seen, tag);
  for (size_t k = 0; k < key.leaves.size(); ++k) is_match = e.both(is_match, e.eq(held.leaves[k], key.leaves[k]));
  e.when(e.negate(is_match), [&] {
    e.go_to_if(e.eq(seen, word(e, runtime::vacant_tag)), absent);
    std::vector<ir::Value> arguments{table.leaf(), tag, e.i64(std::ssize(key.leaves))};
    for (size_t k = 0; k < most_key_words; ++k) arguments.push_back(k < key.leaves.size() ? key.leaves[k] : e.i64(0));
    position.set(e.call_native("find_words", Rep::i64, std::move(arguments), ir::reads));
    e.go_to_if(e.eq(position.leaf(), e.i64(runtime::no_entry)), absent);
  });
  return position.leaf();
}

/// Compares the key with each one that has its tag.
ir::Value find_any(Emitter& e, const Value& table, const Value& key, ir::Value tag, Label& absent) {
  Variable position(e, int_value(first_position(e, table, tag)));
  Variable skipped(e, int_value(e.i64(0)));
  Label found;
  e.repeat([&] {
    const ir::Value seen = tag_at(e, table, position.leaf());
    e.when(e.eq(seen, tag), [&] {
      const Value held = entry_part(e, table, position.leaf(), 0).load(e);
      if (e.is_reachable()) e.go_to_if(truth(e, compare(e, Comparison::equal, held, key)), found);
    });
    e.go_to_if(e.eq(seen, word(e, runtime::vacant_tag)), absent);
    position.set(e.call_native("find_entry", Rep::i64, {table.leaf(), tag, skipped.leaf()}, ir::reads));
    skipped.set(e.add(skipped.leaf(), e.i64(1)));
  });
  e.bind(found);
  return position.leaf();
}

ir::Value probe(Emitter& e, const Value& table, const Value& key, ir::Value tag, Label& absent) {
  const Type held = current(e, table.type)->items[0];
  if (is_made_of_words(held) && same_layout(held, key.type) && !key.leaves.empty() &&
      key.leaves.size() <= most_key_words)
    return find_words(e, table, key, tag, absent);
  if (!is_string(held) || !is_string(key.type)) return find_any(e, table, key, tag, absent);
  const ir::Value position =
      e.call_native("find_string", Rep::i64, {table.leaf(), tag, string_reference(e, key)}, ir::reads);
  e.go_to_if(e.eq(position, e.i64(runtime::no_entry)), absent);
  return position;
}

/// Where the state has the position at which the key was found, so that `d[k] += v` probes once. Any write, and any
/// loop, leads to another slot.
Slot found_slot(const Emitter& e, const Value& table, const Value& key) {
  uint64_t identity = mix(mix(mix(table.leaf().id, e.writes.size()), e.context.loop), key.type->hash);
  for (ir::Value leaf : key.leaves) identity = mix(identity, leaf.id);
  return {identity, Slot::Class::scoped};
}

bool have_same_entries(Emitter& e, const Value& a, const Value& b) {
  return same_layout(types::tuple(current(e, a.type)->items), types::tuple(current(e, b.type)->items));
}

class TableIterator final : public Iterator {
public:
  TableIterator(Emitter& e, Value table, Yield what, bool backwards)
      : table_(std::move(table)), what_(what), step_(e.i64(backwards ? -1 : 1)), length_(table_length(e, table_)),
        position_(e, backwards ? e.add(extent(e), step_) : e.i64(0)), left_(e, length_) {}

  Value next(Emitter& e, Label& exhausted) const override {
    const bool is_set = !is_dict(table_.type);
    const ir::Value left = left_.get(e);
    // An iterator that has ended stays so, whatever becomes of the table.
    e.go_on_if(Op::branch, {e.ne(left, e.i64(INT64_MIN))}, exhausted);
    e.check(e.eq(table_length(e, table_), length_), "RuntimeError",
            cat(is_set ? "Set" : "dictionary", " changed size during iteration"));
    left_.set(e, e.i64(INT64_MIN));
    Label live;
    e.repeat([&] {
      const ir::Value position = position_.get(e);
      e.go_on_if(Op::branch, {e.emit(Op::ult, {position, extent(e)})}, exhausted);
      position_.set(e, e.add(position, step_));
      e.go_to_if(is_live(e, tag_at(e, table_, position)), live);
    });
    e.bind(live);
    if (!e.is_reachable()) return {types::never()};
    if (!is_set && step_ == e.i64(1))
      e.check(e.less(e.i64(0), left), "RuntimeError", "dictionary keys changed during iteration");
    left_.set(e, e.sub(left, e.i64(1)));
    auto part = [&](size_t which) { return entry_part(e, table_, e.sub(position_.get(e), step_), which).load(e); };
    return what_ == Yield::items ? tuple_value({part(0), part(1)}) : part(what_ == Yield::values);
  }

private:
  ir::Value extent(Emitter& e) const { return load_field(e, table_, offsetof(TableFields, extent)); }

  Value table_;
  Yield what_;
  ir::Value step_;
  ir::Value length_;
  Cursor position_;
  Cursor left_;
};

const LibraryPart tables([](Library& library) {
  for (const std::string owner : {"dict", "set", "frozenset"}) {
    library.add(owner + ".__len__", "self", [](Emitter& e, Args args) { return int_value(table_length(e, args[0])); });
    library.add(owner + ".__iter__", "self",
                [](Emitter& e, Args args) { return iterate_table(e, args[0], Yield::keys); });
    library.add_keeping_optionals(owner + ".__contains__", "self, key",
                                  [](Emitter& e, Args args) { return bool_value(has_key(e, args[0], args[1])); });
    library.add(owner + ".copy", "self", [](Emitter& e, Args args) {
      if (frozenset_family.has(args[0].type)) return args[0];
      return copy_table(e, type_of_copy(e, is_dict(args[0].type) ? dict_family : set_family, args[0].type), args[0]);
    });
  }
  for (const char* name : {"dict.clear", "set.clear"})
    library.add(name, "self", [](Emitter& e, Args args) {
      require_mutable(e, args[0]);
      call_checked(e, "clear_table", Rep::i1, args[0].leaves);
      return none_value();
    });
});

} // namespace

std::vector<Rep> entry_leaves(const Type& table) {
  std::vector<Rep> leaves{Rep::i64};
  for (const Type& part : table->items) leaves.insert(leaves.end(), part->leaves.begin(), part->leaves.end());
  return leaves;
}

Value allocate_table(Emitter& e, const Type& type) {
  std::vector<ir::Value> arguments = layout_arguments(e, entry_leaves(type));
  arguments.push_back(e.i64(!is_dict(type)));
  return {type, {call_checked(e, "new_table", Rep::ref, std::move(arguments))}};
}

Value new_table(Emitter& e, const Type& initial) { return allocate_table(e, inferred(e, e.next_key(), initial)); }

Value copy_table(Emitter& e, const Type& type, const Value& source) {
  Value copy = allocate_table(e, type);
  if (have_same_entries(e, copy, source))
    call_checked(e, "fill_table", Rep::i1, {copy.leaf(), source.leaf()});
  else
    merge_tables(e, copy, source);
  return copy;
}

void merge_tables(Emitter& e, Value table, const Value& source) {
  const std::vector<Type> items = current(e, source.type)->items;
  for (size_t k = 0; k < items.size(); ++k) table.type = make_room(e, table.type, k, items[k]);
  Label done;
  e.go_to_if(e.eq(table.leaf(), source.leaf()), done);
  if (have_same_entries(e, table, source))
    e.when(e.call_native("is_unused", Rep::i1, table.leaves, ir::reads), [&] {
      call_checked(e, "fill_table", Rep::i1, {table.leaf(), source.leaf()});
      e.go_to(done);
    });
  if (is_dict(table.type)) {
    for_each(e, iterate_table(e, source, Yield::items),
             [&](const Value& pair) { set_entry(e, table, pair.items()[0], pair.items()[1]); });
  } else {
    call_checked(e, "reserve_set", Rep::i1, {table.leaf(), table_length(e, source)});
    for_each(e, source, [&](const Value& key) { add_to_set(e, table, key); });
  }
  e.bind(done);
}

ir::Value table_length(Emitter& e, const Value& table) {
  const ir::Value length = load_field(e, table, offsetof(TableFields, length));
  e.function().mark_extent(length);
  return length;
}

Stored entry_part(Emitter& e, const Value& table, ir::Value position, size_t part) {
  const Type type = current(e, table.type);
  const int64_t words_before = 1 + (part == 0 ? 0 : std::ssize(type->items[0]->leaves));
  return {type->items[part], e.offset(entry_address(e, table, position), words_before * word_size), table.leaf()};
}

ir::Value find_key(Emitter& e, const Value& table, const Value& key, Label& absent) {
  const Type& held = table.type->items[0];
  // Keys that are declared narrow were rounded on their way in.
  const bool is_rounded =
      is_typed(table.type) && !table.type->payload && key.is(Kind::floating) && held->kind == Kind::floating;
  const Value sought = is_rounded ? cast_number(e, key, held) : key;
  const ir::Value position = probe(e, table, sought, tag_of(e, table, sought), absent);
  if (is_dict(table.type)) e.state.set(found_slot(e, table, key), {int_value(position)});
  return position;
}

Value look_up(Emitter& e, const Value& table, const Value& key, FunctionRef<Value(ir::Value)> found,
              FunctionRef<Value()> missing) {
  const Slot result(e.next_key(), Slot::Class::scoped);
  Label absent;
  Label done;
  const ir::Value position = find_key(e, table, key, absent);
  if (e.is_reachable()) e.state.set(result, {found(position)});
  e.go_to(done);
  e.bind(absent);
  if (e.is_reachable()) e.state.set(result, {missing()});
  e.bind(done);
  const Binding* binding = e.is_reachable() ? e.state.find(result) : nullptr;
  Value value = binding ? binding->value : Value{types::never()};
  e.state.erase(result);
  return value;
}

ir::Value has_key(Emitter& e, const Value& table, const Value& key) {
  return truth(e, look_up(
                      e, table, key, [&](ir::Value) { return bool_value(e.i1(true)); },
                      [&] { return bool_value(e.i1(false)); }));
}

ir::Value claim_key(Emitter& e, Value& table, const Value& key, FunctionRef<void(ir::Value)> on_new) {
  const Value admitted = admit(e, table, 0, key);
  if (const Binding* found = e.state.find(found_slot(e, table, key))) return found->value.leaf();
  const ir::Value tag = tag_of(e, table, admitted);
  Variable position(e, int_value(e.i64(0)));
  Label absent;
  Label done;
  position.set(probe(e, table, admitted, tag, absent));
  e.go_to(done);
  e.bind(absent);
  position.set(e.call_native("insert_entry", Rep::i64, {table.leaf(), tag}));
  e.check_native(e.ne(position.leaf(), e.i64(runtime::no_entry)));
  entry_part(e, table, position.leaf(), 0).initialise(e, admitted);
  on_new(position.leaf());
  e.bind(done);
  return position.leaf();
}

void remove_entry(Emitter& e, const Value& table, ir::Value position) {
  e.call_native("remove_entry", {}, {table.leaf(), position});
}

ir::Value entry_to_pop(Emitter& e, const Value& table, const char* message) {
  require_mutable(e, table);
  e.check(e.less(e.i64(0), table_length(e, table)), "KeyError", message);
  return e.call_native("entry_to_pop", Rep::i64, table.leaves);
}

Value raise_key_error(Emitter& e, const Value& key) {
  raise(e, make_exception(e.constant(e.host.import("builtins.KeyError")), {{key}}), {});
  return {types::never()};
}

Value iterate_table(Emitter& e, const Value& table, Yield what, bool backwards) {
  return make_transient<TableIterator>(e, table, what, backwards);
}

} // namespace jitney::frontend
