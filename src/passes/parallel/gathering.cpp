#include "passes/parallel/gathering.h"

#include "ir/analysis.h"
#include "passes/aliasing.h"
#include "passes/parallel/places.h"

#include <set>
#include <unordered_map>

namespace jitney::passes {
namespace {

using namespace ir;

/// Follows what is loaded from an array. It must serve nothing but the next value of the same item.
class Updates {
public:
  Updates(const Body& body, std::span<const Value> written, Rep item)
      : body_(body), function_(body.function), written_(written), item_(item) {
    for (BlockId block : body.loops.tree.order()) {
      for (InstructionId id : function_.blocks[block].instructions)
        for (Value operand : function_.instruction(id).operands)
          users_[operand.id].push_back(&function_.instruction(id));
      for (const Edge& edge : function_.blocks[block].edges)
        for (Value argument : edge.arguments) users_[argument.id].push_back(nullptr);
    }
  }

  bool follow(Value value, Value address) {
    return members_.insert(value.id).second && std::ranges::all_of(users_[value.id], [&](const Instruction* user) {
             return user && passes_on(*user, value, address);
           });
  }

  [[nodiscard]] bool ends_in(const Instruction* store) const { return stores_.contains(store); }
  [[nodiscard]] std::string_view operation() const { return operation_; }

private:
  bool applies(std::string_view operation) {
    if (operation_.empty()) operation_ = operation;
    return operation_ == operation;
  }

  /// The operation of `item < best ? item : best` or its mirror image, given the comparison.
  static std::string_view extreme_kept_by(const Instruction& test, Value best) {
    const bool keeps_least = test.operands[1] == best;
    if (test.op == Op::flt) return keeps_least ? "flt" : "fgt";
    if (test.op == Op::slt) return keeps_least ? "smin" : "smax";
    return keeps_least ? "umin" : "umax";
  }

  /// `a[keys[i]] = a[keys[i]] + 1` loads its key twice.
  [[nodiscard]] bool are_same(Value a, Value b, int depth = 12) const {
    const Instruction* first = function_.definition(a);
    const Instruction* second = function_.definition(b);
    if (a == b || !first || !second || depth == 0) return a == b;
    const bool repeats = first->op == Op::load ? body_.outside(first->operands[1]) &&
                                                     std::ranges::count(written_, first->operands[1]) == 0
                                               : is_repeatable(*first) && first->op != Op::call_native;
    return repeats && first->op == second->op && first->text == second->text && first->immediate == second->immediate &&
           function_.rep(a) == function_.rep(b) &&
           std::ranges::equal(first->operands, second->operands,
                              [&](Value x, Value y) { return are_same(x, y, depth - 1); });
  }

  /// `if item < a[k]: a[k] = item`
  bool only_stores(const Instruction& branch, Value item, Value address) {
    const std::vector<Edge>& edges = function_.blocks[branch.block].edges;
    const Block& arm = function_.blocks[edges[0].target];
    if (body_.loops.incoming(edges[0].target).size() != 1 || arm.edges.size() != 1 || arm.instructions.size() < 2 ||
        arm.edges[0].target != edges[1].target || arm.edges[0].arguments != edges[1].arguments)
      return false;
    const Instruction& store = function_.instruction(arm.instructions.end()[-2]);
    stores_.insert(&store);
    // The load has passed the same check.
    auto is_harmless = [&](const Instruction& other) {
      const Instruction* offset = function_.definition(store.operands[0], Op::offset);
      return !other.is_observable() ||
             (other.op == Op::check_bounds && offset && offset->operands[1] == other.operands[0]);
    };
    return store.op == Op::store && are_same(store.operands[0], address) && are_same(item, store.operands[2]) &&
           std::all_of(arm.instructions.begin(), arm.instructions.end() - 2,
                       [&](InstructionId id) { return is_harmless(function_.instruction(id)); });
  }

