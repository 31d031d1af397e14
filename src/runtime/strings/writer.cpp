#include "runtime/strings/writer.h"

#include "runtime/natives.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace jitney::runtime {
namespace {

struct Failed : std::exception {};

/// Joins the items of an iterable that only compiled code can walk.
struct Joiner : ManagedObject<Joiner> {
  Writer writer;
  bool is_first = true;
};

Joiner* begin_joining() { return new Joiner; }
JITNEY_NATIVE(begin_joining);

bool join_another(Joiner* joiner, const String* separator, const String* item) {
  return attempt([&] {
    if (!std::exchange(joiner->is_first, false)) joiner->writer.add(separator->text());
    joiner->writer.add(item->text());
  });
}
JITNEY_NATIVE(join_another);

String* finish_joining(const Joiner* joiner, const String* separator) {
  return make_string(joiner->writer.text(), separator->flavour);
}
JITNEY_NATIVE(finish_joining);

} // namespace

Writer::~Writer() {
  if (data_ != first_buffer_) std::free(data_);
}

void Writer::make_room(int64_t more, int width) {
  if (more > max_extent - size_) throw std::bad_alloc();
  width = std::max(width, width_);
  const int64_t needed = size_ + more;
  const bool is_on_heap = data_ != first_buffer_;
  if (!is_on_heap && needed * width <= std::ssize(first_buffer_) * 4) {
    uint32_t narrow[sizeof first_buffer_ / 4];
    std::memcpy(narrow, data_, size_ * width_);
    copy_characters(data_, width, {narrow, size_, width_});
    capacity_ = std::ssize(first_buffer_) * 4 / width;
  } else {
    const int64_t capacity = std::max(needed + 64, 2 * size_);
    const bool moves_itself = is_on_heap && width == width_;
    void* larger = std::realloc(moves_itself ? data_ : nullptr, capacity * width);
    if (!larger) throw std::bad_alloc();
    if (!moves_itself) copy_characters(larger, width, text());
    if (!moves_itself && is_on_heap) std::free(data_);
    data_ = larger;
    capacity_ = capacity;
  }
  width_ = width;
}

void Writer::fill(char32_t code, int64_t count) {
  if (count > capacity_ - size_ || String::width_for(code) > width_) make_room(count, String::width_for(code));
  if (width_ == 1)
    std::memset(static_cast<char*>(data_) + std::exchange(size_, size_ + count), static_cast<int>(code), count);
  else
    while (count-- > 0) add(code);
}

void fail(const char* exception, const std::string& message) {
  set_error(exception, message);
  throw Failed();
}

void fail_at_limit(const char* exception, const std::string& message) {
  Ref<Error> error(new Error);
  error->failure = {.name = exception, .message = message, .is_limit = true};
  set_error(std::move(error));
  throw Failed();
}

void note_failure() noexcept {
  try {
    throw;
  } catch (const Failed&) {
    return;
  } catch (...) {
    set_error("MemoryError", "");
  }
}

} // namespace jitney::runtime
