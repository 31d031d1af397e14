#pragma once

#include "passes/parallel/uses.h"

namespace jitney::passes {

/// The loop only gathers results in an array's items, so each part of it can do that in a copy.
struct GatheredArray {
  runtime::Gathering gathering;
  /// The input that all its addresses start from.
  ir::Value data;
  /// Inputs that have to be multiples of the item's size.
  std::vector<ir::Value> strides;
  int64_t item_size;
};

/// Nothing unless all these uses of one array have the form `a[k] = a[k] op value`, with one operation that may be
/// applied in any order. `written` are all the owners that the loop writes to.
std::optional<GatheredArray> find_gathering(const Body& body, std::span<const ir::Value> written,
                                            std::span<const SharedUse> uses);

/// Whether the uses only store one and the same value, so that their order cannot show.
bool only_marks(const Body& body, std::span<const SharedUse> uses);

} // namespace jitney::passes
