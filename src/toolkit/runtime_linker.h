#pragma once

#include "toolkit/object_file.h"

namespace jitney::toolkit {

/// Links object files into this process, in one namespace, and frees their code when it is destroyed. This is the lower
/// half of LLVM's MCJIT, which ends the process over a symbol that it cannot find. Only one thread may use it at a
/// time.
class RuntimeLinker {
public:
  RuntimeLinker();
  ~RuntimeLinker();

  /// Gives a symbol an address, ahead of other objects' and the process's.
  void define(const std::string& name, uintptr_t address);
  void load(const ObjectFile& object);
  /// The symbols that the objects loaded since the last `finalize` use, and that no object or `define` supplies.
  [[nodiscard]] std::vector<std::string> external_symbols() const;
  /// Makes the loaded code ready to run. If a symbol cannot be found, throws `Error` and changes nothing.
  void finalize();
  /// Whether `define` or a loaded object gives other objects this symbol.
  [[nodiscard]] bool supplies(const std::string& name) const;
  /// 0 if no finalised object has such a symbol. With `internal`, one that is private to its object will do.
  [[nodiscard]] uintptr_t address(const std::string& name, bool internal) const;

  void run_constructors();
  void run_destructors();

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace jitney::toolkit