  bool keeps_extreme(const Instruction& test, Value best, Value address) {
    const Value item = test.operands[test.operands[0] == best];
    const std::vector<const Instruction*>& choices = users_[test.result().id];
    if (function_.rep(best) != item_ || !members_.insert(test.result().id).second || choices.size() != 1 ||
        !choices[0] || !applies(extreme_kept_by(test, best)))
      return false;
    if (choices[0]->op == Op::branch) return only_stores(*choices[0], item, address);
    return choices[0]->op == Op::select && choices[0]->operands == std::vector{test.result(), item, best} &&
           follow(choices[0]->result(), address);
  }

  bool passes_on(const Instruction& user, Value value, Value address) {
    auto continues_with = [&](Op op) { return applies(info(op).name) && follow(user.result(), address); };
    switch (user.op) {
    case Op::store: stores_.insert(&user); return are_same(user.operands[0], address);
    case Op::sext:
    case Op::zext:
    case Op::trunc:
    case Op::fconvert:
      return bit_width(function_.rep(user.result())) >= bit_width(item_) && follow(user.result(), address);
    case Op::sub: return user.operands[0] == value && continues_with(Op::add);
    case Op::fsub: return user.operands[0] == value && continues_with(Op::fadd);
    case Op::add:
    case Op::mul:
    case Op::fadd:
    case Op::fmul:
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor: return continues_with(user.op);
    case Op::smin:
    case Op::smax:
    case Op::umin:
    case Op::umax: return function_.rep(value) == item_ && continues_with(user.op);
    case Op::flt:
    case Op::slt:
    case Op::ult: return keeps_extreme(user, value, address);
    // The comparison leads to it.
    case Op::select: {
      const Instruction* test = function_.definition(user.operands[0]);
      return user.operands[2] == value && test && std::ranges::count(test->operands, value) == 1;
    }
    default: return false;
    }
  }

  const Body& body_;
  const Function& function_;
  std::span<const Value> written_;
  Rep item_;
  /// Null stands for an edge.
  std::unordered_map<uint32_t, std::vector<const Instruction*>> users_;
  /// A value that is reached twice is made from two items, or twice from one.
  std::set<uint32_t> members_;
  std::set<const Instruction*> stores_;
  std::string_view operation_;
};

/// The copies are merged as rows of whole items, so every address must fall on one.
bool falls_on_items(const Body& body, const Path& path, GatheredArray& array) {
  if (!body.outside(path.root) || (array.data && array.data != path.root)) return false;
  array.data = path.root;
  return std::ranges::all_of(path.steps, [&](const Path::Step& step) {
    if (const std::optional<int64_t> stride = body.function.as_integer(step.stride))
      return *stride * body.function.as_integer(step.index).value_or(1) % array.item_size == 0;
    if (std::ranges::count(array.strides, step.stride) == 0) array.strides.push_back(step.stride);
    return static_cast<bool>(body.outside(step.stride));
  });
}

} // namespace

std::optional<GatheredArray> find_gathering(const Body& body, std::span<const Value> written,
                                            std::span<const SharedUse> uses) {
  const std::optional<Access> first = access_of(body.function, *uses[0].instruction);
  if (!first || first->rep >= Rep::ptr) return std::nullopt;
  GatheredArray array{.item_size = byte_size(first->rep)};
  Updates updates(body, written, first->rep);
  for (const SharedUse& use : uses) {
    const std::optional<Access> access = access_of(body.function, *use.instruction);
    const std::optional<Path> path = access && access->rep == first->rep ? path_to(body, use.address) : std::nullopt;
    if (!path || !falls_on_items(body, *path, array) ||
        !(use.writes ? updates.ends_in(use.instruction) : updates.follow(use.instruction->result(), use.address)))
      return std::nullopt;
  }
  if (updates.operation().empty() || (first->rep == Rep::i1 && updates.operation() != "bit_or")) return std::nullopt;
  array.gathering = {std::string(updates.operation()), rep_name(first->rep == Rep::i1 ? Rep::i8 : first->rep)};
  return array;
}

bool only_marks(const Body& body, std::span<const SharedUse> uses) {
  return std::ranges::all_of(uses, [&](const SharedUse& use) {
    if (use.instruction->op != Op::store || !use.writes) return false;
    const Value mark = use.instruction->operands[2];
    return mark == uses[0].instruction->operands[2] && !body.varies(mark) && body.function.rep(mark) < Rep::ptr;
  });
}

} // namespace jitney::passes
