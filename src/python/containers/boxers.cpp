// Carries lists, dicts and sets across the boundary: plain ones by copying, typed ones as they are.

#include "frontend/containers/table.h"
#include "frontend/strings/string.h"
#include "python/boxer.h"
#include "python/containers/reflection.h"
#include "python/containers/typed.h"
#include "python/exclusion.h"
#include "support/text.h"

#include <algorithm>
#include <functional>

namespace jitney::python {
namespace {

using frontend::ContainerFamily;
using frontend::Kind;
namespace types = frontend::types;

class Nesting {
public:
  Nesting() {
    if (depth == limit) throw UnsupportedValue("a container that holds itself, or is nested too deeply");
    ++depth;
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --depth; }

private:
  static constexpr int limit = 20;
  static inline thread_local int depth = 0;
};

/// `value` is null unless the container is a dict.
void for_each_object(nb::handle container, FunctionRef<void(nb::handle key, nb::handle value)> visit) {
  const nb::ft_object_guard unchanging(container);
  if (PyList_Check(container.ptr())) {
    for (Py_ssize_t k = 0; k < PyList_GET_SIZE(container.ptr()); ++k) visit(PyList_GET_ITEM(container.ptr(), k), {});
  } else if (PyDict_Check(container.ptr())) {
    for (const auto& [key, value] : nb::borrow<nb::dict>(container)) visit(key, value);
  } else {
    for (nb::handle key : container) visit(key, {});
  }
}

/// Whether unifying the two would turn an int into a float.
bool mixes_numbers(const Type& a, const Type& b) {
  if (is_number(a) && is_number(b)) return a->kind != b->kind;
  if ((a->kind == Kind::optional) != (b->kind == Kind::optional))
    return a->kind == Kind::optional ? mixes_numbers(a->items[0], b) : mixes_numbers(a, b->items[0]);
  return a->items.size() == b->items.size() && !std::ranges::equal(a->items, b->items, std::not_fn(mixes_numbers));
}

/// Finds the type that a container's items have in common.
class ItemSurvey {
public:
  explicit ItemSurvey(Role role) : role_(role) {}

  void add(nb::handle item) {
    if (last_ && role_ == Role::argument && has_type(item.ptr(), last_)) return;
    last_ = frontend::stored_type(type_of(item, role_));
    const Type wider = frontend::unify(common, last_);
    if (wider->kind == Kind::conflict ||
        (role_ == Role::constant && (last_->kind == Kind::constant || mixes_numbers(common, last_))))
      throw UnsupportedValue(cat("a container that holds both ", describe(common), " and ", describe(last_)),
                             "Give its items one type, or pass a tuple.");
    common = wider;
  }

