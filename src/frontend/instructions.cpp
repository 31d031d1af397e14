// What each bytecode instruction does to a frame.

#include "frontend/compiler.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/exceptions.h"
#include "frontend/frame.h"
#include "frontend/functions/generators.h"
#include "frontend/functions/python_objects.h"
#include "frontend/iterators.h"
#include "frontend/library.h"
#include "frontend/operations.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

using bytecode::Op;
using bytecode::SpecialConstant;

/// A variable on the stack: for a closure, or set aside during an inlined comprehension.
struct CellValue final : Payload {
  CellValue(Cell cell, Binding binding) : cell(std::move(cell)), binding(std::move(binding)) {}

  Cell cell;
  Binding binding;

  [[nodiscard]] const char* class_name() const override { return "cell"; }
};

Value special_constant(Emitter& e, SpecialConstant which) {
  auto builtin = [&](const char* name) { return e.constant(e.host.import(cat("builtins.", name))); };
  switch (which) {
  case SpecialConstant::none: return none_value();
  case SpecialConstant::true_: return bool_value(e.i1(true));
  case SpecialConstant::false_: return bool_value(e.i1(false));
  case SpecialConstant::empty_string: return {types::text("")};
  case SpecialConstant::empty_tuple: return tuple_value({});
  case SpecialConstant::empty_frozenset: return evaluate(e, "builtins.frozenset", {});
  case SpecialConstant::assertion_error: return builtin("AssertionError");
  case SpecialConstant::not_implemented_error: return builtin("NotImplementedError");
  case SpecialConstant::builtin_tuple: return builtin("tuple");
  case SpecialConstant::builtin_list: return builtin("list");
  case SpecialConstant::builtin_set: return builtin("set");
  case SpecialConstant::builtin_frozenset: return builtin("frozenset");
  case SpecialConstant::builtin_all: return builtin("all");
  case SpecialConstant::builtin_any: return builtin("any");
  }
  return {};
}

Arguments name_last_arguments(std::span<const Value> values, const Value& names) {
  const std::vector<Type>& keys = names.type->items;
  Arguments arguments{{values.begin(), values.end() - std::ssize(keys)}};
  for (size_t k = 0; k < keys.size(); ++k) arguments.keywords.emplace_back(keys[k]->text, values.last(keys.size())[k]);
  return arguments;
}

/// The syntax that the library implements, as the function "syntax.<name>", with the instruction's inputs.
struct Syntax {
  const char* name;
  const char* description;
  /// The result replaces the first input, which is how a display is extended.
  bool updates_first = false;
};

std::optional<Syntax> library_syntax(Op op) {
  switch (op) {
  case Op::build_list: return Syntax{"build_list", "this list"};
  case Op::list_append: return Syntax{"list_append", "a list comprehension", true};
  case Op::list_extend: return Syntax{"list_extend", "unpacking this into a list", true};
  case Op::list_to_tuple: return Syntax{"list_to_tuple", "a tuple whose length is not known at compile time"};
  case Op::build_set: return Syntax{"build_set", "a set"};
  case Op::set_add: return Syntax{"set_add", "a set", true};
  case Op::set_update: return Syntax{"set_update", "a set", true};
  case Op::build_dict: return Syntax{"build_dict", "this dict"};
  case Op::dict_add: return Syntax{"dict_add", "this dict", true};
  case Op::dict_update: return Syntax{"dict_update", "unpacking this into a dict", true};
  case Op::build_string: return Syntax{"build_string", "an f-string"};
  case Op::convert_value: return Syntax{"convert_value", "an f-string"};
  case Op::format_value: return Syntax{"format_value", "an f-string"};
  case Op::match_sequence: return Syntax{"match_sequence", "a sequence pattern"};
  case Op::match_mapping: return Syntax{"match_mapping", "a mapping pattern"};
  case Op::match_keys: return Syntax{"match_keys", "a mapping pattern"};
  case Op::match_class: return Syntax{"match_class", "a class pattern"};
  default: return std::nullopt;
  }
}

Value apply_syntax(Emitter& e, const Syntax& syntax, int32_t argument, std::span<const Value> inputs) {
  const Builtin* builtin = find_builtin(cat("syntax.", syntax.name));
  Value result = builtin ? (*builtin)(e, {{int_value(e.i64(argument)), tuple_value(inputs)}}) : Value{};
  if (!result) e.refuse(cat(syntax.description, " is not supported in compiled code"));
  return result;
}

Value without_keys(Emitter& e, const Value& mapping, const Value& keys) {
  Value rest = call_library(e, "builtins.dict", {{mapping}});
  for (const Value& key : keys.items()) call_method(e, rest, "__delitem__", {{key}});
  return rest;
}

} // namespace

Cell Frame::new_cell() {
  const Slot slot(e_.next_key(), Slot::Class::scoped);
  e_.state.set(slot, {});
  return {slot};
}

