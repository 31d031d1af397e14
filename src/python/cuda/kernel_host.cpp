#include "python/cuda/kernel_host.h"

#include "frontend/library.h"
#include "frontend/records/record.h"
#include "python/cuda/device_array.h"

#include <algorithm>

namespace jitney::python::cuda {
namespace {

using frontend::Category;
using frontend::Kind;

Type builtin(const Type& constant, const std::string& name) {
  return Type(
      {.kind = Kind::constant, .category = Category::builtin, .object = constant->object, .text = "cuda." + name});
}

/// The leaves stay as they are, as these constants have none.
Type in_kernels(const Type& type) {
  if (type->kind == Kind::tuple) {
    std::vector<Type> items = type->items;
    std::ranges::transform(items, items.begin(), in_kernels);
    return frontend::types::tuple(std::move(items), type->object, type->text);
  }
  if (type->kind != Kind::constant) return type;
  if (type->text == "builtins.print") return builtin(type, "print");
  if (type->category == Category::builtin)
    return frontend::find_builtin("cuda." + type->text) ? builtin(type, type->text) : type;
  const nb::handle object = handle_of(type->object);
  if (!nb::hasattr(object.type(), "_in_kernels")) return type;
  const nb::object meaning = object.attr("_in_kernels");
  return nb::isinstance<nb::str>(meaning) ? builtin(type, text_of(meaning)) : type_of(meaning, python::Role::constant);
}

} // namespace

const frontend::Frozen& KernelHost::freeze(const HostRef& object) {
  if (const auto known = frozen_.find(object); known != frozen_.end()) return known->second;
  frontend::Frozen frozen = PythonHost::freeze(object);
  frozen.type = in_kernels(frozen.type);
  note_records(frozen.type);
  note_arrays(frozen.type, frozen.slots.data());
  return frozen_[object] = std::move(frozen);
}

const frontend::HostFunction& KernelHost::function(const HostRef& callable) {
  if (const auto known = functions_.find(callable); known != functions_.end()) return known->second;
  frontend::HostFunction made = PythonHost::function(callable);
  if (made.options) {
    made.options->inlining = frontend::Options::Inline::always;
    // What must be refused is known only after the passes, so every instruction keeps its place in the source.
    made.options->debug = true;
  }
  return functions_[callable] = std::move(made);
}

void KernelHost::note_records(const Type& type) {
  if (is_record(type))
    alignment = std::min(alignment, alignment_of(type));
  else
    for (const Type& item : type->items) note_records(item);
}

void KernelHost::note_arrays(const Type& type, const uint64_t* slots) {
  if (type->kind == Kind::tuple)
    for (const Type& item : type->items) note_arrays(item, std::exchange(slots, slots + item->leaves.size()));
  if (type->kind != Kind::array) return;
  const auto* owner = reinterpret_cast<const runtime::Managed*>(slots[0]);
  const auto* first = static_cast<const char*>(owner->data);
  const auto* items = reinterpret_cast<const char*>(slots[1]);
  const bool is_empty = std::count(slots + 2, slots + 2 + type->rank, 0) > 0;
  data[owner] = {};
  data[items] = {.bytes = {first, is_empty ? 0 : static_cast<size_t>(owner->size)}, .offset = items - first};
}

} // namespace jitney::python::cuda
