#include "runtime/containers/table.h"

#include "runtime/errors.h"
#include "runtime/natives.h"
#include "runtime/strings/string.h"

#include <algorithm>
#include <cstdlib>
#include <new>

namespace jitney::runtime {
namespace {

constexpr int64_t least_size = 8;
constexpr int64_t most_dict_entries = INT32_MAX;

/// The positions that CPython's set tries for a hash: runs of neighbours, with jumps that stir in its high bits.
class SetProbe {
public:
  SetProbe(const Table& set, Word tag) : mask_(set.extent - 1), perturbation_(tag - 1) { begin_run(perturbation_); }

  [[nodiscard]] int64_t position() const { return static_cast<int64_t>(position_); }
  void advance() {
    if (position_++ < last_) return;
    perturbation_ >>= 5;
    begin_run((first_ * 5) + 1 + perturbation_);
  }

private:
  void begin_run(uint64_t at) {
    constexpr uint64_t neighbours = 9;
    position_ = first_ = at & mask_;
    last_ = first_ + neighbours <= mask_ ? first_ + neighbours : first_;
  }

  uint64_t mask_, perturbation_;
  uint64_t first_ = 0, last_ = 0, position_ = 0;
};

int64_t slot_count(const Table& table) { return table.is_set ? 0 : int64_t{1} << (64 - table.shift); }
uint64_t first_slot(const Table& dict, Word tag) { return (tag * index_factor) >> dict.shift; }
uint64_t next_slot(const Table& dict, uint64_t slot) { return (slot + 1) & (UINT64_MAX >> dict.shift); }

/// The first entry on the tag's way that has the tag, and whose key is the one sought.
template <class IsSought>
int64_t search(const Table& table, Word tag, IsSought is_sought) {
  if (table.is_set) {
    for (SetProbe probe(table, tag);; probe.advance()) {
      const Word* entry = table.at(probe.position());
      if (*entry == vacant_tag) return no_entry;
      if (*entry == tag && is_sought(entry + 1)) return probe.position();
    }
  }
  for (uint64_t slot = first_slot(table, tag);; slot = next_slot(table, slot)) {
    const int64_t position = table.index[slot];
    if (position == no_entry || (*table.at(position) == tag && is_sought(table.at(position) + 1))) return position;
  }
}

/// For a key of up to three words, which are equal if their bits are.
int64_t find_words(const Table* table, Word tag, int64_t count, Word first, Word second, Word third) {
  return search(*table, tag, [&](const Word* key) {
    return key[0] == first && (count < 2 || key[1] == second) && (count < 3 || key[2] == third);
  });
}
JITNEY_NATIVE(find_words);

int64_t find_string(const Table* table, Word tag, const String* sought) {
  return search(*table, tag, [&](const Word* key) {
    const auto* held = reinterpret_cast<const String*>(*key);
    return held == sought || strings_equal(held, sought);
  });
}
JITNEY_NATIVE(find_string);

void release_entries(Table& table) {
  for (int64_t k = 0; table.layout.references != 0 && k < table.extent; ++k)
    if (is_live(*table.at(k))) table.layout.release(table.at(k));
}

void free_entries(Word* entries, const ItemLayout& layout) {
  if (entries) std::free(entries - layout.width);
}

void destroy_table(Managed* object) {
  auto* table = static_cast<Table*>(object);
  release_entries(*table);
  free_entries(table->entries, table->layout);
  delete table;
}

/// Gives the table new, empty memory, and leaves the old to the caller. `size` is a power of two.
bool allocate_entries(Table& table, int64_t size) {
  // A dict grows when CPython's does, and its index is at most a third full.
  const int64_t capacity = table.is_set ? size : 2 * size / 3;
  const int64_t slots = table.is_set ? 0 : 2 * size;
  const int64_t words = (1 + capacity) * table.layout.width;
  auto* block = table.is_set || capacity <= most_dict_entries
                    ? static_cast<Word*>(std::calloc(words + (slots / 2), sizeof(Word)))
                    : nullptr;
  if (!block) {
    set_error("MemoryError", "there is no memory for this hash table");
    return false;
  }
  table.entries = block + table.layout.width;
  table.capacity = capacity;
  table.length = table.used = 0;
  table.extent = table.is_set ? size : 0;
  if (table.is_set) return true;
  table.index = reinterpret_cast<int32_t*>(block + words);
  table.shift = 64 - std::countr_zero(static_cast<uint64_t>(slots));
  std::fill_n(table.index, slots, no_entry);
  return true;
}

/// Takes an entry for a key that is absent. A set reuses the last deleted one on the key's way.
[[gnu::always_inline]] inline int64_t claim_entry(Table& table, Word tag) {
  int64_t position = no_entry;
  if (table.is_set) {
    SetProbe probe(table, tag);
    for (Word seen; (seen = *table.at(probe.position())) != vacant_tag; probe.advance())
      if (seen == deleted_tag) position = probe.position();
    table.used += position == no_entry;
    if (position == no_entry) position = probe.position();
  } else {
    uint64_t slot = first_slot(table, tag);
    // The slot of a deleted entry is as good as an empty one, and `no_entry` is not live either.
    while (is_live(*table.at(table.index[slot]))) slot = next_slot(table, slot);
    position = table.extent++;
    table.index[slot] = static_cast<int32_t>(position);
    ++table.used;
  }
  ++table.length;
  *table.at(position) = tag;
  return position;
}

/// Copies the live ones among the entries, in their order. Gives the new position of the one at `followed`.
int64_t add_entries(Table& table, const Word* entry, int64_t extent, int64_t followed = no_entry) {
  const int64_t width = table.layout.width;
  int64_t moved_to = no_entry;
  for (int64_t k = 0; k < extent; ++k, entry += width) {
    if (!is_live(*entry)) continue;
    const int64_t position = claim_entry(table, *entry);
    copy_words(entry, width, table.at(position));
    if (k == followed) moved_to = position;
  }
  return moved_to;
}

int64_t size_for(int64_t at_least) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(std::max(at_least, least_size))));
}

