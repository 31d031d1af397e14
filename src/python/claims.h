#pragma once

// Shows Python's garbage collector the objects that C++ holds through shared pointers.
//
// The collector needs each reference to be reported exactly once, but a shared pointer has many owners, and most of
// them are unknown to it. So each shared C++ object gets a node, which is a Python object, and an owner that the
// collector knows makes a claim on the node for each pointer that it holds. A node whose claims are as many as its
// pointer's use count has no other owner, and reports what it holds. Any other keeps that alive.

#include "frontend/type.h"
#include "python/objects.h"

namespace jitney::python {

class Specialization;
struct ClaimNode;

/// The claims of one owner, which must hold the pointers for longer. It needs an attached thread.
class Claims {
public:
  Claims() = default;
  Claims(Claims&& other) noexcept : nodes_(std::exchange(other.nodes_, {})) {}
  Claims& operator=(Claims&&) = delete;
  ~Claims() { clear(); }

  void add(const frontend::Type& type);
  /// Before anything else uses it.
  void add(const std::shared_ptr<Specialization>& specialization);
  void clear();
  /// For the owner's `tp_traverse`.
  int traverse(visitproc visit, void* arg) const;

  /// Call it when a class's layout, which was claimed while it was empty, has got its fields.
  static void add_fields_of(const frontend::Type& instance);

private:
  friend ClaimNode;

  void add_opaque(const std::shared_ptr<const void>& pointer);
  /// `fill` makes the claims of the shared object itself, if it has no node yet.
  template <class Fill>
  void add(const std::shared_ptr<const void>& pointer, const Fill& fill);

  /// With two references to each; see ClaimNode::traverse.
  std::vector<ClaimNode*> nodes_;
};

/// What a Type is in Python.
struct TypeObject {
  explicit TypeObject(frontend::Type given) : type(std::move(given)) { claims.add(type); }

  frontend::Type type;
  Claims claims;
};

} // namespace jitney::python

template <>
struct nanobind::detail::type_caster<jitney::frontend::Type> {
  NB_TYPE_CASTER(jitney::frontend::Type, const_name("Type"))

  bool from_python(handle source, uint8_t flags, cleanup_list* cleanup) noexcept;
  static handle from_cpp(const Value& type, rv_policy policy, cleanup_list* cleanup) noexcept;
};
