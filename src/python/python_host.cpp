#include "python/python_host.h"

#include "frontend/limits.h"
#include "python/code_object.h"
#include "python/dispatcher.h"
#include "python/values.h"
#include "support/hash.h"
#include "support/text.h"

#include <nanobind/stl/optional.h>

namespace jitney::python {
namespace {

using frontend::Frozen;
using frontend::HostError;

/// Runs code that the user wrote or chose, and blames them for an ordinary exception.
template <class Work>
auto blaming_the_user(const Work& work) {
  try {
    return work();
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    const bool is_ours = error.matches(import_name("jitney.core.errors.NumbaError"));
    throw HostError(cat(is_ours ? "" : text_of(error.type().attr("__name__")) + ": ", text_of(nb::str(error.value()))));
  } catch (const UnsupportedValue& error) {
    throw HostError(cat("cannot use ", error.what(), ". ", error.advice));
  }
}

frontend::Options read_options(nb::handle given) {
  frontend::Options options{.fast_math = nb::cast<uint16_t>(given.attr("fast_math")),
                            .numpy_errors = nb::cast<bool>(given.attr("numpy_errors")),
                            .check_bounds = nb::cast<bool>(given.attr("check_bounds")),
                            .parallel = nb::cast<bool>(given.attr("parallel")),
                            .debug = nb::cast<bool>(given.attr("debug")),
                            .inlining = static_cast<frontend::Options::Inline>(nb::cast<int>(given.attr("inlining")))};
  for (auto [name, type] : nb::cast<nb::dict>(given.attr("locals")))
    options.locals.emplace_back(text_of(name), nb::cast<Type>(type));
  return options;
}

bool is_in_library(const std::string& filename) {
  static const std::string folder = [] {
    const std::string package = text_of(import_name("jitney.__file__"));
    return package.substr(0, package.rfind('/')) + "/lib/";
  }();
  return filename.starts_with(folder);
}

void check_size(const bytecode::Code& code) {
  using namespace frontend;
  if (code.bytes.size() > max_bytecode_size)
    throw LimitExceeded(cat(code.name, "() has more than ", max_bytecode_size >> 20, " MiB of bytecode"),
                        "Split it up.");
  if (code.variables.size() > max_variables)
    throw LimitExceeded(cat(code.name, "() has more than ", max_variables, " variables"), "Split it up.");
}

HostRef cell_content(nb::handle cell) { return hold(PyCell_GET(cell.ptr())); }

} // namespace

std::vector<frontend::Signature> read_signatures(nb::handle declared) {
  std::vector<frontend::Signature> signatures;
  for (nb::handle pair : declared) {
    frontend::Signature& signature = signatures.emplace_back();
    if (!pair[0].is_none()) signature.result = nb::cast<Type>(pair[0]);
    for (nb::handle parameter : nb::object(pair[1])) signature.parameters.push_back(nb::cast<Type>(parameter));
  }
  return signatures;
}

const Frozen& PythonHost::freeze(const HostRef& object) {
  if (const auto known = frozen_.find(object); known != frozen_.end()) return known->second;
  return frozen_[object] = blaming_the_user([&] {
           Frozen made{type_of(handle_of(object), python::Role::constant)};
           made.slots.resize(made.type->leaves.size());
           unbox(handle_of(object), made.type, made.slots.data(), python::Role::constant);
           made.storage = {nullptr, ReleaseLeaves{made.type, made.slots}};
           return made;
         });
}

const frontend::ParsedCode& PythonHost::code(const HostRef& code_object) {
  if (const auto known = codes_.find(code_object); known != codes_.end()) return known->second;
  frontend::ParsedCode parsed{.object = code_object, .code = read_code(handle_of(code_object))};
  check_size(parsed.code);
  try {
    parsed.graph = analyse_flow(parsed.code);
  } catch (const std::invalid_argument& error) {
    throw HostError(error.what());
  }
  for (nb::handle constant : nb::object(handle_of(code_object).attr("co_consts")))
    parsed.constants.push_back(hold(constant));
  parsed.source =
      std::make_shared<runtime::SourceFunction>(runtime::SourceFunction{parsed.code.filename, parsed.code.name});
  parsed.is_library = is_in_library(parsed.code.filename);
  return codes_[code_object] = std::move(parsed);
}

const frontend::HostFunction& PythonHost::function(const HostRef& callable) {
  if (const auto known = functions_.find(callable); known != functions_.end()) return known->second;
  frontend::HostFunction made;
  nb::object plain = nb::borrow(handle_of(callable));
  if (is_dispatcher(plain)) {
    if (const nb::object options = plain.attr("_options"); !options.is_none()) made.options = read_options(options);
    made.signatures = read_signatures(plain.attr("_declared"));
    plain = nb::getattr(plain, "_frozen", nb::object(plain.attr("py_func")));
  }
  made.object = hold(plain);
  made.code = &code(hold(PyFunction_GET_CODE(plain.ptr())));
  for (const nb::object& value : default_values(plain)) made.defaults.push_back(hold(value));
  if (const nb::handle cells = PyFunction_GET_CLOSURE(plain.ptr()))
    for (nb::handle cell : cells) made.closure.push_back(cell_content(cell));
  return functions_[callable] = std::move(made);
}

HostRef PythonHost::global(const HostRef& function, const std::string& name) {
  const nb::object key = string_of(name);
  const nb::object frozen = nb::getattr(handle_of(function), "frozen_globals", nb::handle());
  PyObject* found = frozen ? PyDict_GetItem(frozen.ptr(), key.ptr()) : nullptr;
  if (!found) found = PyDict_GetItem(PyFunction_GET_GLOBALS(handle_of(function).ptr()), key.ptr());
  return hold(found ? found : PyDict_GetItem(handle_of(function).attr("__builtins__").ptr(), key.ptr()));
}

HostRef PythonHost::attribute(const HostRef& object, const std::string& name) {
  HostRef& known = attributes_[{object, name}];
  if (!known) known = hold(nb::getattr(handle_of(object), string_of(name), nb::handle()));
  return known;
}

HostRef PythonHost::import(const std::string& dotted_name) { return hold(import_name(dotted_name)); }

HostRef PythonHost::evaluate(const HostRef& callee, std::span<const Frozen> arguments) {
  return blaming_the_user([&] {
    nb::list boxed;
    for (const Frozen& argument : arguments) boxed.append(box(argument.type, argument.slots.data()));
    return hold(handle_of(callee)(*boxed));
  });
}

HostRef PythonHost::class_of(const Type& type) { return hold(python::class_of(type)); }

nb::object PythonHost::candidates(Role role, const HostRef& callee, const std::string& name, const Type& owner) {
  return blaming_the_user([&] {
    if (role == Role::function)
      return import_name("jitney.core.overloads.for_function")(handle_of(callee), string_of(name));
    return import_name("jitney.core.overloads.for_member")(role == Role::method, owner, class_name(owner).c_str(),
                                                           string_of(name));
  });
}

bool PythonHost::has_overload(Role role, const Type& owner, const std::string& name) {
  return nb::len(candidates(role, {}, name, owner)) > 0;
}

HostRef PythonHost::overload(Role role, const HostRef& callee, const std::string& name,
                             std::span<const frontend::TypedArgument> arguments) {
  // Nothing can be registered for a user's function before the registry has been imported.
  if (callee && name.find('.') == std::string::npos &&
      !PyDict_GetItemString(PyImport_GetModuleDict(), "jitney.core.overloads"))
    return {};
  uint64_t key =
      mix(mix(static_cast<uint64_t>(role), reinterpret_cast<uintptr_t>(callee.get())), std::hash<std::string>{}(name));
  for (const auto& [keyword, type, literal] : arguments) {
    key = mix(mix(mix(key, type->hash), type->is_writable), std::hash<std::string>{}(keyword));
    if (literal) key = mix(key, *literal);
  }
  if (const auto known = overloads_.find(key); known != overloads_.end()) return known->second;
  const nb::object offered = candidates(role, callee, name, arguments.empty() ? Type{} : arguments[0].type);
  if (nb::len(offered) == 0) return overloads_[key] = {};
  nb::list described;
  for (const auto& [keyword, type, literal] : arguments) {
    described.append(nb::make_tuple(string_of(keyword), type, literal));
    overload_types_.push_back(type);
  }
  const nb::object chosen =
      blaming_the_user([&] { return import_name("jitney.core.overloads.choose")(offered, described); });
  // The body of a user's function that has overloads is for the interpreter alone.
  if (chosen.is_none() && role == Role::function && name.find('.') == std::string::npos)
    throw HostError(cat("no @overload of ", name, "() accepts (",
                        join(arguments, ", ", [](const auto& each) { return describe(each.type); }), ")"));
  return overloads_[key] = chosen.is_none() ? HostRef{} : hold(chosen);
}

} // namespace jitney::python