bool rebuild(Table& table, int64_t at_least, int64_t* followed = nullptr) {
  const TableFields old = table;
  if (!allocate_entries(table, size_for(at_least))) return false;
  const int64_t moved_to = add_entries(table, old.entries, old.extent, followed ? *followed : no_entry);
  if (followed) *followed = moved_to;
  free_entries(old.entries, table.layout);
  return true;
}

bool is_crowded(const Table& set, int64_t more) { return (set.used + more) * 5 >= (set.extent - 1) * 3; }
int64_t roomy_size(const Table& set) { return (set.length * (set.length > 50'000 ? 2 : 4)) + 1; }

/// Before a set takes the keys of another table.
bool reserve_set(Table* set, int64_t more) {
  return !is_crowded(*set, more) || rebuild(*set, ((set->length + more) * 2) + 1);
}
JITNEY_NATIVE(reserve_set);

/// After a set has lost many keys at once.
bool tidy_set(Table* set) {
  return set->used - set->length <= (set->extent - 1) / 4 || rebuild(*set, roomy_size(*set));
}
JITNEY_NATIVE(tidy_set);

/// For a table that has no used entry, and another with its layout.
bool fill_table(Table* table, const Table* source) {
  const bool is_dense = source->used == source->length;
  const int64_t dict_size = is_dense ? slot_count(*source) / 2 : ((source->length * 3) + 1) / 2;
  if (table->is_set ? !reserve_set(table, source->length) : dict_size > least_size && !rebuild(*table, dict_size))
    return false;
  if (is_dense && table->capacity == source->capacity) {
    std::copy(source->entries, source->at(source->extent), table->entries);
    std::copy_n(source->index, slot_count(*source), table->index);
    table->length = table->used = source->length;
    table->extent = source->extent;
  } else {
    add_entries(*table, source->entries, source->extent);
  }
  for (int64_t k = 0; table->layout.references != 0 && k < table->extent; ++k)
    if (is_live(*table->at(k))) table->layout.retain(table->at(k));
  return true;
}
JITNEY_NATIVE(fill_table);

bool is_unused(const Table* table) { return table->used == 0; }
JITNEY_NATIVE(is_unused);

void swap_tables(Table* a, Table* b) {
  std::swap<TableFields>(*a, *b);
  std::swap(a->used, b->used);
  std::swap(a->capacity, b->capacity);
}
JITNEY_NATIVE(swap_tables);

} // namespace

Table* new_table(int64_t width, uint64_t references, int64_t is_set) noexcept {
  Ref<Table> table(new (std::nothrow) Table(destroy_table));
  if (!table) {
    set_error("MemoryError", "there is no memory for this hash table");
    return nullptr;
  }
  static_cast<TableFields&>(*table) = {};
  // So that a table is seen to overlap itself.
  table->data = table.get();
  table->size = 1;
  table->layout = {width, references};
  table->is_set = is_set != 0;
  return allocate_entries(*table, least_size) ? table.take() : nullptr;
}
JITNEY_NATIVE(new_table);

Table* copy_table(const Table* table) noexcept {
  Ref<Table> copy(new_table(table->layout.width, table->layout.references, table->is_set));
  return copy && fill_table(copy.get(), table) ? copy.take() : nullptr;
}

bool clear_table(Table* table) noexcept {
  const Ref<Table> empty(new_table(table->layout.width, table->layout.references, table->is_set));
  if (empty) swap_tables(table, empty.get());
  return bool(empty);
}
JITNEY_NATIVE(clear_table);

int64_t find_entry(const Table* table, Word tag, int64_t skipped) noexcept {
  return search(*table, tag, [&](const Word* /*key*/) { return skipped-- == 0; });
}
JITNEY_NATIVE(find_entry);

int64_t insert_entry(Table* table, Word tag) noexcept {
  if (!table->is_set && table->used == table->capacity && !rebuild(*table, table->length * 3)) return no_entry;
  const int64_t used_before = table->used;
  int64_t position = claim_entry(*table, tag);
  for (uint64_t left = table->layout.references; left != 0; left &= left - 1)
    table->at(position)[std::countr_zero(left)] = 0;
  if (!table->is_set || table->used == used_before || !is_crowded(*table, 0) ||
      rebuild(*table, roomy_size(*table), &position))
    return position;
  *table->at(position) = vacant_tag;
  --table->used;
  --table->length;
  return no_entry;
}
JITNEY_NATIVE(insert_entry);

void remove_entry(Table* table, int64_t position) noexcept {
  *table->at(position) = deleted_tag;
  --table->length;
  table->layout.release(table->at(position));
}
JITNEY_NATIVE(remove_entry);

int64_t entry_to_pop(Table* table) noexcept {
  if (!table->is_set) {
    while (!is_live(*table->at(table->extent - 1))) --table->extent;
    return table->extent - 1;
  }
  const int64_t mask = table->extent - 1;
  int64_t position = table->finger & mask;
  while (!is_live(*table->at(position))) position = (position + 1) & mask;
  table->finger = position + 1;
  return position;
}
JITNEY_NATIVE(entry_to_pop);

bool shape_set(Table* set, int64_t extent) noexcept { return extent == set->extent || rebuild(*set, extent); }

int64_t hash_frozenset(const Table* set) noexcept {
  auto shuffled = [](uint64_t hash) { return (hash ^ 89869747U ^ (hash << 16)) * 3644798167U; };
  uint64_t hash = (set->length + 1) * uint64_t{1927868237};
  for (int64_t k = 0; k < set->extent; ++k)
    if (is_live(*set->at(k))) hash ^= shuffled(*set->at(k) - 1);
  hash ^= (hash >> 11) ^ (hash >> 25);
  hash = (hash * 69069U) + 907133923U;
  return hash == UINT64_MAX ? 590923713 : static_cast<int64_t>(hash);
}
JITNEY_NATIVE(hash_frozenset);

} // namespace jitney::runtime
