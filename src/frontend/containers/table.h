#pragma once

// What dicts and sets share. See runtime/containers/table.h for their memory.

#include "frontend/containers/container_types.h"
#include "frontend/containers/storage.h"

namespace jitney::frontend {

inline bool is_dict(const Type& type) { return dict_family.has(type); }
inline bool is_any_set(const Type& type) { return set_family.has(type) || frozenset_family.has(type); }

/// The leaves of an entry: its tag, its key and its value.
std::vector<ir::Rep> entry_leaves(const Type& table);

/// An empty table of exactly this type.
Value allocate_table(Emitter& e, const Type& type);
/// An empty table whose items are inferred, starting from those of `initial`.
Value new_table(Emitter& e, const Type& initial);
/// A table of the given type, whose items are at least as wide as those of `source`.
Value copy_table(Emitter& e, const Type& type, const Value& source);
/// Gives `table` what `source` holds. Both are dicts, or both sets.
void merge_tables(Emitter& e, Value table, const Value& source);

ir::Value table_length(Emitter& e, const Value& table);
/// Part 0 of an entry is its key, and part 1 its value.
Stored entry_part(Emitter& e, const Value& table, ir::Value position, size_t part);

/// Gives the position of the key's entry, or jumps.
ir::Value find_key(Emitter& e, const Value& table, const Value& key, Label& absent);
/// `found` of the key's position, or else `missing`.
Value look_up(Emitter& e, const Value& table, const Value& key, FunctionRef<Value(ir::Value)> found,
              FunctionRef<Value()> missing);
ir::Value has_key(Emitter& e, const Value& table, const Value& key);
/// The position of the key's entry, which is made if need be; `on_new` then gets it. Widens the table's type.
ir::Value claim_key(Emitter& e, Value& table, const Value& key, FunctionRef<void(ir::Value)> on_new);
void remove_entry(Emitter& e, const Value& table, ir::Value position);
/// The position of the entry that is popped next. Raises KeyError with the message if there is none.
ir::Value entry_to_pop(Emitter& e, const Value& table, const char* message);
Value raise_key_error(Emitter& e, const Value& key);

enum class Yield : uint8_t { keys, values, items };

Value iterate_table(Emitter& e, const Value& table, Yield what, bool backwards = false);

void set_entry(Emitter& e, Value dict, const Value& key, const Value& value);
/// `dict.update` with a mapping or with pairs.
void update_dict(Emitter& e, const Value& dict, const Value& source);
/// These two also fill a frozenset that is being made.
void add_to_set(Emitter& e, Value set, const Value& key);
void update_set(Emitter& e, const Value& set, const Value& iterable);

/// The types of `keys()`, `values()` and `items()`, by Yield. Their item is the dict's type, and their leaf its own.
const Family& view_family(Yield what);

} // namespace jitney::frontend
