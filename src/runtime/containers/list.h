#pragma once

#include "runtime/containers/items.h"

namespace jitney::runtime {

/// What compiled code reads and writes in place. It follows the Managed header.
struct ListFields {
  int64_t length;
  int64_t capacity;
  Word* items;
  ItemLayout layout;
};

/// Its first items share a block of memory with it. The functions that can fail set MemoryError and give null or false.
struct List : Managed, ListFields {
  using Managed::Managed;

  [[nodiscard]] Word* at(int64_t position) const { return items + (position * layout.width); }
};

List* new_list(int64_t width, uint64_t references, int64_t capacity) noexcept;
bool reserve_list(List* list, int64_t capacity) noexcept;

/// Makes room for an item, which the caller must then write, giving the list its references.
Word* insert_item(List* list, int64_t position) noexcept;
inline Word* append_item(List* list) noexcept {
  return list->length < list->capacity ? list->at(list->length++) : insert_item(list, list->length);
}

// These take the positions of a slice: `count` of them, all within the list.

List* copy_slice(const List* list, int64_t start, int64_t step, int64_t count) noexcept;
void delete_slice(List* list, int64_t start, int64_t step, int64_t count) noexcept;
/// `source` has the list's layout, and may be the list. Unless the step is 1, it has `count` items.
bool assign_slice(List* list, int64_t start, int64_t step, int64_t count, const List* source) noexcept;

void reverse_list(List* list) noexcept;

} // namespace jitney::runtime
