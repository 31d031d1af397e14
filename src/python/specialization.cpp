#include "python/specialization.h"

#include "frontend/classes/instances.h"
#include "frontend/compiler.h"
#include "frontend/containers/container_types.h"
#include "frontend/functions/function_values.h"
#include "frontend/functions/generators.h"
#include "frontend/random/source.h"
#include "frontend/strings/string.h"
#include "python/arrays.h"
#include "python/containers/reflection.h"
#include "python/errors.h"
#include "python/exclusion.h"
#include "python/python_host.h"
#include "python/small_shapes.h"
#include "runtime/natives.h"
#include "support/text.h"

#include <algorithm>
#include <alloca.h>
#include <bit>

namespace jitney::python {
namespace {

/// Slots live on the stack.
constexpr size_t most_slots = 16384;
constexpr size_t plain_slots = 64;

/// Releases the arguments that have been unboxed. The call overwrites their slots, so it keeps a list of its own.
struct Arguments {
  runtime::Managed** references;
  size_t count = 0;

  ~Arguments() {
    while (count > 0) release_with_gil(references[--count]);
  }
};

bool is_unsigned(const Type& type) { return type->kind == frontend::Kind::integer && !type->is_signed; }

/// Whether it holds an object that compiled code works on in place, and whose parts must change together.
bool has_shared_state(const Type& type) {
  using namespace frontend;
  return (is_container(type) && is_typed(type)) || instance_family().has(type) || generator_object_family().has(type) ||
         generator_family().has(type) || bytearray_family().has(type) ||
         std::ranges::any_of(type->items, has_shared_state);
}

bool holds_function_value(const Type& type) {
  return frontend::function_pointer_family().has(type) || std::ranges::any_of(type->items, holds_function_value);
}

/// An extension's code, a C function or a function value may use the C API, unless the user has said `nogil`.
bool may_use_python(const ir::Module& module, const Type& parameters) {
  for (const ir::Function& function : module.functions)
    for (const ir::Block& block : function.blocks)
      for (ir::InstructionId id : block.instructions)
        if (const ir::Instruction& call = function.instruction(id);
            call.op == ir::Op::call_native && (call.effects() & ir::writes) && call.text != "yield" &&
            !runtime::Native::find(call.text))
          return true;
  return holds_function_value(parameters);
}

struct Result {
  const Type& type;
  const uint64_t* slots;

