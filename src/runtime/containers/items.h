#pragma once

#include "runtime/memory.h"

#include <algorithm>
#include <bit>

namespace jitney::runtime {

/// One leaf of a container's item, in the low bytes.
using Word = uint64_t;

/// Most items are a few words, for which a call of memcpy costs more than the copying.
inline void copy_words(const Word* source, int64_t count, Word* target) {
  switch (count) {
  case 3: target[2] = source[2]; [[fallthrough]];
  case 2: target[1] = source[1]; [[fallthrough]];
  case 1: target[0] = source[0]; break;
  default: std::copy_n(source, count, target);
  }
}

/// All that precompiled code knows about the items of a container.
struct ItemLayout {
  /// In words.
  int64_t width;
  /// A bit for each word that holds a reference.
  uint64_t references;

  void retain(const Word* items, int64_t count = 1) const { visit(items, count, runtime::retain); }
  void release(const Word* items, int64_t count = 1) const { visit(items, count, runtime::release); }

private:
  void visit(const Word* item, int64_t count, void (*action)(Managed*) noexcept) const {
    for (; references != 0 && count > 0; --count, item += width)
      for (uint64_t left = references; left != 0; left &= left - 1)
        action(reinterpret_cast<Managed*>(item[std::countr_zero(left)]));
  }
};

} // namespace jitney::runtime
