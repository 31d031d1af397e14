#pragma once

#include "runtime/memory.h"
#include "runtime/partial_results.h"

#include <span>

namespace jitney::runtime {

/// Gives each part of a loop but the first a copy of some arrays to gather its results in.
class PrivateCopies {
public:
  /// `slots` are those of the whole loop. Whether the array is of a kind that can be copied.
  bool add(const SharedArray& array, std::span<const uint64_t> slots);
  [[nodiscard]] bool empty() const { return arrays_.empty(); }
  /// In one set of copies.
  [[nodiscard]] int64_t items() const;
  /// The most parts for which that many instructions of work repay the copies.
  [[nodiscard]] int64_t affordable_parts(double work) const;

  /// False if there is not enough memory.
  bool allocate(int64_t parts);
  /// Clears the part's copies, and points its slots at them.
  void hand_to(int64_t part, uint64_t* slots) const;
  /// Folds the copies of the first parts into the arrays, in order; but only one of `shares` stretches of each.
  void merge(int64_t parts, int64_t share, int64_t shares) const;

private:
  struct Array {
    Gatherer gatherer;
    size_t data_slot;
    char* start;
    int64_t items;
    std::vector<Ref<>> copies;
  };

  std::vector<Array> arrays_;
};

} // namespace jitney::runtime
