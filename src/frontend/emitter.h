#pragma once

#include "frontend/compile_error.h"
#include "frontend/host.h"
#include "frontend/state.h"
#include "ir/builder.h"
#include "support/function_ref.h"

#include <map>
#include <unordered_map>
#include <unordered_set>

namespace jitney::frontend {

class Compiler;
struct Expression;

/// A place that jumps lead to. They wait here until it is bound, when the types of the variables are known.
struct Label {
  struct Arrival {
    ir::BlockId block;
    State state;
  };

  std::vector<Arrival> arrivals;
};

/// What earlier attempts at a function have taught. It only grows, so the attempts end.
struct Lessons {
  struct LoopVariable {
    Slot slot;
    Type type;
    bool may_be_unbound = false;
  };

  /// For each loop, the variables that it changes.
  std::unordered_map<uint64_t, std::vector<LoopVariable>> loops;
  /// The places where a shortcut turned out not to hold, such as an array expression that needs a buffer after all.
  std::unordered_set<uint64_t> no_shortcut;
  /// The types that only later code revealed, by the place that needs them, such as the items of `[]`.
  std::unordered_map<uint64_t, Type> types;
};

/// A call of a function or a method, as the user wrote it.
struct WrittenCall {
  const Value& callee;
  const Arguments& arguments;
};

/// Where in the user's program the code being emitted comes from.
struct Context {
  const Options* options = nullptr;
  runtime::Location place;
  /// The user's call into the library that is being emitted, if any. A refusal from deep inside names it.
  const WrittenCall* library_call = nullptr;
  /// Where errors go; null if they leave the function.
  Label* handler = nullptr;
  /// Identifies this bytecode instruction, along this chain of inlined calls.
  uint64_t key = 0;
  uint32_t keys_issued = 0;
  /// The innermost loop, among all that this emitter has begun; 0 outside loops.
  uint32_t loop = 0;
};

/// Builds one IR function from typed values. Typing and lowering are one step: an operation's type is the type of the
/// value that emitting it gives. A loop is emitted again until the types of its variables settle.
///
/// After code that cannot return, emission goes on in a block that nothing reaches, so callers need not test for that.
class Emitter : public ir::Builder {
public:
  Emitter(Compiler& compiler, ir::Function& function, Lessons& lessons);

  Compiler& compiler;
  Host& host;
  Lessons& lessons;
  Context context;
  State state;
  /// Set when a lesson was learnt that makes this attempt at the function void.
  bool must_retry = false;
  /// The array expressions that have no buffer yet, by the IR value that stands for their data.
  std::unordered_map<uint32_t, std::shared_ptr<Expression>> expressions;
  /// The owner of each buffer written so far; absent for a write that may reach any.
  std::vector<ir::Value> writes;
  /// The functions being inlined, outermost first.
  std::vector<const ParsedCode*> inlining;

  [[nodiscard]] const Options& options() const { return *context.options; }
  /// A key that this point of the program gets again in every attempt.
  uint64_t next_key();

  // Values

  /// A Python object, frozen.
  Value constant(const HostRef& object);
  /// Nothing unless the whole value is known now.
  [[nodiscard]] std::optional<Frozen> known(const Value& value) const;
  /// Nothing unless it is an integer or a bool that is known now.
  [[nodiscard]] std::optional<int64_t> known_integer(const Value& value) const;
  /// The address of something that the module keeps alive.
  ir::Value module_constant(std::shared_ptr<const void> data, ir::Rep rep = ir::Rep::ptr);
  /// All leaves zero: what an unbound variable or an absent optional holds.
  Value placeholder(const Type& type);
  /// Gives meaning to new leaves, such as parameters or what was loaded, and notes what their type promises about
  /// them. Leaves numbered below `first_new` have other uses too, where the promise may not hold.
  Value adopt(const Type& type, std::vector<ir::Value> leaves, uint32_t first_new = 0);

  // Errors