Value Frame::load_variable(uint32_t variable) {
  const Cell& cell = variables_[variable];
  const bytecode::Variable& about = code_.code.variables[variable];
  if (cell.content) return e_.constant(cell.content);
  const Binding* found = cell.is_frozen ? nullptr : e_.state.find(cell.slot);
  if (found && found->value && !found->bound) return found->value;
  const Binding binding = found ? *found : Binding{};
  const bool is_free = about.storage == bytecode::Variable::Storage::free;
  e_.check(binding.value ? binding.bound : e_.i1(false), is_free ? "NameError" : "UnboundLocalError",
           cat("cannot access ", is_free ? "free" : "local", " variable '", about.name,
               "' where it is not associated with a value"));
  if (!binding.value) return {types::never()};
  e_.state.set(cell.slot, {binding.value});
  return binding.value;
}

void Frame::store_variable(uint32_t variable, Value value) {
  const std::string& name = code_.code.variables[variable].name;
  if (variables_[variable].is_frozen)
    e_.refuse(
        cat("cannot assign to '", name, "', as compiled code freezes the variables of an enclosing Python function"),
        "Return the value, or keep it in an array argument.");
  for (const auto& [declared_name, type] : function_.options->locals)
    if (function_.declares_locals && declared_name == name) value = convert_to_declared(e_, value, type);
  if (e_.compiler.notes && e_.inlining.size() == 1 && e_.compiler.call_sites().empty())
    e_.compiler.notes->annotations.push_back({e_.context.place.position.line, name, shown_type(value)});
  e_.state.set(variables_[variable].slot, {std::move(value)});
}

void Frame::unbind(uint32_t variable) {
  const Slot slot = variables_[variable].slot;
  if (slot.kind() == Slot::Class::local)
    e_.state.erase(slot);
  else
    e_.state.set(slot, {});
}

Value Frame::load_global(const std::string& name) {
  const HostRef found = e_.host.global(function_.globals, name);
  if (!found) e_.refuse(cat("name '", name, "' is not defined"), "Define or import it before the first call.");
  return e_.constant(found);
}

Value Frame::make_function(int32_t parts, std::span<const Value> in) {
  Closure closure;
  closure.code = &e_.host.code(in[0].type->object);
  closure.globals = function_.globals;
  closure.options = function_.options;
  const bytecode::Code& code = closure.code->code;
  closure.defaults.resize(code.positional_count + code.keyword_only_count);
  auto next = in.begin() + 1;
  if (parts & bytecode::defaults)
    std::ranges::copy_backward((next++)->items(), closure.defaults.begin() + code.positional_count);
  if (parts & bytecode::keyword_defaults)
    for (const auto& [name, value] : spread_keywords(e_, *next++))
      for (size_t k = code.positional_count; k < closure.defaults.size(); ++k)
        if (code.variables[k].name == name) closure.defaults[k] = value;
  if (parts & bytecode::annotations) ++next;
  if (parts & bytecode::closure)
    for (const Value& cell : next->items()) closure.cells.push_back(cell.payload<CellValue>()->cell);
  return make_transient<InnerFunction>(std::move(closure));
}

/// A generator expression is given the iterable itself, which a generator object can hold, as it cannot an iterator.
Value Frame::make_iterator_for(const Instruction& instruction, const Value& iterable) {
  const Instruction& next = (&instruction)[1];
  const auto* callee = next.op == Op::call ? stack_[next.inputs[0]].payload<InnerFunction>() : nullptr;
  return callee && callee->closure.code->code.is_generator ? iterable : iterate(e_, iterable);
}

void Frame::execute(const Instruction& instruction) {
  std::vector<Value> in;
  in.reserve(instruction.inputs.size());
  for (bytecode::StackValue input : instruction.inputs) in.push_back(stack_[input]);
  std::vector<Value> out;
  if (const std::optional<Syntax> syntax = library_syntax(instruction.op)) {
    Value result = apply_syntax(e_, *syntax, instruction.argument, in);
    if (syntax->updates_first)
      stack_[instruction.inputs[0]] = std::move(result);
    else
      out = {std::move(result)};
  } else if (instruction.op == Op::unpack || instruction.op == Op::unpack_starred) {
    out = unpack(e_, in[0], instruction.outputs.size(),
                 instruction.op == Op::unpack ? std::nullopt : std::optional<size_t>(instruction.argument));
  } else if (instruction.op == Op::enter_context) {
    if (run_in_object_mode(instruction, in[0])) return;
    out = {get_attribute(e_, in[0], "__exit__"), call(e_, get_attribute(e_, in[0], "__enter__"), {})};
  } else {
    out = {compute(instruction, std::move(in))};
    if ((&instruction)[1].op != Op::raise) out[0] = built(e_, out[0]);
  }
  for (size_t k = 0; k < instruction.outputs.size(); ++k) stack_[instruction.outputs[k]] = std::move(out[k]);
}

