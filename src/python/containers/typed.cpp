// The native halves of `jitney.typed.List`, `Dict` and `Set`.

#include "python/containers/typed.h"

#include "frontend/containers/table.h"
#include "frontend/records/fixed_string.h"
#include "frontend/strings/string.h"
#include "python/arrays.h"
#include "python/exclusion.h"
#include "python/submodules.h"
#include "support/text.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

namespace jitney::python {
namespace {

using frontend::Kind;
using runtime::no_entry;

struct TypedList : Typed {
  using Typed::Typed;
};

struct TypedTable : Typed {
  using Typed::Typed;
};

constexpr nb::call_guard<Exclusive> exclusively;

/// Set once the submodule is loaded; no typed container exists before.
PyTypeObject* base_class = nullptr;
PyObject* builtin_names = nullptr;

[[noreturn]] void fail(PyObject* exception, const char* message) {
  PyErr_SetString(exception, message);
  throw nb::python_error();
}

/// The containers inside a typed one are typed too, so that Python sees their changes.
Type as_typed(const Type& type) {
  if (!holds_container(type) || frontend::frozenset_family.has(type) || (type->family && !is_container(type)))
    return type;
  TypeInfo info = *type;
  for (Type& item : info.items) item = as_typed(item);
  if (is_container(type)) info.parameter = 1;
  return Type(std::move(info));
}

Type item_type_for(nb::handle item) try {
  return type_of(item, Role::argument);
} catch (const UnsupportedValue& error) {
  throw nb::type_error(cat("a typed container cannot hold ", error.what()).c_str());
}

/// Checks that the container can hold the item, or the key and the value. The first ones decide its type.
void admit(Typed& self, std::initializer_list<nb::handle> parts) {
  if (!self.native) {
    TypeInfo info = *self.type;
    std::ranges::transform(parts, info.items.begin(), item_type_for);
    const Type type = as_typed(Type(std::move(info)));
    self.adopt(nb::find(self), type, new_container(type));
  }
  const Type* held = self.type->items.data();
  for (nb::handle part : parts) {
    if (const Type given = has_type(part.ptr(), *held) ? *held : item_type_for(part);
        given != *held && !may_declare(given, *held))
      throw nb::type_error(
          cat("cannot store ", describe(given), " as ", describe(*held), " in ", describe(self.type)).c_str());
    ++held;
  }
}

int64_t length(const Typed& self) {
  return !self.native                           ? 0
         : frontend::list_family.has(self.type) ? as_list(self.native).length
                                                : as_table(self.native).length;
}

nb::object copy(const Typed& self) {
  if (!self.native) return typed_class(self.type)();
  if (!frontend::list_family.has(self.type))
    return box_typed(self.type, Native(succeeded(copy_table(&as_table(self.native)))));
  return box_typed(self.type, Native(succeeded(copy_slice(&as_list(self.native), 0, 1, length(self)))));
}

struct Span {
  Py_ssize_t start, step, count;
};

Span span_of(const Typed& list, nb::handle index) {
  if (PySlice_Check(index.ptr())) {
    Py_ssize_t start = 0;
    Py_ssize_t stop = 0;
    Py_ssize_t step = 0;
    if (PySlice_Unpack(index.ptr(), &start, &stop, &step) < 0) throw nb::python_error();
    const Py_ssize_t count = PySlice_AdjustIndices(length(list), &start, &stop, step);
    return {start, step, count};
  }
  Py_ssize_t position = PyNumber_AsSsize_t(index.ptr(), PyExc_IndexError);
  if (position == -1 && PyErr_Occurred()) throw nb::python_error();
  if (position < 0) position += length(list);
  if (position < 0 || position >= length(list)) fail(PyExc_IndexError, "list index out of range");
  return {position, 1, 1};
}

void insert(TypedList& self, int64_t index, nb::handle item) {
  admit(self, {item});
  Unboxed unboxed(item, self.type->items[0]);
  const int64_t position = std::clamp<int64_t>(index < 0 ? index + length(self) : index, 0, length(self));
  unboxed.move_to(succeeded(insert_item(&as_list(self.native), position)));
}

nb::object get_item(const TypedList& self, nb::handle index) {
  const Span span = span_of(self, index);
  if (!PySlice_Check(index.ptr())) return box(self.type->items[0], as_list(self.native).at(span.start));
  if (!self.native) return copy(self);
  return box_typed(self.type, Native(succeeded(copy_slice(&as_list(self.native), span.start, span.step, span.count))));
}

void set_item(TypedList& self, nb::handle index, nb::handle value) {
  if (!PySlice_Check(index.ptr())) {
    span_of(self, index);
    admit(self, {value});
    Unboxed unboxed(value, self.type->items[0]);
    return unboxed.swap_with(as_list(self.native).at(span_of(self, index).start));
  }
  const nb::list items(value);
  for (nb::handle item : items) admit(self, {item});
  if (!self.native) return;
  const Native source = new_container(self.type, static_cast<int64_t>(items.size()));
  for (nb::handle item : items) {
    Unboxed unboxed(item, self.type->items[0]);
    unboxed.move_to(succeeded(append_item(&as_list(source))));
  }
  const Span span = span_of(self, index);
  if (span.step != 1 && span.count != as_list(source).length)
    throw nb::value_error(
        cat("attempt to assign sequence of size ", items.size(), " to extended slice of size ", span.count).c_str());
  succeeded(assign_slice(&as_list(self.native), span.start, span.step, span.count, &as_list(source)));
}

void delete_item(TypedList& self, nb::handle index) {
  if (const Span span = span_of(self, index); span.count > 0)
    delete_slice(&as_list(self.native), span.start, span.step, span.count);
}

int64_t find_tagged(const TypedTable& self, Word tag, nb::handle key) {
  const runtime::Table& table = as_table(self.native);
  for (int64_t skipped = 0;; ++skipped) {
    const int64_t position = find_entry(&table, tag, skipped);
    if (position == no_entry || box(self.type->items[0], table.at(position) + 1).equal(key)) return position;
  }
}

int64_t find(const TypedTable& self, nb::handle key) {
  if (!self.native) return no_entry;
  const Type& held = self.type->items[0];
  const Type given = has_type(key.ptr(), held) ? held : item_type_for(key);
  // A float is rounded as it would have been on its way in. Any other key is compared as it is.
  const bool is_rounded = given->kind == Kind::floating && held->kind == Kind::floating;
  const Type& type = is_rounded ? held : given;
  const Unboxed unboxed(key, type);
  return find_tagged(self, tag_of_key(as_table(self.native), type, unboxed.words()),
                     is_rounded ? box(type, unboxed.words()) : nb::borrow(key));
}

/// The words of the key's entry, past its tag. A new entry's value is zeros.
Word* claim(TypedTable& self, nb::handle key) {
  const Type& type = self.type->items[0];
  Unboxed unboxed(key, type);
  const Word tag = tag_of_key(as_table(self.native), type, unboxed.words());
  runtime::Table& table = as_table(self.native);
  int64_t position = find_tagged(self, tag, box(type, unboxed.words()));
  if (position == no_entry) {
    position = insert_entry(&table, tag);
    succeeded(position != no_entry);
    unboxed.move_to(table.at(position) + 1);
  }
  return table.at(position) + 1;
}

nb::object value_of(const TypedTable& self, nb::handle key, nb::object otherwise) {
  const int64_t position = find(self, key);
  if (position != no_entry)
    return box(self.type->items.back(), as_table(self.native).at(position) + 1 + self.type->items[0]->leaves.size());
  if (otherwise) return otherwise;
  PyErr_SetObject(PyExc_KeyError, nb::make_tuple(key).ptr());
  throw nb::python_error();
}

/// Over the items of a list, or the keys of a table.
struct TypedIterator {
  nb::object owner;
  int64_t length;
  int64_t position = 0;

