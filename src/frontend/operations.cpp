#include "frontend/operations.h"

#include "frontend/classes/members.h"
#include "frontend/conversion.h"
#include "frontend/iterators.h"
#include "frontend/library.h"
#include "frontend/numbers/arithmetic.h"
#include "frontend/strings/string.h"
#include "frontend/ufuncs/error_state.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

std::string special(std::string_view prefix, const char* stem) { return cat("__", prefix, stem, "__"); }

/// What an `@overload` of a function of the `operator` module offers.
Value operator_overload(Emitter& e, std::string_view stem, std::vector<Value> operands) {
  const std::string name = cat("operator.", stem, stem == "and" || stem == "or" ? "_" : "");
  return call_overload(e, Host::Role::function, e.host.import(name), name, {std::move(operands)});
}

/// An operand of arithmetic. The members of an IntEnum act as their values.
Value operand_of(Emitter& e, const Value& value) {
  const Value given = present(e, value);
  return given.is(Kind::enumeration) ? as_plain_number(e, given) : given;
}

[[noreturn]] void refuse_operands(Emitter& e, const char* symbol, const Value& left, const Value& right) {
  e.refuse(cat("unsupported operand types for ", symbol, ": ", describe(left.type), " and ", describe(right.type)),
           "Convert one of them, so that the operator applies.");
}

bool is_equality(Comparison op) { return op == Comparison::equal || op == Comparison::not_equal; }

Value compare_optional(Emitter& e, Comparison op, const Value& optional, const Value& other) {
  return e.choose(
      optional.leaf(), [&] { return compare(e, op, optional.items()[0], other); },
      [&] { return compare(e, op, none_value(), other); });
}

/// Whether values of the type equal only others of its kind.
bool has_plain_equality(const Type& type) {
  return is_number(type) || type->kind == Kind::none || type->kind == Kind::tuple || is_string(type) ||
         type->kind == Kind::enumeration || type->kind == Kind::range || type->kind == Kind::slice;
}

const LibraryPart operator_module([](Library& library) {
  for (int k = 0; k < binary_operator_count; ++k) {
    const auto op = static_cast<BinaryOperator>(k);
    const std::string_view stem = names_of(op).stem;
    library.add(cat("operator.", stem, stem == "and" || stem == "or" ? "_" : ""), "a, b",
                [op](Emitter& e, Args args) { return binary(e, op, args[0], args[1]); });
    library.add(cat("operator.i", stem), "a, b",
                [op](Emitter& e, Args args) { return in_place(e, op, args[0], args[1]); });
  }
  for (int k = 0; k < comparison_count; ++k) {
    const auto op = static_cast<Comparison>(k);
    library.add_keeping_optionals(cat("operator.", names_of(op).stem), "a, b",
                                  [op](Emitter& e, Args args) { return compare(e, op, args[0], args[1]); });
  }
  for (UnaryOperator op :
       {UnaryOperator::negative, UnaryOperator::positive, UnaryOperator::invert, UnaryOperator::logical_not})
    library.add_keeping_optionals(cat("operator.", names_of(op).stem), "a",
                                  [op](Emitter& e, Args args) { return unary(e, op, args[0]); });
  library.add_keeping_optionals("operator.truth", "a",
                                [](Emitter& e, Args args) { return bool_value(truth(e, args[0])); });
  library.add_keeping_optionals("operator.is_", "a, b",
                                [](Emitter& e, Args args) { return bool_value(is_same(e, args[0], args[1])); });
  library.add_keeping_optionals("operator.is_not", "a, b", [](Emitter& e, Args args) {
    return bool_value(e.negate(is_same(e, args[0], args[1])));
  });
  library.add_keeping_optionals("operator.contains", "a, b",
                                [](Emitter& e, Args args) { return bool_value(contains(e, args[0], args[1])); });
  library.add_keeping_optionals("operator.getitem", "a, b",
                                [](Emitter& e, Args args) { return get_item(e, args[0], args[1]); });
  library.add_keeping_optionals("operator.setitem", "a, b, c", [](Emitter& e, Args args) {
    set_item(e, args[0], args[1], args[2]);
    return none_value();
  });
  library.add_keeping_optionals("operator.delitem", "a, b", [](Emitter& e, Args args) {
    const Value container = present(e, args[0]);
    if (!try_method(e, container, "__delitem__", {{args[1]}}) && !operator_overload(e, "delitem", {container, args[1]}))
      e.refuse(cat("cannot delete an item of ", describe(container.type), " at ", describe(args[1].type)));
    return none_value();
  });
  library.add("operator.index", "a", [](Emitter& e, Args args) { return int_value(as_index(e, args[0])); });
  library.add("operator.abs", "a", [](Emitter& e, Args args) { return call_library(e, "builtins.abs", {{args[0]}}); });
});

} // namespace

