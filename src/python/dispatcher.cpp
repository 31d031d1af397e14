#include "python/dispatcher.h"

#include "frontend/compile_error.h"
#include "frontend/functions/function_values.h"
#include "python/arrays.h"
#include "python/errors.h"
#include "python/exclusion.h"
#include "python/extensions/entry_points.h"
#include "python/python_host.h"
#include "python/specialization.h"
#include "python/strings/literals.h"
#include "support/text.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <forward_list>
#include <structmember.h>

namespace jitney::python {
namespace {

/// In the order in which they were made. Any thread may walk them; changing them takes Exclusive.
class Specializations {
public:
  /// Stops at the first for which `test` holds. It meets those that are added meanwhile too.
  template <class Test>
  const std::shared_ptr<Specialization>* find(const Test& test) const {
    for (const Node* node = first_.load(std::memory_order_acquire); node;
         node = node->next.load(std::memory_order_acquire))
      if (test(*node->made)) return &node->made;
    return nullptr;
  }

  void add(std::shared_ptr<Specialization> made) {
    Node& node = nodes_.emplace_front();
    node.made = std::move(made);
    std::exchange(end_, &node.next)->store(&node, std::memory_order_release);
  }

  /// They stay alive, as one of them may still be running.
  void forget() {
    first_ = nullptr;
    end_ = &first_;
  }

private:
  struct Node {
    std::shared_ptr<Specialization> made;
    std::atomic<const Node*> next = nullptr;
  };

