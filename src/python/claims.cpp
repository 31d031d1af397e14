#include "python/claims.h"

#include "frontend/classes/instances.h"
#include "frontend/host.h"
#include "python/exclusion.h"
#include "python/specialization.h"

#include <algorithm>
#include <map>

namespace jitney::python {

using frontend::ClassLayout;

struct ClaimNode {
  struct State {
    std::weak_ptr<const void> shared;
    long claims = 0;
    /// Those of the shared object, for the pointers in it.
    Claims parts;
    /// If it is a HostRef: a second reference to its object.
    nb::object object;
    /// If it is one.
    ClassLayout* layout = nullptr;
  };

  PyObject base;
  State state;

  [[nodiscard]] bool has_no_other_owner() const { return state.claims == state.shared.use_count(); }

  /// Reports one reference to each part always, and the other only if nothing unknown owns the shared object. A thread
  /// without the GIL may copy a pointer between two of the collector's passes, and what it reaches must stay reachable.
  static int traverse(PyObject* self, visitproc visit, void* arg) {
    const auto& node = *reinterpret_cast<ClaimNode*>(self);
    Py_VISIT(Py_TYPE(self));
    for (int reports = node.has_no_other_owner() ? 2 : 1; reports > 0; --reports) {
      Py_VISIT(node.state.object.ptr());
      for (ClaimNode* part : node.state.parts.nodes_) Py_VISIT(part);
    }
    return 0;
  }

  /// A class with a field of its own type is the only cycle that passes through no Python container.
  static int clear(PyObject* self) {
    auto& node = *reinterpret_cast<ClaimNode*>(self);
    if (!node.state.layout || !node.has_no_other_owner()) return 0;
    const std::vector<ClassLayout::Field> fields = std::exchange(node.state.layout->fields, {});
    node.state.parts.clear();
    return 0;
  }

  static void destroy(PyObject* self) {
    PyTypeObject* type = Py_TYPE(self);
    PyObject_GC_UnTrack(self);
    reinterpret_cast<ClaimNode*>(self)->state.~State();
    type->tp_free(self);
    Py_DECREF(type);
  }

