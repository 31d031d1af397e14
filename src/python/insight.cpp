// What `explain` and `jitney info` show.

#include "frontend/compiler.h"
#include "jit/program.h"
#include "python/errors.h"
#include "python/python_host.h"
#include "python/specialization.h"
#include "python/submodules.h"
#include "python/values.h"
#include "runtime/vector_math.h"

#include <nanobind/stl/vector.h>

namespace jitney::python {
namespace {

/// Compiles the function once more, short of machine code. Gives the result's type; the line, name and type of each
/// assignment; and the file, function, line, outcome and detail of each remark.
nb::tuple explain(nb::handle dispatcher, const std::vector<Type>& parameters) try {
  PythonHost host;
  frontend::Compiler::Notes notes;
  frontend::Compiler compiler(host);
  compiler.notes = &notes;
  const frontend::HostFunction& function = host.function(hold(dispatcher));
  const frontend::Options defaults;
  const Type result = compiler.specialize(function, function.options ? *function.options : defaults, parameters).result;
  const std::shared_ptr<const runtime::SiteTable> table = compiler.module().sites;
  jit::Program program(std::move(compiler.module()));
  const std::shared_ptr<Specialization> real = specialize(dispatcher, parameters);
  (nb::gil_scoped_release(), program.explain(real->program->expected(), notes.remarks));

  nb::list assignments;
  for (const auto& [line, name, type] : notes.annotations)
    assignments.append(nb::make_tuple(line, string_of(name), string_of(describe(type))));
  nb::list remarks;
  for (const auto& [site, outcome, detail] : notes.remarks)
    if (const uint32_t location = table->sites[site].location; location != runtime::no_location) {
      const runtime::Location& place = table->locations[location];
      remarks.append(nb::make_tuple(string_of(place.function->filename), string_of(place.function->name),
                                    place.position.line, string_of(outcome), string_of(detail)));
    }
  return nb::make_tuple(string_of(describe(result)), assignments, remarks);
} catch (...) {
  raise_current_exception();
  throw nb::python_error();
}

void fill(nb::module_& module) {
  module.def("explain", explain);
  module.def("machine", [] {
    return nb::make_tuple(string_of(jit::processor_description()), jit::machine().vector_bytes, jit::llvm_version(),
                          runtime::vector_math_limit("exp", false, jit::machine().vector_bytes).has_value());
  });
}

const LazySubmodule submodule("insight", fill);

} // namespace
} // namespace jitney::python
