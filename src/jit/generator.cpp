#include "jit/generator.h"

#include "runtime/natives.h"
#include "support/text.h"

#include <algorithm>
#include <alloca.h>

namespace jitney::jit {

Generator::Generator(Program& program, uint32_t function, runtime::Record& arguments, int64_t argument_leaves,
                     int64_t result_leaves, bool needs_closing)
    : Resumable(destroy_generator), program_(program.weak_from_this().lock()), entry_(program.entry(function)),
      arguments_(runtime::Ref<runtime::Record>::share(&arguments)), argument_leaves_(argument_leaves),
      result_leaves_(result_leaves), needs_closing_(needs_closing) {}

bool Generator::step(uint64_t* results) {
  if (is_running_.exchange(true, std::memory_order_acquire)) {
    runtime::set_error("ValueError", "generator already executing");
    return false;
  }
  bool succeeded = true;
  if (arguments_) {
    auto* slots = static_cast<uint64_t*>(alloca(sizeof(uint64_t) * std::max(1 + argument_leaves_, result_leaves_)));
    slots[0] = reinterpret_cast<uint64_t>(static_cast<Managed*>(this));
    std::copy_n(arguments_->slots() + arguments_->held, argument_leaves_, slots + 1);
    succeeded = entry_(slots);
    if (succeeded) std::copy_n(slots, result_leaves_, results);
    if (!succeeded || (slots[0] & 1) == 0) {
      arguments_ = {};
      frame_ = {};
    }
  } else {
    std::fill_n(results, result_leaves_, 0);
  }
  is_running_.store(false, std::memory_order_release);
  return succeeded;
}

bool Generator::close() {
  if (is_running_) return step(nullptr);
  bool succeeded = true;
  if (arguments_ && needs_closing_ && point != 0) {
    // While it closes, its code gives no references back.
    auto* results = static_cast<uint64_t*>(alloca(sizeof(uint64_t) * result_leaves_));
    is_closing = 1;
    if (!step(results)) {
      runtime::Ref<runtime::Error> error = runtime::take_error();
      succeeded = error->failure.name == "GeneratorExit";
      if (!succeeded) runtime::set_error(std::move(error));
    }
  }
  arguments_ = {};
  frame_ = {};
  return succeeded;
}

uint64_t* Generator::frame(int64_t references, int64_t slots) {
  if (!frame_) frame_ = runtime::Ref(runtime::allocate_record(references, slots));
  if (!frame_) std::terminate();
  return frame_->slots();
}

void Generator::destroy_generator(Managed* dead) {
  auto* generator = static_cast<Generator*>(dead);
  if (generator->arguments_ && generator->needs_closing_) {
    // It may be an error on its way out that frees it. Nobody is left to hear of an error in closing it.
    runtime::Ref<runtime::Error> passing = runtime::take_error();
    generator->references = 1;
    generator->close();
    runtime::set_error(std::move(passing));
  }
  delete generator;
}

namespace {

runtime::Managed* new_generator_object(Program* program, int64_t function, runtime::Record* arguments,
                                       int64_t argument_leaves, int64_t result_leaves, bool needs_closing) {
  try {
    program->entry(function);
    return new Generator(*program, function, *arguments, argument_leaves, result_leaves, needs_closing);
  } catch (const std::exception& error) {
    runtime::set_error("SystemError", cat("Jitney could not compile a generator: ", error.what()));
    return nullptr;
  }
}
JITNEY_NATIVE(new_generator_object);

bool step_generator(Generator* generator, uint64_t* results) { return generator->step(results); }
JITNEY_NATIVE(step_generator);

bool close_generator(Generator* generator) { return generator->close(); }
JITNEY_NATIVE(close_generator);

uint64_t* generator_frame(Generator* generator, int64_t references, int64_t slots) {
  return generator->frame(references, slots);
}
JITNEY_NATIVE(generator_frame);

} // namespace
} // namespace jitney::jit
