#include "frontend/containers/container_types.h"

#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/strings/string.h"
#include "support/hash.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend {

const ContainerFamily list_family("list");
const ContainerFamily dict_family("dict");
const ContainerFamily set_family("set");
const ContainerFamily frozenset_family("frozenset");

namespace {

constexpr unsigned max_nesting = 24;

/// The payload of an open type. Being a payload keeps it out of the type's hash, on which other keys depend.
struct Place final : Payload {
  explicit Place(uint64_t key) : key(key) {}

  uint64_t key;

  [[nodiscard]] const char* class_name() const override { return "place"; }
};

bool is_open(const Type& type) { return is_container(type) && type->payload; }
uint64_t key_of(const Type& open) { return static_cast<const Place&>(*open->payload).key; }

/// The lesson of a place is a type that is open at that place, or else points on to the place that it was merged with.
Type lesson_for(const Emitter& e, Type type) {
  while (is_open(type)) {
    const auto found = e.lessons.types.find(key_of(type));
    if (found == e.lessons.types.end()) return closed(type);
    if (found->second->payload == type->payload) return found->second;
    type = found->second;
  }
  return type;
}

Type with_items(TypeInfo info, FunctionRef<Type(const Type&)> change) {
  for (Type& item : info.items) item = change(item);
  return Type(std::move(info));
}

Type current_at(const Emitter& e, const Type& type, unsigned depth) {
  if (!holds_container(type)) return type;
  if (depth > max_nesting) e.refuse("this container holds itself, or is nested without end");
  TypeInfo info = *type;
  if (is_open(type)) {
    const Type lesson = lesson_for(e, type);
    info.items = lesson->items;
    info.payload = lesson->payload;
  }
  return with_items(std::move(info), [&](const Type& item) { return current_at(e, item, depth + 1); });
}

/// `known` is current. Its place gets the items and the place of `wider`.
void teach(Emitter& e, const Type& known, const Type& wider) {
  if (!is_open(known)) return;
  e.must_retry |= closed(known)->items != closed(wider)->items;
  e.lessons.types[key_of(known)] = wider;
}

Type without_none(const Type& type) { return type->kind == Kind::optional ? type->items[0] : type; }

bool holds_frozen(const Type& type) {
  return (is_container(type) && !type->is_writable) || std::ranges::any_of(type->items, holds_frozen);
}

std::string part_name(const Type& container, size_t which) {
  return !dict_family.has(container) ? "items" : which == 0 ? "keys" : "values";
}

} // namespace

Type ContainerFamily::of(std::vector<Type> items, bool is_typed) const {
  return make({.is_writable = true, .items = std::move(items), .parameter = is_typed});
}

std::string ContainerFamily::describe(const Type& type) const {
  auto describe_item = [](const Type& item) { return item->kind == Kind::never ? "?" : frontend::describe(item); };
  return cat(type->is_writable ? "" : "frozen ", is_typed(type) ? "typed " : "", name, "[",
             join(type->items, ", ", describe_item), "]");
}

Type ContainerFamily::unify(const Type& a, const Type& b) const {
  if (!has(a) || !has(b)) return {};
  TypeInfo merged = is_open(a) ? *a : *b;
  merged.is_writable = a->is_writable && b->is_writable;
  merged.parameter = a->parameter | b->parameter;
  for (size_t k = 0; k < merged.items.size(); ++k) {
    merged.items[k] = frontend::unify(a->items[k], b->items[k]);
    if (merged.items[k]->kind == Kind::conflict) return {};
  }
  return Type(std::move(merged));
}

std::optional<unsigned> ContainerFamily::conversion_cost(const Type& from, const Type& to) const {
  if (display_family(from) == this) return 2;
  if (!has(from)) return std::nullopt;
  if (same_layout(from, to)) return 1;
  const bool may_change = from->is_writable && (is_open(from) || !is_typed(from) || from->items[0] == types::never());
  return may_change && std::ranges::equal(from->items, to->items, may_declare) ? std::optional(2) : std::nullopt;
}

Value ContainerFamily::convert(Emitter& e, const Value& value, const Type& to) const {
  const Value real = in_memory(e, value);
  const Type from = current(e, real.type);
  if (is_open(to)) {
    for (size_t k = 0; k < to->items.size(); ++k) make_room(e, to, k, to->items[k]);
    link(e, from, to);
  } else if (!same_layout(from, to)) {
    teach(e, from, to);
  }
  if (!e.must_retry && !same_layout(from, to))
    e.refuse(cat("cannot use ", describe(from), " as ", describe(to), ", since the type of its items is fixed"),
             "Make a copy of it.");
  TypeInfo converted = *to;
  converted.is_writable &= from->is_writable;
  return {Type(std::move(converted)), real.leaves};
}

bool is_container(const Type& type) { return dynamic_cast<const ContainerFamily*>(type->family) != nullptr; }

bool holds_container(const Type& type) {
  if (type->kind == Kind::conflict || type->kind == Kind::dtype) return false;
  return is_container(type) || std::ranges::any_of(type->items, holds_container);
}

