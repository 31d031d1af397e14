#include "python/llvm_ir/model.h"

#include <charconv>

namespace jitney::python::llvm_ir {
namespace {

/// A clash of `name` is resolved as `name.1`, `name.2` and so on. The empty name always clashes, which gives unnamed
/// values `.1`, `.2`... As most values are unnamed, those are kept out of the dictionary, one byte to each.
struct NameScope : Object {
  /// For each name taken, the last suffix tried after it.
  Field last_suffixes;
  /// Byte N - 1 tells whether `.N` was given to an unnamed value; the length is the last suffix tried.
  Field numbered;
  /// Whether a name in `last_suffixes` starts with a dot, and so might clash with a numbered one.
  Field has_dotted_names;
};

ClassOf<NameScope> scope_class;
ClassOf<PyObject> duplicated_name_class;

Ref names_of(NameScope& scope) { return scope.last_suffixes.or_make(initially::empty_dict); }

Ref numbered_of(NameScope& scope) {
  Ref bytes = scope.numbered.or_make([] { return Ref::own(PyByteArray_FromStringAndSize(nullptr, 0)); });
  if (!PyByteArray_CheckExact(bytes.get())) fail(PyExc_TypeError, "the state of this NameScope is damaged");
  return bytes;
}

bool is_used(NameScope& scope, const Ref& name) {
  const std::string_view text = name.utf8();
  if (text.empty() || names_of(scope).contains(name)) return true;
  if (!text.starts_with('.') || text.starts_with(".0")) return false;
  Py_ssize_t number = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data() + 1, end, number).ptr != end || number < 1) return false;
  const Ref numbered = numbered_of(scope);
  return number <= PyByteArray_GET_SIZE(numbered.get()) && PyByteArray_AS_STRING(numbered.get())[number - 1] != 0;
}

Ref next_numbered(NameScope& scope, bool reserve) {
  const Ref numbered = numbered_of(scope);
  while (true) {
    const Py_ssize_t number = PyByteArray_GET_SIZE(numbered.get()) + 1;
    checked(PyByteArray_Resize(numbered, number));
    PyByteArray_AS_STRING(numbered.get())[number - 1] = static_cast<char>(reserve);
    Ref name = concatenate('.', number);
    if (!scope.has_dotted_names.is_set() || !names_of(scope).contains(name)) return name;
  }
}

Ref free_variant(NameScope& scope, const Ref& name) {
  if (name.utf8().empty()) return next_numbered(scope, false);
  if (!is_used(scope, name)) return name;
  const Ref names = names_of(scope);
  Py_ssize_t suffix = names.contains(name) ? names.item(name).as_index() : 0;
  Ref variant;
  do variant = concatenate(name, '.', ++suffix);
  while (is_used(scope, variant));
  names.set_item(name, integer(suffix));
  return variant;
}

Ref reserve(NameScope& scope, const Ref& wanted, bool deduplicate) {
  if (deduplicate && wanted.utf8().empty()) return next_numbered(scope, true);
  if (!deduplicate && is_used(scope, wanted)) fail(duplicated_name_class.object(), wanted);
  Ref name = deduplicate ? free_variant(scope, wanted) : wanted;
  names_of(scope).set_item(name, integer(0));
  if (name.utf8().starts_with('.')) scope.has_dotted_names = Py_True;
  return name;
}

} // namespace

const Class& name_scope_class = scope_class;

Ref register_name(const Ref& scope, const Ref& name, bool deduplicate) {
  NameScope* known = scope_class.cast(scope);
  if (known && !is_overridden(*known, "register"_s)) return reserve(*known, name, deduplicate);
  return scope.call_method("register"_s, {name, boolean(deduplicate)});
}

void define_names() {
  Definition(duplicated_name_class, "_utils.DuplicatedNameError", Ref(PyExc_NameError));
  Definition(scope_class, "_utils.NameScope", {&object_class})
      .field("_last_suffixes", &NameScope::last_suffixes)
      .field("_numbered", &NameScope::numbered)
      .field("_has_dotted_names", &NameScope::has_dotted_names)
      .def("is_used(name)", [](NameScope& self, Args a) { return boolean(is_used(self, a[0])); })
      .def("register(name, deduplicate=False)",
           [](NameScope& self, Args a) { return reserve(self, a[0], a[1].truthy()); })
      .def("deduplicate(name)", [](NameScope& self, Args a) { return free_variant(self, a[0]); });
}

} // namespace jitney::python::llvm_ir
