#include "python/specialization.h"

#include "python/containers/reflection.h"
#include "python/errors.h"
#include "python/python_host.h"
#include "support/text.h"

#include <alloca.h>

namespace jitney::python {
namespace {

/// Slots live on the stack.
constexpr size_t most_slots = 16384;

/// Releases the arguments that have been unboxed. The call overwrites their slots, so it keeps a list of its own.
struct Arguments {
  runtime::Managed** references;
  size_t count = 0;

  ~Arguments() {
    while (count > 0) runtime::release(references[--count]);
  }
};

struct Result {
  const Type& type;
  const uint64_t* slots;

  ~Result() { release_leaves(type, slots); }
};

} // namespace

Specialization::Specialization(nb::handle dispatcher, std::vector<Type> given) : parameters(std::move(given)) {
  PythonHost host;
  frontend::Compiler compiler(host);
  const frontend::HostFunction& function = host.function(hold(dispatcher));
  const frontend::Options defaults;
  const frontend::Compiler::Specialization& compiled =
      compiler.specialize(function, function.options ? *function.options : defaults, parameters);
  result = compiled.result;
  accepted_ = compiled.accepted;
  has_containers_ = holds_container(result) || holds_container(frontend::types::tuple(accepted_));
  for (const Type& type : parameters)
    for (ir::Rep rep : type->leaves) {
      if (rep == ir::Rep::ref) references_.push_back(argument_slots_);
      ++argument_slots_;
    }
  const runtime::Location place{function.code->source, {.line = function.code->code.first_line}};
  if (result->is_transient)
    throw frontend::CompileError(cat("cannot return ", describe(result), " to Python"),
                                 {"Return numbers, arrays or tuples of them.", {place}});
  if (std::max(argument_slots_, result->leaves.size()) > most_slots)
    throw frontend::CompileError(cat("the arguments or the result have more than ", most_slots, " parts"),
                                 {"Use arrays.", {place}});
  annotations = std::move(compiler.annotations);
  program = std::make_shared<jit::Program>(
      std::move(compiler.module()), nb::cast<bool>(nb::getattr(dispatcher.attr("_options"), "cache", nb::bool_(true))));
}

PyObject* Specialization::call(PyObject* const* arguments, bool releases_gil) {
  if (!has_containers_) return call(arguments, releases_gil, nullptr);
  Reflection reflection;
  return call(arguments, releases_gil, &reflection);
}

PyObject* Specialization::call(PyObject* const* arguments, bool releases_gil, Reflection* reflection) {
  if (!entry_) [[unlikely]] {
    const jit::Program::Entry made = (nb::gil_scoped_release(), program->entry());
    entry_ = made;
  }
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
  const bool succeeded = releases_gil ? (nb::gil_scoped_release(), entry_(slots)) : entry_(slots);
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
