// Makes NumPy ufuncs whose loops Jitney compiles. jitney/core/ufuncs.py decides which loops those are.

#define JITNEY_DEFINE_UFUNC_API
#include "frontend/compiler.h"
#include "python/arrays.h"
#include "python/errors.h"
#include "python/python_host.h"
#include "python/submodules.h"
#include "python/ufuncs/compiled_loop.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <list>

namespace jitney::python {
namespace {

constexpr const char* capsule_name = "jitney ufunc";

/// What the ufunc points into.
struct Storage {
  std::string name;
  std::string documentation;
  GrowingList<CompiledLoop> loops;
  /// Each version of the table behind `ufunc.types`. Another thread may still read an old one.
  std::list<std::string> type_tables = {""};
  bool is_reorderable = false;
};

// The ufunc's `obj` is a tuple of the Storage's capsule and the definition, which the garbage collector can follow.

PyUFuncObject& as_ufunc(nb::handle object) { return *reinterpret_cast<PyUFuncObject*>(object.ptr()); }

Storage& storage_of(nb::handle ufunc) {
  return *static_cast<Storage*>(PyCapsule_GetPointer(PyTuple_GET_ITEM(as_ufunc(ufunc).obj, 0), capsule_name));
}

nb::object definition_of(nb::handle object) {
  PyObject* held = PyObject_TypeCheck(object.ptr(), &PyUFunc_Type) ? as_ufunc(object).obj : nullptr;
  const bool is_ours = held && PyTuple_CheckExact(held) && PyTuple_GET_SIZE(held) == 2 &&
                       PyCapsule_IsValid(PyTuple_GET_ITEM(held, 0), capsule_name);
  return is_ours ? nb::borrow(PyTuple_GET_ITEM(held, 1)) : nb::none();
}

void require_ours(nb::handle ufunc) {
  if (definition_of(ufunc).is_none()) throw nb::type_error("expected a ufunc that Jitney made");
}

int run_loop(PyArrayMethod_Context* context, char* const* data, const npy_intp* dimensions, const npy_intp* steps,
             NpyAuxData* /*unused*/) {
  CompiledLoop* loop = storage_of(context->caller).loops.find([&](const CompiledLoop& each) {
    return each.accepts(context->descriptors);
  });
  return loop->run(as_ufunc(context->caller), data, dimensions, steps) ? 0 : -1;
}

int write_identity(PyArrayMethod_Context* context, npy_bool /*is_empty*/, void* initial) {
  const PyUFuncObject& ufunc = as_ufunc(context->caller);
  if (ufunc.identity != PyUFunc_IdentityValue) return 0;
  return PyArray_Pack(context->descriptors[0], initial, ufunc.identity_value) < 0 ? -1 : 1;
}

/// NumPy calls this when it has no loop for the operands' types.
int promote(PyObject* ufunc, PyArray_DTypeMeta* const* given, PyArray_DTypeMeta* const* fixed,
            PyArray_DTypeMeta** chosen) try {
  nb::list classes;
  for (int k = 0; k < as_ufunc(ufunc).nargs; ++k)
    classes.append(given[k] ? nb::handle(reinterpret_cast<PyObject*>(given[k]->scalar_type)) : nb::none());
  const nb::object dtypes = definition_of(ufunc).attr("promote")(nb::handle(ufunc), classes);
  for (int k = 0; k < as_ufunc(ufunc).nargs; ++k) {
    chosen[k] = fixed[k] ? fixed[k] : NPY_DTYPE(nb::object(dtypes[k]).ptr());
    // NumPy looks for the new loop only if the answer differs from the question.
    if (given[k] && k >= as_ufunc(ufunc).nin) chosen[k] = nullptr;
    Py_XINCREF(chosen[k]);
  }
  return 0;
} catch (...) {
  raise_current_exception();
  return -1;
}

void add_promoter(nb::handle ufunc, const nb::tuple& dtype_classes) {
  require_ours(ufunc);
  const nb::object promoter = own(PyCapsule_New(reinterpret_cast<void*>(promote), "numpy._ufunc_promoter", nullptr));
  if (PyUFunc_AddPromoter(ufunc.ptr(), dtype_classes.ptr(), promoter.ptr()) < 0) throw nb::python_error();
}

void add_loop(nb::handle object, const std::string& type_numbers, nb::handle make_driver, bool is_parallel) {
  require_ours(object);
  PyUFuncObject& ufunc = as_ufunc(object);
  Storage& storage = storage_of(object);
  if (std::ssize(type_numbers) != ufunc.nargs ||
      !std::ranges::all_of(type_numbers, [](char number) { return PyTypeNum_ISNUMBER(number); }))
    throw nb::type_error("expected the number of a numeric dtype for each operand");
  std::vector<PyArray_Descr*> dtypes;
  std::vector<PyArray_DTypeMeta*> classes;
  for (const char number : type_numbers)
    classes.push_back(NPY_DTYPE(dtypes.emplace_back(PyArray_DescrFromType(number))));
  storage.loops.add(std::move(dtypes), make_driver, is_parallel);
  PyType_Slot slots[] = {{NPY_METH_strided_loop, reinterpret_cast<void*>(run_loop)},
                         {NPY_METH_get_reduction_initial, reinterpret_cast<void*>(write_identity)},
                         {}};
  PyArrayMethod_Spec spec{storage.name.c_str(),
                          ufunc.nin,
                          ufunc.nout,
                          NPY_NO_CASTING,
                          static_cast<NPY_ARRAYMETHOD_FLAGS>(storage.is_reorderable ? NPY_METH_IS_REORDERABLE : 0),
                          classes.data(),
                          slots};
  if (PyUFunc_AddLoopFromSpec(object.ptr(), &spec) < 0) throw nb::python_error();
  // Without a promoter, NumPy takes the first row of this table that the operands can safely be cast to.
  ufunc.types = storage.type_tables.emplace_back(storage.type_tables.back() + type_numbers).data();
  ++ufunc.ntypes;
}

nb::object make(nb::handle definition, const std::string& name, const std::string& documentation, int inputs,
                int outputs, const std::optional<std::string>& layout, nb::handle identity, bool is_reorderable) {
  auto* storage = new Storage{.name = name, .documentation = documentation, .is_reorderable = is_reorderable};
  const nb::capsule capsule(storage, capsule_name, [](void* held) noexcept { delete static_cast<Storage*>(held); });
  const int kind = !identity.is_none() ? PyUFunc_IdentityValue
                   : is_reorderable    ? PyUFunc_ReorderableNone
                                       : PyUFunc_None;
  nb::object ufunc = own(PyUFunc_FromFuncAndDataAndSignatureAndIdentity(
      nullptr, nullptr, nullptr, 0, inputs, outputs, kind, storage->name.c_str(), storage->documentation.c_str(), 0,
      layout ? layout->c_str() : nullptr, identity.is_none() ? nullptr : identity.ptr()));
  as_ufunc(ufunc).obj = nb::make_tuple(capsule, definition).release().ptr();
  if (!PyObject_GC_IsTracked(ufunc.ptr())) PyObject_GC_Track(ufunc.ptr());
  return ufunc;
}

void allow_writing(nb::handle ufunc, int input) {
  require_ours(ufunc);
  if (input < 0 || input >= as_ufunc(ufunc).nin) throw nb::value_error("writable_args must name inputs");
  as_ufunc(ufunc).op_flags[input] = NPY_ITER_READWRITE | NPY_ITER_UPDATEIFCOPY | NPY_ITER_ALIGNED;
}

/// Whether the kernel, given these types, may assign to a read-only array, or cannot be compiled.
bool needs_more_than_reading(nb::handle kernel, const std::vector<Type>& parameters) try {
  PythonHost host;
  frontend::Compiler compiler(host);
  const frontend::HostFunction& function = host.function(hold(kernel));
  compiler.specialize(function, *function.options, parameters);
  return std::ranges::any_of(compiler.module().sites->sites,
                             [](const runtime::Site& site) { return site.failure.message.ends_with("read-only"); });
} catch (const frontend::CompileError&) {
  return true;
}

const LazySubmodule ufuncs("ufuncs", [](nb::module_& module) {
  load_numpy();
  if (PyUFunc_ImportUFuncAPI() < 0) throw nb::python_error();
  module.def("make", make, nb::arg("definition"), nb::arg("name"), nb::arg("documentation"), nb::arg("inputs"),
             nb::arg("outputs"), nb::arg("layout").none(), nb::arg("identity").none(), nb::arg("is_reorderable"));
  module.def("add_loop", add_loop);
  module.def("add_promoter", add_promoter);
  module.def("allow_writing", allow_writing);
  module.def("needs_more_than_reading", needs_more_than_reading);
  module.def("definition_of", definition_of);
});

} // namespace
} // namespace jitney::python
