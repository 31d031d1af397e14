#include "python/cuda/compiled_kernel.h"

#include "frontend/compiler.h"
#include "passes/cuda/pipeline.h"
#include "python/arrays.h"
#include "python/cuda/kernel_host.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::python::cuda {
namespace {

using frontend::Kind;

/// Every device takes 4 KiB of parameters.
constexpr size_t most_slots = 512;

/// Whether its leaves mean the same on a device, once its arrays are there.
bool can_be_passed(const Type& type) {
  if (type->kind == Kind::tuple) return std::ranges::all_of(type->items, can_be_passed);
  return type->kind == Kind::array || std::ranges::all_of(type->leaves, [](ir::Rep rep) { return rep < ir::Rep::ptr; });
}

jit::cuda::Target target_for(int capability) {
  return {capability, nb::cast<nb::bytes>(import_name("jitney.cuda._libdevice.find")()).c_str()};
}

} // namespace

CompiledKernel::CompiledKernel(nb::handle function, std::vector<Type> given)
    : parameters(std::move(given)), unit_{.symbol = text_of(function.attr("_symbol")),
                                          .is_kernel = !nb::cast<bool>(function.attr("is_device")),
                                          .most_registers = nb::cast<unsigned>(function.attr("_limits")[0]),
                                          .most_threads = nb::cast<unsigned>(function.attr("_limits")[1]),
                                          .least_blocks = nb::cast<unsigned>(function.attr("_limits")[2])},
      uses_cache_(nb::cast<bool>(function.attr("_in_kernels").attr("_options").attr("cache"))) {
  load_numpy();
  KernelHost host;
  frontend::Compiler compiler(host);
  const frontend::HostFunction& source = host.function(hold(function.attr("_in_kernels")));
  const bytecode::Code& code = source.code->code;
  auto refuse = [&](const std::string& problem, const char* advice) {
    throw frontend::CompileError(problem, {advice, {{source.code->source, {.line = code.first_line}}}});
  };
  if (const size_t count = code.positional_count + code.keyword_only_count + code.has_star_args;
      parameters.size() != count)
    throw nb::type_error(
        cat("the signature has ", parameters.size(), " parameter(s), but the function has ", count).c_str());
  for (const Type& type : parameters) {
    if (!can_be_passed(type))
      refuse(cat("a kernel cannot take ", describe(type)), "Pass numbers, arrays or tuples of them.");
    host.note_records(type);
    slot_count += type->leaves.size() - std::ranges::count(type->leaves, ir::Rep::ref);
  }
  if (slot_count > most_slots)
    refuse(cat("a kernel's arguments have more than ", most_slots - 2, " parts"), "Use arrays.");

  result = compiler.specialize(source, *source.options, parameters).result;
  const bool returns_nothing = result->kind == Kind::none || result->kind == Kind::never;
  if (unit_.is_kernel && !returns_nothing)
    refuse(cat("a kernel cannot return ", describe(result)), "Store it in an array, or pass device=True.");
  if (!returns_nothing && !is_number(result))
    refuse(cat("a function with C's convention cannot return ", describe(result)), "Return one number.");

  // Legalising a function may add others.
  for (size_t k = 0; k < compiler.module().functions.size(); ++k) {
    passes::cuda::optimise(compiler.module(), compiler.module().functions[k]);
    legalise(compiler, host, compiler.module().functions[k], unit_.constants);
  }
  unit_.alignment = host.alignment;
  unit_.module = std::move(compiler.module());
}

jit::cuda::Ptx CompiledKernel::ptx(int capability) const {
  const jit::cuda::Target target = target_for(capability);
  const nb::gil_scoped_release released;
  return compile(unit_, target, uses_cache_);
}

std::string CompiledKernel::llvm(int capability) const {
  const jit::cuda::Target target = target_for(capability);
  const nb::gil_scoped_release released;
  return show_llvm(unit_, target);
}

const runtime::cuda::Function& CompiledKernel::loaded_in(runtime::cuda::Context& context) {
  std::call_once(devices_counted_, [&] { loaded_ = std::make_unique<Loaded[]>(runtime::cuda::driver().device_count); });
  std::atomic<const runtime::cuda::Function*>& known = loaded_[context.ordinal].function;
  if (known) return *known;
  if (!unit_.is_kernel) throw nb::type_error("a device function cannot be launched; call it from a kernel");
  const jit::cuda::Ptx code = ptx(context.capability);
  was_cached = code.was_cached;
  const nb::gil_scoped_release released;
  const auto* made = new runtime::cuda::Function(context, code.text, unit_.symbol, unit_.module.sites);
  if (const runtime::cuda::Function* absent = nullptr; !known.compare_exchange_strong(absent, made)) delete made;
  return *known;
}

} // namespace jitney::python::cuda
