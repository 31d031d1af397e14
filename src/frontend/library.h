#pragma once

#include "frontend/calls.h"

#include <functional>
#include <string_view>

namespace jitney::frontend {

/// A value for each parameter; absent for an optional one that the call leaves out.
using Args = std::span<const Value>;

/// Emits an operation and gives its result. An absent result says that it does not apply to these types, and must come
/// before anything is emitted.
using Implementation = std::function<Value(Emitter&, Args)>;

class Builtin {
public:
  Builtin(std::string name, const char* parameters, Implementation implementation, bool keeps_optionals)
      : name_(std::move(name)), parameters_(parameters), implementation_(std::move(implementation)),
        keeps_optionals_(keeps_optionals) {}

  /// Tries this implementation, then the others of the same name.
  Value operator()(Emitter& e, const Arguments& arguments) const;

  std::unique_ptr<Builtin> alternative;

private:
  std::string name_;
  const char* parameters_;
  Implementation implementation_;
  bool keeps_optionals_;
};

/// The part of the library that is written in C++: what the passes must see through.
///
/// A function has its module's name before its own: "numpy.zeros". A method has the `class_name` of its type:
/// "ndarray.copy", "tuple.__getitem__". Parameters are written as in Python, with nothing after the `=` of an optional
/// one: "shape, dtype=, *, order=" or "self, *args". Optionals are unwrapped before the call.
class Library {
public:
  void add(std::string name, const char* parameters, Implementation implementation);
  /// For those that accept None.
  void add_keeping_optionals(std::string name, const char* parameters, Implementation implementation);
  /// Like "ndarray.shape".
  void add_attribute(const std::string& name, const std::function<Value(Emitter&, const Value&)>& getter);
};

/// Declares a part of the library, which is filled in before the first compilation. Define one at namespace scope.
class LibraryPart {
public:
  explicit LibraryPart(void (*fill)(Library&)) noexcept;

  void (*const fill)(Library&);
  const LibraryPart* const next;
};

/// Both are null for an unknown name.
const Builtin* find_builtin(const std::string& name);
const Builtin* find_attribute(const std::string& name);

} // namespace jitney::frontend
