#include "frontend/type.h"

#include "frontend/family.h"
#include "frontend/limits.h"
#include "support/hash.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <bit>

namespace jitney::frontend {
namespace {

using ir::Rep;

std::vector<Rep> leaves_of(const TypeInfo& type) {
  switch (type.kind) {
  case Kind::boolean: return {Rep::i1};
  case Kind::integer: return {ir::integer_rep(type.bits)};
  case Kind::floating: return {type.bits <= 32 ? Rep::f32 : Rep::f64};
  case Kind::complex: return {2, type.bits == 64 ? Rep::f32 : Rep::f64};
  case Kind::family: return type.family->leaves(type);
  case Kind::range: return {3, Rep::i64};
  case Kind::object:
  case Kind::error: return {Rep::ref};
  case Kind::array: {
    std::vector<Rep> leaves{Rep::ref, Rep::ptr};
    leaves.resize(2 + (size_t{2} * type.rank), Rep::i64);
    return leaves;
  }
  case Kind::optional:
  case Kind::tuple:
  case Kind::slice:
  case Kind::enumeration:
  case Kind::method: {
    std::vector<Rep> leaves(type.kind == Kind::optional, Rep::i1);
    for (const Type& item : type.items) leaves.insert(leaves.end(), item->leaves.begin(), item->leaves.end());
    return leaves;
  }
  default: return {};
  }
}

/// Number types are made once, as they are compared all the time.
const Type& number(Kind kind, unsigned bits, bool is_signed, Origin origin) {
  constexpr unsigned widths = 5;
  auto index = [](Kind kind, unsigned bits, bool is_signed, Origin origin) {
    const unsigned family = static_cast<unsigned>(kind) - static_cast<unsigned>(Kind::boolean);
    return (((((family * widths) + std::countr_zero(bits / 8)) * 2) + is_signed) * 3) + static_cast<unsigned>(origin);
  };
  static const auto& table = *[&] {
    auto* made = new std::array<Type, size_t{4} * widths * 2 * 3>;
    for (Kind each : {Kind::boolean, Kind::integer, Kind::floating, Kind::complex})
      for (unsigned width = 8; width <= 128; width *= 2)
        for (bool sign : {false, true})
          for (Origin rules : {Origin::numpy, Origin::python, Origin::widened})
            (*made)[index(each, width, sign, rules)] =
                Type({.kind = each, .bits = static_cast<uint8_t>(width), .is_signed = sign, .origin = rules});
    return made;
  }();
  return table[index(kind, bits, is_signed, origin)];
}

template <Kind Which>
const Type& singleton() {
  static const Type& type = *new Type({.kind = Which});
  return type;
}

std::string describe_item(const Type& item) { return describe(item); }

std::string describe_tuple(const Type& type) {
  const bool uniform = is_homogeneous(type);
  const std::string items =
      uniform ? cat(describe(type->items[0]), " x ", type->items.size()) : join(type->items, ", ", describe_item);
  return cat(type->object ? type->text : uniform ? "UniTuple" : "Tuple", "(", items, ")");
}

} // namespace

Type::Type(TypeInfo info) {
  uint64_t parts = 1;
  for (const Type& item : info.items) parts += item->parts;
  if (parts > max_type_parts)
    throw LimitExceeded(cat("a value has more than ", max_type_parts, " parts"), "Use an array or a list.");
  info.parts = parts;
  info.leaves = leaves_of(info);
  info.hash =
      mix(static_cast<uint64_t>(info.kind), info.bits | (info.is_signed << 8) | (static_cast<int>(info.origin) << 9) |
                                                (info.rank << 12) | (static_cast<int>(info.layout) << 20));
  info.hash = mix(mix(info.hash, reinterpret_cast<uintptr_t>(info.object.get())), std::hash<std::string>{}(info.text));
  info.hash = mix(mix(info.hash, reinterpret_cast<uintptr_t>(info.family)), info.parameter);
  info.is_transient = info.kind == Kind::transient || info.kind == Kind::conflict;
  info.depth = 1;
  for (const Type& item : info.items) {
    info.hash = mix(info.hash, item->hash);
    info.is_transient |= item->is_transient;
    info.depth = std::max(info.depth, item->depth + 1);
  }
  if (info.depth > max_type_depth)
    throw LimitExceeded(cat("a value nests more than ", max_type_depth, " levels deep"),
                        "If a call is recursive, make it with the types that the function was called with.");
  info_ = std::make_shared<const TypeInfo>(std::move(info));
}

bool Type::operator==(const Type& other) const {
  if (info_ == other.info_) return true;
  if (!info_ || !other.info_ || info_->hash != other->hash) return false;
  auto identity = [](const TypeInfo& type) {
    return std::tie(type.kind, type.bits, type.is_signed, type.origin, type.rank, type.layout, type.is_writable,
                    type.category, type.items, type.object, type.text, type.payload, type.family, type.parameter);
  };
  return identity(*info_) == identity(*other);
}

namespace types {

const Type& never() { return singleton<Kind::never>(); }
const Type& none() { return singleton<Kind::none>(); }
const Type& range() { return singleton<Kind::range>(); }
const Type& object() { return singleton<Kind::object>(); }
const Type& error() { return singleton<Kind::error>(); }
const Type& boolean(Origin origin) { return number(Kind::boolean, 8, false, origin); }
const Type& integer(unsigned bits, bool is_signed, Origin origin) {
  return number(Kind::integer, bits, is_signed, origin);
}
const Type& floating(unsigned bits, Origin origin) { return number(Kind::floating, bits, true, origin); }
const Type& complex(unsigned bits, Origin origin) { return number(Kind::complex, bits, true, origin); }

Type tuple(std::vector<Type> items, HostRef named_tuple_class, std::string class_name) {
  return Type({.kind = Kind::tuple,
               .items = std::move(items),
               .object = std::move(named_tuple_class),
               .text = std::move(class_name)});
}

Type optional(const Type& item) {
  return item->kind == Kind::optional || item->kind == Kind::none ? item
                                                                  : Type({.kind = Kind::optional, .items = {item}});
}

Type array(const Type& dtype, unsigned rank, Layout layout, bool is_writable) {
  const bool one_order = rank == 0 || (rank == 1 && layout == Layout::fortran);
  return Type({.kind = Kind::array,
               .rank = static_cast<uint8_t>(rank),
               .layout = one_order ? Layout::c : layout,
               .is_writable = is_writable,
               .items = {is_number(dtype) ? with_origin(dtype, Origin::numpy) : dtype}});
}

Type text(std::string content) { return Type({.kind = Kind::text, .text = std::move(content)}); }

Type dtype(const Type& item) {
  return Type({.kind = Kind::dtype, .items = {is_number(item) ? with_origin(item, Origin::numpy) : item}});
}

Type transient(std::shared_ptr<const Payload> payload) {
  return Type({.kind = Kind::transient, .payload = std::move(payload)});
}

} // namespace types

bool is_homogeneous(const Type& tuple) {
  return !tuple->items.empty() &&
         std::ranges::all_of(tuple->items, [&](const Type& item) { return item == tuple->items[0]; });
}

const Type& with_origin(const Type& type, Origin origin) {
  return number(type->kind, type->bits, type->is_signed, origin);
}

const Type& part_type(const Type& complex) { return types::floating(complex->bits / 2, complex->origin); }

int64_t item_size(const Type& dtype) { return dtype->family ? dtype->family->item_size(dtype) : dtype->bits / 8; }

std::string describe(const Type& type) {
  switch (type->kind) {
  case Kind::boolean: return "bool";
  case Kind::integer: return cat(type->is_signed ? "int" : "uint", type->bits);
  case Kind::floating: return cat("float", type->bits);
  case Kind::complex: return cat("complex", type->bits);
  case Kind::none: return "none";
  case Kind::tuple: return describe_tuple(type);
  case Kind::optional: return cat("Optional(", describe(type->items[0]), ")");
  case Kind::array:
    return cat(type->is_writable ? "" : "readonly ", "array(", describe(type->items[0]), ", ", type->rank, "d, ",
               "CFA"[static_cast<int>(type->layout)], ")");
  case Kind::dtype: return cat("dtype(", describe(type->items[0]), ")");
  case Kind::enumeration:
  case Kind::constant: return type->text;
  case Kind::method: return cat("method ", class_name(type->items[0]), ".", type->text);
  case Kind::family: return type->family->describe(type);
  case Kind::conflict: return join(type->items, " or ", describe_item);
  default: return class_name(type);
  }
}

std::string class_name(const Type& type) {
  switch (type->kind) {
  case Kind::never: return "never";
  case Kind::none: return "NoneType";
  case Kind::boolean:
  case Kind::integer:
  case Kind::floating:
  case Kind::complex: return "number";
  case Kind::tuple: return "tuple";
  case Kind::optional: return "optional";
  case Kind::array: return "ndarray";
  case Kind::range: return "range";
  case Kind::slice: return "slice";
  case Kind::enumeration: return "enum";
  case Kind::text: return "str";
  case Kind::dtype: return "dtype";
  case Kind::constant: return "constant";
  case Kind::method: return "method";
  case Kind::object: return "pyobject";
  case Kind::error: return "exception";
  case Kind::family: return type->family->name;
  case Kind::transient: return type->payload->class_name();
  case Kind::conflict: return "conflict";
  }
  return {};
}

} // namespace jitney::frontend
