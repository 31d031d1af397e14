#pragma once

#include "frontend/emitter.h"

#include <functional>

namespace jitney::frontend {

/// Items that are counted in advance and reached by position. A loop over one is a counted loop.
struct Sequence {
  ir::Value count;
  std::function<Value(Emitter&, ir::Value position)> item;
  /// For ir::Op::loop.
  uint16_t loop_flags = 0;
};

/// An iterator's state lives in slots, so the object itself never changes.
class Iterator : public Payload {
public:
  [[nodiscard]] const char* class_name() const override { return "iterator"; }

  /// Gives the next item, or jumps. By default it refuses: not every iterator can be stepped.
  virtual Value next(Emitter& e, Label& exhausted) const;
  /// Emits the body for all the items that are left. By default, a loop around `next`.
  virtual void for_each(Emitter& e, FunctionRef<void(const Value&)> body) const;
  /// The items that it had at its creation, if they are a sequence.
  [[nodiscard]] virtual const Sequence* sequence() const { return nullptr; }
};

/// An i64 of an iterator's state.
class Cursor {
public:
  Cursor(Emitter& e, ir::Value initial);

  [[nodiscard]] ir::Value get(Emitter& e) const;
  void set(Emitter& e, ir::Value value) const;

private:
  Slot slot_;
};

/// Guards an iterator that has no state to resume from.
class SingleUse {
public:
  explicit SingleUse(Emitter& e) : used_(e, e.i64(0)) {}

  void use(Emitter& e, const char* what) const;

private:
  Cursor used_;
};

Value make_iterator(Emitter& e, Sequence sequence);
/// Emits a loop's body once for each item, so the items may differ in type.
Value make_unrolled_iterator(Emitter& e, std::vector<Value> items);

/// `iter(iterable)`.
Value iterate(Emitter& e, const Value& iterable);
void for_each(Emitter& e, const Value& iterable, FunctionRef<void(const Value&)> body);

/// The targets of `a, b = iterable`, or with the index of a starred one.
std::vector<Value> unpack(Emitter& e, const Value& iterable, size_t count, std::optional<size_t> starred);

} // namespace jitney::frontend
