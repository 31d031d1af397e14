#pragma once

// The hash tables of dicts and sets. They know only the hashes of keys: comparing keys is left to the caller.
//
// An entry is a tag, a key and, in a dict, a value. A dict keeps its entries in the order of insertion, and finds them
// through an index. A set places each where CPython would, so that it is iterated in CPython's order.

#include "runtime/containers/items.h"

namespace jitney::runtime {

/// A tag is the key's hash plus one, so that zeroed memory is vacant.
inline constexpr Word vacant_tag = 0;
inline constexpr Word deleted_tag = Word{1} << 63;

constexpr bool is_live(Word tag) { return (tag << 1) != 0; }
constexpr Word tag_of(Word hash) { return is_live(hash + 1) ? hash + 1 : 1; }

/// A key's first slot in a dict's index is the top bits of its tag times this.
inline constexpr Word index_factor = 0x9E37'79B9'7F4A'7C15;

/// The position of an entry that is always vacant.
inline constexpr int64_t no_entry = -1;

/// What compiled code reads in place. It follows the Managed header.
struct TableFields {
  int64_t length;
  /// No entry from here on is live. For a set, a power of two.
  int64_t extent;
  Word* entries;
  /// The positions of a dict's entries, probed linearly. Null for a set.
  int32_t* index;
  /// 64 less the logarithm of the index's size.
  int64_t shift;
};

/// The functions that can fail set MemoryError and give null, false or `no_entry`.
struct Table : Managed, TableFields {
  using Managed::Managed;

  /// Of an entry, with its tag.
  ItemLayout layout = {};
  bool is_set = false;
  /// How many entries have been used since the table was built, deleted ones too, and how many may be.
  int64_t used = 0;
  int64_t capacity = 0;
  /// Where a set's `pop` looks first.
  int64_t finger = 0;

  [[nodiscard]] Word* at(int64_t position) const { return entries + (position * layout.width); }
};

Table* new_table(int64_t width, uint64_t references, int64_t is_set) noexcept;
Table* copy_table(const Table* table) noexcept;
bool clear_table(Table* table) noexcept;

/// The position of an entry with the tag, after passing over `skipped` of them; or `no_entry`.
int64_t find_entry(const Table* table, Word tag, int64_t skipped) noexcept;
/// Adds an entry for a key that is absent, and gives its position. Its references are null.
int64_t insert_entry(Table* table, Word tag) noexcept;
void remove_entry(Table* table, int64_t position) noexcept;
/// The entry that `dict.popitem` or `set.pop` takes from a table that is not empty.
int64_t entry_to_pop(Table* table) noexcept;

/// Gives an empty set exactly `extent` entries, a power of two, for the caller to fill in place.
bool shape_set(Table* set, int64_t extent) noexcept;

int64_t hash_frozenset(const Table* set) noexcept;

} // namespace jitney::runtime