  [[noreturn]] void refuse(const std::string& problem, std::string advice = {}) const;
  /// Raises the built-in exception unless the condition holds. The message shows the values as {0} and {1}.
  void check(ir::Value condition, const char* exception, std::string message,
             std::initializer_list<ir::Value> values = {});
  /// As `check`, where CPython would have gone on.
  void check_limit(ir::Value condition, const char* exception, std::string message);
  /// Unless the condition holds, passes on the error that a native function has set.
  void check_native(ir::Value succeeded);
  /// An operation that raises by itself.
  ir::Value emit_raising(ir::Instruction instruction, runtime::Failure failure);
  uint32_t add_site(runtime::Failure failure);
  /// The index of the current place in the module's table.
  uint32_t location();
  /// Tells `explain`, if it is listening, what happens at the current place.
  void remark(const char* outcome, const char* detail);
  /// Runs `emit`. If that refuses, ends the path and keeps the error: it stands only if this attempt is the last.
  void tentatively(FunctionRef<void()> emit);
  [[nodiscard]] const std::vector<CompileError>& refusals() const { return refusals_; }

  // Control flow

  [[nodiscard]] bool is_reachable() const { return !unreachable_; }
  void end_path();
  void go_to(Label& label);
  /// Jumps if the condition holds, and otherwise goes on.
  void go_to_if(ir::Value condition, Label& label);
  /// Goes on if the condition holds. `op` and `operands` make the terminator.
  void go_on_if(ir::Op op, std::vector<ir::Value> operands, Label& otherwise, uint16_t flags = 0);
  /// Goes on where the jumps to the label meet the current path.
  void bind(Label& label);
  void when(ir::Value condition, FunctionRef<void()> then);
  /// The results of the arms are unified.
  Value choose(ir::Value condition, FunctionRef<Value()> then, FunctionRef<Value()> otherwise, uint16_t flags = 0);
  /// Repeats the body, which leaves by a jump to a label outside. It may be called several times.
  void repeat(FunctionRef<void()> body);
  /// Runs the body for 0 <= index < count. `flags` are those of ir::Op::loop.
  void for_range(ir::Value count, FunctionRef<void(ir::Value index)> body, uint16_t flags = 0);

  /// Float operations are emitted through this, so that they get the `fastmath` flags.
  ir::Value real(ir::Op op, std::initializer_list<ir::Value> operands) {
    return emit(op, operands, options().fast_math);
  }

protected:
  const ir::Instruction* find_equal(const ir::Instruction& instruction, std::span<const ir::Rep> results) override;
  void appended(ir::Instruction& instruction) override;

private:
  using Shape = std::vector<Lessons::LoopVariable>;

  ir::BlockId add_block_below(ir::BlockId dominator);
  /// The current place, then the calls that led there.
  [[nodiscard]] std::vector<runtime::Location> places() const;
  void note_write(const ir::Instruction& instruction);
  void resume(Label::Arrival arrival);
  [[nodiscard]] bool is_abandoned(const Label::Arrival& arrival) const;
  std::vector<ir::Value> leaves_in_shape(const Shape& shape);
  void bind_in_shape(const Shape& shape, std::span<const ir::Value> leaves, uint32_t first_new);
  Shape enter_loop(uint64_t key, ir::BlockId& header);

  struct Available {
    const ir::Instruction* instruction;
    /// Where it is known to have succeeded.
    ir::BlockId from;
  };

  /// Equal expressions get one IR value at once, so that equal shapes and views are seen to be equal.
  std::unordered_map<uint64_t, Available> available_;
  /// For each block, a block that dominates it, or `no_node`. It has a lower number.
  std::vector<ir::BlockId> dominators_;
  bool unreachable_ = false;
  uint32_t loops_begun_ = 0;
  /// The blocks of attempts at loops that were given up.
  std::vector<bool> abandoned_;
  std::vector<CompileError> refusals_;
};

/// Restores the emitter's context at the end of a scope.
class ContextScope {
public:
  explicit ContextScope(Emitter& emitter) : emitter_(emitter), saved_(emitter.context) {}
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope() { emitter_.context = std::move(saved_); }

private:
  Emitter& emitter_;
  Context saved_;
};

/// A variable of fixed type for library code that is written in C++. It exists until the end of its C++ scope.
class Variable {
public:
  Variable(Emitter& emitter, const Value& initial);
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { emitter_.state.erase(slot_); }

  [[nodiscard]] Value get() const;
  [[nodiscard]] ir::Value leaf() const { return get().leaf(); }
  void set(std::vector<ir::Value> leaves);
  void set(ir::Value leaf) { set(std::vector{leaf}); }

private:
  Emitter& emitter_;
  Slot slot_;
  Type type_;
};

} // namespace jitney::frontend
