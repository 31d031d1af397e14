#include "jit/program.h"

#include "codegen/codegen.h"
#include "ir/text.h"
#include "passes/passes.h"
#include "runtime/natives.h"
#include "runtime/vector_math.h"
#include "support/text.h"

#include <dlfcn.h>

namespace jitney::jit {
namespace {

bool run_deferred(Program* program, int64_t function, uint64_t* slots) {
  Program::Entry entry = nullptr;
  try {
    entry = program->entry(function);
  } catch (const std::exception& error) {
    runtime::set_error("SystemError", cat("Jitney could not compile the checked copy of a loop: ", error.what()));
    return false;
  }
  return entry(slots);
}
JITNEY_NATIVE(run_deferred);

} // namespace

Program::Entry Program::find(uint32_t function) const {
  for (const Unit* unit = newest_.load(std::memory_order_acquire); unit; unit = unit->next)
    if (unit->function == function) return reinterpret_cast<Entry>(unit->code.entry());
  return nullptr;
}

Program::Entry Program::entry(uint32_t function) {
  if (Entry ready = find(function)) return ready;
  const std::scoped_lock lock(mutex_);
  if (Entry ready = find(function)) return ready;
  optimise(function);
  const std::string object = compile(module_, function, Output::object);
  units_.emplace_back(
      new Unit{function, LoadedCode(object, [&](std::string_view symbol) { return resolve(symbol); }), newest_});
  newest_.store(units_.back().get(), std::memory_order_release);
  return find(function);
}

void Program::optimise(uint32_t root) {
  for (uint32_t index : codegen::compiled_together(module_, root)) {
    optimised_.resize(module_.functions.size());
    if (!optimised_[index]) passes::optimise(module_, module_.functions[index], machine());
    optimised_[index] = true;
  }
}

std::string Program::ir() {
  const std::scoped_lock lock(mutex_);
  optimise(0);
  return join(codegen::compiled_together(module_, 0), "\n",
              [&](uint32_t index) { return print(module_.functions[index]); });
}

std::string Program::show(Output output) {
  const std::scoped_lock lock(mutex_);
  optimise(0);
  return compile(module_, 0, output);
}

const void* Program::resolve(std::string_view symbol) {
  if (symbol == codegen::sites_symbol) return module_.sites.get();
  if (symbol == codegen::program_symbol) return this;
  if (symbol.starts_with(codegen::constant_prefix))
    return module_.constants[std::stoul(std::string(symbol.substr(codegen::constant_prefix.size())))].get();
  const void* native = runtime::Native::find(symbol);
  if (!native) native = runtime::find_vector_math(std::string(symbol));
  return native ? native : dlsym(RTLD_DEFAULT, std::string(symbol).c_str());
}

} // namespace jitney::jit
