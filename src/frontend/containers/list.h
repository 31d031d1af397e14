#pragma once

// Making, filling and reading run-time lists, for library code.

#include "frontend/containers/container_types.h"
#include "frontend/containers/storage.h"
#include "frontend/iterators.h"

namespace jitney::frontend {

/// False for a list display, which `as_real` turns into a list.
inline bool is_list(const Type& type) { return list_family.has(type); }

/// A global list whose items have no one type stays a Python object, and acts as a tuple.
inline bool is_mixed_global_list(const Value& value) { return value.is(Kind::constant) && value.type->text == "list"; }

/// An empty list. Its items have the given type, or a wider one if later code needs that.
Value new_list(Emitter& e, const Type& item = types::never(), ir::Value capacity = {});
/// An empty list of exactly this type.
Value allocate_list(Emitter& e, const Type& list_type, ir::Value capacity = {});

/// Gives the user a list that nobody else has seen, such as one that a native function has made with
/// runtime::new_list and runtime::append_item: `adopt_list(e, {list_family.of({item}), {reference}})`.
Value adopt_list(Emitter& e, const Value& fresh);

/// Converts the item, and widens the list's type if need be.
void append(Emitter& e, Value list, const Value& item);
/// For a list that is empty and has the capacity.
void fill_list(Emitter& e, Value& list, std::span<const Value> items);
void extend(Emitter& e, Value list, const Value& iterable);
/// `list(iterable)`.
Value collect(Emitter& e, const Value& iterable);

/// The `count` targets of `a, *rest = iterable`.
std::vector<Value> unpack_with_star(Emitter& e, const Value& iterable, size_t count, size_t starred);

ir::Value list_length(Emitter& e, const Value& list);
/// Nothing is checked.
Stored list_item(Emitter& e, const Value& list, ir::Value position);
/// For a loop that cannot change the list.
Sequence list_sequence(Emitter& e, const Value& list);

} // namespace jitney::frontend
