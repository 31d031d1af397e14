#pragma once

#include "passes/parallel/places.h"

namespace jitney::passes {

/// Positions along one axis of an array that a block of the loop may use.
struct Footprint {
  Position position;
  ir::BlockId block;
  bool writes;
  /// An index into the arrays of the loop's plan.
  size_t array = 0;
};

/// Covers the places of one axis. Nothing unless they can be computed ahead of the loop, without reading the `written`
/// owners, and those that are written move with its index.
std::optional<std::vector<Footprint>> footprints_of(const Body& body, std::span<const ir::Value> written,
                                                    std::span<const Place> places);

/// A function with the parameters of the body. It changes nothing, and only tells the runtime, which it finds in its
/// third parameter, what its range of iterations may use. Where it cannot tell, it raises at the site.
ir::Function make_inspector(const Body& body, std::span<const ir::Value> written, std::span<const Footprint> footprints,
                            runtime::Inspection detail, uint32_t site);

} // namespace jitney::passes
