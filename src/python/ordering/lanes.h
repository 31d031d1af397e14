#pragma once

// Nothing here needs the GIL. What returns false has set an error.

#include "runtime/ordering.h"
#include "support/function_ref.h"

#include <span>

namespace jitney::python {

using runtime::ItemKind;
using runtime::Lanes;

/// Calls the body with each lane's items side by side, and with room for as many indexes. The items are written back
/// if there are no `indexes`, and otherwise the indexes are.
bool for_each_lane(const Lanes& lanes, char* items, int64_t* indexes, FunctionRef<bool(char*, int64_t*)> body);

/// Sets a MemoryError unless it succeeded.
bool had_memory(bool succeeded);

// NumPy's own routines, which put NaN last.
bool sort_items(ItemKind kind, void* items, int64_t count, bool is_stable = false);
/// A stable sort takes any permutation, and keeps its order among equal items. Otherwise it must be the identity.
bool sort_indexes(ItemKind kind, void* items, int64_t* indexes, int64_t count, bool is_stable = false);

/// Puts the items of these ranks, which ascend, where a sort would, with no greater item before and no lesser after.
bool select_items(ItemKind kind, void* items, int64_t count, std::span<const int64_t> ranks);

} // namespace jitney::python
