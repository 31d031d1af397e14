#include "frontend/functions/packing.h"

#include "frontend/containers/container_types.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/family.h"
#include "frontend/frame.h"
#include "frontend/library.h"
#include "frontend/operations.h"
#include "frontend/strings/string.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

using bytecode::Op;

/// Its leaves are those of its items.
class Bundle final : public Family {
public:
  using Family::Family;

  [[nodiscard]] std::vector<ir::Rep> leaves(const TypeInfo& type) const override {
    return types::tuple(type.items)->leaves;
  }

  [[nodiscard]] Value of(TypeInfo shell, std::span<const Value> items = {}) const {
    shell.kind = Kind::family;
    shell.family = this;
    return compose(std::move(shell), items);
  }
};

/// `object` is the code, `parameter` the options, and the items are the globals, the defaults and the cells.
const Bundle packed_function("packed function");
/// `parameter` indexes the call's cells, or is -1 for one that is frozen to `object`.
const Bundle packed_cell("packed cell");
/// Its items are pairs of a name and a value.
const Bundle packed_keywords("packed keywords");
/// `text` names the method that calling it emits.
const Bundle entry("entry");

/// Whether the code, or a function inside it, assigns to the enclosing function's variable of this name.
bool assigns(Host& host, const ParsedCode& code, const std::string& name) {
  auto is_it = [&](const bytecode::Variable& variable) {
    return variable.name == name && variable.storage == bytecode::Variable::Storage::free;
  };
  if (std::ranges::none_of(code.code.variables, is_it)) return false;
  std::unordered_map<bytecode::StackValue, int32_t> constants;
  for (const bytecode::Block& block : code.graph.blocks)
    for (const bytecode::Instruction& instruction : block.instructions) {
      if (instruction.op == Op::load_const) constants[instruction.outputs[0]] = instruction.argument;
      if ((instruction.op == Op::store_variable || instruction.op == Op::delete_variable) &&
          is_it(code.code.variables[instruction.argument]))
        return true;
      if (instruction.op == Op::make_function &&
          assigns(host, host.code(code.constants[constants.at(instruction.inputs[0])]), name))
        return true;
    }
  return false;
}

class Packer {
public:
  explicit Packer(Emitter& e) : e_(e) {}

  std::optional<PackedCall> run(const Closure& function, std::span<const Value> arguments) {
    const Value callee = pack(function);
    const Value given = pack(tuple_value(arguments));
    // Packing one cell's content may find more cells.
    std::vector<Value> contents;
    while (contents.size() < call_.cells.size()) contents.push_back(content_of(call_.cells[contents.size()]));
    std::vector<Value> written;
    written.reserve(call_.written.size());
    for (Slot slot : call_.written) written.push_back(pack(Cell{slot}));
    call_.value = tuple_value({callee, given, tuple_value(contents), tuple_value(written)});
    return call_.value.type->is_transient ? std::nullopt : std::optional(call_);
  }

private:
  Value pack(const Value& value) {
    if (!value) return {types::never()};
    if (!value.type->is_transient) return value;
    if (const auto* inner = value.payload<InnerFunction>()) return pack(inner->closure);
    std::vector<Value> items;
    if (const auto* keywords = value.payload<KeywordDisplay>(); keywords && keywords->key == 0) {
      for (const auto& [name, item] : keywords->items) items.push_back(tuple_value({{types::text(name)}, pack(item)}));
      return packed_keywords.of({}, items);
    }
    if (!value.is(Kind::tuple)) return in_memory(e_, value);
    for (const Value& item : value.items()) items.push_back(pack(item));
    return compose(*value.type, items);
  }

  Value pack(const Cell& cell) {
    if (cell.is_frozen) return packed_cell.of({.object = cell.content, .parameter = -1});
    const int64_t index = std::ranges::find(call_.cells, cell.slot) - call_.cells.begin();
    if (index == std::ssize(call_.cells)) call_.cells.push_back(cell.slot);
    return packed_cell.of({.parameter = index});
  }

  Value pack(const Closure& function) {
    const std::span variables = std::span(function.code->code.variables).last(function.cells.size());
    std::vector<Value> cells;
    for (const Cell& cell : function.cells) {
      if (!cell.is_frozen && std::ranges::count(call_.written, cell.slot) == 0 &&
          assigns(e_.host, *function.code, variables[cells.size()].name))
        call_.written.push_back(cell.slot);
      cells.push_back(pack(cell));
    }
    std::vector<Value> defaults;
    defaults.reserve(function.defaults.size());
    for (const Value& value : function.defaults) defaults.push_back(pack(value));
    const Value parts[] = {
        {Type({.kind = Kind::constant, .object = function.globals})}, tuple_value(defaults), tuple_value(cells)};
    return packed_function.of({.is_writable = function.declares_locals,
                               .object = function.code->object,
                               .parameter = reinterpret_cast<int64_t>(function.options)},
                              parts);
  }

  /// A tuple of nothing, of the value, or of the value and whether it is bound.
  Value content_of(Slot slot) {
    const Binding* found = e_.state.find(slot);
    const Binding binding = found ? *found : Binding{};
    if (!binding.value) return tuple_value({});
    const Value value = pack(binding.value);
    return binding.bound ? tuple_value({value, bool_value(binding.bound)}) : tuple_value({value});
  }

  Emitter& e_;
  PackedCall call_;
};

