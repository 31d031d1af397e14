#include "python/containers/contents.h"

#include "frontend/containers/table.h"
#include "frontend/strings/string.h"
#include "python/errors.h"
#include "runtime/containers/hashing.h"
#include "runtime/strings/string.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::python {
namespace {

using frontend::Kind;

/// `unbox` wraps and rounds, as for a declared argument. An item must keep an int's value.
void check_exact(nb::handle object, const Type& type, const Word* words) {
  if (type->kind == Kind::optional && !object.is_none()) return check_exact(object, type->items[0], words + 1);
  if (type->kind == Kind::tuple) {
    for (Py_ssize_t k = 0; k < std::ssize(type->items); words += type->items[k++]->leaves.size())
      check_exact(PyTuple_GET_ITEM(object.ptr(), k), type->items[k], words);
  }
  if (!is_number(type) || !PyLong_CheckExact(object.ptr()) || type == frontend::types::python_int()) return;
  if ((type->kind == Kind::integer || type->origin == frontend::Origin::python) && !box(type, words).equal(object)) {
    PyErr_Format(PyExc_OverflowError, "the int %R does not fit the items' type, %s", object.ptr(),
                 describe(type).c_str());
    throw nb::python_error();
  }
}

int64_t hash_number(const Type& type, const Word* words, bool for_dict) {
  if (is_integral(type)) {
    const int unused = type->kind == Kind::boolean ? 63 : 64 - type->bits;
    const Word top = *words << unused;
    const bool is_negative = type->is_signed && static_cast<int64_t>(top) < 0;
    const Word value = is_negative ? static_cast<int64_t>(top) >> unused : top >> unused;
    return for_dict ? static_cast<int64_t>(value) : runtime::hash_integer(is_negative ? -value : value, is_negative);
  }
  const Py_complex number = PyComplex_AsCComplex(box(type, words).ptr());
  if (for_dict) return runtime::hash_number_for_dict(number.real, number.imag);
  return runtime::valid_hash(runtime::hash_real(number.real) +
                             (runtime::hash_real(number.imag) * runtime::imaginary_hash_factor));
}

int64_t hash_key(const Type& type, const Word* words, bool for_dict) {
  if (is_number(type)) return hash_number(type, words, for_dict);
  switch (type->kind) {
  case Kind::tuple: {
    runtime::TupleHash hash;
    for (const Type& item : type->items)
      hash.add(hash_key(item, std::exchange(words, words + item->leaves.size()), for_dict));
    return hash.finish(type->items.size());
  }
  case Kind::enumeration: return hash_key(type->items[0], words, for_dict);
  case Kind::optional: return words[0] & 1 ? hash_key(type->items[0], words + 1, for_dict) : runtime::hash_of_none;
  case Kind::none: return runtime::hash_of_none;
  default:
    if (frontend::frozenset_family.has(type)) return hash_frozenset(reinterpret_cast<runtime::Table*>(*words));
    if (frontend::string_family().has(type) || class_name(type) == "bytes")
      return runtime::valid_hash(string_hash(reinterpret_cast<runtime::String*>(*words)));
    throw nb::type_error(cat(describe(type), " cannot be a key outside compiled code").c_str());
  }
}

} // namespace

void throw_pending_error() {
  raise_pending_error();
  throw nb::python_error();
}

Unboxed::Unboxed(nb::handle object, const Type& type, Role role) : type_(type) {
  if (type->leaves.size() > inline_words) {
    many_.resize(type->leaves.size());
    words_ = many_.data();
  }
  unbox(object, type, words_, role);
  try {
    if (PyErr_Occurred()) throw nb::python_error();
    check_exact(object, type, words_);
  } catch (...) {
    release_leaves(type, words_);
    throw;
  }
}

Unboxed::~Unboxed() {
  if (words_) release_leaves(type_, words_);
}

void Unboxed::move_to(Word* target) { std::copy_n(std::exchange(words_, nullptr), type_->leaves.size(), target); }

void Unboxed::swap_with(Word* target) { std::swap_ranges(words_, words_ + type_->leaves.size(), target); }

Native new_container(const Type& type, int64_t capacity) {
  const bool is_list = frontend::list_family.has(type);
  const std::optional<runtime::ItemLayout> layout =
      is_list ? frontend::layout_of(type->items[0]->leaves) : frontend::layout_of(frontend::entry_leaves(type));
  if (!layout) throw nb::type_error("the items of this container have too many parts");
  if (is_list) return Native(succeeded(runtime::new_list(layout->width, layout->references, capacity)));
  return Native(succeeded(runtime::new_table(layout->width, layout->references, !frontend::is_dict(type))));
}

void for_each_item(const Type& type, const Native& native, FunctionRef<void(const Word*)> visit) {
  if (frontend::list_family.has(type)) {
    for (int64_t k = 0; k < as_list(native).length; ++k) visit(as_list(native).at(k));
    return;
  }
  for (int64_t k = 0; k < as_table(native).extent; ++k)
    if (const Word* entry = as_table(native).at(k); runtime::is_live(*entry)) visit(entry + 1);
}

nb::object box_item(const Type& type, const Word* words) {
  nb::object first = box(type->items[0], words);
  if (type->items.size() == 1) return first;
  return nb::make_tuple(first, box(type->items[1], words + type->items[0]->leaves.size()));
}

Word tag_of_key(const runtime::Table& table, const Type& key_type, const Word* key) {
  return runtime::tag_of(hash_key(key_type, key, !table.is_set));
}

} // namespace jitney::python