  ~Result() { release_leaves(type, slots); }
};

} // namespace

Specialization::Specialization(nb::handle dispatcher, std::vector<Type> given) : parameters(std::move(given)) {
  const Exclusive exclusive{};
  PythonHost host;
  frontend::Compiler compiler(host);
  const frontend::HostFunction& function = host.function(hold(dispatcher));
  const frontend::Options defaults;
  const frontend::Compiler::Specialization& compiled =
      compiler.specialize(function, function.options ? *function.options : defaults, parameters);
  result = compiled.result;
  accepted_ = compiled.accepted;
  has_containers_ = holds_container(result) || holds_container(frontend::types::tuple(accepted_));
  needs_exclusion_ = is_free_threaded && std::ranges::any_of(parameters, has_shared_state);
  detaches_ =
      is_free_threaded && !needs_exclusion_ && !may_use_python(compiler.module(), frontend::types::tuple(parameters));
  const frontend::Signature* declared = best_signature(function.signatures, parameters);
  for (size_t k = 0; k < parameters.size(); ++k) {
    if (declared && parameters[k] == frontend::types::python_int() && is_unsigned(declared->parameters[k]))
      unsigned_.push_back(argument_slots_);
    for (ir::Rep rep : parameters[k]->leaves) {
      if (rep == ir::Rep::ref) references_.push_back(argument_slots_);
      ++argument_slots_;
    }
  }
  const runtime::Location place{function.code->source, {.line = function.code->code.first_line}};
  if (result->is_transient)
    throw frontend::CompileError(cat("cannot return ", describe(result), " to Python"),
                                 {"Return numbers, arrays or tuples of them.", {place}});
  if (std::max(argument_slots_, result->leaves.size()) > most_slots)
    throw frontend::CompileError(cat("the arguments or the result have more than ", most_slots, " parts"),
                                 {"Use arrays.", {place}});
  std::vector<Shortcut> shortcuts(accepted_.size());
  std::ranges::transform(accepted_, shortcuts.begin(), shortcut_for);
  if (!has_containers_ && unsigned_.empty() && accepted_ == parameters &&
      std::ranges::count(shortcuts, Shortcut::none) == 0 &&
      std::max(argument_slots_, result->leaves.size()) <= plain_slots)
    shortcuts_ = std::move(shortcuts);
  result_shortcut_ = result == frontend::types::float64() ? Shortcut::real : shortcut_for(result);
  program = std::make_shared<jit::Program>(
      std::move(compiler.module()), nb::cast<bool>(nb::getattr(dispatcher.attr("_options"), "cache", nb::bool_(true))),
      compiler.marks_lines);
}

Specialization::Shortcut Specialization::shortcut_for(const Type& type) {
  if (type == frontend::types::python_float()) return Shortcut::real;
  if (type == frontend::types::python_int()) return Shortcut::integer;
  return type->kind == frontend::Kind::array && !type->items[0]->family ? Shortcut::array : Shortcut::none;
}

bool Specialization::try_call(PyObject* const* arguments, bool releases_gil, PyObject*& returned) {
  if (shortcuts_ && entry_ && !releases_gil && try_plain_call(arguments, returned)) return true;
  for (size_t k = 0; k < parameters.size(); ++k)
    if (!has_type(arguments[k], parameters[k])) return false;
  returned = call(arguments, releases_gil);
  return true;
}

/// Without a GIL, a thread that stayed attached would still hold up every other one at their next garbage collection.
bool Specialization::run(uint64_t* slots, bool releases_gil) const {
  const jit::Program::Entry entry = entry_.load(std::memory_order_acquire);
  return releases_gil || (is_free_threaded && detaches_) ? (nb::gil_scoped_release(), entry(slots)) : entry(slots);
}

/// Tests and unboxes Python's own numbers and plain arrays in one pass.
bool Specialization::try_plain_call(PyObject* const* arguments, PyObject*& returned) {
  uint64_t slots[plain_slots];
  runtime::Managed* lenders[plain_slots / 2];
  Arguments held{lenders};
  uint64_t* next = slots;
  for (size_t k = 0; Shortcut shortcut : *shortcuts_) {
    PyObject* argument = arguments[k];
    const TypeInfo& type = *parameters[k++];
    int overflow = 0;
    if (shortcut == Shortcut::real && PyFloat_CheckExact(argument)) {
      *next++ = std::bit_cast<uint64_t>(PyFloat_AS_DOUBLE(argument));
    } else if (shortcut == Shortcut::integer && PyLong_CheckExact(argument)) {
      *next++ = PyLong_AsLongLongAndOverflow(argument, &overflow);
      if (overflow != 0) return false;
    } else if (shortcut == Shortcut::array && is_plainly_array_of(argument, type)) {
      unbox_array(argument, type, next);
      lenders[held.count++] = reinterpret_cast<runtime::Managed*>(*next);
      next += type.leaves.size();
    } else {
      return false;
    }
  }
  if (!run(slots, false)) {
    raise_pending_error();
    returned = nullptr;
  } else if (result_shortcut_ == Shortcut::real) {
    returned = PyFloat_FromDouble(std::bit_cast<double>(slots[0]));
  } else if (result_shortcut_ == Shortcut::integer) {
    returned = PyLong_FromLongLong(static_cast<int64_t>(slots[0]));
  } else {
    const Result whole{result, slots};
    returned = box(result, slots).release().ptr();
  }
  return true;
}

PyObject* Specialization::call(PyObject* const* arguments, bool releases_gil) {
  std::optional<Exclusive> exclusive;
  if (is_free_threaded && needs_exclusion_) exclusive.emplace();
  if (!has_containers_) return call(arguments, releases_gil, nullptr);
  Reflection reflection;
  return call(arguments, releases_gil, &reflection);
}

PyObject* Specialization::call(PyObject* const* arguments, bool releases_gil, Reflection* reflection) {
  auto* slots =
      static_cast<uint64_t*>(alloca(sizeof(uint64_t) * (1 + std::max(argument_slots_, result->leaves.size()))));
  Arguments held{static_cast<runtime::Managed**>(alloca(sizeof(void*) * (1 + references_.size())))};
  size_t filled = 0;
  // It is out of scope while compiled code runs, which may call back into Python.
  std::optional<Reflection::Scope> scope;
  if (reflection) scope.emplace(reflection);
  for (const Type& type : accepted_) {
    unbox(*arguments++, type, slots + filled);
    filled += type->leaves.size();
    for (; held.count < references_.size() && references_[held.count] < filled; ++held.count)
      held.references[held.count] = reinterpret_cast<runtime::Managed*>(slots[references_[held.count]]);
  }
  scope.reset();
  for (uint32_t slot : unsigned_)
    if (const auto value = static_cast<long long>(slots[slot]); value < 0)
      return PyErr_Format(PyExc_OverflowError, "Python integer %lld out of bounds for an unsigned parameter", value);
  if (!entry_) [[unlikely]] {
    const std::vector<passes::KnownArgument> known = small_shapes(accepted_, slots);
    entry_ = [&] {
      const nb::gil_scoped_release released;
      if (!known.empty()) program->expect(known);
      return program->entry();
    }();
  }
  const bool succeeded = run(slots, releases_gil);
  if (reflection) scope.emplace(reflection);
  if (!succeeded) {
    raise_pending_error();
    if (!reflection) return nullptr;
    const nb::error_scope raised;
    reflection->write_back();
    return nullptr;
  }
  const Result returned{result, slots};
  if (reflection) reflection->write_back();
  return box(result, slots).release().ptr();
}

} // namespace jitney::python
