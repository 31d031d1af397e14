#pragma once

// The items of native containers, as Python sees them. Nothing here compiles anything.

#include "frontend/containers/container_types.h"
#include "python/values.h"
#include "runtime/containers/list.h"
#include "runtime/containers/table.h"

namespace jitney::python {

using runtime::Word;
using Native = runtime::Ref<runtime::Managed>;

inline runtime::List& as_list(const Native& native) { return static_cast<runtime::List&>(*native); }
inline runtime::Table& as_table(const Native& native) { return static_cast<runtime::Table&>(*native); }

[[noreturn]] void throw_pending_error();

/// Passes on the result of a runtime function, or raises the error that it has set.
template <class Result>
Result succeeded(Result result) {
  if (!result) throw_pending_error();
  return result;
}

/// An unboxed value that owns its references until it is stored.
class Unboxed {
public:
  /// The object is known to convert to the type. Raises if an int would lose digits.
  Unboxed(nb::handle object, const Type& type, Role role = Role::argument);
  Unboxed(const Unboxed&) = delete;
  Unboxed& operator=(const Unboxed&) = delete;
  ~Unboxed();

  [[nodiscard]] const Word* words() const { return words_; }
  /// For words that hold no references.
  void move_to(Word* target);
  /// For words that hold a value of the type, or zeros.
  void swap_with(Word* target);

private:
  static constexpr size_t inline_words = 8;

  const Type& type_;
  Word few_[inline_words] = {};
  std::vector<Word> many_;
  Word* words_ = few_;
};

Native new_container(const Type& type, int64_t capacity = 0);

/// Calls `visit` with the words of each item, or of each key followed by its value.
void for_each_item(const Type& type, const Native& native, FunctionRef<void(const Word*)> visit);
/// For a dict, the pair.
nb::object box_item(const Type& type, const Word* words);

/// The tag that compiled code gives the key.
Word tag_of_key(const runtime::Table& table, const Type& key_type, const Word* key);

} // namespace jitney::python
