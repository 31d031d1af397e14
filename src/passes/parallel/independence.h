#pragma once

#include "passes/parallel/gathering.h"
#include "passes/parallel/inspector.h"

namespace jitney::passes {

/// What it takes for the iterations of a loop to stay out of each other's way in memory. Values are the body's.
struct Independence {
  /// Null unless they cannot be kept from it.
  const char* obstacle = nullptr;
  /// Inputs that it writes to, and pairs of inputs that must not overlap.
  std::vector<ir::Value> written;
  std::vector<std::pair<ir::Value, ir::Value>> must_be_apart;
  /// Proofs that hold for a limited number of iterations.
  std::vector<Separation> separations;
  /// The arrays that the runtime has to copy or inspect.
  std::vector<runtime::SharedArray> arrays;
  std::vector<GatheredArray> gathered;
  std::vector<Footprint> footprints;
};

/// Each array that the loop writes must be one of these:
///
/// - along some axis, each iteration or each thread has positions to itself;
/// - the loop only marks items with one value;
/// - it only gathers results there, which can be done in copies;
/// - the positions along some axis can be computed ahead, and so compared at run time.
Independence check_independence(const ir::Module& module, const Body& body);

} // namespace jitney::passes
