// Reads the running CPython's Unicode tables, one block of characters at a time.

#include "python/objects.h"
#include "runtime/strings/quoting.h"
#include "runtime/strings/unicode.h"

namespace jitney::python {
namespace {

namespace unicode = runtime::unicode;

/// A method of str that takes no arguments. Calling its C function directly cannot hit the recursion limit.
class Method {
public:
  explicit Method(const char* name) {
    for (const PyMethodDef* method = PyUnicode_Type.tp_methods; !function_; ++method)
      if (std::string_view(method->ml_name) == name) function_ = method->ml_meth;
  }

  nb::object operator()(std::initializer_list<Py_UCS4> codes) const {
    const nb::object string = own(PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, codes.begin(), std::ssize(codes)));
    return own(function_(string.ptr(), nullptr));
  }

private:
  PyCFunction function_ = nullptr;
};

/// The C API has no way to ask for the last three of these, so they are told by their effects.
uint16_t properties_of(Py_UCS4 code) {
  static const Method is_identifier("isidentifier");
  static const Method lower("lower");
  constexpr Py_UCS4 sigma = 0x3A3;
  constexpr Py_UCS4 final_sigma = 0x3C2;
  auto ends_word = [&](Py_UCS4 before) {
    const nb::object lowered = lower({before, code, sigma});
    return PyUnicode_READ_CHAR(lowered.ptr(), PyUnicode_GET_LENGTH(lowered.ptr()) - 1) == final_sigma;
  };
  auto flag = [](auto holds, unicode::Property property) { return holds ? property : 0; };
  return flag(Py_UNICODE_ISALPHA(code), unicode::alphabetic) | flag(Py_UNICODE_ISDECIMAL(code), unicode::decimal) |
         flag(Py_UNICODE_ISDIGIT(code), unicode::digit) | flag(Py_UNICODE_ISNUMERIC(code), unicode::numeric) |
         flag(Py_UNICODE_ISLOWER(code), unicode::lower) | flag(Py_UNICODE_ISUPPER(code), unicode::upper) |
         flag(Py_UNICODE_ISTITLE(code), unicode::title) | flag(Py_UNICODE_ISSPACE(code), unicode::space) |
         flag(Py_UNICODE_ISLINEBREAK(code), unicode::line_break) |
         flag(Py_UNICODE_ISPRINTABLE(code), unicode::printable) |
         flag(is_identifier({code}).is(Py_True), unicode::starts_identifier) |
         flag(is_identifier({'a', code}).is(Py_True), unicode::continues_identifier) |
         flag(ends_word('a') && !ends_word('1'), unicode::case_ignorable);
}

void describe_block(char32_t first, unicode::Block& block) {
  const Gil gil;
  static const Method cases[] = {Method("lower"), Method("upper"), Method("title"), Method("casefold")};
  bool has_cases = false;
  for (char32_t k = 0; k < unicode::Block::size; ++k) {
    block.properties[k] = properties_of(first + k);
    block.decimal_values[k] = static_cast<int8_t>(Py_UNICODE_TODECIMAL(first + k));
    has_cases |= (block.properties[k] & unicode::cased) != 0;
  }
  if (!has_cases) return;
  block.mappings = std::make_unique<std::array<unicode::Mapping, 4>[]>(unicode::Block::size);
  for (char32_t k = 0; k < unicode::Block::size; ++k)
    for (size_t to = 0; to < std::size(cases); ++to) {
      const nb::object mapped = cases[to]({first + k});
      for (Py_ssize_t n = 0; n < PyUnicode_GET_LENGTH(mapped.ptr()); ++n)
        block.mappings[k][to].at(n) = PyUnicode_READ_CHAR(mapped.ptr(), n);
    }
}

[[maybe_unused]] const auto installed = unicode::describe_block = describe_block;
[[maybe_unused]] const bool quoting = runtime::bytearrays_always_escape_apostrophes = PY_VERSION_HEX < 0x030F0000;

} // namespace
} // namespace jitney::python
