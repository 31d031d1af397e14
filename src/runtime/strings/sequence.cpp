// Slicing, concatenation and repetition.

#include "runtime/natives.h"
#include "runtime/strings/pool.h"
#include "runtime/strings/writer.h"

#include <algorithm>
#include <cstring>

namespace jitney::runtime {
namespace {

/// Below this, copying costs less than sharing.
constexpr int64_t fewest_bytes_shared = 1024;

/// Room that a run of sums, as from `s += piece`, fills from the left. Each sum is a view of the bytes so far, and the
/// one that ends where they do may claim more. So the run takes linear time, and no string ever changes.
struct Run : ManagedObject<Run> {
  explicit Run(int64_t capacity) : room(new char[padding + capacity]), capacity(capacity) {}

  static constexpr int64_t padding = 4;
  std::unique_ptr<char[]> room;
  int64_t capacity;
  std::atomic<int64_t> used = 0;
};

struct Sum : String {
  Sum(Ref<Run> shared, const String& left, const String& right)
      : String(destroy_sum, left.flavour, std::max(left.bound(), right.bound())), run(std::move(shared)) {
    data = run->room.get() + Run::padding;
    size = left.size + right.size;
  }

  static void* operator new(size_t /*size*/) {
    static_assert(sizeof(Sum) <= Pool::sizes[0]);
    if (void* block = own_pool.take(0)) return block;
    throw std::bad_alloc();
  }
  static void operator delete(void* block) { own_pool.give(block, 0); }
  static void destroy_sum(Managed* self) { delete static_cast<Sum*>(self); }

  Ref<Run> run;
};

String* extend_run(const String& left, const String& right) {
  int64_t used = left.size * left.width;
  const int64_t needed = used + (right.size * left.width);
  Run* run = left.destroy == Sum::destroy_sum ? static_cast<const Sum&>(left).run.get() : nullptr;
  String* sum = nullptr;
  attempt([&] {
    if (run && needed <= run->capacity && run->used.compare_exchange_strong(used, needed)) {
      sum = new Sum(Ref<Run>::share(run), left, right);
    } else {
      Ref<Run> larger(new Run(needed + (needed / 2)));
      larger->used = needed;
      sum = new Sum(std::move(larger), left, right);
      copy_characters(*sum, 0, left.text());
    }
    copy_characters(*sum, left.size, right.text());
  });
  return sum;
}

String* string_add(const String* left, const String* right) {
  if (right->size == 0) return unchanged(left);
  if (left->size == 0 && left->flavour == right->flavour) return unchanged(right);
  const bool continues_run =
      left->is_sum && left->size * left->width >= fewest_bytes_shared && right->size < left->size;
  String* sum = nullptr;
  if (continues_run && right->width <= left->width) {
    sum = extend_run(*left, *right);
  } else if (sum = allocate_string(left->size + right->size, std::max(left->bound(), right->bound()), left->flavour);
             sum) {
    copy_characters(*sum, 0, left->text());
    copy_characters(*sum, left->size, right->text());
  }
  if (sum) sum->is_sum = left->flavour != Flavour::bytearray;
  return sum;
}
JITNEY_NATIVE(string_add);

String* string_repeat(const String* string, int64_t count) {
  if (count <= 0 || string->size == 0) return substring(string, 0, 0);
  if (count == 1) return unchanged(string);
  int64_t size = 0;
  if (__builtin_mul_overflow(string->size, count, &size)) {
    set_error(string->flavour == Flavour::bytearray ? "MemoryError" : "OverflowError", "repeated string is too long");
    return nullptr;
  }
  String* made = allocate_string(size, string->bound(), string->flavour);
  if (!made) return nullptr;
  if (const std::string_view bytes = string->text().bytes(); bytes.size() == 1) {
    std::memset(made->data, bytes[0], size);
    return made;
  }
  copy_characters(*made, 0, string->text());
  for (int64_t done = string->size; done < size; done *= 2)
    copy_characters(*made, done, made->text().part(0, std::min(done, size - done)));
  return made;
}
JITNEY_NATIVE(string_repeat);

String* string_slice(const String* string, int64_t start, int64_t step, int64_t size) {
  if (size == 0) return substring(string, 0, 0);
  if (step == 1 || size == 1) return substring(string, start, start + size);
  Ref<String> made(allocate_string(size, string->bound(), string->flavour));
  if (!made) return nullptr;
  string->text().visit([&]<class Code>(const Code* codes) {
    Code* target = static_cast<Code*>(made->data);
    for (int64_t k = 0; k < size; ++k) target[k] = codes[start + (k * step)];
  });
  return narrowed(std::move(made));
}
JITNEY_NATIVE(string_slice);

} // namespace

String* string_join(const String* separator, const String* const* parts, int64_t count) {
  const Flavour flavour = separator ? separator->flavour : Flavour::str;
  const bool is_separated = separator && separator->size > 0 && count > 1;
  int64_t size = is_separated ? std::min(separator->size, (max_extent / (count - 1)) + 1) * (count - 1) : 0;
  char32_t bound = is_separated ? separator->bound() : 0;
  for (int64_t k = 0; k < count && size <= max_extent; ++k) {
    size += parts[k]->size;
    bound = std::max(bound, parts[k]->bound());
  }
  String* joined = allocate_string(size, bound, flavour);
  if (!joined) return nullptr;
  char* next = static_cast<char*>(joined->data);
  auto add = [&, width = joined->width](const String& part) {
    copy_characters(next, width, part.text());
    next += part.size * width;
  };
  for (int64_t k = 0; k < count; ++k) {
    if (is_separated && k > 0) add(*separator);
    add(*parts[k]);
  }
  return joined;
}
JITNEY_NATIVE(string_join);

} // namespace jitney::runtime