  static nb::object make(const std::shared_ptr<const void>& pointer) {
    static PyType_Slot slots[] = {{Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
                                  {Py_tp_traverse, reinterpret_cast<void*>(traverse)},
                                  {Py_tp_clear, reinterpret_cast<void*>(clear)},
                                  {}};
    static PyType_Spec spec{"jitney._core.Claim", sizeof(ClaimNode), 0,
                            Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    // Not a static with an initialiser: a collection in it may hand the GIL to a thread that would then wait for it.
    static PyTypeObject* node_class = nullptr;
    if (!node_class) node_class = reinterpret_cast<PyTypeObject*>(own(PyType_FromSpec(&spec)).release().ptr());
    ClaimNode* node = PyObject_GC_New(ClaimNode, node_class);
    if (!node) throw nb::python_error();
    new (&node->state) State{.shared = pointer};
    PyObject_GC_Track(node);
    return nb::steal(&node->base);
  }
};

namespace {

/// The nodes that have claims. Under Exclusive.
auto& claimed_nodes() {
  static auto& nodes = *new std::map<std::weak_ptr<const void>, ClaimNode*, std::owner_less<>>;
  return nodes;
}

bool holds_object(const Type& type) { return type && (type->object || std::ranges::any_of(type->items, holds_object)); }

void claim_fields(ClaimNode::State& node) {
  for (const ClassLayout::Field& field : node.layout->fields) node.parts.add(field.type);
}

} // namespace

template <class Fill>
void Claims::add(const std::shared_ptr<const void>& pointer, const Fill& fill) {
  const Exclusive exclusive{};
  // Making one may run other threads, so it comes before the look-up that counts.
  const nb::object spare = claimed_nodes().contains(pointer) ? nb::object() : ClaimNode::make(pointer);
  const auto [entry, is_new] = claimed_nodes().emplace(pointer, reinterpret_cast<ClaimNode*>(spare.ptr()));
  ClaimNode* node = nodes_.emplace_back(entry->second);
  nb::handle(&node->base).inc_ref().inc_ref();
  ++node->state.claims;
  if (is_new) fill(node->state);
}

void Claims::add_opaque(const std::shared_ptr<const void>& pointer) {
  if (const auto* held = std::get_deleter<ReleaseObject>(pointer))
    add(pointer, [&](ClaimNode::State& node) { node.object = nb::borrow(held->object); });
  else if (const auto* leaves = std::get_deleter<ReleaseLeaves>(pointer))
    add(pointer, [&](ClaimNode::State& node) { node.parts.add(leaves->type); });
  else if (std::get_deleter<std::default_delete<frontend::HostCall>>(pointer))
    add(pointer, [&](ClaimNode::State& node) {
      const auto& call = *static_cast<const frontend::HostCall*>(pointer.get());
      node.parts.add_opaque(call.callee);
      node.parts.add(call.result);
      for (const Type& argument : call.arguments) node.parts.add(argument);
    });
}

void Claims::add(const Type& type) {
  if (!holds_object(type)) return;
  add(type.shared(), [&](ClaimNode::State& node) {
    node.parts.add_opaque(type->object);
    for (const Type& item : type->items) node.parts.add(item);
    if (frontend::instance_family().has(type))
      node.parts.add(type->payload, [&](ClaimNode::State& layout) {
        layout.layout = &const_cast<ClassLayout&>(layout_of_class(type));
        claim_fields(layout);
      });
  });
}

void Claims::add(const std::shared_ptr<Specialization>& specialization) {
  const ir::Module& module = specialization->program->module();
  auto claim_sites = [&](ClaimNode::State& node) {
    for (const runtime::Site& site : module.sites->sites) node.parts.add_opaque(site.failure.exception_class);
  };
  auto claim_module = [&](ClaimNode::State& node) {
    for (const std::shared_ptr<const void>& constant : module.constants) node.parts.add_opaque(constant);
    node.parts.add(module.sites, claim_sites);
  };
  add(specialization, [&](ClaimNode::State& node) {
    for (const Type& parameter : specialization->parameters) node.parts.add(parameter);
    for (const Type& parameter : specialization->accepted()) node.parts.add(parameter);
    node.parts.add(specialization->result);
    node.parts.add(specialization->program, claim_module);
  });
}

void Claims::add_fields_of(const Type& instance) {
  const Exclusive exclusive{};
  if (const auto found = claimed_nodes().find(instance->payload); found != claimed_nodes().end())
    claim_fields(found->second->state);
}

void Claims::clear() {
  if (nodes_.empty()) return;
  const Exclusive exclusive{};
  for (ClaimNode* node : std::exchange(nodes_, {})) {
    if (--node->state.claims == 0) {
      claimed_nodes().erase(node->state.shared);
      node->state.parts.clear();
    }
    nb::handle(&node->base).dec_ref().dec_ref();
  }
}

int Claims::traverse(visitproc visit, void* arg) const {
  for (ClaimNode* node : nodes_) {
    Py_VISIT(node);
    Py_VISIT(node);
  }
  return 0;
}

} // namespace jitney::python

namespace nanobind::detail {

using jitney::python::TypeObject;

bool type_caster<jitney::frontend::Type>::from_python(handle source, uint8_t /*flags*/,
                                                      cleanup_list* /*cleanup*/) noexcept {
  const TypeObject* object = nullptr;
  if (!try_cast(source, object, false) || !object) return false;
  value = object->type;
  return true;
}

handle type_caster<jitney::frontend::Type>::from_cpp(const Value& type, rv_policy /*policy*/,
                                                     cleanup_list* cleanup) noexcept try {
  return make_caster<TypeObject>::from_cpp(TypeObject(type), rv_policy::move, cleanup);
} catch (python_error& error) {
  error.restore();
  return {};
}

} // namespace nanobind::detail