  Type common = types::never();

private:
  Role role_;
  Type last_;
};

/// Gives a set the very table that CPython has, and so its order. False unless the hashes are the same too.
bool mirror_set(nb::handle object, const Type& type, runtime::Table& set, Role role) {
  const nb::ft_object_guard unchanging(object);
  const auto* source = reinterpret_cast<PySetObject*>(object.ptr());
  succeeded(shape_set(&set, source->mask + 1));
  for (int64_t k = 0; k < set.extent; ++k) {
    const setentry entry = source->table[k];
    if (!entry.key) continue;
    if (entry.hash == -1) {
      *set.at(k) = runtime::deleted_tag;
    } else {
      Unboxed key(entry.key, type->items[0], role);
      if (tag_of_key(set, type->items[0], key.words()) != runtime::tag_of(entry.hash)) return false;
      key.move_to(set.at(k) + 1);
      *set.at(k) = runtime::tag_of(entry.hash);
      ++set.length;
    }
    ++set.used;
  }
  return true;
}

Native copy_in(nb::handle object, const Type& type, Role role) {
  Native native = new_container(type, PyObject_Length(object.ptr()));
  if (PyAnySet_Check(object.ptr())) {
    if (mirror_set(object, type, as_table(native), role)) return native;
    succeeded(clear_table(&as_table(native)));
  }
  for_each_object(object, [&](nb::handle key, nb::handle value) {
    Unboxed first(key, type->items[0], role);
    if (frontend::list_family.has(type)) return first.move_to(succeeded(append_item(&as_list(native))));
    const int64_t position =
        insert_entry(&as_table(native), tag_of_key(as_table(native), type->items[0], first.words()));
    succeeded(position != runtime::no_entry);
    Word* entry = as_table(native).at(position) + 1;
    first.move_to(entry);
    if (value) Unboxed(value, type->items[1], role).move_to(entry + type->items[0]->leaves.size());
  });
  return native;
}

nb::object copy_out(const Type& type, const Native& native) {
  const Type& first = type->items[0];
  if (frontend::list_family.has(type)) {
    const runtime::List& list = as_list(native);
    nb::object made = own(PyList_New(list.length));
    for (int64_t k = 0; k < list.length; ++k) PyList_SET_ITEM(made.ptr(), k, box(first, list.at(k)).release().ptr());
    return made;
  }
  const bool is_dict = frontend::is_dict(type);
  nb::object made = own(is_dict                          ? PyDict_New()
                        : frontend::set_family.has(type) ? PySet_New(nullptr)
                                                         : PyFrozenSet_New(nullptr));
  for_each_item(type, native, [&](const Word* words) {
    const nb::object key = box(first, words);
    if ((is_dict ? PyDict_SetItem(made.ptr(), key.ptr(), box(type->items[1], words + first->leaves.size()).ptr())
                 : PySet_Add(made.ptr(), key.ptr())) < 0)
      throw nb::python_error();
  });
  return made;
}

Native share_typed(nb::handle object, Typed& typed, const Type& type) {
  if (!typed.native && type->items[0]->kind == Kind::never) return new_container(type);
  if (!typed.native) typed.adopt(object, type, new_container(type));
  if (!same_layout(typed.type, type))
    throw nb::type_error(cat("expected ", describe(type), ", not ", describe(typed.type)).c_str());
  return typed.native;
}

class ContainerBoxer final : public Boxer {
public:
  ContainerBoxer(const ContainerFamily& family, PyTypeObject& plain_class) noexcept
      : Boxer(family), family_(family), plain_class_(&plain_class) {}

  [[nodiscard]] Type type_of(nb::handle object, Role role) const override {
    if (Py_TYPE(object.ptr()) == plain_class_)
      return role == Role::argument ? survey(object, role) : frozen_type(object);
    if (const Typed* typed = typed_state(object)) {
      const Exclusive exclusive{};
      if (family.has(typed->type)) return role == Role::argument ? typed->type : frozen_type(plain_copy(*typed));
    }
    std::string name = &family == &frontend::dict_family ? builtin_name(object) : "";
    if (name.empty()) return {};
    return Type({.kind = Kind::constant,
                 .category = frontend::Category::builtin,
                 .object = hold(object),
                 .text = std::move(name)});
  }

  void unbox(nb::handle object, const Type& type, uint64_t* slots, Role role) const override {
    *slots = reinterpret_cast<uint64_t>(native_of(object, type, role).take());
  }

  [[nodiscard]] nb::object box(const Type& type, const uint64_t* slots) const override {
    const Native native = Native::share(reinterpret_cast<runtime::Managed*>(*slots));
    const Exclusive exclusive{};
    if (PyObject* known = follow_weak_pointer(native->context)) return nb::steal(known);
    // What has one owner besides this function is met only once.
    Reflection* reflection = native->references > 2 ? Reflection::active() : nullptr;
    if (nb::object known = reflection ? reflection->object_of(native) : nb::object()) return known;
    if (is_typed(type) && type->is_writable && &family != &frontend::frozenset_family) return box_typed(type, native);
    nb::object made = copy_out(type, native);
    if (reflection) reflection->add_result(made, native);
    return made;
  }

