#pragma once

#include "runtime/loop_plan.h"
#include "support/function_ref.h"

#include <mutex>
#include <span>

namespace jitney::runtime {

/// Finds out whether the parts of a loop keep out of each other's way, from what an inspector says of each.
class Footprints {
public:
  /// For each array of the plan, a number that its positions stay below. 0 for one that does not matter.
  explicit Footprints(std::vector<int64_t> limits) : limits_(std::move(limits)), marks_(limits_.size()) {}

  /// `inspect` runs the inspector on one part, with its argument in the third slot. False if that fails, or if the part
  /// uses an item that another one writes or writes an item that another one uses. Any thread may call it.
  bool add_part(FunctionRef<bool(uint64_t)> inspect);

  struct Span {
    int64_t low = INT64_MAX;
    int64_t high = INT64_MIN;
    size_t array = 0;
    bool writes = false;
  };

  /// A bit for each position.
  struct Marks {
    std::vector<uint64_t> read, written;
  };

private:
  bool add(std::span<const Span> spans);
  bool add(std::span<Marks> marks);

  const std::vector<int64_t> limits_;
  std::mutex mutex_;
  std::vector<Span> spans_;
  std::vector<Marks> marks_;
};

} // namespace jitney::runtime
