#pragma once

#include "runtime/memory.h"
#include "support/host_ref.h"
#include "support/position.h"

#include <memory>
#include <string>
#include <vector>

namespace jitney::runtime {

inline constexpr uint32_t no_location = UINT32_MAX;

struct SourceFunction {
  std::string filename;
  std::string name;
};

struct Location {
  std::shared_ptr<const SourceFunction> function;
  Position position;
  /// The call that this code was inlined at, or `no_location`.
  uint32_t caller = no_location;
};

/// Which exception to raise. With neither name nor class, one is already pending and only passes through.
struct Failure {
  /// The name of a built-in exception.
  std::string name;
  /// Unless `exception_class` is set, `{0}` and `{1}` stand for the values that the failed check carries.
  std::string message;
  HostRef exception_class;
  /// CPython would have gone on, as with an int past 64 bits. No handler in compiled code may see such an error: it
  /// would turn it into a wrong answer.
  bool is_limit = false;
};

/// A place in compiled code that can raise. Machine code holds only its index, so errors cost it no text.
struct Site {
  Failure failure;
  uint32_t location = no_location;
};

struct SiteTable : std::enable_shared_from_this<SiteTable> {
  std::vector<Location> locations;
  std::vector<Site> sites = {Site{}};
};

/// An exception in flight, or one that a handler holds.
struct Error : ManagedObject<Error> {
  struct Frame {
    std::shared_ptr<const SiteTable> table;
    uint32_t location;
    /// How many times in a row; recursion would otherwise make a traceback of a million frames.
    uint32_t repeats;
  };

  Failure failure;
  /// The Python exception, if one exists yet. It then stands in for `failure`.
  HostRef exception;
  /// What was being handled when this was raised.
  Ref<Error> while_handling;
  /// Innermost first.
  std::vector<Frame> traceback;
};

/// Makes a built-in exception this thread's pending error.
void set_error(const char* name, std::string message);
void set_error(Ref<Error> error);
Ref<Error> take_error();

} // namespace jitney::runtime