Value unpack_value(Emitter& e, const Value& value, std::span<const Slot> cells) {
  if (value.is(Kind::never)) return {};
  if (!value.is(Kind::tuple) && !packed_keywords.has(value.type) && !packed_function.has(value.type)) return value;
  std::vector<Value> items = value.items();
  if (packed_function.has(value.type)) {
    Closure function{.code = &e.host.code(value.type->object),
                     .globals = items[0].type->object,
                     .options = reinterpret_cast<const Options*>(value.type->parameter),
                     .declares_locals = value.type->is_writable};
    for (const Value& given : items[1].items()) function.defaults.push_back(unpack_value(e, given, cells));
    for (const Type& cell : items[2].type->items)
      function.cells.push_back(cell->parameter < 0 ? Cell{.is_frozen = true, .content = cell->object}
                                                   : Cell{cells[cell->parameter]});
    return make_transient<InnerFunction>(std::move(function));
  }
  for (Value& item : items)
    if (!item.is(Kind::never)) item = unpack_value(e, item, cells);
  if (value.is(Kind::tuple)) return compose(*value.type, items);
  Keywords keywords;
  for (const Value& pair : items) keywords.emplace_back(pair.type->items[0]->text, pair.items()[1]);
  return make_transient<KeywordDisplay>(std::move(keywords));
}

/// Gives the result, and then the variables that it may have assigned to.
Value run_packed(Emitter& e, Args args) {
  UnpackedCall call = unpack_call(e, args[1]);
  std::vector<Value> results{Frame(e, call.function, {}).run(std::move(call.arguments))};
  for (Slot slot : call.written) {
    const Binding* binding = e.state.find(slot);
    if (!binding || !binding->value || binding->bound)
      e.refuse(cat(call.function.code->code.name, "() is recursive, so its nonlocal variables must have values"),
               "Assign to them before the first call.");
    results.push_back(binding->value);
  }
  return tuple_value(results);
}

const LibraryPart entries([](Library& library) {
  library.add("entry.__call__", "self, *args",
              [](Emitter& e, Args args) { return call_method(e, args[0], args[0].type->text, {args[1].items()}); });
  library.add("entry.call", "self, packed", run_packed);
});

} // namespace

std::optional<PackedCall> pack_call(Emitter& e, const Closure& function, std::span<const Value> arguments) {
  Value all = tuple_value(arguments);
  // A recursion that builds up a string would otherwise be compiled for each of its values.
  if (is_recursion(e, function)) all = widen(e, all, stored_type(all.type));
  return Packer(e).run(function, all.items());
}

UnpackedCall unpack_call(Emitter& e, const Value& packed) {
  const std::vector<Value> parts = packed.items();
  std::vector<Slot> cells;
  while (cells.size() < parts[2].type->items.size()) cells.emplace_back(e.next_key(), Slot::Class::scoped);
  for (auto slot = cells.begin(); const Value& content : parts[2].items()) {
    const std::vector<Value> held = content.items();
    e.state.set(*slot++, {held.empty() ? Value{} : unpack_value(e, held[0], cells),
                          held.size() > 1 ? held[1].leaf() : ir::Value{}});
  }
  UnpackedCall call{unpack_value(e, parts[0], cells).payload<InnerFunction>()->closure,
                    unpack_value(e, parts[1], cells).items()};
  for (const Type& cell : parts[3].type->items) call.written.push_back(cells[cell->parameter]);
  return call;
}

const Compiler::Specialization& compile_entry(Emitter& e, const char* method, std::span<const Value> arguments) {
  static const Options options;
  const Type given = tuple_value(arguments).type;
  const Compiler::Specialization& made =
      e.compiler.specialize(e.host.function(e.host.import("jitney.lib.builtins.apply")), options,
                            {entry.of({.text = method}).type, current(e, given)}, e.context.place);
  link(e, given, made.accepted[1]);
  if (!e.must_retry && made.is_finished && !same_layout(current(e, given), made.accepted[1]))
    e.refuse("this call stores items in a container whose items have a fixed, narrower type", "Copy the container.");
  return made;
}

bool is_recursion(const Emitter& e, const Closure& function) {
  return !function.code->is_library && std::ranges::count(e.inlining, function.code) > 0;
}

Value call_packed(Emitter& e, const Closure& function, std::span<const Value> arguments) {
  const std::optional<PackedCall> packed = pack_call(e, function, arguments);
  if (!packed) return {};
  if (!packed->written.empty() && e.context.handler)
    e.refuse(cat(function.code->code.name, "() is recursive and assigns to nonlocal variables, so it cannot be called ",
                 "inside `try` or `with`"),
             "Keep the values in a list or an array.");
  const Compiler::Specialization& callee = compile_entry(e, "call", {&packed->value, 1});
  if (callee.result->is_transient) return {};
  Value all = emit_call(e, callee, {&packed->value, 1});
  if (all.is(Kind::never)) return all;
  all.type = opened(e, e.next_key(), all.type);
  if (!e.must_retry && !same_layout(all.type, callee.result))
    e.refuse(cat(function.code->code.name, "() gives a container whose items are narrower than its caller needs"),
             "Copy the container.");
  const std::vector<Value> results = all.items();
  for (auto next = results.begin(); Slot slot : packed->written) e.state.set(slot, {*++next});
  return results[0];
}

} // namespace jitney::frontend
