#include "runtime/loop_plan.h"

#include "support/text.h"

#include <charconv>

namespace jitney::runtime {
namespace {

/// Each word is followed by a space, and may be empty.
std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find(' '));
  text.remove_prefix(word.size() + 1);
  return word;
}

uint32_t take_number(std::string_view& text) {
  const std::string_view word = take_word(text);
  uint32_t number = 0;
  std::from_chars(word.begin(), word.end(), number);
  return number;
}

Gathering take_gathering(std::string_view& text) {
  return {std::string(take_word(text)), std::string(take_word(text))};
}

} // namespace

std::string LoopPlan::text() const {
  std::string out = cat(site, " ");
  for (const Gathering& result : results) out += cat("result ", result.operation, " ", result.rep, " ");
  for (const SharedArray& array : arrays)
    out += cat("array ", array.owner_slot, " ", array.gathering.operation, " ", array.gathering.rep, " ",
               array.data_slot, " ", array.is_inspected, " ", array.is_scattered, " ");
  return out;
}

LoopPlan LoopPlan::parse(std::string_view text) {
  LoopPlan plan{.site = take_number(text)};
  while (!text.empty())
    if (take_word(text) == "result")
      plan.results.push_back(take_gathering(text));
    else
      plan.arrays.push_back(
          {take_number(text), take_gathering(text), take_number(text), take_number(text) != 0, take_number(text) != 0});
  return plan;
}

} // namespace jitney::runtime
