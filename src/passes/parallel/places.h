#pragma once

#include "passes/parallel/uses.h"

namespace jitney::passes {

/// Where a use lies along one axis of an array. Two uses at different positions share no item, wherever they lie along
/// the other axes.
struct Position {
  /// It is their sum.
  std::vector<ir::Value> terms;
  /// If there are any, the last term starts a slice, and the use reaches up to the greatest of these, exclusive.
  std::vector<ir::Value> stops;

  bool operator==(const Position&) const = default;
};

struct Place {
  const SharedUse* use;
  /// Each is right. The first is the most precise, and a later one may be easier to compute.
  std::vector<Position> positions;
};

/// An address as the indexes and strides that lead to it.
struct Path {
  struct Step {
    ir::Value index, stride;

    bool operator==(const Step&) const = default;
  };

  ir::Value root;
  /// The one nearest to the root is first.
  std::vector<Step> steps;
};

/// Nothing unless it starts from one pointer that comes from outside the loop.
std::optional<Path> path_to(const Body& body, ir::Value address);

/// For each axis along which all these uses of one array can be placed: their places.
std::vector<std::vector<Place>> places_by_axis(const Body& body, std::span<const SharedUse> uses);

/// What can be said about the places of one axis without running anything.
struct Separation {
  enum class Kind : uint8_t { unknown, apart, colliding };

  Kind kind = Kind::unknown;
  /// An index that may be negative could wrap round onto another. So, if there is an extent, they are apart only while
  /// `(iterations - 1) * pitch + spread` is below it. It is a constant or an input.
  ir::Value extent;
  int64_t pitch = 1;
  int64_t spread = 0;
};

Separation separation_of(const Body& body, std::span<const Place> places);

} // namespace jitney::passes