  std::forward_list<Node> nodes_;
  std::atomic<const Node*> first_ = nullptr;
  std::atomic<const Node*>* end_ = &first_;
};

struct State {
  nb::object function;
  /// Of the named parameters: positional ones, then keyword-only ones.
  std::vector<nb::object> names;
  std::vector<nb::object> defaults;
  size_t positional = 0;
  size_t positional_only = 0;
  bool has_star_args = false;
  bool releases_gil = false;
  Specializations specializations;
  /// One for each of them.
  std::vector<Claims> claims;
};

struct Dispatcher {
  PyObject base;
  vectorcallfunc vectorcall;
  State* state;
};

PyTypeObject* dispatcher_class = nullptr;

State& state_of(nb::handle self) {
  State* state = is_dispatcher(self) ? reinterpret_cast<Dispatcher*>(self.ptr())->state : nullptr;
  if (!state) throw nb::type_error("expected an initialised Dispatcher");
  return *state;
}

size_t find_parameter(const State& state, PyObject* keyword) {
  const auto first = state.names.begin() + static_cast<ptrdiff_t>(state.positional_only);
  auto found = std::find_if(first, state.names.end(), [&](const nb::object& name) { return name.ptr() == keyword; });
  if (found == state.names.end())
    found = std::find_if(first, found, [&](const nb::object& name) { return name.equal(nb::handle(keyword)); });
  return found - state.names.begin();
}

bool bind(const State& state, PyObject* const* arguments, size_t count, PyObject* keywords, PyObject** bound) {
  if (count > state.positional && !state.has_star_args) return false;
  std::fill(std::copy_n(arguments, std::min(count, state.positional), bound), bound + state.names.size(), nullptr);
  for (Py_ssize_t k = 0; keywords && k < PyTuple_GET_SIZE(keywords); ++k) {
    const size_t index = find_parameter(state, PyTuple_GET_ITEM(keywords, k));
    if (index == state.names.size() || bound[index]) return false;
    bound[index] = arguments[count + k];
  }
  for (size_t k = 0; k < state.names.size(); ++k) {
    if (!bound[k]) bound[k] = state.defaults[k].ptr();
    if (!bound[k]) return false;
  }
  return true;
}

std::vector<Type> argument_types(const State& state, std::span<PyObject* const> arguments) {
  std::vector<Type> types;
  for (PyObject* argument : arguments) try {
      types.push_back(type_of(argument, Role::argument));
    } catch (const UnsupportedValue& error) {
      const nb::object code = state.function.attr("__code__");
      const auto source = std::make_shared<runtime::SourceFunction>(
          runtime::SourceFunction{text_of(code.attr("co_filename")), text_of(code.attr("co_name"))});
      throw frontend::CompileError(
          cat("the argument '", text_of(code.attr("co_varnames")[types.size()]), "' is ", error.what()),
          {error.advice, {{source, {.line = nb::cast<int32_t>(code.attr("co_firstlineno"))}}}});
    }
  return types;
}

/// Falls back on compiling the values of some arguments in.
std::shared_ptr<Specialization> specialize_for(nb::handle self, std::span<PyObject* const> arguments) {
  const std::vector<Type> types = argument_types(state_of(self), arguments);
  try {
    return specialize(self, types);
  } catch (const frontend::CompileError&) {
    if (!read_signatures(self.attr("_declared")).empty()) throw;
    return specialize(self, find_literal_parameters(arguments, types, [&](const std::vector<Type>& parameters) {
                        const Specialization trial(self, parameters);
                      }));
  }
}

/// The position of an int that is too large for compiled code, where every signature has a float or a complex number.
std::optional<size_t> long_int_for_float(nb::handle self, std::span<PyObject* const> arguments) {
  for (size_t k = 0; k < arguments.size(); ++k) {
    int overflow = 0;
    if (PyLong_CheckExact(arguments[k])) PyLong_AsLongLongAndOverflow(arguments[k], &overflow);
    if (overflow == 0) continue;
    const std::vector<frontend::Signature> declared = read_signatures(self.attr("_declared"));
    auto takes_float = [k](const frontend::Signature& each) {
      return k < each.parameters.size() && is_number(each.parameters[k]) && !is_integral(each.parameters[k]);
    };
    if (!declared.empty() && std::ranges::all_of(declared, takes_float)) return k;
  }
  return {};
}

PyObject* run(PyObject* self, const State& state, std::span<PyObject* const> arguments) {
  PyObject* returned = nullptr;
  if (state.specializations.find(
          [&](Specialization& each) { return each.try_call(arguments.data(), state.releases_gil, returned); }))
    return returned;
  if (const std::optional<size_t> position = long_int_for_float(self, arguments)) {
    const nb::object real = own(PyNumber_Float(arguments[*position]));
    std::vector<PyObject*> converted(arguments.begin(), arguments.end());
    converted[*position] = real.ptr();
    return run(self, state, converted);
  }
  return specialize_for(self, arguments)->call(arguments.data(), state.releases_gil);
}

/// Whether `sys.setprofile` or cProfile is at work. Python 3.12 has no cheap way to ask about the latter.
bool is_profiled() {
#if PY_VERSION_HEX >= 0x030D0000
  constexpr uint8_t event = PY_MONITORING_EVENT_PY_START;
  constexpr int profiler_tool = 2;
  PyMonitoringState listeners{};
  uint64_t version = 0;
  PyMonitoring_EnterScope(&listeners, &version, &event, 1);
  if ((listeners.active & (1 << profiler_tool)) != 0) return true;
#endif
  return PyThreadState_Get()->c_profilefunc != nullptr;
}

/// Profilers see only Python's frames, so they get one that stands for the function.
[[gnu::cold]] PyObject* run_in_frame(nb::handle self, std::span<PyObject* const> arguments) {
  nb::list bound;
  for (PyObject* argument : arguments) bound.append(nb::handle(argument));
  return self.attr("_profiled_frame")(self, bound).release().ptr();
}

PyObject* dispatch(PyObject* self, const State& state, std::span<PyObject* const> arguments) {
  return is_profiled() ? run_in_frame(self, arguments) : run(self, state, arguments);
}

PyObject* vectorcall(PyObject* self, PyObject* const* arguments, size_t flagged_count, PyObject* keywords) try {
  const State* ready = reinterpret_cast<Dispatcher*>(self)->state;
  const State& state = ready ? *ready : state_of(self);
  const size_t count = PyVectorcall_NARGS(flagged_count);
  if (!keywords && count == state.positional && count == state.names.size() && !state.has_star_args)
    return dispatch(self, state, {arguments, count});
  auto** bound = static_cast<PyObject**>(alloca(sizeof(PyObject*) * (state.names.size() + 1)));
  if (!bind(state, arguments, count, keywords, bound))
    return PyObject_Vectorcall(nb::handle(self).attr("_call_unbound").ptr(), arguments, count, keywords);
  nb::object rest;
  if (state.has_star_args) {
    rest = own(PyTuple_New(static_cast<Py_ssize_t>(count - std::min(count, state.positional))));
    for (size_t k = state.positional; k < count; ++k)
      PyTuple_SET_ITEM(rest.ptr(), k - state.positional, Py_NewRef(arguments[k]));
    bound[state.names.size()] = rest.ptr();
  }
  return dispatch(self, state, {bound, state.names.size() + state.has_star_args});
} catch (...) {
  raise_current_exception();
  return nullptr;
}

void initialise(nb::handle self, nb::handle function, bool releases_gil) {
  if (!is_dispatcher(self) || !PyFunction_Check(function.ptr()) || reinterpret_cast<Dispatcher*>(self.ptr())->state)
    throw nb::type_error("expected a new Dispatcher and a Python function");
  load_numpy();
  const auto* code = reinterpret_cast<PyCodeObject*>(PyFunction_GET_CODE(function.ptr()));
  auto state = std::unique_ptr<State>(new State{.function = nb::borrow(function),
                                                .defaults = default_values(function),
                                                .positional = static_cast<size_t>(code->co_argcount),
                                                .positional_only = static_cast<size_t>(code->co_posonlyargcount),
                                                .has_star_args = (code->co_flags & CO_VARARGS) != 0,
                                                .releases_gil = releases_gil});
  const nb::object names = function.attr("__code__").attr("co_varnames");
  for (size_t k = 0; k < state->defaults.size(); ++k) state->names.emplace_back(names[k]);
  reinterpret_cast<Dispatcher*>(self.ptr())->state = state.release();
}

PyObject* make(PyTypeObject* type, PyObject* /*arguments*/, PyObject* /*keywords*/) {
  // Before 3.12, a class that is defined in Python does not inherit the flag.
  if (PY_VERSION_HEX < 0x030C0000 && type->tp_call == PyVectorcall_Call) type->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
  PyObject* self = type->tp_alloc(type, 0);
  if (self) reinterpret_cast<Dispatcher*>(self)->vectorcall = vectorcall;
  return self;
}

int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  if (const State* state = reinterpret_cast<Dispatcher*>(self)->state) {
    Py_VISIT(state->function.ptr());
    for (const nb::object& value : state->defaults) Py_VISIT(value.ptr());
    for (const Claims& claims : state->claims)
      if (const int stop = claims.traverse(visit, arg)) return stop;
  }
  return 0;
}

int clear(PyObject* self) {
  delete std::exchange(reinterpret_cast<Dispatcher*>(self)->state, nullptr);
  return 0;
}

void destroy(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  clear(self);
  type->tp_free(self);
  Py_DECREF(type);
}

PyObject* bind_to_instance(PyObject* self, PyObject* instance, PyObject* /*owner*/) {
  return instance && instance != Py_None ? PyMethod_New(self, instance) : Py_NewRef(self);
}

template <class Work>
auto translating(Work work) {
  return [work](nb::handle self, std::vector<Type> types) {
    try {
      return work(*specialize(self, std::move(types)));
    } catch (...) {
      raise_current_exception();
      throw nb::python_error();
    }
  };
}

} // namespace

