#pragma once

#include <string>
#include <string_view>
#include <type_traits>

namespace jitney {

namespace detail {
template <class T>
void append_text(std::string& out, const T& piece) {
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, char>)
    out += std::to_string(piece);
  else
    out += piece;
}
} // namespace detail

/// Concatenates strings, characters and integers.
template <class... Pieces>
std::string cat(const Pieces&... pieces) {
  std::string out;
  (detail::append_text(out, pieces), ...);
  return out;
}

/// Joins `show(item)` for each item.
template <class Range, class Show>
std::string join(const Range& items, std::string_view separator, const Show& show) {
  std::string out;
  bool first = true;
  for (const auto& item : items) {
    if (!first) out += separator;
    first = false;
    detail::append_text(out, show(item));
  }
  return out;
}

} // namespace jitney
