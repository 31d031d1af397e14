// The distributions whose parameters are numbers. Checks are emitted, so those of constants cost nothing.

#include "frontend/conversion.h"
#include "frontend/random/source.h"
#include "support/text.h"

#include <cmath>

namespace jitney::frontend {
namespace {

using ir::Op;
using ir::Rep;
using Numbers = std::span<const ir::Value>;

/// NumPy lets a NaN through `non_negative` and `positive`, but not -0.0.
enum class Domain : uint8_t { real, non_negative, positive, above_one, chance, rate, count, non_zero };
using enum Domain;

struct Parameter {
  const char* name;
  Domain domain = real;
  std::optional<double> otherwise;
};

enum Traits : uint8_t {
  integer_result = 1,
  /// `Generator`'s method takes `dtype` and `out`. Its float32 samplers end in "_f".
  has_dtype = 2,
  /// It also has samplers that fill a whole buffer.
  has_fill = 4,
};

struct Distribution {
  const char* name;
  std::vector<Parameter> parameters;
  uint8_t traits = 0;
  /// Checks what the domains do not say.
  void (*check)(Emitter&, bool is_legacy, Numbers) = nullptr;
};

/// Ten deviations above it, a Poisson variate still fits an int64.
constexpr double largest_rate = 9.223372006484771e18;

ir::Value less(Emitter& e, ir::Value a, ir::Value b) { return e.emit(Op::flt, {a, b}); }
ir::Value below(Emitter& e, ir::Value x, double bound) { return less(e, x, e.real_like(x, bound)); }
ir::Value above(Emitter& e, ir::Value x, double bound) { return less(e, e.real_like(x, bound), x); }
ir::Value at_most(Emitter& e, ir::Value x, double bound) { return e.emit(Op::fle, {x, e.real_like(x, bound)}); }
ir::Value within(Emitter& e, ir::Value x, double high) {
  return e.both(e.emit(Op::fle, {e.real_like(x, 0), x}), at_most(e, x, high));
}

void check_domain(Emitter& e, const Parameter& parameter, ir::Value x) {
  auto require = [&](ir::Value condition, const char* otherwise) {
    e.check(condition, "ValueError", cat(parameter.name, otherwise));
  };
  switch (parameter.domain) {
  case real: return;
  case non_negative:
    return require(e.either(e.at_most(e.i64(0), e.convert(Op::bitcast, x, Rep::i64)), e.emit(Op::fne, {x, x})), " < 0");
  case positive: return require(e.negate(at_most(e, x, 0)), " <= 0");
  case above_one: return require(above(e, x, 1), " <= 1 or is NaN");
  case chance: return require(within(e, x, 1), " < 0, > 1 or is NaN");
  case rate: return require(within(e, x, largest_rate), " < 0, is too large or is NaN");
  case count: return require(e.at_most(e.i64(0), x), " < 0");
  case non_zero: return e.check(e.emit(Op::fne, {x, e.real_like(x, 0)}), "ZeroDivisionError", "float division by zero");
  }
}

void check_uniform(Emitter& e, bool is_legacy, Numbers bounds) {
  const ir::Value width = e.emit(Op::fsub, {bounds[1], bounds[0]});
  e.check(below(e, e.emit(Op::fabs, {width}), INFINITY), "OverflowError", "high - low range exceeds valid bounds");
  if (!is_legacy) check_domain(e, {"high - low", non_negative}, width);
}

void check_triangular(Emitter& e, bool /*is_legacy*/, Numbers points) {
  e.check(e.negate(less(e, points[1], points[0])), "ValueError", "left > mode");
  e.check(e.negate(less(e, points[2], points[1])), "ValueError", "mode > right");
  e.check(e.emit(Op::fne, {points[0], points[2]}), "ValueError", "left == right");
}

void check_geometric(Emitter& e, bool /*is_legacy*/, Numbers p) { e.check(above(e, p[0], 0), "ValueError", "p <= 0"); }

void check_logseries(Emitter& e, bool /*is_legacy*/, Numbers p) { e.check(below(e, p[0], 1), "ValueError", "p >= 1"); }

void check_negative_binomial(Emitter& e, bool is_legacy, Numbers given) {
  if (is_legacy) return;
  const ir::Value n = given[0];
  const ir::Value p = given[1];
  const ir::Value odds = e.emit(Op::fdiv, {e.emit(Op::fsub, {e.real_like(p, 1), p}), p});
  const ir::Value most = e.emit(Op::fadd, {n, e.emit(Op::fmul, {e.real_like(n, 10), e.emit(Op::sqrt, {n})})});
  e.check(e.both(above(e, p, 0), at_most(e, e.emit(Op::fmul, {odds, most}), largest_rate)), "ValueError",
          "n is too large or NaN, or p too small");
}

void check_hypergeometric(Emitter& e, bool is_legacy, Numbers counts) {
  if (is_legacy)
    e.check(e.less(e.i64(0), counts[2]), "ValueError", "nsample < 1");
  else
    e.check(e.less(e.max(counts[0], counts[1]), e.i64(1'000'000'000)), "ValueError",
            "both ngood and nbad must be less than 1000000000");
  e.check(e.at_most(counts[2], e.add(counts[0], counts[1])), "ValueError", "ngood + nbad < nsample");
}

std::vector<Distribution> numpy_distributions() {
  const Parameter loc{"loc", real, 0};
  const Parameter scale{"scale", non_negative, 1};
  return {
      {"beta", {{"a", positive}, {"b", positive}}},
      {"binomial", {{"n", count}, {"p", chance}}, integer_result},
      {"chisquare", {{"df", positive}}},
      {"exponential", {scale}},
      {"f", {{"dfnum", positive}, {"dfden", positive}}},
      {"gamma", {{"shape", non_negative}, scale}},
      {"geometric", {{"p", chance}}, integer_result, check_geometric},
      {"gumbel", {loc, scale}},
      {"hypergeometric", {{"ngood", count}, {"nbad", count}, {"nsample", count}}, integer_result, check_hypergeometric},
      {"laplace", {loc, scale}},
      {"logistic", {loc, scale}},
      {"lognormal", {{"mean", real, 0}, {"sigma", non_negative, 1}}},
      {"logseries", {{"p", chance}}, integer_result, check_logseries},
      {"negative_binomial", {{"n", positive}, {"p", chance}}, integer_result, check_negative_binomial},
      {"noncentral_chisquare", {{"df", positive}, {"nonc", non_negative}}},
      {"noncentral_f", {{"dfnum", positive}, {"dfden", positive}, {"nonc", non_negative}}},
      {"normal", {loc, scale}},
      {"pareto", {{"a", positive}}},
      {"poisson", {{"lam", rate, 1}}, integer_result},
      {"power", {{"a", positive}}},
      {"random", {}, has_dtype | has_fill},
      {"rayleigh", {scale}},
      {"standard_cauchy", {}},
      {"standard_exponential", {}, has_dtype | has_fill},
      {"standard_gamma", {{"shape", non_negative}}, has_dtype},
      {"standard_normal", {}, has_dtype | has_fill},
      {"standard_t", {{"df", positive}}},
      {"triangular", {{"left"}, {"mode"}, {"right"}}, 0, check_triangular},
      {"uniform", {{"low", real, 0}, {"high", real, 1}}, 0, check_uniform},
      {"vonmises", {{"mu"}, {"kappa", non_negative}}},
      {"wald", {{"mean", positive}, {"scale", positive}}},
      {"weibull", {{"a", non_negative}}},
      {"zipf", {{"a", above_one}}, integer_result},
  };
}

std::vector<Distribution> python_distributions() {
  return {
      {"betavariate", {{"alpha", positive}, {"beta", positive}}},
      {"expovariate", {{"lambd", non_zero, 1}}},
      {"gammavariate", {{"alpha", positive}, {"beta", positive}}},
      {"gauss", {{"mu", real, 0}, {"sigma", real, 1}}},
      {"lognormvariate", {{"mu"}, {"sigma"}}},
      {"normalvariate", {{"mu", real, 0}, {"sigma", real, 1}}},
      {"paretovariate", {{"alpha", non_zero}}},
      {"random", {}},
      {"uniform", {{"a"}, {"b"}}},
      {"vonmisesvariate", {{"mu"}, {"kappa"}}},
      {"weibullvariate", {{"alpha"}, {"beta", non_zero}}},
  };
}

/// The arguments besides the parameters. Any may be absent.
struct Request {
  Value size;
  Value dtype;
  Value out;
};

ir::Value as_parameter(Emitter& e, const Parameter& parameter, const Value& item) {
  if (parameter.domain != count) return as_double(e, item);
  return as_index(e, item.is(Kind::floating) ? float_to_int(e, as_double(e, item)) : item, parameter.name);
}

std::vector<ir::Value> as_parameters(Emitter& e, const Distribution& distribution, Broadcast::Items items) {
  std::vector<ir::Value> numbers;
  for (const Value& item : items) numbers.push_back(as_parameter(e, distribution.parameters[numbers.size()], item));
  return numbers;
}

Array checked_output(Emitter& e, const Request& request, const Type& dtype, bool allows_fortran) {
  if (!request.out.is(Kind::array) || request.out.type->items[0] != dtype)
    e.refuse(cat("out must be an array of ", describe(dtype), ", not ", describe(request.out.type)));
  Array out(request.out);
  out.require_writable(e);
  const Layout order = allows_fortran && out.layout == Layout::fortran ? Layout::fortran : Layout::c;
  const std::vector<ir::Value> packed = contiguous_strides(e, dtype, out.shape, order);
  for (size_t axis = 0; axis < out.rank() && out.layout != order; ++axis)
    e.check(e.either(e.eq(out.strides[axis], packed[axis]), e.at_most(out.shape[axis], e.i64(1))), "ValueError",
            allows_fortran ? "out must be contiguous" : "out must be contiguous in C order");
  const Shape size = as_size(e, request.size).value_or(out.shape);
  ir::Value matches = e.i1(size.size() == out.rank());
  for (size_t axis = 0; axis < std::min(size.size(), out.rank()); ++axis)
    matches = e.both(matches, e.eq(size[axis], out.shape[axis]));
  e.check(matches, "ValueError", "size must match out.shape when used together");
  return out;
}

Value draw(Emitter& e, const RandomSource& source, const Distribution& distribution, Args args,
           const Request& request) {
  const bool is_integer = (distribution.traits & integer_result) != 0;
  const bool fills = (distribution.traits & has_fill) != 0;
  const Type dtype = as_dtype(e, request.dtype, is_integer ? types::int64() : types::float64());
  const bool is_single = dtype == types::floating(32);
  if (!is_integer && !is_single && dtype != types::float64()) e.refuse("dtype must be float32 or float64");
  const std::string sampler = source.sampler(distribution.name);
  const char* precision = is_single ? "_f" : "";

  std::vector<Value> given;
  for (const Parameter& parameter : distribution.parameters) {
    const Value& value = args[given.size()];
    given.push_back(
        value ? value : Value{types::python_float(), {e.function().real(Rep::f64, parameter.otherwise.value_or(0))}});
  }
  Array out = request.out.is_given() ? checked_output(e, request, dtype, fills) : Array{};
  const Broadcast broadcast(e, given, out.dtype ? out.shape : as_size(e, request.size));
  for (size_t k = 0; const Parameter& parameter : distribution.parameters) {
    if (parameter.domain != real)
      broadcast.for_each_of(e, k,
                            [&](const Value& item) { check_domain(e, parameter, as_parameter(e, parameter, item)); });
    ++k;
  }
  if (distribution.check)
    broadcast.for_each(e, [&](Broadcast::Items items) {
      distribution.check(e, source.is_legacy(), as_parameters(e, distribution, items));
    });

  auto draw_one = [&](Broadcast::Items items) {
    std::vector<ir::Value> numbers = as_parameters(e, distribution, items);
    if (is_single)
      for (ir::Value& number : numbers) number = e.convert(Op::fconvert, number, Rep::f32);
    return Value{dtype, {source.call(e, sampler + precision, dtype->leaves[0], std::move(numbers))}};
  };
  if (broadcast.is_scalar())
    return cast_number(e, draw_one(broadcast.items(e)), is_integer ? types::python_int() : types::python_float());
  if (!out.dtype) out = allocate_array(e, dtype, broadcast.shape());
  if (fills)
    source.call(e, cat(sampler, "_fill", precision), {}, {size_of(e, out.shape), out.data}, {out.owner});
  else
    broadcast.fill(e, out, draw_one);
  return out.value();
}

/// Each is followed by a comma.
std::string parameter_list(const Distribution& distribution) {
  return join(distribution.parameters, "",
              [](const Parameter& each) { return cat(each.name, each.otherwise ? "=, " : ", "); });
}

/// For what takes the parameters, then perhaps `size`, `dtype` and `out`.
RandomFunction drawing(Distribution distribution) {
  return [distribution = std::move(distribution)](Emitter& e, const RandomSource& source, Args args) {
    std::vector<Value> rest(args.begin() + std::ssize(distribution.parameters), args.end());
    rest.resize(3);
    return draw(e, source, distribution, args, {rest[0], rest[1], rest[2]});
  };
}

/// For `rand` and `randn`, which take each dimension as an argument.
RandomFunction drawing_by_dimensions(const char* name) {
  return [name](Emitter& e, const RandomSource& source, Args args) {
    return draw(e, source, {name, {}, has_fill}, {}, {args[0].type->items.empty() ? Value{} : args[0]});
  };
}

Value standard_exponential(Emitter& e, const RandomSource& source, Args args) {
  if (args[2] && !args[2].is(Kind::text)) e.refuse("method must be the constant 'zig' or 'inv'");
  const char* name = !args[2] || args[2].type->text == "zig" ? "standard_exponential" : "standard_exponential_inv";
  return draw(e, source, {name, {}, has_fill}, {}, {args[0], args[1], args[3]});
}

Value python_triangular(Emitter& e, const RandomSource& source, Args args) {
  const ir::Value low = args[0] ? as_double(e, args[0]) : e.function().real(Rep::f64, 0);
  const ir::Value high = args[1] ? as_double(e, args[1]) : e.real_like(low, 1);
  const ir::Value peak =
      args[2].is_given()
          ? e.emit(Op::fdiv, {e.emit(Op::fsub, {as_double(e, args[2]), low}), e.emit(Op::fsub, {high, low})})
          : e.real_like(low, 0.5);
  return {types::python_float(), {source.call(e, "python_triangular", Rep::f64, {low, high, peak})}};
}

const LibraryPart distributions([](Library& library) {
  for (const Distribution& each : numpy_distributions()) {
    const std::string parameters = parameter_list(each) + "size=";
    add_random(library, Interface::legacy, each.name, parameters, drawing(each));
    if (each.name == std::string_view("standard_exponential"))
      add_random(library, Interface::generator, each.name, "size=, dtype=, method=, out=", standard_exponential);
    else
      add_random(library, Interface::generator, each.name,
                 parameters + (each.traits & has_dtype ? ", dtype=, out=" : ""), drawing(each));
  }
  for (const char* alias : {"random_sample", "ranf", "sample"})
    add_random(library, Interface::legacy, alias, "size=", drawing({"random", {}, has_fill}));
  add_random(library, Interface::legacy, "rand", "*dimensions", drawing_by_dimensions("random"));
  add_random(library, Interface::legacy, "randn", "*dimensions", drawing_by_dimensions("standard_normal"));
  for (const Distribution& each : python_distributions())
    add_random(library, Interface::python, each.name, parameter_list(each), drawing(each));
  add_random(library, Interface::python, "triangular", "low=, high=, mode=", python_triangular);
});

} // namespace
} // namespace jitney::frontend
