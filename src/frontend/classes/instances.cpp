#include "frontend/classes/instances.h"

#include "frontend/classes/members.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/functions/slots.h"
#include "frontend/library.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

using ir::Rep;

class InstanceFamily final : public Family {
public:
  using Family::Family;

  [[nodiscard]] std::string describe(const Type& type) const override { return type->text; }
};

const InstanceFamily instances("instance");

// See passes::hoist_fields.

ir::Value load_slot(Emitter& e, ir::Value record, const ClassLayout::Field& field, int64_t slot, Rep rep) {
  return e.emit({.op = ir::Op::load, .operands = {record_slot(e, record, slot), record}, .text = field.name}, rep);
}

void store_slot(Emitter& e, ir::Value record, const ClassLayout::Field& field, int64_t slot, ir::Value leaf) {
  const ir::Value address = record_slot(e, record, slot);
  if (e.rep(leaf) == Rep::ref) e.emit(ir::Op::take, {address, record});
  e.emit({.op = ir::Op::store, .operands = {address, record, leaf}, .text = field.name});
}

Value load_field(Emitter& e, Args args) {
  const ClassLayout::Field* field = layout_of_class(args[0].type).find(args[1].type->text);
  if (!field) return {};
  const ir::Value record = args[0].leaf();
  if (field->flag)
    e.check(load_slot(e, record, *field, *field->flag, Rep::i1), "AttributeError",
            cat("'", args[0].type->text, "' object has no attribute '", field->name, "'"));
  std::vector<ir::Value> leaves;
  for (Rep rep : field->type->leaves) leaves.push_back(load_slot(e, record, *field, field->slots[leaves.size()], rep));
  return e.adopt(field->type, std::move(leaves));
}

Value store_field(Emitter& e, Args args) {
  const std::string& name = args[1].type->text;
  const ClassLayout::Field* field = layout_of_class(args[0].type).find(name);
  if (!field) {
    if (set_user_property(e, args[0], name, args[2])) return none_value();
    e.refuse(cat(args[0].type->text, " has no field or property setter '", name, "'"),
             "Declare the field in the class's spec, or annotate it.");
  }
  const Value value = convert_to_declared(e, in_memory(e, args[2]), field->type);
  if (value.is(Kind::never)) return none_value();
  const ir::Value record = args[0].leaf();
  for (size_t k = 0; k < value.leaves.size(); ++k) store_slot(e, record, *field, field->slots[k], value.leaves[k]);
  if (field->flag) store_slot(e, record, *field, *field->flag, e.i1(true));
  return none_value();
}

const LibraryPart fields([](Library& library) {
  library.add("instance.__getattr__", "self, name", load_field);
  library.add_keeping_optionals("instance.__setattr__", "self, name, value", store_field);
  library.add("dtype._new_instance", "self", [](Emitter& e, Args args) {
    const Type& type = args[0].type->items[0];
    return instances.has(type) ? make_instance(e, type) : Value{};
  });
});

} // namespace

void ClassLayout::define(std::span<const std::pair<std::string, Type>> declared) {
  for (const auto& [name, type] : declared) references += std::ranges::count(type->leaves, Rep::ref);
  slots = references;
  int64_t next_reference = 0;
  for (const auto& [name, type] : declared) {
    Field& field = fields.emplace_back(Field{name, type});
    for (Rep rep : type->leaves) field.slots.push_back(rep == Rep::ref ? next_reference++ : slots++);
    if (!is_number(type) && type->kind != Kind::optional) field.flag = slots++;
  }
}

const ClassLayout::Field* ClassLayout::find(const std::string& name) const {
  const auto found = std::ranges::find(fields, name, &Field::name);
  return found == fields.end() ? nullptr : &*found;
}

const Family& instance_family() { return instances; }

Value make_instance(Emitter& e, const Type& type) {
  const ClassLayout& layout = layout_of_class(type);
  return {type, {make_record(e, layout.references, layout.slots)}};
}

} // namespace jitney::frontend
