#include "frontend/functions/slots.h"

#include "runtime/records.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

using ir::Op;
using ir::Rep;

constexpr int64_t slot_size = sizeof(uint64_t);

} // namespace

Value call_through_slots(Emitter& e, const char* native, ir::Value target, std::span<const ir::Value> arguments,
                         const Type& result) {
  const ir::Value slots =
      e.stack_slot(slot_size * std::max<int64_t>({std::ssize(arguments), std::ssize(result->leaves), 1}));
  const ir::Value nobody = e.zero(Rep::ref);
  std::vector<ir::Value> kept;
  for (int64_t at = 0; ir::Value leaf : arguments) {
    if (e.rep(leaf) == Rep::ref) kept.push_back(leaf);
    e.store(e.offset(slots, slot_size * at++), nobody,
            e.rep(leaf) == Rep::ref ? e.convert(Op::bitcast, leaf, Rep::ptr) : leaf);
  }
  const ir::Value succeeded = e.call_native(native, Rep::i1, {target, slots}, ir::reads | ir::writes, kept);
  e.writes.emplace_back();
  e.check_native(succeeded);
  std::vector<ir::Value> results;
  for (Rep rep : result->leaves) {
    const ir::Value address = e.offset(slots, slot_size * std::ssize(results));
    results.push_back(rep == Rep::ref ? e.emit(Op::take, {address, nobody}) : e.load(rep, address, nobody));
  }
  return e.adopt(result, std::move(results));
}

ir::Value make_record(Emitter& e, int64_t references, int64_t slots) {
  const ir::Value record = e.call_native("allocate_record", Rep::ref, {e.i64(references), e.i64(slots)}, ir::allocates);
  e.check_native(e.ne(record, e.zero(Rep::ref)));
  return record;
}

ir::Value record_slot(Emitter& e, ir::Value record, int64_t slot) {
  return e.offset(e.convert(Op::bitcast, record, Rep::ptr), int64_t{sizeof(runtime::Record)} + (slot * slot_size));
}

} // namespace jitney::frontend
