// The twin's loads and stores.

#include "passes/vector/widener.h"

#include <algorithm>
#include <utility>

namespace jitney::passes {

using namespace ir;

/// Lanes this many items apart are still picked out of whole vectors.
constexpr int64_t widest_spacing = 4;

/// What is made from a cursor is the same in each lane, but for how many earlier lanes have placed an item.
bool Widener::widen_compacted(const Instruction& instruction) {
  if (instruction.op == Op::store ||
      std::ranges::none_of(instruction.operands, [&](Value each) { return variables_.compacted.contains(each.id); }))
    return false;
  const Value place = places_.at(instruction.operands[instruction.op == Op::offset].id);
  if (instruction.op == Op::offset) {
    places_[instruction.result().id] = offset(instruction.operands[0], place, instruction.operands[2]);
  } else if (instruction.op == Op::add) {
    places_[instruction.result().id] = add(place, instruction.operands[1]);
  } else {
    // Near either end of the array, the original loop decides.
    report.has_speculated = true;
    const Value extent = instruction.operands[1];
    bail_out_if(either(less(place, i64(0)), less(sub(extent, i64(choices_.lanes)), place)));
    if (instruction.op == Op::wrap_index) places_[instruction.result().id] = place;
  }
  return std::ranges::count(recurrences_, &instruction, &Recurrence::link) == 0;
}

void Widener::meet_access(const Access& access) {
  const Instruction& instruction = *access.instruction;
  // Such a store is repeated after its inner loop, and matters only to errors, which the twin leaves to the original.
  if (access.is_store && (instruction.flags & remainder) && weight_ > 1) return;
  if (access.rep == Rep::ref || loops_.is_defined_in(access.owner, loop_) || instruction.immediate > 1)
    return give_up("it reaches its data through a list or another object");
  if (read_packed(access)) return;
  const Lanes address = lanes_of(access.address);
  const bool is_placed = places_.contains(access.address.id);
  steps.emplace_back(access, is_placed ? Value{} : is_uniform(address) ? i64(0) : address.step);
  // The fields of a row are stored together, at the end.
  if (const int64_t spacing = spacing_of(access, address);
      access.is_store && spacing > 1 && spacing <= widest_spacing && loops_.loops()[loop_].innermost &&
      function().is_constant(predicate_)) {
    report.shuns_masks = true;
    if (!std::exchange(choices_.delays_stores, true)) outcome_ = Outcome::choices_changed;
  }
  if (!access.is_store || !choices_.delays_stores || weight_ > 1 || (is_uniform(address) && !is_placed))
    return widen_access(instruction);
  delayed_.push_back({&instruction, predicate_});
}

/// In items, or 0 if that is no constant.
int64_t Widener::spacing_of(const Access& access, const Lanes& address) const {
  const int64_t step = address.step ? function().as_integer(address.step).value_or(0) : 0;
  return step % byte_size(access.rep) == 0 ? step / byte_size(access.rep) : 0;
}

void Widener::make_delayed_stores() {
  for (std::vector<DelayedStore> stores = std::exchange(delayed_, {}); !stores.empty();) {
    if (store_whole_rows(*access_of(function(), *stores[0].instruction), stores)) continue;
    predicate_ = stores[0].predicate;
    widen_access(*stores[0].instruction);
    stores.erase(stores.begin());
  }
}

/// If the stores to this one's array fill each lane's row, as to the parts of a complex number, it takes them.
bool Widener::store_whole_rows(const Access& first, std::vector<DelayedStore>& stores) {
  const int64_t spacing = spacing_of(first, lanes_of(first.address));
  const int64_t size = byte_size(first.rep);
  if (spacing < 2 || spacing > widest_spacing) return false;
  auto is_to_array = [&](const DelayedStore& each) { return each.instruction->operands[1] == first.owner; };
  std::map<int64_t, const Instruction*> fields;
  for (const DelayedStore& each : stores) {
    if (!is_to_array(each)) continue;
    const Instruction& store = *each.instruction;
    const std::optional<int64_t> place = distance(function(), store.operands[0], first.address);
    if (!place || *place % size != 0 || store.op != Op::store || rep(store.operands[2]) != first.rep ||
        function().as_integer(both(each.predicate, tail_)) != 1 || !fields.emplace(*place, &store).second)
      return false;
  }
  if (std::ssize(fields) != spacing || fields.rbegin()->first - fields.begin()->first != (spacing - 1) * size)
    return false;
  std::vector<Instruction> twins;
  twins.reserve(fields.size());
  for (const auto& [place, store] : fields)
    twins.push_back(
        {.op = Op::store_lanes,
         .operands = {lanes_of(store->operands[0]).value, first.owner, spread(store->operands[2]), i1(true)},
         .immediate = choices_.lanes,
         .text = place == fields.rbegin()->first ? "last field" : "field"});
  for (Instruction& twin : twins) {
    charge(1, 3 * std::max(1.0, 1.0 * choices_.lanes * static_cast<double>(size) / machine_.vector_bytes));
    emit(std::move(twin));
  }
  has_stored_ = true;
  report.widest_item = std::max(report.widest_item, byte_size(first.rep));
  std::erase_if(stores, is_to_array);
  return true;
}

bool Widener::read_packed(const Access& access) {
  const auto packed = std::ranges::find(choices_.packed, access.instruction, &PackedLoad::load);
  if (packed == choices_.packed.end() || !is_uniform(lanes_of(packed->column))) return false;
  const Value size = i64(byte_size(access.rep));
  const Value column = offset(packed->data, lanes_of(packed->column).value, packed->pitch);
  Access copy = access;
  copy.owner = packed->owner;
  charge(1, 0);
  define(access.instruction->result(),
         {access_lanes(copy, {offset(column, lanes_of(packed->row).value, size), size}, both(predicate_, tail_), 1)});
  return true;
}

/// In `d[i, j] = min(d[i, j], d[i, k] + d[k, j])` one lane may store to `d[i, k]`, but hardly ever changes it.
void Widener::bail_out_if_uniform_loads_change() {
  for (const auto& [store, step] : std::vector(steps)) {
    if (!store.is_store || store.instruction->op != Op::store || !step ||
        function().as_integer(step) != byte_size(store.rep))
      continue;
    for (const auto& [load, load_step] : std::vector(steps)) {
      if (load.is_store || load.owner != store.owner || load.rep != store.rep || !load_step ||
          function().as_integer(load_step) != 0 || loops_.is_defined_in(load.address, loop_) ||
          loops_.forest.loop_of(load.instruction->block) != loop_)
        continue;
      const auto delayed = std::ranges::find(delayed_, store.instruction, &DelayedStore::instruction);
      if (delayed == delayed_.end()) {
        choices_.delays_stores = true;
        outcome_ = Outcome::choices_changed;
        return;
      }
      auto as_integer = [&](Value pointer) { return convert(Op::bitcast, pointer, Rep::i64); };
      const Value gap = sub(as_integer(load.address), as_integer(lanes_of(store.address).value));
      const Value places = mul(vector_op(Op::lane_numbers, {}, Rep::i64), step);
      const Value is_changed = ne(spread(store.instruction->operands[2]), lanes_of(load.instruction->result()).value);
      const Value is_askew = ne(both(gap, i64(byte_size(store.rep) - 1)), i64(0));
      charge(0, 4);
      bail_out_if(both(delayed->predicate, either(both(eq(places, gap), is_changed), is_askew)));
      watched.emplace(load.instruction, store.instruction);
      report.has_speculated = true;
    }
  }
}

void Widener::widen_access(const Instruction& instruction) {
  const Access access = *access_of(function(), instruction);
  const Lanes address = lanes_of(access.address);
  const Value predicate =
      instruction.immediate == 1 ? both(predicate_, spread(instruction.operands.back())) : predicate_;
  if (is_uniform(address) && !places_.contains(access.address.id)) {
    if (access.is_store)
      give_up("all its iterations store to one place");
    else if (const Value wanted = any(predicate); function().as_integer(wanted) == 1)
      define(instruction.result(), {load(access.rep, address.value, access.owner)});
    else
      define(instruction.result(),
             {emit({.op = Op::load_lanes, .operands = {address.value, access.owner, wanted}, .immediate = 1},
                   access.rep)});
    return charge(1, 1);
  }
  const Value mask = both(predicate, tail_);
  charge(1, 0);
  has_stored_ |= access.is_store;
  // A later round of an inner loop could bail out after this store.
  if (access.is_store && weight_ > 1 && (bails_out_inside_ || choices_.delays_stores))
    give_up("an inner loop both stores and checks");
  if (const auto place = places_.find(access.address.id); place != places_.end()) {
    charge(0, machine_.has_masks ? 4 : 8);
    report.widest_item = std::max(report.widest_item, byte_size(access.rep));
    emit({.op = Op::store_lanes,
          .operands = {place->second, access.owner, spread(instruction.operands[2]), mask},
          .immediate = choices_.lanes,
          .text = "compressed"});
    return;
  }
  const auto mostly = mostly_linear_.find(access.address.id);
  if (access.is_store || mostly == mostly_linear_.end() || !mostly->second.lanes.step) {
    if (const Value loaded = access_lanes(access, address, mask, 1)) define(instruction.result(), {loaded});
    return;
  }
  const BlockId usual = function().add_block();
  const BlockId at_edge = function().add_block();
  const BlockId after = function().add_block();
  terminate(Op::branch, {mostly->second.is_linear}, {{usual}, {at_edge}}, likely);
  move_to(usual);
  jump(after, {access_lanes(access, mostly->second.lanes, mask, 1)});
  move_to(at_edge);
  jump(after, {access_lanes(access, address, mask, 0.05)});
  move_to(after);
  define(instruction.result(), {add_parameter(after, access.rep, true)});
}

Value Widener::access_lanes(const Access& access, const Lanes& address, Value mask, double frequency) {
  const int64_t size = byte_size(access.rep);
  const int64_t step = address.step ? function().as_integer(address.step).value_or(0) : 0;
  const int64_t spacing = spacing_of(access, address);
  const bool is_whole = function().is_constant(mask);
  const bool can_shuffle = spacing > 1 && spacing <= widest_spacing && !access.is_store;
  const bool is_packed = spacing == 1 || spacing == -1 || (can_shuffle && is_whole);
  const double registers = std::max(1.0, 1.0 * choices_.lanes * byte_size(access.rep) / machine_.vector_bytes);
  const bool has_masked_form = machine_.vector_bytes == 32 && size >= 4 && spacing == 1;
  const bool is_cheap = machine_.has_masks || is_whole;
  const bool goes_one_by_one = !is_packed && address.step && is_whole;
  const double each_lane = goes_one_by_one ? 2.0 : access.is_store || !is_cheap ? 8.0 : 5.0;
  const double each_register =
      (spacing == 1 ? 1.0 : 2.0 * static_cast<double>(std::abs(spacing))) + (is_cheap                              ? 0
                                                                             : has_masked_form && !access.is_store ? 3
                                                                                                                   : 9);
  charge(0, frequency * (is_packed ? registers * each_register : each_lane * choices_.lanes));
  report.has_strided_access |= !is_packed && address.step;
  report.walks_several_rows |= address.step && step == 0 && weight_ > 1;
  report.needs_mask_registers |= !has_masked_form || (access.is_store && weight_ > 1);
  report.shuns_masks |= can_shuffle && mask == tail_;
  if (size < 4 && spacing == 1 && !is_cheap && loops_.loops()[loop_].innermost)
    charge(0, access.is_store ? 2.0 * choices_.lanes : 0);
  else if (size < 4 && !(is_packed && is_cheap) && !goes_one_by_one)
    charge(0, 20.0 * choices_.lanes);
  report.widest_item = std::max(report.widest_item, byte_size(access.rep));
  Instruction twin{.op = is_packed ? Op::load_lanes : Op::gather,
                   .operands = {is_packed ? address.value : spread(address), access.owner, mask},
                   .immediate = choices_.lanes,
                   .text = is_packed && spacing != 1 ? std::to_string(spacing) : ""};
  if (!access.is_store) return emit(std::move(twin), access.rep);
  twin.op = is_packed ? Op::store_lanes : Op::scatter;
  twin.operands.insert(twin.operands.begin() + 2, spread(access.instruction->operands[2]));
  return emit(std::move(twin));
}

} // namespace jitney::passes