const OperatorNames& names_of(UnaryOperator op) {
  static constexpr OperatorNames names[] = {
      {"-", "neg", "negative"}, {"+", "pos", "positive"}, {"~", "invert", "invert"}, {"not", "not_", "logical_not"}};
  return names[static_cast<int>(op)];
}

const OperatorNames& names_of(BinaryOperator op) {
  static constexpr OperatorNames names[] = {{"+", "add", "add"},
                                            {"-", "sub", "subtract"},
                                            {"*", "mul", "multiply"},
                                            {"/", "truediv", "divide"},
                                            {"//", "floordiv", "floor_divide"},
                                            {"%", "mod", "remainder"},
                                            {"**", "pow", "power"},
                                            {"@", "matmul", "matmul"},
                                            {"<<", "lshift", "left_shift"},
                                            {">>", "rshift", "right_shift"},
                                            {"&", "and", "bitwise_and"},
                                            {"|", "or", "bitwise_or"},
                                            {"^", "xor", "bitwise_xor"}};
  return names[static_cast<int>(op)];
}

const OperatorNames& names_of(Comparison op) {
  static constexpr OperatorNames names[] = {{"<", "lt", "less"},    {"<=", "le", "less_equal"},
                                            {"==", "eq", "equal"},  {"!=", "ne", "not_equal"},
                                            {">", "gt", "greater"}, {">=", "ge", "greater_equal"}};
  return names[static_cast<int>(op)];
}

Comparison mirrored(Comparison op) {
  using enum Comparison;
  static constexpr Comparison mirrors[] = {greater, greater_equal, equal, not_equal, less, less_equal};
  return mirrors[static_cast<int>(op)];
}

Value try_method(Emitter& e, const Value& self, const std::string& name, Arguments arguments) {
  if (Value result = call_user_method(e, self, name, arguments)) return result;
  arguments.positional.insert(arguments.positional.begin(), self);
  if (const Builtin* builtin = find_builtin(cat(class_name(self.type), ".", name)))
    if (Value result = (*builtin)(e, arguments)) return result;
  if (self.is(Kind::never)) return self;
  return e.host.has_overload(Host::Role::method, self.type, name)
             ? call_overload(e, Host::Role::method, {}, name, arguments)
             : Value{};
}

Value call_method(Emitter& e, const Value& maybe_self, const std::string& name, Arguments arguments) {
  const Value self = present(e, maybe_self);
  const std::string described = describe(arguments);
  if (Value result = try_method(e, self, name, std::move(arguments))) return result;
  e.refuse(cat(describe(self.type), " has no method ", name, described, " in compiled code"));
}

Value call_library(Emitter& e, const std::string& name, Arguments arguments) {
  return call(e, e.constant(e.host.import(name)), std::move(arguments));
}

Value unary(Emitter& e, UnaryOperator op, const Value& value) {
  if (op == UnaryOperator::logical_not) return bool_value(e.negate(truth(e, value)));
  const Value operand = operand_of(e, value);
  const OperatorNames& names = names_of(op);
  Value result =
      is_number(operand.type) ? scalar_unary(e, op, operand) : try_method(e, operand, special("", names.stem), {});
  if (!result) result = operator_overload(e, names.stem, {operand});
  if (!result) e.refuse(cat("unsupported operand type for unary ", names.symbol, ": ", describe(operand.type)));
  return result;
}

