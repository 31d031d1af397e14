#include "frontend/random/source.h"

#include "frontend/conversion.h"
#include "frontend/operations.h"
#include "support/text.h"

#include <forward_list>

namespace jitney::frontend {
namespace {

using ir::Rep;

class GeneratorFamily final : public Family {
public:
  GeneratorFamily() noexcept : Family("Generator") {}

  [[nodiscard]] std::vector<Rep> leaves(const TypeInfo& /*type*/) const override { return {Rep::ref, Rep::ptr}; }
};

struct InterfaceNames {
  const char* in_library;
  const char* of_samplers;
};

constexpr InterfaceNames interface_names[] = {
    {"numpy.random.", "legacy_"}, {"Generator.", "generator_"}, {"random.", "python_"}};

} // namespace

const Family& generator_family() noexcept {
  static const GeneratorFamily family;
  return family;
}

RandomSource::RandomSource(Emitter& e, Interface interface, const Value& generator)
    : interface_(interface),
      state_(generator ? generator.leaves[1]
                       : e.call_native(is_legacy() ? "numpy_twister" : "python_twister", Rep::ptr, {})),
      owner_(generator ? generator.leaf() : ir::Value{}) {}

std::string RandomSource::sampler(const std::string& name) const {
  return interface_names[static_cast<int>(interface_)].of_samplers + name;
}

ir::Value RandomSource::call(Emitter& e, std::string native, std::optional<Rep> result,
                             std::vector<ir::Value> arguments, std::vector<ir::Value> kept) const {
  arguments.insert(arguments.begin(), state_);
  if (owner_) kept.push_back(owner_);
  return e.call_native(std::move(native), result, std::move(arguments), ir::reads | ir::writes, kept);
}

ir::Value RandomSource::up_to(Emitter& e, ir::Value last) const { return call(e, sampler("up_to"), Rep::i64, {last}); }

void add_random(Library& library, Interface interface, const std::string& name, const std::string& parameters,
                RandomFunction function) {
  // The library borrows the text of the parameters.
  static auto& texts = *new std::forward_list<std::string>;
  const bool is_method = interface == Interface::generator;
  library.add(interface_names[static_cast<int>(interface)].in_library + name,
              texts.emplace_front((is_method ? "self, " : "") + parameters).c_str(),
              [=, function = std::move(function)](Emitter& e, Args args) {
                return function(e, RandomSource(e, interface, is_method ? args[0] : Value{}), args.subspan(is_method));
              });
}

Value as_number_or_array(Emitter& e, const Value& value) {
  const Value plain = as_plain_number(e, value);
  return is_number(plain.type) || plain.is(Kind::array) ? plain : call_library(e, "numpy.asarray", {{plain}});
}

Array as_vector(Emitter& e, const Value& value, const Type& dtype, const char* name) {
  const Value given = as_number_or_array(e, value);
  if (!given.is(Kind::array) || given.type->rank != 1) e.refuse(cat(name, " must be one-dimensional"));
  Array array(given);
  if (array.dtype == dtype && array.layout != Layout::any) return array;
  Array copy = allocate_array(e, dtype, array.shape);
  assign(e, copy, given);
  return copy;
}

std::optional<Shape> as_size(Emitter& e, const Value& size) {
  return size.is_given() ? std::optional(as_shape(e, size)) : std::nullopt;
}

Broadcast::Broadcast(Emitter& e, std::span<const Value> parameters, std::optional<Shape> size)
    : has_size_(size.has_value()) {
  for (const Value& parameter : parameters) {
    const Reader& reader = readers_.emplace_back(e, as_number_or_array(e, parameter));
    if (!is_number(reader.dtype) || reader.dtype->kind == Kind::complex)
      e.refuse(cat("the parameters of a distribution are real numbers, not ", describe(parameter.type)));
    reader.expect_rereading(e);
    common_ = broadcast_shapes(e, common_, reader.shape);
  }
  shape_ = std::move(size).value_or(common_);
  e.check(e.i1(common_.size() <= shape_.size()), "ValueError", "the parameters have more dimensions than size");
  shape_.insert(shape_.begin(), std::max(common_.size(), shape_.size()) - shape_.size(), e.i64(1));
  for (size_t k = 1; k <= common_.size(); ++k) {
    const ir::Value from = common_[common_.size() - k];
    const ir::Value to = shape_[shape_.size() - k];
    e.check(e.either(e.eq(from, to), e.eq(from, e.i64(1))), "ValueError",
            "shape mismatch: parameters of dimension {0} cannot be broadcast to size {1}", {from, to});
  }
}

void Broadcast::for_each_of(Emitter& e, size_t parameter, FunctionRef<void(const Value&)> body) const {
  const Reader& reader = readers_[parameter];
  for_each_index(e, reader.shape, reader.layout, [&](Indexes indexes) { body(reader(e, indexes)); });
}

void Broadcast::visit(Emitter& e, const Shape& shape, Layout layout, FunctionRef<void(Indexes, Items)> body) const {
  std::vector<Reader> stretched;
  stretched.reserve(readers_.size());
  for (const Reader& reader : readers_) stretched.push_back(reader.broadcast_to(e, shape));
  for_each_index(e, shape, layout, [&](Indexes indexes) {
    std::vector<Value> items;
    items.reserve(stretched.size());
    for (const Reader& reader : stretched) items.push_back(reader(e, indexes));
    body(indexes, items);
  });
}

void Broadcast::for_each(Emitter& e, FunctionRef<void(Items)> body) const {
  visit(e, common_, Layout::c, [&](Indexes, Items items) { body(items); });
}

void Broadcast::fill(Emitter& e, const Array& out, FunctionRef<Value(Items)> draw) const {
  visit(e, shape_, out.layout,
        [&](Indexes indexes, Items items) { out.store(e, indexes, cast_number(e, draw(items), out.dtype)); });
}

std::vector<Value> Broadcast::items(Emitter& e) const {
  std::vector<Value> all;
  for_each(e, [&](Items items) { all.assign(items.begin(), items.end()); });
  return all;
}

} // namespace jitney::frontend
