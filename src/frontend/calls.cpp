#include "frontend/calls.h"

#include "frontend/classes/members.h"
#include "frontend/compiler.h"
#include "frontend/containers/container_types.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/exceptions.h"
#include "frontend/extensions/extensions.h"
#include "frontend/frame.h"
#include "frontend/functions/packing.h"
#include "frontend/functions/slots.h"
#include "frontend/library.h"
#include "frontend/operations.h"
#include "frontend/strings/literals.h"
#include "frontend/strings/string.h"
#include "frontend/ufuncs/ufunc.h"
#include "frontend/written_out.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

using ir::Op;
using ir::Rep;

/// In bytecode instructions. A body with a loop costs far more to compile, and gains less from being inlined.
constexpr size_t small_body = 160;
constexpr size_t inlined_copies_of_a_loop = 2;
/// In IR values: past this, nothing more is inlined by choice.
constexpr size_t large_function = 20'000;

std::vector<Value> bind_to_code(Emitter& e, const bytecode::Code& code, Arguments arguments,
                                FunctionRef<Value(size_t)> default_of) {
  Parameters parameters{.positional = code.positional_count,
                        .positional_only = code.positional_only_count,
                        .has_star_args = code.has_star_args,
                        .has_star_keywords = code.has_star_keywords};
  for (size_t k = 0; k < code.positional_count + code.keyword_only_count; ++k)
    parameters.names.push_back(code.variables[k].name);
  std::vector<Value> bound = bind_arguments(e, code.name, parameters, std::move(arguments));
  for (size_t k = 0; k < parameters.names.size(); ++k) {
    if (!bound[k]) bound[k] = default_of(k);
    if (!bound[k]) e.refuse(cat(code.name, "() is missing its argument '", parameters.names[k], "'"));
  }
  return bound;
}

bool should_inline(Emitter& e, const HostFunction& function, const Options& options, std::span<const Value> arguments) {
  const ParsedCode& code = *function.code;
  if (code.is_library || code.code.is_generator ||
      std::ranges::any_of(arguments, [](const Value& value) { return value.type->is_transient; }))
    return true;
  if (std::ranges::count(e.inlining, &code) > 0 || e.compiler.is_being_compiled(function)) return false;
  if (options.inlining != Options::Inline::automatic) return options.inlining == Options::Inline::always;
  size_t size = 0;
  bool has_loop = false;
  for (const bytecode::Block& block : code.graph.blocks) {
    size += block.instructions.size();
    has_loop |= block.loop_end != 0;
  }
  return size <= small_body && e.function().value_count() < large_function &&
         (!has_loop || e.compiler.rank_call(function, e.context.key) < inlined_copies_of_a_loop);
}

/// Null if the callee needs the constants that only inlining shows it.
const Compiler::Specialization* compile_callee(Emitter& e, const HostFunction& function, const Options& options,
                                               const std::vector<Type>& arguments) {
  const bool is_recursive = e.compiler.is_being_compiled(function);
  // A recursion that builds up a string would otherwise be compiled for each of its values.
  const std::vector<Type> general = is_recursive ? stored_type(types::tuple(arguments))->items : arguments;
  try {
    return &e.compiler.specialize(function, options, general, e.context.place);
  } catch (const CompileError& error) {
    if (general != arguments) return &e.compiler.specialize(function, options, arguments, e.context.place);
    if (is_recursive || !asks_for_literal(error)) throw;
    return nullptr;
  }
}

/// The containers that cross a call must have the same items on both sides. The arguments learn from the callee. If
/// that is not enough, the call is inlined, which lets the callee learn too.
Value emit_call_with_containers(Emitter& e, uint64_t key, const Compiler::Specialization& callee,
                                std::span<const Value> arguments) {
  const Type given = tuple_value(arguments).type;
  const Type accepted = types::tuple(callee.accepted);
  Value result = emit_call(e, callee, widen(e, tuple_value(arguments), types::tuple(callee.parameters)).items());
  link(e, given, accepted);
  result.type = opened(e, key, result.type);
  const bool same_result = same_layout(result.type, callee.result);
  if (e.must_retry || (same_result && same_layout(stored_type(current(e, given)), stored_type(accepted))))
    return result;
  if (callee.is_finished && !callee.is_recursive && e.lessons.no_shortcut.insert(key).second) {
    e.must_retry = true;
    return result;
  }
  // The path goes on, as what it returns may yet widen the result of a recursive call.
  e.when(e.load(Rep::i1, e.stack_slot(1), e.zero(Rep::ref)), [&] {
    e.refuse(cat("this recursive function works with ", describe(same_result ? accepted : callee.result),
                 ", but its caller needs ", describe(same_result ? given : result.type)),
             "Copy the container.");
  });
  return result;
}