bool may_declare(const Type& from, const Type& to) {
  if (from->kind == Kind::never) return true;
  if (from->kind == Kind::optional && to->kind != Kind::optional) return false;
  const Type given = without_none(from);
  const Type wanted = without_none(to);
  if (is_number(given) && is_number(wanted)) return given->kind <= wanted->kind;
  if (given->kind == Kind::tuple && wanted->kind == Kind::tuple)
    return std::ranges::equal(given->items, wanted->items, may_declare);
  return conversion_cost(from, to).has_value();
}

bool same_layout(const Type& a, const Type& b) {
  if (a->kind != b->kind || a->family != b->family) return false;
  if (is_number(a)) return a->bits == b->bits && a->is_signed == b->is_signed;
  if (!is_container(a) && a->kind != Kind::tuple && a->kind != Kind::optional) return closed(a) == closed(b);
  return a->object == b->object && std::ranges::equal(a->items, b->items, same_layout);
}

Type inferred(Emitter& e, uint64_t key, const Type& initial) {
  key = mix(key, initial->hash);
  TypeInfo info = *initial;
  info.is_writable = true;
  const auto known = e.lessons.types.find(key);
  if (known == e.lessons.types.end()) {
    info.payload = std::make_shared<Place>(key);
    return current(e, e.lessons.types[key] = Type(std::move(info)));
  }
  const Type lesson = lesson_for(e, known->second);
  for (size_t k = 0; k < info.items.size(); ++k) link(e, lesson->items[k], info.items[k]);
  info.items = lesson->items;
  info.payload = lesson->payload;
  return current(e, Type(std::move(info)));
}

Type type_of_copy(Emitter& e, const ContainerFamily& family, const Type& original) {
  const Type model = current(e, original);
  const Type copy = family.of(model->items, is_typed(model));
  return is_typed(model) && !is_open(model) ? copy : inferred(e, e.next_key(), copy);
}

Type current(const Emitter& e, const Type& type) { return current_at(e, type, 0); }

Type closed(const Type& type) {
  if (!holds_container(type)) return type;
  TypeInfo info = *type;
  if (is_container(type)) info.payload = nullptr;
  return with_items(std::move(info), [](const Type& item) { return closed(item); });
}

Type opened(Emitter& e, uint64_t key, const Type& type) {
  if (!holds_container(type) || (type->family && !is_container(type))) return type;
  if (is_container(type) && (!type->is_writable || (is_typed(type) && type->items[0] != types::never()))) return type;
  uint64_t position = 0;
  const Type inside = with_items(*type, [&](const Type& item) { return opened(e, mix(key, ++position), item); });
  return is_container(type) ? inferred(e, key, inside) : inside;
}

void link(Emitter& e, const Type& a, const Type& b) {
  if (!holds_container(a) || !holds_container(b)) return;
  const Type left = current(e, without_none(a));
  const Type right = current(e, without_none(b));
  const Type merged = unify(left, right);
  if (left == right || merged->kind == Kind::conflict) return;
  teach(e, left, merged);
  teach(e, right, merged);
  for (size_t k = 0; k < std::min(left->items.size(), right->items.size()); ++k)
    link(e, left->items[k], right->items[k]);
}

Type make_room(Emitter& e, const Type& container, size_t which, const Type& item) {
  Type type = current(e, container);
  if (item->is_transient) e.refuse(cat("a ", type->family->name, " cannot hold ", describe(item)));
  const Type& held = type->items[which];
  const Type given = stored_type(current(e, item));
  if (!is_open(type)) {
    if (!may_declare(held->kind == Kind::optional ? given : without_none(given), held) && item != held)
      e.refuse(cat("cannot store ", describe(item), " among the ", part_name(type, which), " of ", describe(type)),
               "Convert it, or declare a wider type.");
    return type;
  }
  TypeInfo wider = *type;
  wider.items[which] = unify(held, given);
  if (wider.items[which]->kind == Kind::conflict)
    e.refuse(cat("the ", part_name(type, which), " of this ", type->family->name, " would be both ", describe(held),
                 " and ", describe(given)),
             "Give them one type, or use a tuple.");
  teach(e, type, Type(std::move(wider)));
  link(e, held, given);
  return current(e, type);
}

Value admit(Emitter& e, Value& container, size_t which, const Value& item) {
  const Value real = in_memory(e, item.is(Kind::conflict) ? present(e, item) : item);
  container.type = make_room(e, container.type, which, real.type);
  const Type& held = container.type->items[which];
  if (real.is(Kind::never)) return e.placeholder(held);
  if (is_open(container.type)) return {held, widen(e, real, held).leaves};
  if (holds_frozen(real.type) && !holds_frozen(held))
    e.refuse(cat("cannot store a frozen global in ", describe(container.type)), "Store a copy.");
  return {held, (is_number(real.type) && is_number(held) ? fit_number : convert_to_declared)(e, real, held).leaves};
}

void require_mutable(Emitter& e, const Value& container) {
  if (!container.type->is_writable)
    e.refuse(cat("cannot change this ", container.type->family->name, ", as compiled code freezes global containers"),
             "Pass it as an argument, or change a copy.");
}

} // namespace jitney::frontend