std::shared_ptr<Specialization> specialize(nb::handle self, std::vector<Type> types) {
  const Exclusive exclusive{};
  State& state = state_of(self);
  if (types.size() != state.names.size() + state.has_star_args)
    throw nb::type_error(cat("the signature has ", types.size(), " parameter(s), but the function has ",
                             state.names.size() + state.has_star_args)
                             .c_str());
  auto find = [&](const std::vector<Type>& wanted) {
    const auto* found =
        state.specializations.find([&](const Specialization& each) { return each.parameters == wanted; });
    return found ? *found : nullptr;
  };
  if (auto known = find(types)) return known;
  const std::vector<frontend::Signature> declared = read_signatures(self.attr("_declared"));
  const frontend::Signature* signature = best_signature(declared, types);
  // A declared function type stands for every function, so that one compilation serves them all.
  for (size_t k = 0; signature && k < types.size(); ++k)
    if (frontend::function_pointer_family().has(signature->parameters[k])) types[k] = signature->parameters[k];
  if (auto known = find(types)) return known;
  if (!declared.empty() && !signature)
    throw nb::type_error(cat("No matching definition for argument type(s) ",
                             join(types, ", ", [](const Type& type) { return describe(type); }))
                             .c_str());
  std::shared_ptr<Specialization> made;
  try {
    made = std::make_shared<Specialization>(self, types);
  } catch (const frontend::CompileError&) {
    if (!load_extensions()) throw;
    return specialize(self, std::move(types));
  }
  Claims claims;
  claims.add(made);
  // Another thread may have run while Python code did.
  if (auto known = find(made->parameters)) return known;
  state.claims.push_back(std::move(claims));
  state.specializations.add(made);
  return made;
}

