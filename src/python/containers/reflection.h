#pragma once

#include "python/containers/contents.h"

#include <unordered_map>

namespace jitney::python {

/// Pairs the plain lists, dicts and sets of one call with their native copies. An object that occurs twice has one
/// copy, a copy is boxed as its object, and changes are written back.
class Reflection {
public:
  /// Makes boxing and unboxing on this thread use a reflection, or none, for a scope.
  class Scope {
  public:
    explicit Scope(Reflection* reflection);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

  private:
    Reflection* outer_;
  };

  /// Null outside any scope.
  static Reflection* active();

  /// Null if it has none yet. Raises TypeError if it has one of another type.
  [[nodiscard]] Native copy_of(nb::handle object, const Type& type) const;
  /// Null if it has none yet.
  [[nodiscard]] nb::object object_of(const Native& native) const;

  void add_argument(nb::handle object, const Type& type, const Native& native);
  void add_result(nb::handle object, const Native& native);

  void write_back() const;

private:
  struct Argument {
    nb::object object;
    Type type;
    Native native;
    /// A list of the items that it had at first.
    Native snapshot;
  };

  static void write_back(const Argument& argument);

  std::vector<Argument> arguments_;
  std::unordered_map<const PyObject*, size_t> positions_;
  std::unordered_map<const runtime::Managed*, nb::object> objects_;
};

} // namespace jitney::python
