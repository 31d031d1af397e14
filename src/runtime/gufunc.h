#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace jitney::runtime {

/// The arguments of a generalised ufunc's inner loop, in NumPy's convention.
struct LoopCall {
  /// Of each operand, inputs first.
  char* const* data;
  /// The length of the stack, then that of each core dimension.
  const int64_t* extents;
  /// Each operand's stride along the stack, then the strides of each operand's core axes.
  const int64_t* strides;
};

/// One of NumPy's inner loops, and how to call it. The module holds one for each place that does.
struct Gufunc {
  using Loop = void (*)(char** data, const int64_t* extents, const int64_t* strides, void* context);
  /// Does the loop's work and returns true, or leaves it to the loop.
  using Shortcut = bool (*)(const LoopCall&);

  struct Operand {
    int64_t item_size;
    /// For each of at most two core axes, its place in LoopCall::extents.
    std::vector<uint8_t> axes;
  };

  static constexpr std::size_t most_operands = 7;

  Loop loop = nullptr;
  void* context = nullptr;
  Shortcut shortcut = nullptr;
  std::vector<Operand> operands;
  std::size_t input_count = 0;
  std::size_t extent_count = 0;
  std::size_t stride_count = 0;
  /// How many axes the stack has besides the one that the loop walks.
  std::size_t outer_rank = 0;
  /// The loop hands its inputs to BLAS, so those that BLAS cannot walk are copied first.
  bool uses_blas = false;
  /// The message of the LinAlgError that the loop signals with the floating-point flag "invalid", if it does.
  const char* failure = nullptr;

  /// The frame holds the three tables of a LoopCall, then for each outer axis its extent and each operand's stride.
  /// False, with an error pending, if it fails.
  [[nodiscard]] bool run(const int64_t* frame) const;
};

} // namespace jitney::runtime
