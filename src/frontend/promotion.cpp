#include "frontend/promotion.h"

#include "frontend/family.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

/// Types nest no deeper, which ends a loop or a recursion that wraps a value anew in each round.
constexpr uint32_t max_depth = 32;

bool is_python(const Type& type) { return type->origin == Origin::python; }

/// The width of the narrowest float that holds the type, or each of its parts.
unsigned float_bits(const Type& type) {
  if (type->kind == Kind::complex) return type->bits / 2;
  if (type->kind == Kind::floating) return type->bits;
  return std::min(2 * type->bits, 64);
}

const Type& inexact(Kind kind, unsigned bits, Origin origin = Origin::numpy) {
  return kind == Kind::complex ? types::complex(2 * bits, origin) : types::floating(bits, origin);
}

Type promote_strong(const Type& low, const Type& high) {
  if (low->kind == Kind::boolean) return high;
  if (high->kind != Kind::integer) return inexact(high->kind, std::max(float_bits(low), float_bits(high)));
  if (low->is_signed == high->is_signed) return low->bits > high->bits ? low : high;
  const Type& is_signed = low->is_signed ? low : high;
  const Type& is_unsigned = low->is_signed ? high : low;
  if (is_unsigned->bits == 64) return types::float64();
  return types::integer(std::max<unsigned>(is_signed->bits, 2 * is_unsigned->bits), true);
}

Type promote_integer_scalars(const Type& a, const Type& b) {
  if (is_python(a) && is_python(b)) return types::integer(64, !is_uint64(a) && !is_uint64(b), Origin::python);
  auto insists_on = [&](bool is_signed) {
    auto insists = [&](const Type& type) {
      return type->origin == Origin::numpy && (is_signed ? type->is_signed : is_uint64(type));
    };
    return insists(a) || insists(b);
  };
  if (insists_on(true)) return insists_on(false) ? types::float64() : types::int64();
  if (insists_on(false)) return types::integer(64, false);
  return types::integer(64, !is_uint64(a) && !is_uint64(b), Origin::widened);
}

Type conflict(const Type& a, const Type& b) { return Type({.kind = Kind::conflict, .items = {a, b}}); }

Type unify_numbers(const Type& a, const Type& b) {
  if (a->kind == Kind::boolean && b->kind == Kind::boolean) return types::boolean(Origin::numpy);
  return a->origin == Origin::numpy && b->origin == Origin::numpy ? promote(a, b) : promote_scalars(a, b);
}

Type unify_items(const Type& a, const Type& b) {
  if (a->items.size() != b->items.size() || a->object != b->object || a->text != b->text) return conflict(a, b);
  TypeInfo merged = *a;
  for (size_t k = 0; k < merged.items.size(); ++k) {
    merged.items[k] = unify(a->items[k], b->items[k]);
    if (merged.items[k]->kind == Kind::conflict) return conflict(a, b);
  }
  return Type(std::move(merged));
}

std::optional<unsigned> number_conversion_cost(const Type& from, const Type& to) {
  constexpr unsigned safe_kind_change = 1 << 8;
  constexpr unsigned lossy = 1 << 16;
  if (from->kind == Kind::complex && to->kind != Kind::complex) return std::nullopt;
  const Type& source = with_origin(from, Origin::numpy);
  if (source == with_origin(to, Origin::numpy)) return 0;
  const unsigned kinds_apart = std::abs(static_cast<int>(to->kind) - static_cast<int>(from->kind));
  if (promote(source, to) == to) return (kinds_apart * safe_kind_change) + (to->bits / 8);
  return (lossy * (to->kind < from->kind ? 4 : 1)) + (kinds_apart * safe_kind_change) + (16 - (to->bits / 8));
}

} // namespace

Type promote(const Type& a, const Type& b) {
  const Type& low = a->kind <= b->kind ? a : b;
  const Type& high = a->kind <= b->kind ? b : a;
  auto is_weak = [](const Type& type) {
    return is_python(type) || (type->origin == Origin::widened && type->kind != Kind::integer);
  };
  if (is_weak(low) && is_weak(high)) return high;
  if (is_weak(low)) return with_origin(high, Origin::numpy);
  if (is_weak(high) && low->kind == high->kind) return with_origin(low, Origin::numpy);
  if (is_weak(high) && low->kind == Kind::floating) return types::complex(std::max(2 * low->bits, 64));
  return promote_strong(with_origin(low, Origin::numpy), with_origin(high, Origin::numpy));
}

