#include "python/containers/reflection.h"

#include "frontend/containers/table.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::python {
namespace {

thread_local Reflection* active_reflection = nullptr;

Native take_snapshot(const Type& type, const Native& native) {
  if (frontend::list_family.has(type))
    return Native(succeeded(copy_slice(&as_list(native), 0, 1, as_list(native).length)));
  const runtime::Table& table = as_table(native);
  Native snapshot(succeeded(runtime::new_list(table.layout.width - 1, table.layout.references >> 1, table.length)));
  runtime::List& items = as_list(snapshot);
  for_each_item(type, native, [&](const Word* item) { std::copy_n(item, items.layout.width, append_item(&items)); });
  items.layout.retain(items.items, items.length);
  return snapshot;
}

} // namespace

Reflection::Scope::Scope(Reflection* reflection) : outer_(std::exchange(active_reflection, reflection)) {}

Reflection::Scope::~Scope() { active_reflection = outer_; }

Reflection* Reflection::active() { return active_reflection; }

Native Reflection::copy_of(nb::handle object, const Type& type) const {
  const auto found = positions_.find(object.ptr());
  if (found == positions_.end()) return {};
  const Argument& argument = arguments_[found->second];
  if (!same_layout(argument.type, type))
    throw nb::type_error(
        cat("one object is passed both as ", describe(argument.type), " and as ", describe(type)).c_str());
  return argument.native;
}

nb::object Reflection::object_of(const Native& native) const {
  const auto found = objects_.find(native.get());
  return found == objects_.end() ? nb::object() : found->second;
}

void Reflection::add_argument(nb::handle object, const Type& type, const Native& native) {
  positions_[object.ptr()] = arguments_.size();
  arguments_.push_back({nb::borrow(object), type, native, take_snapshot(type, native)});
  add_result(object, native);
}

void Reflection::add_result(nb::handle object, const Native& native) { objects_[native.get()] = nb::borrow(object); }

void Reflection::write_back() const {
  for (const Argument& argument : arguments_) write_back(argument);
}

void Reflection::write_back(const Argument& argument) {
  const runtime::List& before = as_list(argument.snapshot);
  auto is_unchanged = [&](int64_t position, const Word* item) {
    return position < before.length && std::equal(item, item + before.layout.width, before.at(position));
  };
  int64_t count = 0;
  bool is_same = true;
  for_each_item(argument.type, argument.native, [&](const Word* item) { is_same &= is_unchanged(count++, item); });
  if (is_same && count == before.length) return;

  // An item that is where it was stays the same object, so an int among floats stays an int.
  PyObject* object = argument.object.ptr();
  const nb::object old = own(PyDict_Check(object) ? PyDict_Items(object) : PySequence_List(object));
  const bool can_reuse = !PySet_Check(object) && PyList_GET_SIZE(old.ptr()) == before.length;
  nb::list items;
  for_each_item(argument.type, argument.native, [&](const Word* item) {
    const Py_ssize_t position = PyList_GET_SIZE(items.ptr());
    items.append(can_reuse && is_unchanged(position, item) ? nb::borrow(PyList_GET_ITEM(old.ptr(), position))
                                                           : box_item(argument.type, item));
  });
  argument.object.attr("clear")();
  argument.object.attr(PyList_Check(object) ? "extend" : "update")(items);
}

} // namespace jitney::python
