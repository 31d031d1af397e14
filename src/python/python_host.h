#pragma once

#include "frontend/host.h"
#include "python/objects.h"

#include <map>
#include <unordered_map>

namespace jitney::python {

/// Answers the questions of one compilation. It remembers each answer, so that all attempts see the same program.
class PythonHost : public frontend::Host {
public:
  const frontend::Frozen& freeze(const HostRef& object) override;
  const frontend::ParsedCode& code(const HostRef& code_object) override;
  const frontend::HostFunction& function(const HostRef& callable) override;
  HostRef global(const HostRef& function, const std::string& name) override;
  HostRef attribute(const HostRef& object, const std::string& name) override;
  HostRef import(const std::string& dotted_name) override;
  HostRef evaluate(const HostRef& callee, std::span<const frontend::Frozen> arguments) override;
  HostRef class_of(const frontend::Type& type) override;
  bool has_overload(Role role, const frontend::Type& owner, const std::string& name) override;
  HostRef overload(Role role, const HostRef& callee, const std::string& name,
                   std::span<const frontend::TypedArgument> arguments) override;

private:
  /// Keeps the object alive, so that its address stays its own.
  template <class Answer>
  using ByObject = std::unordered_map<HostRef, Answer>;

  nb::object candidates(Role role, const HostRef& callee, const std::string& name, const frontend::Type& owner);

  ByObject<frontend::Frozen> frozen_;
  ByObject<frontend::ParsedCode> codes_;
  ByObject<frontend::HostFunction> functions_;
  std::map<std::pair<HostRef, std::string>, HostRef> attributes_;
  std::unordered_map<uint64_t, HostRef> overloads_;
  /// Those that the keys of `overloads_` depend on.
  std::vector<frontend::Type> overload_types_;
};

/// From the (result, parameters) pairs that a dispatcher keeps.
std::vector<frontend::Signature> read_signatures(nb::handle declared);

} // namespace jitney::python
