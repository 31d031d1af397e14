#pragma once

#include "frontend/emitter.h"
#include "ir/module.h"
#include "support/remark.h"

#include <list>

namespace jitney::frontend {

struct Callable;

/// Makes the IR of one function and of all that it calls.
class Compiler {
public:
  /// One function, for one list of argument types.
  struct Specialization {
    const HostFunction* function;
    const Options* options;
    std::vector<Type> parameters;
    /// In the module.
    uint32_t index;
    /// While it is being compiled: what its recursive calls are assumed to return.
    Type result = types::never();
    bool is_finished = false;
    bool is_recursive = false;
    /// The parameters, with their containers widened to hold what the function stores in them.
    std::vector<Type> accepted;
  };

  /// A named variable's type where it is assigned.
  struct Annotation {
    int32_t line;
    std::string name;
    Type type;
  };

  explicit Compiler(Host& host) : host_(host) {}

  /// `parameters` has a type for each parameter, a tuple for a starred one. Throws CompileError.
  const Specialization& specialize(const HostFunction& function, const Options& options, std::vector<Type> parameters,
                                   const runtime::Location& call_site = {});

  [[nodiscard]] Host& host() const { return host_; }
  ir::Module& module() { return module_; }
  [[nodiscard]] bool is_being_compiled(const HostFunction& function) const;
  /// The calls that led to the function being compiled, outermost first.
  [[nodiscard]] const std::vector<runtime::Location>& call_sites() const { return call_sites_; }
  /// Notes a call, and gives its rank among the distinct places that call the function.
  size_t rank_call(const HostFunction& function, uint64_t place);

  /// Whether each instruction gets a site, which tells its place in the source. The first function's `debug` sets it.
  bool marks_lines = false;

  struct Notes {
    /// Those of the first function.
    std::vector<Annotation> annotations;
    std::vector<Remark> remarks;
  };

  /// Null unless the compilation is being explained.
  Notes* notes = nullptr;

private:
  /// Returns whether the attempt stands.
  bool attempt(Specialization& specialization, Lessons& lessons);

  Host& host_;
  ir::Module module_;
  std::list<Specialization> specializations_;
  std::vector<runtime::Location> call_sites_;
  std::unordered_map<const HostFunction*, std::vector<uint64_t>> calls_;
};

} // namespace jitney::frontend
