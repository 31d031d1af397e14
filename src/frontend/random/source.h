#pragma once

// What the functions of `np.random` and `random` and the methods of `Generator` have in common.

#include "frontend/arrays/expression.h"
#include "frontend/family.h"
#include "frontend/library.h"

namespace jitney::frontend {

/// The leaves of a `Generator` are its owner and the address of its runtime::BitGenerator.
const Family& generator_family() noexcept;

enum class Interface : uint8_t { legacy, generator, python };

/// The state that one call draws from. That of a thread is looked up for each call, so that no pass moves the look-up
/// out of a parallel loop.
class RandomSource {
public:
  RandomSource(Emitter& e, Interface interface, const Value& generator = {});

  [[nodiscard]] bool is_legacy() const { return interface_ == Interface::legacy; }
  /// The name of the native that has this interface's version of a sampler, like "legacy_normal".
  [[nodiscard]] std::string sampler(const std::string& name) const;
  /// Calls a native with the state as its first argument.
  ir::Value call(Emitter& e, std::string native, std::optional<ir::Rep> result, std::vector<ir::Value> arguments,
                 std::vector<ir::Value> kept = {}) const;
  /// An integer in [0, last], both unsigned.
  ir::Value up_to(Emitter& e, ir::Value last) const;

private:
  Interface interface_;
  ir::Value state_;
  ir::Value owner_;
};

/// It refuses what it does not apply to. A method's arguments come without `self`.
using RandomFunction = std::function<Value(Emitter&, const RandomSource&, Args)>;

void add_random(Library& library, Interface interface, const std::string& name, const std::string& parameters,
                RandomFunction function);

/// Numbers and arrays pass; sequences become arrays.
Value as_number_or_array(Emitter& e, const Value& value);
/// A one-dimensional sequence of real numbers as a contiguous array.
Array as_vector(Emitter& e, const Value& value, const Type& dtype, const char* name);

/// The parameters of a distribution, each a number or an array, and the shape of the variates.
class Broadcast {
public:
  using Items = std::span<const Value>;

  Broadcast(Emitter& e, std::span<const Value> parameters, std::optional<Shape> size);

  /// Whether all the parameters are single numbers.
  [[nodiscard]] bool is_uniform() const { return common_.empty(); }
  /// Whether the result is a number and no array.
  [[nodiscard]] bool is_scalar() const { return is_uniform() && !has_size_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }

  /// Emits the body for each item of one parameter.
  void for_each_of(Emitter& e, size_t parameter, FunctionRef<void(const Value&)> body) const;
  /// Emits the body for each combination of the parameters' items.
  void for_each(Emitter& e, FunctionRef<void(Items)> body) const;
  /// Fills an array that has the variates' shape, in the order of its layout.
  void fill(Emitter& e, const Array& out, FunctionRef<Value(Items)> draw) const;
  /// The parameters, if they are uniform.
  [[nodiscard]] std::vector<Value> items(Emitter& e) const;

private:
  void visit(Emitter& e, const Shape& shape, Layout layout, FunctionRef<void(Indexes, Items)> body) const;

  std::vector<Reader> readers_;
  Shape common_;
  Shape shape_;
  bool has_size_;
};

/// Nothing for None or an absent argument.
std::optional<Shape> as_size(Emitter& e, const Value& size);

} // namespace jitney::frontend
