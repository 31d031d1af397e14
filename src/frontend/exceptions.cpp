#include "frontend/exceptions.h"

#include "frontend/calls.h"
#include "frontend/conversion.h"
#include "frontend/functions/python_objects.h"
#include "frontend/operations.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

using ir::Op;
using ir::Rep;

const Slot handled_slot(0, Slot::Class::local);

struct Exception final : Payload {
  Exception(HostRef exception_class, Arguments arguments)
      : exception_class(std::move(exception_class)), arguments(std::move(arguments)) {}

  HostRef exception_class;
  Arguments arguments;

  [[nodiscard]] const char* class_name() const override { return "exception instance"; }

  /// The message, empty for none, if the arguments are no more than that.
  [[nodiscard]] std::optional<std::string> constant_message() const {
    if (!arguments.keywords.empty() || arguments.positional.size() > 1) return std::nullopt;
    if (arguments.positional.empty()) return "";
    const Value& only = arguments.positional[0];
    return only.is(Kind::text) && !only.type->text.empty() ? std::optional(only.type->text) : std::nullopt;
  }
};

bool is_exception_class(const Value& value) {
  return value.is(Kind::constant) && value.type->category == Category::exception_class;
}

Value instantiated(const Value& exception) {
  return is_exception_class(exception) ? make_exception(exception, {}) : exception;
}

/// Sends errors to a label for a scope.
class HandlerScope {
public:
  HandlerScope(Emitter& e, Label& handler) : e_(e), outer_(std::exchange(e.context.handler, &handler)) {}
  HandlerScope(const HandlerScope&) = delete;
  HandlerScope& operator=(const HandlerScope&) = delete;
  ~HandlerScope() { e_.context.handler = outer_; }

private:
  Emitter& e_;
  Label* outer_;
};

ir::Value being_handled(Emitter& e) {
  const Binding* binding = e.state.find(handled_slot);
  return binding && binding->value ? binding->value.leaf() : e.zero(Rep::ref);
}

} // namespace

Value make_exception(const Value& exception_class, Arguments arguments) {
  return make_transient<Exception>(exception_class.type->object, std::move(arguments));
}

Value built(Emitter& e, const Value& value) {
  const auto* exception = value.payload<Exception>();
  return exception ? call_host(e, exception->exception_class, exception->arguments, types::error()) : value;
}

void raise(Emitter& e, const Value& exception, const Value& cause) {
  if (!exception) {
    const ir::Value error = being_handled(e);
    e.check(e.ne(error, e.zero(Rep::ref)), "RuntimeError", "No active exception to reraise");
    return reraise(e, {types::error(), {error}});
  }
  const Value instance = instantiated(present(e, exception));
  const auto* made = instance.payload<Exception>();
  if (!made && !is_opaque(instance) && !instance.is(Kind::constant))
    e.refuse(cat("cannot raise ", describe(instance.type)), "Raise an exception class, or an instance of one.");
  if (const std::optional<std::string> message = made && !cause ? made->constant_message() : std::nullopt) {
    e.emit_raising({.op = Op::check, .operands = {e.i1(false)}},
                   {.message = *message, .exception_class = made->exception_class});
    return;
  }
  const Value error = made || instance.is(Kind::error) ? built(e, instance) : from_python(e, instance, types::error());
  if (cause) set_attribute(e, error, "__cause__", built(e, instantiated(cause)));
  // The handler that ends an `except` block gives the error its context.
  e.call_native("reraise_error", {}, {error.leaf()});
  e.check_native(e.i1(false));
}

void reraise(Emitter& e, const Value& error) {
  e.call_native("reraise_error", {}, {error.leaf()});
  // The traceback already has this frame.
  const ContextScope scope(e);
  e.context.place = {};
  e.check_native(e.i1(false));
}

Value catch_exception(Emitter& e) {
  const ir::Value error = e.call_native("catch_error", Rep::ref, {being_handled(e)});
  const ContextScope scope(e);
  e.context.place = {};
  e.context.handler = nullptr;
  e.check_native(e.ne(error, e.zero(Rep::ref)));
  return {types::error(), {error}};
}

Value exchange_handled(Emitter& e, const Value& error) {
  Value before{types::error(), {being_handled(e)}};
  if (e.function().is_constant(error.leaf()))
    e.state.erase(handled_slot);
  else
    e.state.set(handled_slot, {error});
  return before;
}

ir::Value matches(Emitter& e, const Value& error, const Value& classes) {
  if (classes.is(Kind::tuple)) {
    ir::Value any = e.i1(false);
    for (const Value& item : classes.items()) any = e.either(any, matches(e, error, item));
    return any;
  }
  if (!is_exception_class(classes)) e.refuse(cat("`except` needs an exception class, not ", describe(classes.type)));
  return e.call_native("error_matches", Rep::i1, {error.leaf(), e.module_constant(classes.type->object)}, ir::reads);
}

Value catching(Emitter& e, const char* exception_class, FunctionRef<Value()> body, FunctionRef<void()> handler) {
  Label failed;
  Label done;
  Value result = (HandlerScope(e, failed), body());
  e.go_to(done);
  e.bind(failed);
  if (e.is_reachable()) {
    const Value error = catch_exception(e);
    e.when(matches(e, error, e.constant(e.host.import(exception_class))), handler);
    reraise(e, error);
  }
  e.bind(done);
  return result;
}

} // namespace jitney::frontend