Type promote_scalars(const Type& a, const Type& b) {
  const Kind kind = std::max(a->kind, b->kind);
  if (kind <= Kind::integer) return promote_integer_scalars(a, b);
  const unsigned bits = std::max(float_bits(a), float_bits(b));
  if (is_python(a) && is_python(b)) return inexact(kind, 64, Origin::python);
  const Type in_numpy = promote(a, b);
  return inexact(kind, bits,
                 in_numpy->origin == Origin::numpy && float_bits(in_numpy) == bits ? Origin::numpy : Origin::widened);
}

Type unify(const Type& a, const Type& b) {
  if (a == b || b->kind == Kind::never || a->kind == Kind::conflict) return a;
  if (a->kind == Kind::never || b->kind == Kind::conflict) return b;
  if (is_number(a) && is_number(b)) return unify_numbers(a, b);
  if (a->kind == Kind::none || b->kind == Kind::none) return types::optional(a->kind == Kind::none ? b : a);
  if (a->kind == Kind::optional || b->kind == Kind::optional) {
    auto inner = [](const Type& type) { return type->kind == Kind::optional ? type->items[0] : type; };
    const Type merged = unify(inner(a), inner(b));
    return merged->kind == Kind::conflict ? merged : types::optional(merged);
  }
  if (std::max(a->depth, b->depth) > max_depth) return conflict(a, b);
  for (const Family* family = Family::first(); family; family = family->next)
    if (Type merged = family->unify(a, b)) return merged;
  if (a->kind != b->kind) return conflict(a, b);
  if (a->kind == Kind::tuple || a->kind == Kind::slice) return unify_items(a, b);
  if (a->kind == Kind::array && a->items == b->items && a->rank == b->rank)
    return types::array(a->items[0], a->rank, a->layout == b->layout ? a->layout : Layout::any,
                        a->is_writable && b->is_writable);
  return conflict(a, b);
}

std::optional<unsigned> conversion_cost(const Type& from, const Type& to) {
  if (from == to) return 0;
  if (is_number(from) && is_number(to)) return number_conversion_cost(from, to);
  if (to->kind == Kind::optional) {
    if (from->kind == Kind::none) return 1;
    const std::optional<unsigned> cost =
        conversion_cost(from->kind == Kind::optional ? from->items[0] : from, to->items[0]);
    return cost ? std::optional(*cost + 1) : cost;
  }
  if (from->kind == Kind::optional || (from->kind == Kind::enumeration && is_number(to)))
    return conversion_cost(from->items[0], to);
  if (to->family) return to->family->conversion_cost(from, to);
  if (from->kind != to->kind) return std::nullopt;
  if (from->kind == Kind::array) {
    const bool fits = from->items == to->items && from->rank == to->rank && (from->is_writable || !to->is_writable) &&
                      (from->layout == to->layout || to->layout == Layout::any);
    return fits ? std::optional(1) : std::nullopt;
  }
  if ((from->kind != Kind::tuple && from->kind != Kind::slice) || from->items.size() != to->items.size())
    return std::nullopt;
  unsigned total = 0;
  for (size_t k = 0; k < from->items.size(); ++k) {
    const std::optional<unsigned> cost = conversion_cost(from->items[k], to->items[k]);
    if (!cost) return std::nullopt;
    total += *cost;
  }
  return total;
}

const Signature* best_signature(std::span<const Signature> signatures, std::span<const Type> arguments) {
  const Type given = types::tuple({arguments.begin(), arguments.end()});
  const Signature* best = nullptr;
  unsigned least = UINT32_MAX;
  for (const Signature& signature : signatures) {
    const unsigned cost = conversion_cost(given, types::tuple(signature.parameters)).value_or(UINT32_MAX);
    if (cost >= least) continue;
    least = cost;
    best = &signature;
  }
  return best;
}

} // namespace jitney::frontend