Value binary(Emitter& e, BinaryOperator op, const Value& left_value, const Value& right_value) {
  const Value left = operand_of(e, left_value);
  // A template shows None and the members of enums as they are.
  const bool is_template = op == BinaryOperator::remainder && (is_string(left.type) || is_binary(left.type));
  const Value right = is_template ? right_value : operand_of(e, right_value);
  const OperatorNames& names = names_of(op);
  Value result;
  if (is_number(left.type) && is_number(right.type))
    result = (raises_float_errors(e) ? watched_scalar_binary : scalar_binary)(e, op, left, right);
  if (!result && !is_number(left.type)) result = try_method(e, left, special("", names.stem), {{right}});
  if (!result) result = try_method(e, right, special("r", names.stem), {{left}});
  if (!result) result = operator_overload(e, names.stem, {left, right});
  if (!result) refuse_operands(e, names.symbol, left, right);
  return result;
}

Value in_place(Emitter& e, BinaryOperator op, const Value& left_value, const Value& right) {
  const Value left = operand_of(e, left_value);
  if (!is_number(left.type)) {
    if (Value result = try_method(e, left, special("i", names_of(op).stem), {{right}})) return result;
    if (Value result = operator_overload(e, cat("i", names_of(op).stem), {left, right})) return result;
  }
  return binary(e, op, left, right);
}

Value compare(Emitter& e, Comparison op, const Value& left_value, const Value& right_value) {
  if (is_equality(op) && left_value.is(Kind::optional)) return compare_optional(e, op, left_value, right_value);
  if (is_equality(op) && right_value.is(Kind::optional)) return compare_optional(e, op, right_value, left_value);
  const Value left = operand_of(e, left_value);
  const Value right = operand_of(e, right_value);
  Value result;
  if (is_number(left.type) && is_number(right.type)) result = scalar_compare(e, op, left, right);
  if (!result && !is_number(left.type)) result = try_method(e, left, special("", names_of(op).stem), {{right}});
  if (!result) result = try_method(e, right, special("", names_of(mirrored(op)).stem), {{left}});
  if (!result) result = operator_overload(e, names_of(op).stem, {left, right});
  if (!result && is_equality(op) && has_plain_equality(left.type) && has_plain_equality(right.type))
    result = bool_value(e.i1((left.is(Kind::none) && right.is(Kind::none)) == (op == Comparison::equal)));
  if (!result) refuse_operands(e, names_of(op).symbol, left, right);
  return result;
}

ir::Value is_same(Emitter& e, const Value& left, const Value& right) {
  if (left.is(Kind::conflict) || right.is(Kind::conflict)) present(e, left.is(Kind::conflict) ? left : right);
  if (left.is(Kind::optional))
    return e.select(left.leaf(), is_same(e, left.items()[0], right), is_same(e, none_value(), right));
  if (right.is(Kind::optional)) return is_same(e, right, left);
  for (const auto& [self, other] : {std::pair{left, right}, {right, left}})
    if (const Builtin* own = find_builtin(class_name(self.type) + ".__is__"))
      if (const Value result = (*own)(e, {{self, other}})) return result.leaf();
  if (is_string(left.type) && is_string(right.type)) return truth(e, compare(e, Comparison::equal, left, right));
  if (left.kind() != right.kind() || (left.is(Kind::boolean) && left.type != right.type)) return e.i1(false);
  if (left.leaves.empty() || left.is(Kind::enumeration) || left.is(Kind::array))
    if (left.is(Kind::array) ? left.type->rank != right.type->rank || left.type->items != right.type->items
                             : left.type != right.type)
      return e.i1(false);
  if (left.is(Kind::tuple) || (is_number(left.type) && !left.is(Kind::boolean)) ||
      left.type->leaves != right.type->leaves)
    e.refuse(cat("`is` has no defined result for ", describe(left.type), " and ", describe(right.type)),
             "Compare them with ==.");
  ir::Value same = e.i1(true);
  const bool is_array = left.is(Kind::array);
  for (size_t k = is_array; k < left.leaves.size(); ++k) same = e.both(same, e.eq(left.leaves[k], right.leaves[k]));
  if (!is_array || left.leaf() == right.leaf()) return same;
  // An array that Python passes twice gets two owners.
  return e.both(same, e.call_native("is_same_owner", ir::Rep::i1, {left.leaf(), right.leaf()}, ir::reads));
}

