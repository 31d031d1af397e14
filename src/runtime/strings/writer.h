#pragma once

#include "runtime/errors.h"
#include "runtime/strings/string.h"

namespace jitney::runtime {

/// Builds a string whose length and width are not known in advance. Throws std::bad_alloc.
class Writer {
public:
  Writer() = default;
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  void add(char32_t code) {
    if (size_ == capacity_ || String::width_for(code) > width_) make_room(1, String::width_for(code));
    if (width_ == 1)
      static_cast<uint8_t*>(data_)[size_++] = code;
    else if (width_ == 2)
      static_cast<uint16_t*>(data_)[size_++] = code;
    else
      static_cast<uint32_t*>(data_)[size_++] = code;
  }
  void add(Text text) {
    if (text.size > capacity_ - size_ || text.width > width_) make_room(text.size, text.width);
    copy_characters(static_cast<char*>(data_) + (size_ * width_), width_, text);
    size_ += text.size;
  }
  void add(std::string_view latin1) { add(Text(latin1)); }
  /// Adds nothing for a negative count.
  void repeat(char32_t code, int64_t count) {
    if (count > 0) fill(code, count);
  }

  [[nodiscard]] Text text() const { return {data_, size_, width_}; }

private:
  void fill(char32_t code, int64_t count);
  void make_room(int64_t more, int width);

  uint32_t first_buffer_[128];
  void* data_ = first_buffer_;
  int64_t size_ = 0;
  int64_t capacity_ = sizeof first_buffer_;
  int width_ = 1;
};

/// Ends the work that `attempt` runs with a built-in exception.
[[noreturn]] void fail(const char* exception, const std::string& message);
/// As `fail`, where CPython would have gone on.
[[noreturn]] void fail_at_limit(const char* exception, const std::string& message);

/// For a handler of what `fail` or a lack of memory throws.
void note_failure() noexcept;

/// False, with the error set, if the work fails or runs out of memory.
template <class Work>
bool attempt(const Work& work) noexcept {
  try {
    work();
    return true;
  } catch (...) {
    note_failure();
    return false;
  }
}

/// What `write` adds to a Writer, as a string. Null, with the error set, if it fails.
template <class Write>
String* written(Flavour flavour, const Write& write) noexcept {
  Writer writer;
  return attempt([&] { write(writer); }) ? make_string(writer.text(), flavour) : nullptr;
}

} // namespace jitney::runtime
