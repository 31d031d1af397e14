#pragma once

#include <Python.h>

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <string_view>
#include <utility>

namespace jitney::python::llvm_ir {

/// Unwinds to the interpreter. The Python exception is already set.
struct PythonError {};

/// An owning reference that is never null. `==` compares identity.
class Ref {
public:
  Ref() : Ref(Py_None) {}
  Ref(PyObject* borrowed) : object_(borrowed) { Py_INCREF(borrowed); }
  Ref(PyObject& borrowed) : Ref(&borrowed) {}
  Ref(const Ref& other) : Ref(other.object_) {}
  Ref(Ref&& other) noexcept : object_(other.release()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() { Py_XDECREF(object_); }

  /// Takes over the result of a call to the C API, and throws if the call failed.
  static Ref own(PyObject* result) {
    if (!result) throw PythonError();
    return {result, Owned()};
  }

  PyObject* get() const { return object_; }
  operator PyObject*() const { return object_; }
  explicit operator bool() const = delete;
  PyObject* release() { return std::exchange(object_, nullptr); }

  bool is_none() const { return object_ == Py_None; }
  bool is_str() const { return PyUnicode_Check(object_); }
  bool is_list_or_tuple() const { return PyList_Check(object_) || PyTuple_Check(object_); }
  bool truthy() const;
  bool equals(const Ref& other) const;
  bool contains(const Ref& item) const;
  Py_ssize_t size() const;
  Py_ssize_t as_index() const;
  /// The UTF-8 of a str, valid for as long as the str lives.
  std::string_view utf8() const;

  Ref attr(PyObject* name) const { return own(PyObject_GetAttr(object_, name)); }
  void set_attr(PyObject* name, const Ref& value) const;
  Ref item(const Ref& key) const { return own(PyObject_GetItem(object_, key)); }
  void set_item(const Ref& key, const Ref& value) const;
  void append(const Ref& item) const;
  Ref call(std::initializer_list<Ref> arguments = {}) const;
  Ref call_method(PyObject* name, std::initializer_list<Ref> arguments = {}) const;

private:
  struct Owned {};
  Ref(PyObject* object, Owned) : object_(object) {}

  PyObject* object_;
};

/// Throws if a status code of the C API reports failure.
template <class Status>
Status checked(Status status) {
  if (status < 0) throw PythonError();
  return status;
}

inline Ref boolean(bool value) { return value ? Py_True : Py_False; }
inline Ref integer(Py_ssize_t value) { return Ref::own(PyLong_FromSsize_t(value)); }
Ref str(std::string_view utf8);
Ref list(std::initializer_list<Ref> items = {});
Ref tuple(std::initializer_list<Ref> items = {});
inline Ref to_list(const Ref& iterable) { return Ref::own(PySequence_List(iterable)); }
inline Ref to_tuple(const Ref& iterable) { return Ref::own(PySequence_Tuple(iterable)); }
inline Ref import(const char* module) { return Ref::own(PyImport_ImportModule(module)); }
/// A frozenset of the space-separated words.
Ref word_set(std::string_view words);

template <std::size_t size>
struct Literal {
  constexpr Literal(const char (&literal)[size]) { std::copy_n(literal, size, text); }
  char text[size];
};

/// An interned str that lives for ever.
template <Literal literal>
PyObject* operator""_s() {
  static PyObject* const interned = Ref::own(PyUnicode_InternFromString(literal.text)).release();
  return interned;
}

/// An attribute stored in an object, which releases it. Python code may store anything here at any time, even in the
/// middle of printing, so reading gives an owning reference: None while the field is unset.
class Field {
public:
  Field() = default;
  Field(const Field&) = delete;
  Field& operator=(const Field& other) { return this == &other ? *this : *this = other.get(); }
  Field& operator=(Ref value) {
    PyObject* old = std::exchange(object, value.release());
    Py_XDECREF(old);
    return *this;
  }

  bool is_set() const { return object != nullptr; }
  bool is_none() const { return !object || object == Py_None; }
  bool truthy() const { return object && get().truthy(); }
  Ref get() const { return object ? object : Py_None; }
  operator Ref() const { return get(); }
  /// Containers that most objects leave empty are made on first use.
  Ref or_make(Ref (*make)()) {
    if (!object) *this = make();
    return object;
  }
  void clear() { Py_CLEAR(object); }

  PyObject* object = nullptr;
};

/// The items of an iterable. Stays in bounds when a callback shortens the list that is being walked.
class Items {
public:
  explicit Items(const Ref& iterable) : items_(iterable.is_list_or_tuple() ? iterable : to_list(iterable)) {}
  explicit Items(const Field& field) : Items(field.is_set() ? field.get() : tuple()) {}
  /// The object that holds the fields must outlive this.
  explicit Items(std::span<const Field> fields) : fields_(fields) {}

  Py_ssize_t size() const { return items_.is_none() ? std::ssize(fields_) : Py_SIZE(items_.get()); }
  bool empty() const { return size() == 0; }
  /// Raises IndexError past the end.
  Ref operator[](Py_ssize_t index) const {
    if (index >= size()) fail_index();
    if (items_.is_none()) return fields_[index];
    return PySequence_Fast_ITEMS(items_.get())[index];
  }

  struct End {};
  struct Iterator {
    const Items& items;
    Py_ssize_t index;
    Ref operator*() const { return items[index]; }
    void operator++() { ++index; }
    bool operator!=(End) const { return index < items.size(); }
  };
  Iterator begin() const { return {*this, 0}; }
  End end() const { return {}; }

private:
  [[noreturn]] static void fail_index();

  Ref items_;
  std::span<const Field> fields_;
};

/// Counts one level of recursion. Raises RecursionError before a deep or cyclic structure exhausts the C stack,
/// whatever Python's own limit is set to.
class Nesting {
public:
  Nesting();
  Nesting(const Nesting&) = delete;
  ~Nesting() { --depth_; }

private:
  int& depth_;
};

} // namespace jitney::python::llvm_ir
