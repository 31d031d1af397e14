#pragma once

#include "python/llvm_ir/classes.h"

#include <concepts>
#include <string>

namespace jitney::python::llvm_ir {

/// `value.get_reference()`: `%"x"`, `42`.
struct Reference {
  Ref value;
};

/// A value's type and reference: `i32 %"x"`.
struct Typed {
  Ref value;
};

/// What `value.descr(buffer)` adds to the buffer.
struct Description {
  Ref value;
};

struct Repr {
  Ref value;
};

/// `str(value)`, with each of the `special` characters written as a backslash and two hexadecimal digits.
struct Escaped {
  Ref value;
  std::string_view special;
};

/// A name in double quotes.
struct Quoted {
  Ref name;
};

/// A str or bytes in double quotes, with all but printable ASCII escaped.
struct QuotedBytes {
  Ref data;
};

/// The name of a metadata kind or of named metadata, with its `!`. LLVM has no quoted form of these.
struct MetadataName {
  Ref name;
};

/// The printer: one growing UTF-8 buffer. An object is written by its C++ class, with no intermediate strings, unless
/// Python code has overridden the method that stands for that way of writing it.
class Text {
public:
  Text& operator<<(std::string_view piece) { return buffer_.append(piece), *this; }
  Text& operator<<(char piece) { return buffer_.push_back(piece), *this; }
  template <std::integral Number>
  Text& operator<<(Number number) {
    return write_number(number);
  }
  /// `str(object)`.
  Text& operator<<(const Ref& object);
  Text& operator<<(const Reference& reference);
  Text& operator<<(const Typed& typed);
  Text& operator<<(const Description& description);
  Text& operator<<(const Repr& repr);
  Text& operator<<(const Escaped& escaped);
  Text& operator<<(const Quoted& quoted);
  Text& operator<<(const QuotedBytes& quoted);
  Text& operator<<(const MetadataName& metadata);

  /// Writes each item, from the `first` on, as `As{item}`.
  template <class As = Ref>
  Text& join(const Items& items, std::string_view separator = ", ", Py_ssize_t first = 0) {
    for (Py_ssize_t i = first; i < items.size(); ++i) {
      if (i > first) *this << separator;
      *this << As{items[i]};
    }
    return *this;
  }
  /// Writes `before`, the field and `after`, unless the field is empty or false.
  Text& optional(std::string_view before, const Field& field, std::string_view after = "") {
    return field.truthy() ? *this << before << field << after : *this;
  }
  /// Writes what a method in the style of `descr` appends to a list.
  Text& collect(const Ref& self, PyObject* method);

  std::size_t size() const { return buffer_.size(); }
  /// Removes trailing white space, but nothing before `start`.
  void strip_back_to(std::size_t start);
  Ref to_str() const { return str(buffer_); }

private:
  Text& write_number(long long number);
  void write_escape(unsigned char byte);

  std::string buffer_;
};

/// A str of the pieces.
template <class... Pieces>
Ref concatenate(const Pieces&... pieces) {
  Text text;
  (text << ... << pieces);
  return text.to_str();
}

template <class... Pieces>
[[noreturn, gnu::noinline, gnu::cold]] void fail(PyObject* exception, const Pieces&... message) {
  PyErr_SetObject(exception, concatenate(message...));
  throw PythonError();
}

/// Whether LLVM allows the character in a name without quotes, except that a digit cannot come first.
inline bool is_name_character(char c) { return Py_ISALNUM(c) || c == '-' || c == '$' || c == '.' || c == '_'; }

Ref class_name(PyObject& object);

/// The bodies of `__str__`, `_to_string`, `get_reference`, `_get_reference` and `descr`.
Ref str_method(Object& self);
Ref spelling(Object& self);
Ref reference_method(Object& self);
Ref native_reference(Object& self);
void append_description(Object& self, const Ref& buffer);

} // namespace jitney::python::llvm_ir
