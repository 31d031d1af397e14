#pragma once

#include <cstdint>
#include <string_view>

namespace jitney::runtime {

/// Folds the results of one part of a parallel loop into those of the parts before it. `reductions` is as in
/// ParallelLoop. False, with the error pending, if a Python int overflows.
bool combine_partial_results(std::string_view reductions, uint64_t* so_far, const uint64_t* next);

} // namespace jitney::runtime
