#pragma once

#include "jit/program.h"
#include "runtime/records.h"

namespace jitney::jit {

/// A generator that is stepped at run time. Each step calls a function that passes::split_at_yields has prepared,
/// with the generator and then with the arguments that it was made with.
class Generator : public runtime::Resumable {
public:
  /// `arguments` has their references, and then all their leaves.
  Generator(Program& program, uint32_t function, runtime::Record& arguments, int64_t argument_leaves,
            int64_t result_leaves, bool needs_closing);

  /// Gives whether there is an item, the item, and what was returned. False if an error is pending instead.
  bool step(uint64_t* results);
  /// Runs the `finally` blocks round the `yield` that it is suspended at. False if an error is pending.
  bool close();
  /// The memory for what lives across a `yield`, made on first use.
  uint64_t* frame(int64_t references, int64_t slots);

private:
  static void destroy_generator(Managed* dead);

  std::shared_ptr<Program> program_;
  Program::Entry entry_;
  /// Null once it has finished.
  runtime::Ref<runtime::Record> arguments_;
  runtime::Ref<runtime::Record> frame_;
  int64_t argument_leaves_;
  int64_t result_leaves_;
  bool needs_closing_;
  std::atomic<bool> is_running_ = false;
};

} // namespace jitney::jit