ir::Value contains(Emitter& e, const Value& maybe_container, const Value& item) {
  const Value container = present(e, maybe_container);
  if (const Value result = try_method(e, container, "__contains__", {{item}})) return truth(e, result);
  if (const Value result = operator_overload(e, "contains", {container, item})) return truth(e, result);
  Variable found(e, bool_value(e.i1(false)));
  Label done;
  for_each(e, container, [&](const Value& candidate) {
    found.set(truth(e, compare(e, Comparison::equal, candidate, item)));
    e.go_to_if(found.leaf(), done);
  });
  e.bind(done);
  return found.leaf();
}

Value get_item(Emitter& e, const Value& maybe_container, const Value& index) {
  const Value container = present(e, maybe_container);
  if (Value result = try_method(e, container, "__getitem__", {{index}})) return result;
  if (Value result = operator_overload(e, "getitem", {container, index})) return result;
  e.refuse(cat("cannot index ", describe(container.type), " with ", describe(index.type)));
}

void set_item(Emitter& e, const Value& maybe_container, const Value& index, const Value& value) {
  const Value container = present(e, maybe_container);
  if (try_method(e, container, "__setitem__", {{index, value}}) ||
      operator_overload(e, "setitem", {container, index, value}))
    return;
  e.refuse(cat("cannot assign ", describe(value.type), " to an item of ", describe(container.type), " at ",
               describe(index.type)));
}

Value get_attribute(Emitter& e, const Value& maybe_object, const std::string& name) {
  const Value object = present(e, maybe_object);
  if (Value member = user_attribute(e, object, name)) return member;
  const std::string owner = class_name(object.type);
  if (const Builtin* getter = find_attribute(cat(owner, ".", name)))
    if (Value result = (*getter)(e, {{object}})) return result;
  const bool is_builtin_method = find_builtin(cat(owner, ".", name)) != nullptr;
  if (const Builtin* getter = is_builtin_method ? nullptr : find_builtin(owner + ".__getattr__"))
    if (Value result = (*getter)(e, {{object, {types::text(name)}}})) return result;
  if (is_builtin_method || e.host.has_overload(Host::Role::method, object.type, name))
    return compose({.kind = Kind::method, .text = name}, {&object, 1});
  if (e.host.has_overload(Host::Role::attribute, object.type, name))
    if (Value result = call_overload(e, Host::Role::attribute, {}, name, {{object}})) return result;
  e.refuse(
      cat(describe(object.type), " has no attribute '", name, object.is(Kind::constant) ? "'" : "' in compiled code"));
}

void set_attribute(Emitter& e, const Value& maybe_object, const std::string& name, const Value& value) {
  const Value object = present(e, maybe_object);
  if (!try_method(e, object, "__setattr__", {{{types::text(name)}, value}}))
    e.refuse(cat("cannot assign to the attribute '", name, "' of ", describe(object.type), " in compiled code"));
}

Value make_slice(Emitter& e, const Value& start, const Value& stop, const Value& step) {
  std::vector<Value> parts{start, stop, step};
  for (Value& part : parts) {
    if (part.is(Kind::none)) continue;
    const bool is_optional = part.is(Kind::optional);
    const ir::Value index = as_index(e, is_optional ? part.items()[0] : part, "a slice index");
    part = is_optional ? Value{types::optional(types::python_int()), {part.leaf(), index}} : int_value(index);
  }
  return compose({.kind = Kind::slice}, parts);
}

} // namespace jitney::frontend
