#pragma once

#include "toolkit/object_file.h"
#include "toolkit/target_machine.h"

#include <map>

namespace llvm::orc {
class JITDylib;
}

namespace jitney::toolkit {

class OrcSession;

/// An ORC session that links in this process. Its libraries keep it alive, and any thread may use them.
std::shared_ptr<OrcSession> create_orc_session();

/// A unit of linking with a namespace of its own. Destroying it runs its destructors and frees its code.
/// Fill it from one thread, then call `seal`.
class OrcLibrary {
public:
  OrcLibrary(std::shared_ptr<OrcSession> session, const std::string& name);
  ~OrcLibrary();

  /// Takes the lists of constructors and destructors out of the module.
  void add_module(Module& module, TargetMachine& machine);
  void add_object(const ObjectFile& object);
  void define(const std::string& name, uintptr_t address);
  /// Lets this library use the symbols of another, which it then keeps alive.
  void depend_on(std::shared_ptr<OrcLibrary> library);
  void depend_on_process();

  /// Ends the filling, after which symbols can be looked up.
  void seal();
  /// Links and runs the constructors, and makes the destructors due.
  void run_constructors();
  /// Links what the symbol needs. Throws `Error` if that fails or there is no such symbol.
  uintptr_t lookup(const std::string& name);

private:
  /// The symbol of each constructor or destructor, by priority.
  using Procedures = std::multimap<uint64_t, std::string>;

  std::shared_ptr<OrcSession> session_;
  std::vector<std::shared_ptr<OrcLibrary>> dependencies_;
  llvm::orc::JITDylib& dylib_;
  bool uses_process_ = false;
  Procedures constructors_, destructors_;
  std::vector<void (*)()> due_destructors_;
};

} // namespace jitney::toolkit