Value Frame::compute(const Instruction& instruction, std::vector<Value> in) {
  const int32_t argument = instruction.argument;
  auto name = [&]() -> const std::string& { return code_.code.names[argument]; };
  auto negated_if_asked = [&](ir::Value condition) { return bool_value(argument ? e_.negate(condition) : condition); };
  const std::span<const Value> rest = std::span(in).subspan(!in.empty());
  switch (instruction.op) {
  case Op::load_const: return e_.constant(code_.constants[argument]);
  case Op::load_int: return int_value(e_.i64(argument));
  case Op::load_special: return special_constant(e_, static_cast<SpecialConstant>(argument));

  case Op::load_variable: return load_variable(argument);
  case Op::store_variable: store_variable(argument, std::move(in[0])); return {};
  case Op::delete_variable:
    load_variable(argument);
    unbind(argument);
    return {};
  case Op::save_variable: {
    const Binding* binding = e_.state.find(variables_[argument].slot);
    Value saved = make_transient<CellValue>(variables_[argument], binding ? *binding : Binding{});
    variables_[argument] = {local_slot(argument)};
    unbind(argument);
    return saved;
  }
  case Op::restore_variable: {
    const CellValue& saved = *in[0].payload<CellValue>();
    e_.state.erase(local_slot(argument));
    variables_[argument] = saved.cell;
    if (saved.cell.slot == local_slot(argument) && saved.binding.value) e_.state.set(saved.cell.slot, saved.binding);
    return {};
  }
  case Op::fresh_cell: variables_[argument] = new_cell(); return {};
  case Op::load_cell: return make_transient<CellValue>(variables_[argument], Binding{});

  case Op::load_global: return load_global(name());
  case Op::load_attribute: return get_attribute(e_, in[0], name());
  case Op::store_attribute: set_attribute(e_, in[0], name(), in[1]); return {};

  case Op::unary: return unary(e_, static_cast<UnaryOperator>(argument), in[0]);
  case Op::binary: return binary(e_, static_cast<BinaryOperator>(argument), in[0], in[1]);
  case Op::in_place: return in_place(e_, static_cast<BinaryOperator>(argument), in[0], in[1]);
  case Op::compare: return compare(e_, static_cast<Comparison>(argument), in[0], in[1]);
  case Op::is: return negated_if_asked(is_same(e_, in[0], in[1]));
  case Op::contains: return negated_if_asked(contains(e_, in[1], in[0]));
  case Op::to_bool: return bool_value(truth(e_, in[0]));
  case Op::load_item: return get_item(e_, in[0], in[1]);
  case Op::store_item: set_item(e_, in[0], in[1], in[2]); return {};
  case Op::delete_item: return call_library(e_, "operator.delitem", {{in[0], in[1]}});
  case Op::get_length: return call_method(e_, in[0], "__len__", {});

  case Op::build_tuple: return tuple_value(in);
  case Op::build_slice: return make_slice(e_, in[0], in[1], in.size() > 2 ? in[2] : none_value());
  case Op::build_keyed_dict: {
    std::vector<Value> pairs;
    for (const Value& key : in.back().items()) pairs.insert(pairs.end(), {key, in[pairs.size() / 2]});
    return apply_syntax(e_, *library_syntax(Op::build_dict), 0, pairs);
  }

  case Op::call: return call(e_, in[0], {{rest.begin(), rest.end()}});
  case Op::call_keywords: return call(e_, in[0], name_last_arguments(rest.first(rest.size() - 1), in.back()));
  case Op::call_spread:
    return call(e_, in[0], {spread_items(e_, in[1]), in.size() > 2 ? spread_keywords(e_, in[2]) : Keywords{}});
  case Op::make_function: return make_function(argument, in);

  case Op::get_iterator: return make_iterator_for(instruction, in[0]);
  case Op::yield: (*yield_)(in[0]); return none_value();

  case Op::caught: return catch_exception(e_);
  case Op::push_handled:
  case Op::pop_handled: return exchange_handled(e_, in[0]);
  case Op::match_exception: return bool_value(matches(e_, in[0], in[1]));
  case Op::exit_context: return call(e_, in[0], {{ask_python(e_, "builtins.type", {in[1]}), in[1], none_value()}});

  default:
    const std::string_view opname = instruction.opname;
    if (opname == "GET_YIELD_FROM_ITER" || opname == "GET_ITER") return in[0];
    if (opname == "YIELD_FROM") return delegate(e_, in[0], *yield_);
    if (opname == "COPY_DICT_WITHOUT_KEYS") return without_keys(e_, in[0], in[1]);
    e_.refuse(cat("this construct is not supported in compiled code (", instruction.opname, ")"),
              "Move imports, class definitions and assignments to globals out of the compiled function.");
  }
}

} // namespace jitney::frontend
