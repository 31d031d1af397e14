#include "python/llvm_ir/text.h"

#include "python/llvm_ir/model.h"

#include <charconv>

namespace jitney::python::llvm_ir {
namespace {

void write(const Callback<Text&>& writer, const char* method, Object& self, Text& out) {
  if (!writer) fail(PyExc_NotImplementedError, class_name(self), " does not define ", method);
  writer(self, out);
}

void write_spelling(Object& self, Text& out) {
  if (is_overridden(self, "_to_string"_s))
    out << Ref(self).call_method("_to_string"_s).utf8();
  else
    write(self.native_class->spell, "_to_string", self, out);
}

void write_reference(Object& self, Text& out) {
  if (is_overridden(self, "_get_reference"_s))
    out << Ref(self).call_method("_get_reference"_s).utf8();
  else
    write(self.native_class->refer, "_get_reference", self, out);
}

Ref fresh_str(Object& self) {
  const Nesting nesting;
  Text text;
  write_spelling(self, text);
  return text.to_str();
}

/// Types are written again and again, so they remember their text. Values change, and do not.
Ref type_str(Type& type) {
  if (!type.text.is_set()) type.text = fresh_str(type);
  return type.text;
}

} // namespace

Text& Text::operator<<(const Ref& object) {
  if (PyUnicode_CheckExact(object.get())) return *this << object.utf8();
  if (PyLong_CheckExact(object.get())) {
    int overflow = 0;
    const long long number = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (!overflow) return write_number(number);
  } else if (Type* type = type_class.cast(object)) {
    if (!is_overridden(*type, "__str__"_s)) return *this << type_str(*type).utf8();
  } else if (Value* value = value_class.cast(object); value && !is_overridden(*value, "__str__"_s)) {
    const Nesting nesting;
    write_spelling(*value, *this);
    return *this;
  }
  const Nesting nesting;
  return *this << Ref::own(PyObject_Str(object)).utf8();
}

Text& Text::operator<<(const Reference& reference) {
  Value* value = value_class.cast(reference.value);
  if (!value || is_overridden(*value, "get_reference"_s))
    return *this << reference.value.call_method("get_reference"_s);
  write_reference(*value, *this);
  return *this;
}

Text& Text::operator<<(const Typed& typed) { return *this << type_of(typed.value) << ' ' << Reference{typed.value}; }

Text& Text::operator<<(const Description& description) {
  const Nesting nesting;
  Value* value = value_class.cast(description.value);
  if (!value || is_overridden(*value, "descr"_s)) return collect(description.value, "descr"_s);
  write(value->native_class->describe, "descr", *value, *this);
  return *this;
}

Text& Text::operator<<(const Repr& repr) { return *this << Ref::own(PyObject_Repr(repr.value)); }

Text& Text::operator<<(const Escaped& escaped) {
  const Ref text = Ref::own(PyObject_Str(escaped.value));
  for (const char c : text.utf8()) {
    if (escaped.special.find(c) == std::string_view::npos)
      buffer_.push_back(c);
    else
      write_escape(c);
  }
  return *this;
}

Text& Text::operator<<(const Quoted& quoted) {
  const std::string_view name = quoted.name.utf8();
  *this << '"';
  if (std::none_of(name.begin(), name.end(), [](char c) { return c == '"' || c == '\\'; }))
    *this << name;
  else
    *this << Escaped{quoted.name, "\"\\"};
  return *this << '"';
}

Text& Text::operator<<(const QuotedBytes& quoted) {
  const Ref bytes =
      Ref::own(quoted.data.is_str() ? PyUnicode_AsUTF8String(quoted.data) : PyBytes_FromObject(quoted.data));
  *this << '"';
  for (const char c : std::string_view(PyBytes_AS_STRING(bytes.get()), PyBytes_GET_SIZE(bytes.get()))) {
    if (c >= ' ' && c <= '~' && c != '"' && c != '\\')
      buffer_.push_back(c);
    else
      write_escape(c);
  }
  return *this << '"';
}

Text& Text::operator<<(const MetadataName& metadata) {
  *this << '!';
  bool first = true;
  for (const char c : metadata.name.utf8()) {
    if ((is_name_character(c) || c == '\\') && !(first && Py_ISDIGIT(c)))
      buffer_.push_back(c);
    else
      write_escape(c);
    first = false;
  }
  return *this;
}

Text& Text::collect(const Ref& self, PyObject* method) {
  const Ref pieces = list();
  self.call_method(method, {pieces});
  for (const Ref& piece : Items(pieces)) *this << piece.utf8();
  return *this;
}

void Text::strip_back_to(std::size_t start) {
  while (buffer_.size() > start && Py_ISSPACE(buffer_.back())) buffer_.pop_back();
}

Text& Text::write_number(long long number) {
  char digits[20];
  return *this << std::string_view(digits, std::to_chars(digits, std::end(digits), number).ptr);
}

void Text::write_escape(unsigned char byte) {
  constexpr std::string_view digits = "0123456789abcdef";
  *this << '\\' << digits[byte >> 4] << digits[byte & 15];
}

Ref class_name(PyObject& object) { return Ref(reinterpret_cast<PyObject*>(object.ob_type)).attr("__name__"_s); }

Ref str_method(Object& self) {
  Type* type = type_class.cast(self);
  return type ? type_str(*type) : fresh_str(self);
}

Ref spelling(Object& self) {
  Text text;
  write(self.native_class->spell, "_to_string", self, text);
  return text.to_str();
}

Ref reference_method(Object& self) {
  Text text;
  write_reference(self, text);
  return text.to_str();
}

Ref native_reference(Object& self) {
  Text text;
  write(self.native_class->refer, "_get_reference", self, text);
  return text.to_str();
}

void append_description(Object& self, const Ref& buffer) {
  Text text;
  write(self.native_class->describe, "descr", self, text);
  buffer.append(text.to_str());
}

} // namespace jitney::python::llvm_ir
