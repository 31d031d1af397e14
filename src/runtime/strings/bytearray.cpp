// What only a bytearray can do.

#include "runtime/errors.h"
#include "runtime/natives.h"
#include "runtime/strings/string.h"
#include "support/text.h"

#include <algorithm>
#include <cstring>

namespace jitney::runtime {
namespace {

bool reserve(Bytearray& array, int64_t size) {
  if (array.is_pinned) {
    set_error("BufferError", "Existing exports of data: object cannot be re-sized");
    return false;
  }
  if (array.block && size <= array.capacity) return true;
  const int64_t capacity = size + (size / 2) + 16;
  auto* block = static_cast<char*>(size <= max_extent ? std::malloc(capacity) : nullptr);
  if (!block) {
    set_error("MemoryError", "");
    return false;
  }
  std::memcpy(block, array.data, array.size);
  std::free(array.block);
  array.data = array.block = block;
  array.capacity = capacity;
  return true;
}

/// For a view of its bytes. Nothing tells when that ends, so they stay in place for good.
bool pin_bytearray(Bytearray* array) {
  // These bytes move back to the Python object when compiled code hands it over.
  if (array->context && array->block) {
    set_error("BufferError", "compiled code cannot view a bytearray argument after it has resized it");
    return false;
  }
  array->is_pinned = true;
  array->capacity = 0;
  return true;
}
JITNEY_NATIVE(pin_bytearray);

bool bytearray_append(Bytearray* array, int64_t byte) {
  if (array->size >= array->capacity && !reserve(*array, array->size + 1)) return false;
  static_cast<uint8_t*>(array->data)[array->size++] = byte;
  return true;
}
JITNEY_NATIVE(bytearray_append);

/// Puts `source`, or nothing if it is null, in the place of `count` bytes.
bool bytearray_splice(Bytearray* array, int64_t start, int64_t count, const String* source) {
  if (source == array) {
    const Ref<String> copy(unchanged(source));
    return copy && bytearray_splice(array, start, count, copy.get());
  }
  const int64_t added = source ? source->size : 0;
  if (added != count) {
    if (!reserve(*array, std::max(array->size, array->size - count + added))) return false;
    char* bytes = static_cast<char*>(array->data);
    // Dropping bytes from the front takes constant time, so that a bytearray can serve as a queue.
    if (start == 0 && added < count) {
      array->data = bytes + (count - added);
      array->capacity -= count - added;
    } else {
      std::memmove(bytes + start + added, bytes + start + count, array->size - start - count);
    }
    array->size += added - count;
  }
  if (source) copy_characters(*array, start, source->text());
  return true;
}
JITNEY_NATIVE(bytearray_splice);

/// Assigns to the positions of a slice, or deletes them if `source` is null.
bool bytearray_assign(Bytearray* array, int64_t start, int64_t step, int64_t count, const String* source) {
  if (step == 1) return bytearray_splice(array, start, count, source);
  if (source && source->size > 0) {
    if (source->size != count) {
      set_error("ValueError",
                cat("attempt to assign bytes of size ", source->size, " to extended slice of size ", count));
      return false;
    }
    const Ref<String> copy(unchanged(source));
    for (int64_t k = 0; copy && k < count; ++k)
      static_cast<uint8_t*>(array->data)[start + (k * step)] = copy->text()[k];
    return bool(copy);
  }
  if (count == 0) return true;
  if (!reserve(*array, array->size)) return false;
  char* bytes = static_cast<char*>(array->data);
  int64_t doomed = std::min(start, start + ((count - 1) * step));
  int64_t kept = doomed;
  for (int64_t k = doomed; k < array->size; ++k)
    if (k != doomed)
      bytes[kept++] = bytes[k];
    else if (--count > 0)
      doomed += std::abs(step);
  array->size = kept;
  return true;
}
JITNEY_NATIVE(bytearray_assign);

String* zeroed_bytes(int64_t size, int64_t flavour) {
  String* made = allocate_string(size, 0xFF, static_cast<Flavour>(flavour));
  if (made) std::memset(made->data, 0, size);
  return made;
}
JITNEY_NATIVE(zeroed_bytes);

String* copy_bytes(const String* bytes, int64_t flavour) {
  return make_string(bytes->text(), static_cast<Flavour>(flavour));
}
JITNEY_NATIVE(copy_bytes);

} // namespace
} // namespace jitney::runtime
