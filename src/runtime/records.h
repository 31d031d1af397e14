#pragma once

#include "runtime/memory.h"

namespace jitney::runtime {

/// Slots of one leaf each, which follow the header. The references among them come first.
struct Record : Managed {
  Record(Destroy destroy, int64_t held) noexcept : Managed(destroy), held(held) {}

  /// How many of the slots are references.
  int64_t held;

  uint64_t* slots() { return reinterpret_cast<uint64_t*>(this + 1); }
};

/// All slots are zero. Null, with MemoryError pending, if there is no room.
Record* allocate_record(int64_t references, int64_t slots) noexcept;

/// What the code of a generator object reads and writes between its steps.
struct Resumable : Managed {
  using Managed::Managed;

  /// Which `yield` it is suspended at, counted from 1; 0 before the first step.
  int64_t point = 0;
  /// Nonzero if the step is to raise GeneratorExit.
  int64_t is_closing = 0;

  static constexpr int64_t point_offset = sizeof(Managed);
  static constexpr int64_t is_closing_offset = point_offset + sizeof(int64_t);
};

} // namespace jitney::runtime
