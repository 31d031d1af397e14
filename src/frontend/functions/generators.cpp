#include "frontend/functions/generators.h"

#include "frontend/containers/container_types.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/exceptions.h"
#include "frontend/frame.h"
#include "frontend/functions/packing.h"
#include "frontend/functions/slots.h"
#include "frontend/iterators.h"
#include "frontend/library.h"
#include "frontend/operations.h"
#include "ir/own_program.h"
#include "runtime/records.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

using ir::Op;
using ir::Rep;
using Consumer = FunctionRef<void(const Value&)>;

class GeneratorFamily final : public Family {
public:
  using Family::Family;

  [[nodiscard]] std::string describe(const Type& type) const override {
    return cat("generator[", frontend::describe(type->items[0]), "]");
  }

  /// A recursive generator is first taken to give nothing at all.
  [[nodiscard]] Type unify(const Type& a, const Type& b) const override {
    if (!has(a) || !has(b)) return {};
    return a->items[1]->kind == Kind::never ? b : b->items[1]->kind == Kind::never ? a : Type{};
  }
};

const GeneratorFamily generators("generator");

/// What one step gives.
Type step_type(const Type& generator) {
  return types::tuple({types::boolean(), generator->items[0], generator->items[1]});
}

/// A StopIteration that left the body would pass for the end of whatever loop is stepping the generator.
Value run_body(Emitter& e, const Closure& function, std::vector<Value> arguments, Consumer yield) {
  auto run = [&] { return Frame(e, function, {}, yield).run(arguments); };
  const std::vector<std::string>& names = function.code->code.names;
  if (std::ranges::none_of(names, [](const std::string& name) { return name == "next" || name == "StopIteration"; }))
    return run();
  return catching(e, "builtins.StopIteration", run,
                  [&] { e.check(e.i1(false), "RuntimeError", "generator raised StopIteration"); });
}

class AnyGenerator : public Iterator {
public:
  [[nodiscard]] const char* class_name() const override { return "generator"; }

  void for_each(Emitter& e, Consumer body) const override { drain(e, body); }
  /// As `for_each`, and gives what the generator returns.
  virtual Value drain(Emitter& e, Consumer body) const = 0;
  virtual void close(Emitter& e) const = 0;
};

/// What an attempt has seen done with a generator that runs in place. The lessons hold it until the attempt ends.
struct Usage final : Payload {
  mutable bool is_consumed = false;
  mutable bool needs_object = false;

  [[nodiscard]] const char* class_name() const override { return "usage"; }
};

/// While the consumer's code is emitted, the generator's frames are out of the way.
class Suspension {
public:
  Suspension(Emitter& e, size_t depth, Label* handler)
      : e_(e), frames_(e.inlining), handler_(std::exchange(e.context.handler, handler)) {
    e.inlining.resize(depth);
  }
  Suspension(const Suspension&) = delete;
  Suspension& operator=(const Suspension&) = delete;
  ~Suspension() {
    e_.inlining = std::move(frames_);
    e_.context.handler = handler_;
  }

private:
  Emitter& e_;
  std::vector<const ParsedCode*> frames_;
  Label* handler_;
};

class InPlace final : public AnyGenerator {
public:
  InPlace(Emitter& e, uint64_t key, Closure function, std::vector<Value> arguments)
      : function_(std::move(function)), arguments_(std::move(arguments)), started_(key, Slot::Class::scoped) {
    e.lessons.types[key] = types::transient(usage_);
    e.state.set(started_, {bool_value(e.i1(false))});
  }

  Value drain(Emitter& e, Consumer body) const override {
    const Binding* started = e.state.find(started_);
    if (!started || e.function().as_integer(started->value.leaf()) != 0 || yields_inside_try(*function_.code))
      demand_object(e);
    usage_->is_consumed = true;
    e.state.set(started_, {bool_value(e.i1(true))});
    const size_t depth = e.inlining.size();
    Label* const handler = e.context.handler;
    return run_body(e, function_, arguments_, [&](const Value& item) {
      const Suspension suspension(e, depth, handler);
      body(item);
    });
  }

  /// Runs to the first item and abandons the rest, which will do unless it is used again.
  Value next(Emitter& e, Label& exhausted) const override {
    const Slot first(e.next_key(), Slot::Class::scoped);
    Label found;
    drain(e, [&](const Value& item) {
      e.state.set(first, {item});
      e.go_to(found);
    });
    e.go_to(exhausted);
    e.bind(found);
    const Binding* binding = e.is_reachable() ? e.state.find(first) : nullptr;
    Value item = binding ? binding->value : Value{types::never()};
    e.state.erase(first);
    return item;
  }

