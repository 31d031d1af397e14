#include "frontend/family.h"

#include "support/text.h"

namespace jitney::frontend {
namespace {
constinit const Family* last_declared = nullptr;
}

Family::Family(const char* name) noexcept : name(name), next(std::exchange(last_declared, this)) {}

const Family* Family::first() { return last_declared; }

Type Family::make(TypeInfo info) const {
  info.kind = Kind::family;
  info.family = this;
  return Type(std::move(info));
}

std::vector<ir::Rep> Family::leaves(const TypeInfo& /*type*/) const { return {ir::Rep::ref}; }

std::string Family::describe(const Type& type) const {
  if (type->items.empty()) return name;
  return cat(name, "[", join(type->items, ", ", [](const Type& item) { return frontend::describe(item); }), "]");
}

Type Family::unify(const Type& /*a*/, const Type& /*b*/) const { return {}; }

std::optional<unsigned> Family::conversion_cost(const Type& /*from*/, const Type& /*to*/) const { return std::nullopt; }

Value Family::convert(Emitter& /*e*/, const Value& value, const Type& to) const { return {to, value.leaves}; }

int64_t Family::item_size(const Type& type) const {
  int64_t size = 0;
  for (ir::Rep rep : type->leaves) size += byte_size(rep);
  return size;
}

Value Family::load(Emitter& /*e*/, const Type& /*type*/, ir::Value /*address*/, ir::Value /*owner*/) const {
  return {};
}

bool Family::store(Emitter& /*e*/, const Value& /*item*/, ir::Value /*address*/, ir::Value /*owner*/) const {
  return false;
}

} // namespace jitney::frontend
