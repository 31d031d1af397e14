#include "frontend/containers/storage.h"

namespace jitney::frontend {
namespace {

using ir::Rep;

Value read(Emitter& e, const Stored& stored, bool takes) {
  if (stored.type->kind == Kind::never) e.end_path();
  std::vector<ir::Value> leaves;
  for (Rep rep : stored.type->leaves) {
    const ir::Value word = e.offset(stored.address, std::ssize(leaves) * word_size);
    leaves.push_back(takes && rep == Rep::ref ? e.emit(ir::Op::take, {word, stored.owner})
                                              : e.load(rep, word, stored.owner));
  }
  return e.adopt(stored.type, std::move(leaves));
}

} // namespace

std::optional<runtime::ItemLayout> layout_of(std::span<const Rep> leaves) {
  runtime::ItemLayout layout{.width = std::ssize(leaves)};
  for (size_t k = 0; k < leaves.size(); ++k) {
    if (leaves[k] != Rep::ref) continue;
    if (k >= 64) return std::nullopt;
    layout.references |= uint64_t{1} << k;
  }
  return layout;
}

std::vector<ir::Value> layout_arguments(Emitter& e, std::span<const Rep> leaves) {
  const std::optional<runtime::ItemLayout> layout = layout_of(leaves);
  if (!layout) e.refuse("the items of this container have too many parts", "Use lists in place of long tuples.");
  return {e.i64(layout->width), e.i64(static_cast<int64_t>(layout->references))};
}

ir::Value field_address(Emitter& e, ir::Value object, size_t offset) {
  return e.offset(e.convert(ir::Op::bitcast, object, Rep::ptr),
                  static_cast<int64_t>(sizeof(runtime::Managed) + offset));
}

Value Stored::load(Emitter& e) const { return read(e, *this, false); }

Value Stored::take(Emitter& e) const { return read(e, *this, true); }

void Stored::initialise(Emitter& e, const Value& item) const {
  for (int64_t k = 0; k < std::ssize(item.leaves); ++k)
    e.store(e.offset(address, k * word_size), owner, item.leaves[k]);
}

void Stored::replace(Emitter& e, const Value& item) const {
  for (int64_t k = 0; k < std::ssize(type->leaves); ++k)
    if (type->leaves[k] == Rep::ref) e.emit(ir::Op::take, {e.offset(address, k * word_size), owner});
  initialise(e, item);
}

ir::Value call_checked(Emitter& e, const char* name, Rep result, std::vector<ir::Value> arguments) {
  const ir::Value value = e.call_native(name, result, std::move(arguments));
  e.check_native(result == Rep::i1 ? value : e.ne(value, e.zero(result)));
  return value;
}

} // namespace jitney::frontend