  void close(Emitter& e) const override { demand_object(e); }

private:
  /// The refusal stands only if the next attempt cannot make an object of it.
  [[noreturn]] void demand_object(Emitter& e) const {
    usage_->needs_object = true;
    e.refuse(cat("the generator ", function_.code->code.name,
                 "() must be kept between steps here, which it cannot be: ",
                 "it assigns to a nonlocal variable, or was given an iterator such as zip() or enumerate()"),
             "Make that iterator inside a generator function, or consume the generator in one `for` loop.");
  }

  Closure function_;
  std::vector<Value> arguments_;
  Slot started_;
  std::shared_ptr<const Usage> usage_ = std::make_shared<Usage>();
};

/// A generator object. It has copies of the enclosing functions' variables, so each step checks that they still hold.
class Stepper final : public AnyGenerator {
public:
  Stepper(Emitter& e, Value object, std::span<const Slot> cells = {}) : object(std::move(object)) {
    for (Slot slot : cells) copies_.emplace_back(slot, e.state.find(slot) ? e.state.find(slot)->value : Value{});
  }

  Value next(Emitter& e, Label& exhausted) const override { return step(e, exhausted)[1]; }

  Value drain(Emitter& e, Consumer body) const override {
    Value returned{types::never()};
    Label done;
    e.repeat([&] {
      const std::vector<Value> parts = step(e, done);
      returned = parts[2];
      if (e.is_reachable()) body(parts[1]);
    });
    e.bind(done);
    return returned;
  }

  void close(Emitter& e) const override { call_through_slots(e, "close_generator", object.leaf(), {}, types::none()); }

  Value object;

private:
  std::vector<Value> step(Emitter& e, Label& exhausted) const {
    check_copies(e);
    e.emit_raising({.op = Op::check_stack}, {});
    std::vector<Value> parts =
        call_through_slots(e, "step_generator", object.leaf(), {}, step_type(object.type)).items();
    e.go_on_if(Op::branch, {parts[1].is(Kind::never) ? e.i1(false) : parts[0].leaf()}, exhausted);
    return parts;
  }

  void check_copies(Emitter& e) const {
    auto bits = [&](ir::Value leaf) {
      return is_float(e.rep(leaf)) ? e.convert(Op::bitcast, leaf, ir::integer_rep(bit_width(e.rep(leaf)))) : leaf;
    };
    for (const auto& [slot, copy] : copies_) {
      const Value now = e.state.find(slot) ? e.state.find(slot)->value : copy;
      if (now == copy) continue;
      const bool is_comparable = now && copy && current(e, now.type) == current(e, copy.type);
      ir::Value same = e.i1(is_comparable);
      for (size_t k = 0; is_comparable && k < now.leaves.size(); ++k)
        same = e.both(same, e.eq(bits(now.leaves[k]), bits(copy.leaves[k])));
      e.check_limit(same, "RuntimeError",
                    "a variable that this generator uses was reassigned between its steps; pass it as an argument");
    }
  }

  std::vector<std::pair<Slot, Value>> copies_;
};

/// The body of the function that each step of a generator object calls. See passes::split_at_yields.
Value emit_steps(Emitter& e, Args args) {
  const uint64_t key = e.next_key();
  const ir::Value self = args[1].leaf();
  const UnpackedCall call = unpack_call(e, args[2]);
  const bool needs_closing = yields_inside_try(*call.function.code);
  auto is_open = [&] {
    const ir::Value address = e.offset(e.convert(Op::bitcast, self, Rep::ptr), runtime::Resumable::is_closing_offset);
    return e.eq(e.load(Rep::i64, address, self), e.i64(0));
  };
  auto item_type = [&] { return current(e, e.lessons.types.try_emplace(key, types::never()).first->second); };
  auto yield = [&](const Value& given) {
    const Value item = for_python(e, in_memory(e, given));
    const Type known = item_type();
    const Type merged = unify(known, item.type);
    if (merged->kind == Kind::conflict)
      e.refuse(cat("this generator yields both ", describe(known), " and ", describe(item.type)), "Yield one type.");
    e.must_retry |= known->kind != Kind::never && closed(merged) != closed(known);
    e.lessons.types[key] = merged;
    if (needs_closing) e.check_limit(is_open(), "RuntimeError", "generator ignored GeneratorExit");
    e.call_native("yield", {}, widen(e, item, merged).leaves);
    e.writes.emplace_back();
    if (needs_closing) e.check(is_open(), "GeneratorExit", "");
  };
  // The second arm gives even an endless generator a result, and so a type.
  Value returned = e.choose(
      is_open(),
      [&] {
        Value result = for_python(e, in_memory(e, run_body(e, call.function, call.arguments, yield)));
        if (!needs_closing) return result;
        return e.choose(is_open(), [&] { return result; }, [] { return none_value(); });
      },
      [] { return none_value(); });
  if (returned.is(Kind::conflict)) present(e, returned);
  return tuple_value({bool_value(e.i1(false)), e.placeholder(item_type()), returned});
}

