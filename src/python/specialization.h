#pragma once

#include "jit/program.h"
#include "python/values.h"

namespace jitney::python {

class Reflection;

/// A decorated function, compiled for one list of argument types.
class Specialization {
public:
  /// Runs the front end, which finds all of the user's errors. Machine code waits for the first call.
  Specialization(nb::handle dispatcher, std::vector<Type> parameters);

  std::vector<Type> parameters;
  Type result;
  /// Its generators may outlive it.
  std::shared_ptr<jit::Program> program;

  [[nodiscard]] const std::vector<Type>& accepted() const { return accepted_; }
  /// Calls it if the arguments have its types. The result is null, with the Python exception set, if it raised.
  bool try_call(PyObject* const* arguments, bool releases_gil, PyObject*& returned);
  PyObject* call(PyObject* const* arguments, bool releases_gil);

private:
  /// The parameters and results that need no look at their Type.
  enum class Shortcut : uint8_t { none, real, integer, array };

  static Shortcut shortcut_for(const Type& type);
  bool run(uint64_t* slots, bool releases_gil) const;
  bool try_plain_call(PyObject* const* arguments, PyObject*& returned);
  PyObject* call(PyObject* const* arguments, bool releases_gil, Reflection* reflection);

  /// What the arguments are unboxed as: containers may need wider items than they come with.
  std::vector<Type> accepted_;
  bool has_containers_ = false;
  /// For each parameter, if all have one.
  std::optional<std::vector<Shortcut>> shortcuts_;
  Shortcut result_shortcut_ = Shortcut::none;
  /// In a free-threaded CPython: an argument is an object that another thread could change under it.
  bool needs_exclusion_ = false;
  /// There too: it needs nothing of the interpreter that it does not ask for.
  bool detaches_ = false;
  std::atomic<jit::Program::Entry> entry_ = nullptr;
  size_t argument_slots_ = 0;
  /// Which of the arguments' slots hold references.
  std::vector<uint32_t> references_;
  /// Which hold Python ints that a signature declares as unsigned.
  std::vector<uint32_t> unsigned_;
};

/// The dispatcher's specialization for these types, made if need be.
std::shared_ptr<Specialization> specialize(nb::handle self, std::vector<Type> types);

} // namespace jitney::python