  nb::object next() {
    const Typed* self = owner ? typed_state(owner) : nullptr;
    if (self && python::length(*self) != length) fail(PyExc_RuntimeError, "container changed size during iteration");
    const bool is_list = self && frontend::list_family.has(self->type);
    if (is_list && position < length) return box(self->type->items[0], as_list(self->native).at(position++));
    while (self && !is_list && self->native && position < as_table(self->native).extent)
      if (const Word* entry = as_table(self->native).at(position++); runtime::is_live(*entry))
        return box(self->type->items[0], entry + 1);
    owner.reset();
    throw nb::stop_iteration();
  }
};

Type container_type(const std::string& name, std::vector<Type> items, bool is_typed) {
  using namespace frontend;
  if (items.empty()) items.resize(name == "dict" ? 2 : 1, types::never());
  // An item of a 'U' or 'S' array is loaded as an ordinary string.
  for (Type& item : items)
    item = !is_fixed_string(item) ? stored_type(item) : item->text == "U" ? string_type() : bytes_type();
  const Type type = (name == "list"   ? list_family
                     : name == "dict" ? dict_family
                     : name == "set"  ? set_family
                                      : frozenset_family)
                        .of(std::move(items));
  return is_typed ? as_typed(type) : type;
}

template <class Class>
void initialise(nb::pointer_and_handle<Class> self, const Type& type) {
  if (!is_container(type) || frontend::list_family.has(type) != std::is_same_v<Class, TypedList>)
    throw nb::type_error("this is not the type of such a container");
  Native native = type->items[0]->kind == Kind::never ? Native() : new_container(type);
  new (self.p) Class(type);
  if (native) self.p->adopt(self.h, type, std::move(native));
}

void bind_lists(nb::module_& module) {
  nb::class_<TypedList, Typed>(module, "List")
      .def("__init__", initialise<TypedList>)
      .def("__getitem__", get_item, nb::arg().none(), exclusively)
      .def("__setitem__", set_item, nb::arg().none(), nb::arg().none(), exclusively)
      .def("__delitem__", delete_item, nb::arg().none(), exclusively)
      .def("insert", insert, nb::arg(), nb::arg().none(), exclusively)
      .def(
          "append", [](TypedList& self, nb::handle item) { insert(self, INT64_MAX, item); }, nb::arg().none(),
          exclusively)
      .def(
          "reverse",
          [](TypedList& self) {
            if (self.native) reverse_list(&as_list(self.native));
          },
          exclusively);
}

void bind_tables(nb::module_& module) {
  nb::class_<TypedTable, Typed>(module, "Table")
      .def("__init__", initialise<TypedTable>)
      .def(
          "__contains__", [](const TypedTable& self, nb::handle key) { return find(self, key) != no_entry; },
          nb::arg().none(), exclusively)
      .def(
          "clear", [](TypedTable& self) { succeeded(!self.native || clear_table(&as_table(self.native))); },
          exclusively)
      .def(
          "_discard",
          [](TypedTable& self, nb::handle key) {
            const int64_t position = find(self, key);
            if (position != no_entry) remove_entry(&as_table(self.native), position);
            return position != no_entry;
          },
          nb::arg().none(), exclusively)
      .def(
          "_pop",
          [](TypedTable& self) {
            if (length(self) == 0) fail(PyExc_KeyError, "pop from an empty container");
            const int64_t position = entry_to_pop(&as_table(self.native));
            nb::object item = box_item(self.type, as_table(self.native).at(position) + 1);
            remove_entry(&as_table(self.native), position);
            return item;
          },
          exclusively);
  // These become methods of Dict or of Set alone.
  auto method = [&](const char* name, auto function, const auto&... arguments) {
    module.attr(name) = nb::cpp_function(function, nb::is_method(), nb::name(name), exclusively, arguments...);
  };
  method(
      "add",
      [](TypedTable& self, nb::handle key) {
        if (frontend::is_dict(self.type)) throw nb::type_error("expected a Set");
        admit(self, {key});
        claim(self, key);
      },
      nb::arg().none());
  method("get_value", [](const TypedTable& self, nb::handle key) { return value_of(self, key, {}); }, nb::arg().none());
  method("get", value_of, nb::arg().none(), nb::arg("default") = nb::none());
  method(
      "set_value",
      [](TypedTable& self, nb::handle key, nb::handle value) {
        if (!frontend::is_dict(self.type)) throw nb::type_error("expected a Dict");
        admit(self, {key, value});
        Unboxed unboxed(value, self.type->items[1]);
        unboxed.swap_with(claim(self, key) + self.type->items[0]->leaves.size());
      },
      nb::arg().none(), nb::arg().none());
}

const LazySubmodule containers("containers", [](nb::module_& module) {
  load_numpy();
  nb::class_<TypedIterator>(module, "Iterator")
      .def("__iter__", [](nb::object self) { return self; })
      .def("__next__", &TypedIterator::next, exclusively);
  const auto base =
      nb::class_<Typed>(module, "Container")
          .def(
              "__iter__",
              [](nb::pointer_and_handle<Typed> self) { return TypedIterator{nb::borrow(self.h), length(*self.p)}; },
              exclusively)
          .def_prop_ro(
              "_native_type", [](const Typed& self) { return self.type; }, exclusively)
          .def("__len__", length, exclusively)
          .def("copy", copy, exclusively);
  bind_lists(module);
  bind_tables(module);
  module.def("container_type", container_type);
  module.def("is_typed", frontend::is_typed);
  module.def("name_builtin",
             [](nb::handle callable, nb::handle name) { nb::borrow<nb::dict>(builtin_names)[callable] = name; });
  builtin_names = nb::dict().release().ptr();
  base_class = reinterpret_cast<PyTypeObject*>(base.inc_ref().ptr());
});

} // namespace

Typed::~Typed() {
  const Exclusive exclusive{};
  if (native && native->context == object_) native->context = nullptr;
}

void Typed::adopt(nb::handle self, const Type& known, Native container) {
  type = as_typed(known);
  native = std::move(container);
  native->context = object_ = point_weakly_at(self.ptr());
}

Typed* typed_state(nb::handle object) {
  return base_class && PyObject_TypeCheck(object.ptr(), base_class) && nb::inst_ready(object)
             ? nb::inst_ptr<Typed>(object)
             : nullptr;
}

nb::object typed_class(const Type& type) {
  const Exclusive exclusive{};
  static PyObject* classes[3] = {};
  const int which = frontend::list_family.has(type) ? 0 : frontend::is_dict(type) ? 1 : 2;
  constexpr const char* names[] = {"jitney.typed.List", "jitney.typed.Dict", "jitney.typed.Set"};
  if (!classes[which]) classes[which] = import_name(names[which]).release().ptr();
  return nb::borrow(classes[which]);
}

nb::object box_typed(const Type& type, const Native& native) {
  if (type->items[0]->kind == Kind::never) return typed_class(type)();
  nb::object made = nb::inst_alloc(typed_class(type));
  void* memory = nb::inst_ptr<void>(made);
  Typed* state = frontend::list_family.has(type) ? static_cast<Typed*>(new (memory) TypedList(type))
                                                 : new (memory) TypedTable(type);
  nb::inst_mark_ready(made);
  state->adopt(made, closed(type), native);
  return made;
}

std::string typed_builtin_name(nb::handle object) {
  PyObject* raw = object.ptr();
  PyObject* name =
      builtin_names && (PyType_Check(raw) || PyFunction_Check(raw)) ? PyDict_GetItem(builtin_names, raw) : nullptr;
  return name ? text_of(name) : "";
}

} // namespace jitney::python