/// Absent if it cannot be made.
Value make_object(Emitter& e, const Closure& function, std::span<const Value> arguments) {
  const std::optional<PackedCall> packed = pack_call(e, function, arguments);
  if (!packed || !packed->written.empty()) return {};
  const Value given[] = {e.placeholder(types::object()), packed->value};
  const Compiler::Specialization& steps = compile_entry(e, "step", given);
  const Type type = generators.make({.items = steps.result->kind == Kind::never
                                                  ? std::vector(2, types::never())
                                                  : std::vector{steps.result->items[1], steps.result->items[2]}});

  const std::vector<ir::Value>& leaves = packed->value.leaves;
  const int64_t references = std::ranges::count(packed->value.type->leaves, Rep::ref);
  const ir::Value record = make_record(e, references, references + std::ssize(leaves));
  int64_t next_reference = 0;
  for (int64_t next = references; ir::Value leaf : leaves) {
    const bool is_reference = e.rep(leaf) == Rep::ref;
    if (is_reference) e.store(record_slot(e, record, next_reference++), record, leaf);
    e.store(record_slot(e, record, next++), record, is_reference ? e.convert(Op::bitcast, leaf, Rep::ptr) : leaf);
  }
  const ir::Value program = e.emit({.op = Op::constant, .immediate = ir::own_program}, Rep::ptr);
  const ir::Value object =
      e.call_native("new_generator_object", Rep::ref,
                    {program, e.i64(steps.index), record, e.i64(std::ssize(leaves)),
                     e.i64(std::ssize(step_type(type)->leaves)), e.i1(yields_inside_try(*function.code))});
  e.check_native(e.ne(object, e.zero(Rep::ref)));
  return packed->cells.empty() ? Value{type, {object}}
                               : make_transient<Stepper>(e, Value{type, {object}}, packed->cells);
}

const LibraryPart generator_methods([](Library& library) {
  library.add("entry.step", "self, generator, packed", emit_steps);
  library.add("generator.__iter__", "self", [](Emitter& e, Args args) {
    return generators.has(args[0].type) ? make_transient<Stepper>(e, args[0]) : args[0];
  });
  library.add("generator.__next__", "self",
              [](Emitter& e, Args args) { return call_library(e, "builtins.next", {{args[0]}}); });
  library.add("generator.close", "self", [](Emitter& e, Args args) {
    iterate(e, args[0]).payload<AnyGenerator>()->close(e);
    return none_value();
  });
});

} // namespace

const Family& generator_object_family() { return generators; }

Value make_generator(Emitter& e, const Closure& function, std::vector<Value> arguments) {
  const uint64_t key = e.next_key();
  if (e.inlining.empty() || is_recursion(e, function) || yields_inside_try(*function.code) ||
      e.lessons.no_shortcut.contains(key))
    if (Value object = make_object(e, function, arguments)) return object;
  return make_transient<InPlace>(e, key, function, std::move(arguments));
}

Value delegate(Emitter& e, const Value& iterable, Consumer yield) {
  const Value iterator = iterate(e, iterable);
  if (const auto* generator = iterator.payload<AnyGenerator>()) return generator->drain(e, yield);
  for_each(e, iterator, yield);
  return none_value();
}

Value detach_generators(const Value& result) {
  if (const auto* stepper = result.payload<Stepper>()) return stepper->object;
  if (!result.is(Kind::tuple) || !result.type->is_transient) return result;
  std::vector<Value> items = result.items();
  for (Value& item : items) item = detach_generators(item);
  return compose(*result.type, items);
}

void learn_generator_objects(Emitter& e) {
  // One that nothing consumed has gone where only an object can. A void attempt may just not have reached its loop.
  const bool is_complete = !e.must_retry;
  std::erase_if(e.lessons.types, [&](const auto& lesson) {
    const auto* usage = lesson.second ? dynamic_cast<const Usage*>(lesson.second->payload.get()) : nullptr;
    if (usage && (usage->needs_object || (is_complete && !usage->is_consumed)))
      e.must_retry |= e.lessons.no_shortcut.insert(lesson.first).second;
    return usage != nullptr;
  });
}

} // namespace jitney::frontend