Value call_function(Emitter& e, const HostRef& callable, Arguments arguments) {
  const HostFunction& function = e.host.function(callable);
  const Options& options = function.options ? *function.options : e.options();
  const std::vector<Value> bound = bind_to_code(e, function.code->code, std::move(arguments), [&](size_t k) {
    return function.defaults[k] ? e.constant(function.defaults[k]) : Value{};
  });
  const uint64_t key = e.next_key();
  if (!function.code->is_library && std::ranges::count(e.inlining, function.code) > 0) {
    give_up_displays(e, tuple_value(bound).type);
    // Displays force inlining, which a recursion cannot have.
    if (e.must_retry && tuple_value(bound).type->is_transient) return e.end_path(), Value{types::never()};
  }
  if (!e.lessons.no_shortcut.contains(key) && !should_inline(e, function, options, bound))
    if (const Compiler::Specialization* callee =
            compile_callee(e, function, options, current(e, tuple_value(bound).type)->items);
        callee && !callee->result->is_transient)
      return emit_call_with_containers(e, key, *callee, bound);
  return emit_body(e, function, options, bound);
}

Value make_named_tuple(Emitter& e, const Type& tuple_class, Arguments arguments) {
  if (const HostRef base = e.host.attribute(tuple_class->object, "__base__");
      e.host.attribute(base, "_fields") && defines(e, tuple_class->object, "__new__"))
    e.refuse(cat(tuple_class->text, " has a __new__ of its own, which compiled code cannot run"));
  Parameters parameters;
  for (const Value& field : e.constant(e.host.attribute(tuple_class->object, "_fields")).items())
    parameters.names.push_back(field.type->text);
  parameters.positional = parameters.names.size();
  std::vector<Value> items = bind_arguments(e, tuple_class->text, parameters, std::move(arguments));
  const std::vector<HostRef>& defaults = e.host.function(e.host.attribute(tuple_class->object, "__new__")).defaults;
  for (size_t k = 0; k < items.size(); ++k) {
    if (!items[k] && defaults[k + 1]) items[k] = e.constant(defaults[k + 1]);
    if (!items[k]) e.refuse(cat(tuple_class->text, "() is missing its argument '", parameters.names[k], "'"));
  }
  return compose({.kind = Kind::tuple, .object = tuple_class->object, .text = tuple_class->text}, items);
}

Value call_constant(Emitter& e, const Value& callee, Arguments arguments) {
  const Type& type = callee.type;
  const Builtin* builtin = type->category == Category::builtin ? find_builtin(type->text) : nullptr;
  if (Value result = call_for_user_types(e, callee, arguments)) return result;
  if (builtin)
    if (Value result = (*builtin)(e, arguments)) return result;
  if (Value result = try_ufunc(e, callee, arguments)) return result;
  if (Value result = call_overload(e, Host::Role::function, type->object, type->text, arguments)) return result;
  switch (type->category) {
  case Category::function: return call_function(e, type->object, std::move(arguments));
  case Category::exception_class: return make_exception(callee, std::move(arguments));
  case Category::tuple_class: return make_named_tuple(e, type, std::move(arguments));
  case Category::enum_class: return call_method(e, callee, "__call__", std::move(arguments));
  default:
    if (Value result = builtin ? Value{} : call_user_constant(e, callee, arguments)) return result;
    e.refuse(cat(type->text, describe(arguments), " is not supported in compiled code"),
             builtin ? "Check the types of the arguments."
                     : "Call it outside the compiled function, or give it an @overload.");
  }
}

Value call_into_library(Emitter& e, const Value& callee, const Arguments& arguments) {
  const WrittenCall written{callee, arguments};
  const WrittenCall* const outer = e.context.library_call;
  auto restore = [outer](Context* context) { context->library_call = outer; };
  const std::unique_ptr<Context, decltype(restore)> scope(&e.context, restore);
  if (!outer) e.context.library_call = &written;
  return callee.is(Kind::method) ? call_method(e, callee.items()[0], callee.type->text, arguments)
                                 : call_constant(e, callee, arguments);
}

} // namespace

Value emit_call(Emitter& e, const Compiler::Specialization& callee, std::span<const Value> arguments) {
  if (!callee.is_finished) e.emit_raising({.op = Op::check_stack}, {});
  const ir::Instruction& call = e.append(
      {.op = Op::call, .operands = tuple_value(arguments).leaves, .immediate = callee.index, .site = e.add_site({})},
      callee.result->leaves);
  if (callee.result->kind == Kind::never) e.end_path();
  return e.adopt(callee.result, call.results);
}

