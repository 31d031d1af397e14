#pragma once

#include "ir/builder.h"
#include "passes/ranges.h"

namespace jitney::passes {

/// A claim about values that do not change in a loop, which can be tested before it.
struct Claim {
  enum class Kind : uint8_t {
    /// Of `parts`. With none, it always holds.
    all,
    any,
    /// `form` is not negative.
    linear,
    /// `instruction` takes its ordinary course.
    ordinary,
    /// `owners` share no memory.
    apart,
  };

  /// A term that a claim has besides its form: `factor * left * right`.
  struct Product {
    int64_t factor;
    Linear left;
    Linear right;
  };

  Kind kind = Kind::all;
  std::vector<Claim> parts;
  Linear form;
  std::optional<Product> product;
  const ir::Instruction* instruction = nullptr;
  std::pair<ir::Value, ir::Value> owners;
};

/// Emits the test of claims into a loop's preheader, computing ahead what the loop would compute later.
class GuardBuilder {
public:
  GuardBuilder(ir::Function& function, const Ranges& ranges, uint32_t loop)
      : builder_(function, ranges.loops.preheader(loop)), ranges_(ranges), loop_(loop) {}

  /// An i1. It is also false where the test's own arithmetic would overflow.
  ir::Value build(const Claim& claim);

private:
  ir::Value test(const Claim& claim);
  ir::Value test_all(const Claim& claim);
  ir::Value test_linear(const Claim& claim);
  ir::Value test_ordinary(const ir::Instruction& instruction);
  ir::Value hoist(ir::Value value);
  /// The form's value, which is required to be within the limit either side of zero.
  ir::Value evaluate(const Linear& form, Wide limit);
  ir::Value sum(const Linear& form);
  void require_small(ir::Value value, Wide limit);
  /// Requires so much of the form's values that no part of its sum exceeds the limit. Gives its range then.
  Interval confine(const Linear& form, Wide limit);

  ir::Builder builder_;
  const Ranges& ranges_;
  uint32_t loop_;
  std::unordered_map<uint32_t, ir::Value> hoisted_;
  /// For each value of the function, the magnitude that it is required to stay within.
  std::map<uint32_t, Wide> limits_;
  std::vector<ir::Value> conditions_;
};

} // namespace jitney::passes
