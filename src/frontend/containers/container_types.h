#pragma once

// The types of lists, dicts and sets, and how their items are inferred.
//
// A container that a function makes has an *open* type, which names the place that made it. Storing something wider
// than its items, or meeting another container, widens what the lessons hold for that place, and the function is
// compiled again. Places whose containers meet share one lesson. A type without a place is *closed*: declared by the
// user, or on its way across a call.

#include "frontend/emitter.h"
#include "frontend/family.h"

namespace jitney::frontend {

/// `items` has the type of the items, or of the keys and the values; `never` until one is known. `is_writable` is false
/// for a frozen global. `parameter` is 1 for the classes of `jitney.typed`.
class ContainerFamily final : public Family {
public:
  using Family::Family;

  [[nodiscard]] Type of(std::vector<Type> items, bool is_typed = false) const;

  [[nodiscard]] std::string describe(const Type& type) const override;
  [[nodiscard]] Type unify(const Type& a, const Type& b) const override;
  [[nodiscard]] std::optional<unsigned> conversion_cost(const Type& from, const Type& to) const override;
  Value convert(Emitter& e, const Value& value, const Type& to) const override;
};

extern const ContainerFamily list_family;
extern const ContainerFamily dict_family;
extern const ContainerFamily set_family;
extern const ContainerFamily frozenset_family;

bool is_container(const Type& type);
/// Whether it is a container or has one among its parts.
bool holds_container(const Type& type);
inline bool is_typed(const Type& container) { return container->parameter != 0; }

/// Whether a declared item type may take such a value: a number may lose bits, but not its fraction.
bool may_declare(const Type& from, const Type& to);
/// Whether the two keep the same values in the same bits.
bool same_layout(const Type& a, const Type& b);

/// The open type of a container that is made at the place `key`, with at least the items of `initial`.
Type inferred(Emitter& e, uint64_t key, const Type& initial);
/// For a new container of the family that gets the items of `original`. If those are declared, so are its own.
Type type_of_copy(Emitter& e, const ContainerFamily& family, const Type& original);
/// With all that has been learnt since the type was made.
Type current(const Emitter& e, const Type& type);
Type closed(const Type& type);
/// Opens the containers in a parameter or a result, other than those whose items are declared.
Type opened(Emitter& e, uint64_t key, const Type& type);
/// Learns that the containers in the same positions of the two types may be the same objects.
void link(Emitter& e, const Type& a, const Type& b);

/// Learns that the container must hold such items in its part `which`, and gives its type after that.
Type make_room(Emitter& e, const Type& container, size_t which, const Type& item);
/// The same for a value, which it converts. Updates the container's type.
Value admit(Emitter& e, Value& container, size_t which, const Value& item);

/// Refuses a frozen global.
void require_mutable(Emitter& e, const Value& container);

} // namespace jitney::frontend
