#include "runtime/containers/list.h"

#include "runtime/errors.h"
#include "runtime/natives.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

namespace jitney::runtime {
namespace {

constexpr int64_t least_capacity = 8;
/// Longer lists have their items apart from the header, so that growth leaves no large hole behind.
constexpr int64_t most_inline_words = 64;

std::nullptr_t out_of_memory() {
  set_error("MemoryError", "there is no memory for this list");
  return nullptr;
}

Word* inline_items(List* list) { return reinterpret_cast<Word*>(list + 1); }

size_t bytes_of(const List* list, int64_t count) { return count * list->layout.width * sizeof(Word); }

void destroy_list(Managed* object) {
  auto* list = static_cast<List*>(object);
  list->layout.release(list->items, list->length);
  if (list->items != inline_items(list)) std::free(list->items);
  std::free(list);
}

/// Moves the items from `from` on to `to`, and sets the length to match.
void move_tail(List* list, int64_t from, int64_t to) {
  if (from != to && from < list->length)
    std::memmove(list->at(to), list->at(from), bytes_of(list, list->length - from));
  list->length += to - from;
}

void copy_strided(const Word* source, int64_t stride, int64_t width, int64_t count, Word* target) {
  for (int64_t word = 0; word < width; ++word)
    for (int64_t k = 0; k < count; ++k) target[(k * width) + word] = source[(k * stride) + word];
}

bool repeat_list(List* list, int64_t times) {
  const int64_t length = list->length;
  if (times <= 0 || length == 0) {
    delete_slice(list, 0, 1, length);
    return true;
  }
  if (!reserve_list(list, times > max_extent / length ? INT64_MAX : length * times)) return false;
  list->length = length * times;
  for (int64_t done = length; done < list->length; done *= 2)
    std::memcpy(list->at(done), list->items, bytes_of(list, std::min(done, list->length - done)));
  list->layout.retain(list->at(length), list->length - length);
  return true;
}
JITNEY_NATIVE(repeat_list);

} // namespace

List* new_list(int64_t width, uint64_t references, int64_t capacity) noexcept {
  const int64_t wanted = std::clamp(capacity, least_capacity, most_inline_words + 1);
  const int64_t held = wanted * std::max<int64_t>(width, 1) <= most_inline_words ? wanted : 0;
  void* block = std::malloc(sizeof(List) + (held * width * sizeof(Word)));
  if (!block) return out_of_memory();
  auto* list = new (block) List(destroy_list);
  // So that a list is seen to overlap itself.
  list->data = list;
  list->size = 1;
  static_cast<ListFields&>(*list) = {.capacity = held, .items = inline_items(list), .layout = {width, references}};
  if (capacity <= held || reserve_list(list, capacity)) return list;
  release(list);
  return nullptr;
}
JITNEY_NATIVE(new_list);

bool reserve_list(List* list, int64_t capacity) noexcept {
  if (capacity <= list->capacity) return true;
  capacity = std::max(capacity, 2 * list->capacity);
  const bool is_inline = list->items == inline_items(list);
  void* grown = capacity > max_extent / std::max<int64_t>(list->layout.width, 1)
                    ? nullptr
                    : std::realloc(is_inline ? nullptr : list->items, bytes_of(list, capacity) + 1);
  if (!grown) return out_of_memory() != nullptr;
  if (is_inline) std::memcpy(grown, list->items, bytes_of(list, list->length));
  list->items = static_cast<Word*>(grown);
  list->capacity = capacity;
  return true;
}
JITNEY_NATIVE(reserve_list);

Word* insert_item(List* list, int64_t position) noexcept {
  if (!reserve_list(list, list->length + 1)) return nullptr;
  move_tail(list, position, position + 1);
  return list->at(position);
}
JITNEY_NATIVE(insert_item);

List* copy_slice(const List* list, int64_t start, int64_t step, int64_t count) noexcept {
  const ItemLayout layout = list->layout;
  List* copy = new_list(layout.width, layout.references, count);
  if (!copy || count == 0) return copy;
  if (step == 1 || count == 1)
    std::memcpy(copy->items, list->at(start), bytes_of(list, count));
  else
    copy_strided(list->at(start), step * layout.width, layout.width, count, copy->items);
  copy->length = count;
  layout.retain(copy->items, count);
  return copy;
}
JITNEY_NATIVE(copy_slice);

void delete_slice(List* list, int64_t start, int64_t step, int64_t count) noexcept {
  if (count == 0) return;
  if (step < 0) start += (count - 1) * step;
  step = count == 1 ? 1 : std::abs(step);
  if (step == 1) {
    list->layout.release(list->at(start), count);
  } else {
    for (int64_t k = 0, position = start; k < count; ++k, position += step) {
      list->layout.release(list->at(position));
      if (k + 1 < count) std::memmove(list->at(position - k), list->at(position + 1), bytes_of(list, step - 1));
    }
  }
  const int64_t end = start + ((count - 1) * step) + 1;
  move_tail(list, end, end - count);
}
JITNEY_NATIVE(delete_slice);

bool assign_slice(List* list, int64_t start, int64_t step, int64_t count, const List* source) noexcept {
  if (source == list) {
    const Ref<List> copy(copy_slice(list, 0, 1, list->length));
    return copy && assign_slice(list, start, step, count, copy.get());
  }
  const ItemLayout layout = list->layout;
  if (!reserve_list(list, list->length - count + source->length)) return false;
  layout.retain(source->items, source->length);
  if (step == 1) {
    start = std::min(start, list->length);
    layout.release(list->at(start), count);
    move_tail(list, start + count, start + source->length);
    std::memcpy(list->at(start), source->items, bytes_of(list, source->length));
    return true;
  }
  for (int64_t k = 0; k < count; ++k) {
    layout.release(list->at(start + (k * step)));
    copy_words(source->at(k), layout.width, list->at(start + (k * step)));
  }
  return true;
}
JITNEY_NATIVE(assign_slice);

void reverse_list(List* list) noexcept {
  if (list->layout.width == 1) return std::reverse(list->items, list->at(list->length));
  for (int64_t low = 0, high = list->length - 1; low < high; ++low, --high)
    std::swap_ranges(list->at(low), list->at(low + 1), list->at(high));
}
JITNEY_NATIVE(reverse_list);

} // namespace jitney::runtime
