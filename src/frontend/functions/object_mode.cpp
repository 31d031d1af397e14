// `with objmode(...):`, whose block the interpreter runs.

#include "frontend/classes/dataclasses.h"
#include "frontend/containers/container_types.h"
#include "frontend/displays.h"
#include "frontend/frame.h"
#include "frontend/library.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

struct ObjectMode final : Payload {
  /// The declared types of the variables that the block assigns to.
  std::map<std::string, Type> outputs;

  [[nodiscard]] const char* class_name() const override { return "objmode"; }
};

Value frozen(HostRef object) { return {Type({.kind = Kind::constant, .object = std::move(object)})}; }

const LibraryPart object_mode([](Library& library) {
  library.add("jitney.objmode", "**types", [](Emitter& e, Args args) {
    const auto made = std::make_shared<ObjectMode>();
    for (const auto& [name, given] : spread_keywords(e, args[0])) {
      const Value type = given.is(Kind::text) ? evaluate(e, "jitney.core.signatures.as_type", {&given, 1}) : given;
      if (!type.is(Kind::dtype))
        e.refuse(cat("objmode() needs a constant type for '", name, "', not ", describe(given.type)),
                 "Write a string such as 'float64[:]', or name a global type.");
      made->outputs[name] = type.type->items[0];
    }
    return Value{types::transient(made)};
  });
});

} // namespace

bool Frame::run_in_object_mode(const Instruction& enter, const Value& manager) {
  const auto* mode = manager.payload<ObjectMode>();
  if (!mode && !(manager.is(Kind::constant) && manager.type->text == "jitney.objmode")) return false;
  const std::vector<bytecode::Variable>& variables = code_.code.variables;
  auto variable_named = [&](const Type& name) {
    return static_cast<uint32_t>(std::ranges::find(variables, name->text, &bytecode::Variable::name) -
                                 variables.begin());
  };

  // Where the block is left without an exception, if it ever is.
  const bytecode::Block* after = nullptr;
  for (const bytecode::Block& block : code_.graph.blocks)
    for (const Instruction& leave : block.instructions)
      if (!after && leave.op == bytecode::Op::call && leave.inputs[0] == enter.outputs[0]) {
        after = &block;
        for (const Instruction& skipped : std::span(block.instructions.data(), &leave + 1)) {
          skipped_.insert(&skipped);
          if (&skipped != &enter) continue;
          for (const Instruction& earlier : std::span(block.instructions.data(), &enter + 1)) skipped_.erase(&earlier);
        }
      }

  const Value place[] = {frozen(code_.object), frozen(function_.globals), int_value(e_.i64(enter.position.line))};
  const Value block = evaluate(e_, "jitney.core.object_mode.Block", place);
  auto names = [&](const char* which) { return e_.constant(e_.host.attribute(block.type->object, which)).type->items; };
  const std::vector<Type> assigned = names("assigned");
  std::vector<Value> inputs;
  std::vector<Value> copied;
  Arguments arguments;
  for (const Type& name : names("mentioned")) {
    const Cell& cell = variables_[variable_named(name)];
    const Binding* found = cell.is_frozen ? nullptr : e_.state.find(cell.slot);
    const Binding binding = cell.content ? Binding{frozen(cell.content)} : found ? *found : Binding{};
    // To the flow graph, a `with` may swallow an error, so values that the block only overwrites can still be live.
    if (!binding.value || (binding.value.is(Kind::conflict) && std::ranges::count(assigned, name) > 0)) continue;
    const ir::Value is_bound = binding.bound ? binding.bound : e_.i1(true);
    const Value value = e_.choose(is_bound, [&] { return in_memory(e_, binding.value); }, [] { return none_value(); });
    inputs.push_back({name});
    if (holds_container(value.type) || dataclass_family().has(value.type)) copied.push_back({name});
    arguments.positional.insert(arguments.positional.end(), {value, bool_value(is_bound)});
  }
  std::vector<Value> outputs;
  std::vector<Type> results;
  for (const Type& name : assigned)
    if (after && after->live[variable_named(name)]) {
      outputs.push_back({name});
      results.push_back(mode && mode->outputs.contains(name->text) ? mode->outputs.at(name->text) : types::object());
    }
  const Value request[] = {block, tuple_value(inputs), tuple_value(outputs), tuple_value(copied)};
  const Value function = evaluate(e_, "jitney.core.object_mode.as_function", request);

  const std::vector<Value> values = call_host(e_, function.type->object, arguments, types::tuple(results)).items();
  for (size_t k = 0; k < values.size(); ++k) store_variable(variable_named(outputs[k].type), values[k]);
  if (!after)
    e_.end_path();
  else if (skipped_.contains(after->instructions.data()))
    e_.go_to(pending_[after - code_.graph.blocks.data()]);
  return true;
}

} // namespace jitney::frontend