bool is_dispatcher(nb::handle object) { return PyObject_TypeCheck(object.ptr(), dispatcher_class); }

std::vector<nb::object> default_values(nb::handle function) {
  const auto* code = reinterpret_cast<PyCodeObject*>(PyFunction_GET_CODE(function.ptr()));
  std::vector<nb::object> values(code->co_argcount + code->co_kwonlyargcount);
  if (PyObject* positional = PyFunction_GET_DEFAULTS(function.ptr()))
    for (Py_ssize_t k = 1; k <= std::min<Py_ssize_t>(PyTuple_GET_SIZE(positional), code->co_argcount); ++k)
      values[code->co_argcount - k] = nb::borrow(PyTuple_GET_ITEM(positional, PyTuple_GET_SIZE(positional) - k));
  if (PyObject* named = PyFunction_GET_KW_DEFAULTS(function.ptr()))
    for (size_t k = code->co_argcount; k < values.size(); ++k)
      values[k] = nb::borrow(PyDict_GetItem(named, nb::object(function.attr("__code__").attr("co_varnames")[k]).ptr()));
  return values;
}

void bind_dispatcher(nb::module_& module) {
  static PyMemberDef members[] = {{"__vectorcalloffset__", T_PYSSIZET, offsetof(Dispatcher, vectorcall), READONLY}, {}};
  static PyType_Slot slots[] = {{Py_tp_new, reinterpret_cast<void*>(make)},
                                {Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
                                {Py_tp_traverse, reinterpret_cast<void*>(traverse)},
                                {Py_tp_clear, reinterpret_cast<void*>(clear)},
                                {Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                                {Py_tp_descr_get, reinterpret_cast<void*>(bind_to_instance)},
                                {Py_tp_members, members},
                                {}};
  static PyType_Spec spec{"jitney._core.Dispatcher", sizeof(Dispatcher), 0,
                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL,
                          slots};
  const nb::object made = own(PyType_FromSpec(&spec));
  dispatcher_class = reinterpret_cast<PyTypeObject*>(made.inc_ref().ptr());
  module.attr("Dispatcher") = made;

  module.def("initialise_dispatcher", initialise);
  module.def("run_bound", [](nb::handle self, const nb::list& bound) {
    const State& state = state_of(self);
    if (bound.size() != state.names.size() + state.has_star_args) throw nb::type_error("expected every parameter");
    try {
      return own(run(self.ptr(), state, {PySequence_Fast_ITEMS(bound.ptr()), bound.size()}));
    } catch (...) {
      raise_current_exception();
      throw nb::python_error();
    }
  });
  module.def("forget_specializations", [](nb::handle self) {
    const Exclusive exclusive{};
    state_of(self).specializations.forget();
  });
  module.def("specializations", [](nb::handle self) {
    nb::list found;
    state_of(self).specializations.find([&](const Specialization& each) {
      found.append(nb::make_tuple(each.result, each.parameters));
      return false;
    });
    return found;
  });
  module.def("result_type", translating([](Specialization& made) { return made.result; }));
  module.def("parallel_notes", translating([](Specialization& made) {
               nb::list found;
               for (const auto& [place, obstacle] : made.program->parallel_notes())
                 found.append(
                     nb::make_tuple(string_of(place.function->name), place.position.line, string_of(obstacle)));
               return found;
             }));
  module.def("parallel_terms", translating([](Specialization& made) {
               nb::dict found;
               for (const auto& [place, terms] : made.program->parallel_terms())
                 found[nb::make_tuple(string_of(place.function->name), place.position.line)] = string_of(terms);
               return found;
             }));
  module.def("was_cached", translating([](Specialization& made) { return made.program->was_cached(); }));
  module.def("show_ir", translating([](Specialization& made) { return nb::gil_scoped_release(), made.program->ir(); }));
  module.def("show_llvm", translating([](Specialization& made) {
               return nb::gil_scoped_release(), made.program->show(jit::Output::llvm);
             }));
  module.def("show_assembly", translating([](Specialization& made) {
               return nb::gil_scoped_release(), made.program->show(jit::Output::assembly);
             }));
}

} // namespace jitney::python
