#include "runtime/partial_results.h"

#include "runtime/errors.h"

#include <algorithm>
#include <cstring>

namespace jitney::runtime {
namespace {

template <class Real>
void combine_floats(std::string_view operation, uint64_t& so_far, uint64_t next) {
  Real a;
  Real b;
  std::memcpy(&a, &so_far, sizeof a);
  std::memcpy(&b, &next, sizeof b);
  a = operation == "fadd" ? a + b : operation == "fmul" ? a * b : operation == "flt" ? std::min(a, b) : std::max(a, b);
  std::memcpy(&so_far, &a, sizeof a);
}

/// Only the low `bits` of the slots mean anything.
bool combine_integers(std::string_view operation, int bits, uint64_t& so_far, uint64_t next) {
  const uint64_t a = so_far << (64 - bits);
  const uint64_t b = next << (64 - bits);
  auto* as_signed = reinterpret_cast<int64_t*>(&so_far);
  if (operation == "add_checked") return !__builtin_add_overflow(*as_signed, static_cast<int64_t>(next), as_signed);
  if (operation == "mul_checked") return !__builtin_mul_overflow(*as_signed, static_cast<int64_t>(next), as_signed);
  if (operation == "add")
    so_far += next;
  else if (operation == "mul")
    so_far *= next;
  else if (operation == "bit_and")
    so_far &= next;
  else if (operation == "bit_or")
    so_far |= next;
  else if (operation == "bit_xor")
    so_far ^= next;
  else if ((operation[0] == 's' ? static_cast<int64_t>(b) < static_cast<int64_t>(a) : b < a) ==
           operation.ends_with("min"))
    so_far = next;
  return true;
}

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find(' '));
  text.remove_prefix(word.size() + 1);
  return word;
}

} // namespace

bool combine_partial_results(std::string_view reductions, uint64_t* so_far, const uint64_t* next) {
  for (; !reductions.empty(); ++so_far, ++next) {
    const std::string_view operation = take_word(reductions);
    const std::string_view rep = take_word(reductions);
    if (rep == "f32") {
      combine_floats<float>(operation, *so_far, *next);
    } else if (rep == "f64") {
      combine_floats<double>(operation, *so_far, *next);
    } else if (!combine_integers(operation, std::stoi(std::string(rep.substr(1))), *so_far, *next)) {
      Ref<Error> error(new Error);
      error->failure = {.name = "OverflowError", .message = "Python int does not fit in 64 bits", .is_limit = true};
      set_error(std::move(error));
      return false;
    }
  }
  return true;
}

} // namespace jitney::runtime