  [[nodiscard]] nb::object class_of(const Type& type) const override {
    return is_typed(type) && &family != &frontend::frozenset_family
               ? typed_class(type)
               : nb::borrow(reinterpret_cast<PyObject*>(plain_class_));
  }

private:
  static std::string builtin_name(nb::handle object) {
    PyObject* raw = object.ptr();
    if (!PyCFunction_Check(raw) || PyCFunction_GET_SELF(raw) != reinterpret_cast<PyObject*>(&PyDict_Type))
      return typed_builtin_name(object);
    return "builtins.dict." + text_of(object.attr("__name__"));
  }

  [[nodiscard]] nb::object plain_copy(const Typed& typed) const {
    return typed.native ? copy_out(typed.type, typed.native) : nb::handle(plain_class_)();
  }

  [[nodiscard]] Type survey(nb::handle object, Role role) const {
    const Nesting nesting;
    ItemSurvey keys(role);
    ItemSurvey values(role);
    for_each_object(object, [&](nb::handle key, nb::handle value) {
      keys.add(key);
      if (value) values.add(value);
    });
    TypeInfo type{.is_writable = role == Role::argument || plain_class_ == &PyFrozenSet_Type, .items = {keys.common}};
    if (plain_class_ == &PyDict_Type) type.items.push_back(values.common);
    return family_.make(std::move(type));
  }

  /// A global whose items have no one type stays a Python object, which can be indexed with constants.
  [[nodiscard]] Type frozen_type(nb::handle object) const try {
    return survey(object, Role::constant);
  } catch (const UnsupportedValue&) {
    return {};
  }

  [[nodiscard]] Native native_of(nb::handle object, const Type& type, Role role) const {
    if (Typed* typed = Py_TYPE(object.ptr()) == plain_class_ ? nullptr : typed_state(object)) {
      const Exclusive exclusive{};
      return role == Role::argument ? share_typed(object, *typed, type) : copy_in(plain_copy(*typed), type, role);
    }
    Reflection* reflection =
        role == Role::argument && plain_class_ != &PyFrozenSet_Type ? Reflection::active() : nullptr;
    if (Native known = reflection ? reflection->copy_of(object, type) : Native()) return known;
    Native native = copy_in(object, type, role);
    if (reflection) reflection->add_argument(object, type, native);
    return native;
  }

  const ContainerFamily& family_;
  PyTypeObject* plain_class_;
};

const ContainerBoxer list_boxer(frontend::list_family, PyList_Type);
const ContainerBoxer dict_boxer(frontend::dict_family, PyDict_Type);
const ContainerBoxer set_boxer(frontend::set_family, PySet_Type);
const ContainerBoxer frozenset_boxer(frontend::frozenset_family, PyFrozenSet_Type);

/// A view leaves compiled code as a view of the dict's copy, and never enters it.
class ViewBoxer final : public Boxer {
public:
  ViewBoxer(frontend::Yield what, const char* method) noexcept : Boxer(view_family(what)), method_(method) {}

  [[nodiscard]] Type type_of(nb::handle /*object*/, Role /*role*/) const override { return {}; }
  void unbox(nb::handle /*object*/, const Type& /*type*/, uint64_t* /*slots*/, Role /*role*/) const override {
    throw nb::type_error("a view of a dict cannot be passed to compiled code");
  }
  [[nodiscard]] nb::object box(const Type& type, const uint64_t* slots) const override {
    return python::box(type->items[0], slots).attr(method_)();
  }
  [[nodiscard]] nb::object class_of(const Type& /*type*/) const override {
    return nb::borrow(nb::dict().attr(method_)().type());
  }

private:
  const char* method_;
};

const ViewBoxer keys_boxer(frontend::Yield::keys, "keys");
const ViewBoxer values_boxer(frontend::Yield::values, "values");
const ViewBoxer items_boxer(frontend::Yield::items, "items");

} // namespace
} // namespace jitney::python
