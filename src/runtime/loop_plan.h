#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace jitney::runtime {

/// The slots of a parallel loop's body hold its first iteration, one past its last, a word for the runtime, and then
/// its inputs.
inline constexpr size_t first_input_slot = 3;

/// How partial results are put together.
struct Gathering {
  /// The name of an operation of the IR; `flt` and `fgt` keep the least and the greatest float.
  std::string operation;
  /// The name of a representation of the IR.
  std::string rep;
};

/// An array in which the iterations of a loop may meet.
struct SharedArray {
  size_t owner_slot = 0;
  /// If it has an operation, the loop only gathers results in the array, through the pointer in `data_slot`.
  Gathering gathering;
  size_t data_slot = 0;
  /// The loop's inspectors tell which positions along one axis it uses.
  bool is_inspected = false;
  /// Those positions are unlikely to be in order.
  bool is_scattered = false;

  [[nodiscard]] bool is_gathered() const { return !gathering.operation.empty(); }
};

/// What an inspector reports: one span for all that a place in the source uses, or each item.
enum class Inspection : uint8_t { spans, items };

/// The most places in the source that an inspector reports on.
inline constexpr size_t most_footprints = 32;

/// What the compiler tells the runtime about a parallel loop. It travels as the text of the call.
struct LoopPlan {
  uint32_t site = 0;
  /// One for each result of the body.
  std::vector<Gathering> results;
  std::vector<SharedArray> arrays;

  [[nodiscard]] std::string text() const;
  static LoopPlan parse(std::string_view text);
};

} // namespace jitney::runtime