std::vector<Value> bind_arguments(Emitter& e, const std::string& callee, const Parameters& parameters,
                                  Arguments arguments) {
  const size_t given = arguments.positional.size();
  if (given > parameters.positional && !parameters.has_star_args)
    e.refuse(cat(callee, "() takes at most ", parameters.positional,
                 " positional argument(s) in compiled code, but got ", given));
  const size_t named = std::min(given, parameters.positional);
  const Value rest = parameters.has_star_args ? tuple_value(std::span(arguments.positional).subspan(named)) : Value{};
  std::vector<Value> bound = std::move(arguments.positional);
  bound.resize(named);
  bound.resize(parameters.names.size());
  Keywords unmatched;
  for (auto& [name, value] : arguments.keywords) {
    const auto found = std::find(parameters.names.begin() + static_cast<ptrdiff_t>(parameters.positional_only),
                                 parameters.names.end(), name);
    if (found == parameters.names.end()) {
      if (!parameters.has_star_keywords) e.refuse(cat(callee, "() has no argument '", name, "' in compiled code"));
      unmatched.emplace_back(std::move(name), std::move(value));
      continue;
    }
    Value& target = bound[found - parameters.names.begin()];
    if (target) e.refuse(cat(callee, "() got two values for its argument '", name, "'"));
    target = std::move(value);
  }
  if (rest) bound.push_back(rest);
  if (parameters.has_star_keywords) bound.push_back(make_transient<KeywordDisplay>(std::move(unmatched)));
  return bound;
}

Value emit_body(Emitter& e, const HostFunction& function, const Options& options, std::vector<Value> arguments) {
  Type declared_result;
  const Signature* signature = best_signature(function.signatures, types_of(arguments));
  // Libraries count on it: Numba inlines such a function before it looks at any type.
  const bool takes_any = options.inlining == Options::Inline::always;
  if (!signature && !function.signatures.empty() && !takes_any)
    e.refuse(cat("no signature of ", function.code->code.name, "() accepts ", describe(Arguments{arguments})));
  if (signature) {
    for (size_t k = 0; k < signature->parameters.size(); ++k)
      arguments[k] = convert_to_declared(e, arguments[k], signature->parameters[k]);
    declared_result = signature->result;
  }
  Closure closure;
  closure.code = function.code;
  closure.globals = function.object;
  closure.options = &options;
  closure.declares_locals = function.options.has_value();
  for (const HostRef& content : function.closure) closure.cells.push_back({.is_frozen = true, .content = content});
  return run_frame(e, closure, std::move(arguments), declared_result);
}

Value call(Emitter& e, const Value& maybe_callee, Arguments arguments) {
  const Value callee = present(e, maybe_callee);
  if (callee.is(Kind::method) || (callee.is(Kind::constant) && callee.type->category == Category::builtin))
    return call_into_library(e, callee, arguments);
  if (callee.is(Kind::constant)) return call_constant(e, callee, std::move(arguments));
  if (const auto* inner = callee.payload<InnerFunction>()) {
    const Closure& closure = inner->closure;
    return run_frame(
        e, closure,
        bind_to_code(e, closure.code->code, std::move(arguments), [&](size_t k) { return closure.defaults[k]; }), {});
  }
  if (Value result = try_method(e, callee, "__call__", arguments)) return result;
  e.refuse(cat("cannot call ", describe(callee.type), " with ", describe(arguments)));
}

Value call_overload(Emitter& e, Host::Role role, const HostRef& callee, const std::string& name,
                    const Arguments& arguments) {
  // The library's names have their module before them. An intrinsic needs types that have a layout.
  const bool is_users =
      role == Host::Role::function && name.find('.') == std::string::npos && !e.host.attribute(callee, "_defn");
  std::vector<TypedArgument> typed;
  auto add = [&](const std::string& keyword, const Value& value) {
    typed.push_back({keyword, is_users ? type_with_items(e, value) : shown_type(value), e.known_integer(value)});
  };
  for (const Value& value : arguments.positional) add({}, value);
  for (const auto& [keyword, value] : arguments.keywords) add(keyword, value);
  const HostRef implementation = e.host.overload(role, callee, name, typed);
  if (!implementation) return {};
  if (Value result = call_extension(e, implementation, arguments)) return result;
  return call_function(e, implementation, arguments);
}

Value call_host(Emitter& e, HostRef callee, const Arguments& arguments, const Type& result) {
  HostCall description{.callee = std::move(callee), .result = result};
  std::vector<Value> all = arguments.positional;
  for (const auto& [name, value] : arguments.keywords) {
    description.keywords.push_back(name);
    all.push_back(value);
  }
  for (Value& value : all) value = for_python(e, value);
  description.arguments = types_of(all);

  // The host knows it by the deleter that it gets this way.
  const ir::Value held = e.module_constant(std::make_unique<HostCall>(std::move(description)));
  return call_through_slots(e, "call_host", held, tuple_value(all).leaves, result);
}

Value evaluate(Emitter& e, const std::string& function, std::span<const Value> arguments) {
  std::vector<Frozen> frozen;
  for (const Value& argument : arguments) {
    std::optional<Frozen> known = e.known(argument);
    if (!known) return {};
    frozen.push_back(std::move(*known));
  }
  return e.constant(e.host.evaluate(e.host.import(function), frozen));
}

} // namespace jitney::frontend
