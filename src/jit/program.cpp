#include "jit/program.h"

#include "codegen/codegen.h"
#include "ir/text.h"
#include "jit/object_cache.h"
#include "passes/passes.h"
#include "passes/remarks.h"
#include "runtime/natives.h"
#include "runtime/vector_math.h"
#include "support/stack.h"
#include "support/text.h"

#include <llvm/Support/DynamicLibrary.h>

#include <algorithm>
#include <dlfcn.h>
#include <pthread.h>
#include <shared_mutex>

namespace jitney::jit {
namespace {

/// The passes and LLVM recur along chains of values, which can be as long as the function.
constexpr size_t least_stack = size_t{512} << 10;
constexpr size_t stack_per_value = 512;

/// Each compilation shares this lock, and `fork` waits for them all: the child would inherit the locks that they hold,
/// but not their threads. None of them needs the GIL, which the forking thread has.
std::shared_mutex& compilations() {
  static std::shared_mutex mutex;
  return mutex;
}

// Only the thread that took a lock may release it, and the child's is another one.
[[maybe_unused]] const int fork_handlers = pthread_atfork(
    [] { compilations().lock(); }, [] { compilations().unlock(); }, [] { std::construct_at(&compilations()); });

void for_each_parallel_call(const ir::Function& function, FunctionRef<void(const ir::Instruction&)> visit) {
  for (const ir::Block& block : function.blocks)
    for (ir::InstructionId id : block.instructions)
      if (const ir::Instruction& call = function.instruction(id);
          call.op == ir::Op::call && (call.flags & ir::parallel))
        visit(call);
}

/// Null, with the error pending, if it fails.
Program::Entry compile_deferred(Program& program, int64_t function) {
  try {
    return program.entry(function);
  } catch (const std::exception& error) {
    runtime::set_error("jitney.core.errors.InternalError", error.what());
    return nullptr;
  }
}

bool run_deferred(Program* program, int64_t function, uint64_t* slots) {
  const Program::Entry entry = compile_deferred(*program, function);
  return entry && entry(slots);
}
JITNEY_NATIVE(run_deferred);

bool run_deferred_in_parallel(Program* program, int64_t function, uint64_t* slots, size_t slot_count, const char* plan,
                              bool is_light) {
  const Program::Entry entry = compile_deferred(*program, function);
  auto inspector = [&](runtime::Inspection detail) {
    return compile_deferred(*program, function + 1 + static_cast<int64_t>(detail));
  };
  return entry &&
         runtime::run_in_parallel({entry, {slots, slot_count}, plan, is_light, program->history(function), inspector});
}
JITNEY_NATIVE(run_deferred_in_parallel);

} // namespace

const Program::Unit* Program::find(uint32_t function) const {
  const Unit* unit = newest_.load(std::memory_order_acquire);
  while (unit && unit->function != function) unit = unit->next;
  return unit;
}

std::optional<bool> Program::was_cached() const {
  const Unit* unit = find(0);
  return unit ? std::optional(unit->was_cached) : std::nullopt;
}

void Program::exclusively(FunctionRef<void()> work) {
  const std::shared_lock no_fork(compilations());
  const std::scoped_lock lock(mutex_);
  size_t values = 0;
  for (const ir::Function& function : module_.functions) values = std::max(values, function.value_count());
  run_with_stack(least_stack + (values * stack_per_value), work);
}

void Program::load(uint32_t function) {
  optimise(function);
  const std::optional<CachedObject> entry =
      uses_cache_ ? std::make_optional<CachedObject>(module_, function) : std::nullopt;
  const std::optional<std::string> cached = entry ? entry->read() : std::nullopt;
  const std::string object = cached ? *cached : compile(module_, function, Output::object, has_lines_);
  if (entry && !cached) entry->write(object);
  units_.emplace_back(new Unit{function,
                               LoadedCode(object, has_lines_, [&](std::string_view symbol) { return resolve(symbol); }),
                               newest_, cached.has_value()});
  newest_.store(units_.back().get(), std::memory_order_release);
}

void Program::expect(std::span<const passes::KnownArgument> known) {
  exclusively([&] {
    if (!optimised_.empty() || !expected_.empty()) return;
    expected_.assign(known.begin(), known.end());
    passes::specialise(module_, known);
  });
}

Program::Entry Program::entry(uint32_t function) {
  if (const Unit* ready = find(function)) return reinterpret_cast<Entry>(ready->code.entry());
  exclusively([&] {
    if (!find(function)) load(function);
  });
  return reinterpret_cast<Entry>(find(function)->code.entry());
}

std::vector<std::pair<runtime::Location, std::string>> Program::parallel_notes() {
  std::vector<std::pair<runtime::Location, std::string>> notes;
  exclusively([&] {
    optimise(0);
    for (const auto& [site, obstacle] : module_.parallel_notes)
      if (const uint32_t place = module_.sites->sites[site].location; place != runtime::no_location)
        notes.emplace_back(module_.sites->locations[place], obstacle);
  });
  return notes;
}

std::vector<passes::KnownArgument> Program::expected() {
  std::vector<passes::KnownArgument> known;
  exclusively([&] { known = expected_; });
  return known;
}

void Program::explain(std::span<const passes::KnownArgument> known, std::vector<Remark>& remarks) {
  // The steps of generators, and then the bodies of parallel loops. Other deferred functions are seldom run.
  std::vector<uint32_t> roots;
  for (uint32_t index = 0; index < module_.functions.size(); ++index)
    if (index == 0 || module_.functions[index].is_deferred) roots.push_back(index);
  if (!known.empty()) expect(known);
  exclusively([&] {
    const passes::Listener listener(remarks);
    for (size_t next = 0; next < roots.size(); ++next) {
      optimise(roots[next]);
      for (uint32_t index : codegen::compiled_together(module_, roots[next]))
        for_each_parallel_call(module_.functions[index], [&](const ir::Instruction& call) {
          const runtime::LoopPlan plan = runtime::LoopPlan::parse(call.text);
          passes::remark(plan.site, "parallel", "on threads" + describe(plan, 0));
          if (std::ranges::count(roots, call.immediate) == 0) roots.push_back(call.immediate);
        });
    }
    for (const auto& [site, obstacle] : module_.parallel_notes)
      if (!obstacle.empty()) passes::remark(site, "not parallel", obstacle);
  });
}

void Program::optimise(uint32_t root) {
  // The passes may add callees.
  for (size_t count = 0; count != module_.functions.size();) {
    optimised_.resize(count = module_.functions.size());
    for (uint32_t index : codegen::compiled_together(module_, root)) {
      if (!optimised_[index]) passes::optimise(module_, module_.functions[index], machine());
      optimised_[index] = true;
    }
  }
}

std::string Program::ir() {
  std::string text;
  exclusively([&] {
    optimise(0);
    text = join(codegen::compiled_together(module_, 0), "\n",
                [&](uint32_t index) { return print(module_.functions[index]); });
  });
  return text;
}

std::string Program::show(Output output) {
  std::string text;
  exclusively([&] {
    optimise(0);
    text = compile(module_, 0, output, has_lines_);
  });
  return text;
}

std::vector<std::pair<runtime::Location, std::string>> Program::parallel_terms() {
  std::vector<std::pair<runtime::Location, std::string>> terms;
  exclusively([&] {
    for (size_t index = 0; index < optimised_.size(); ++index)
      if (optimised_[index] && !module_.functions[index].is_fallback)
        for_each_parallel_call(module_.functions[index], [&](const ir::Instruction& call) {
          const runtime::LoopPlan plan = runtime::LoopPlan::parse(call.text);
          const Unit* body = find(call.immediate);
          if (const uint32_t place = module_.sites->sites[plan.site].location; place != runtime::no_location)
            terms.emplace_back(module_.sites->locations[place],
                               describe(plan, body ? body->history.outcomes.load() : 0));
        });
  });
  return terms;
}

const void* Program::resolve(std::string_view symbol) {
  if (symbol == codegen::sites_symbol) return module_.sites.get();
  if (symbol == codegen::program_symbol) return this;
  if (symbol.starts_with(codegen::constant_prefix))
    return module_.constants[std::stoul(std::string(symbol.substr(codegen::constant_prefix.size())))].get();
  const void* native = runtime::Native::find(symbol);
  if (!native) native = runtime::find_vector_math(std::string(symbol));
  if (!native) native = dlsym(RTLD_DEFAULT, std::string(symbol).c_str());
  // An extension may call what the toolkit's `add_symbol` has named.
  return native ? native : llvm::sys::DynamicLibrary::SearchForAddressOfSymbol(std::string(symbol));
}

} // namespace jitney::jit
