// The functions of `np.linalg` that are one or two calls of LAPACK. The others are composed in jitney/lib/linalg.py.

#include "frontend/arrays/copying.h"
#include "frontend/conversion.h"
#include "frontend/library.h"
#include "frontend/linalg/gufunc.h"
#include "frontend/numbers/arithmetic.h"
#include "frontend/reductions/axes.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

using ir::Op;

constexpr const char* linalg_error = "numpy.linalg.LinAlgError";
constexpr const char* loops_module = "numpy.linalg._umath_linalg";
constexpr const char* no_eigenvalues = "Eigenvalues did not converge";
constexpr const char* no_singular_values = "SVD did not converge";
constexpr const char* no_qr = "Incorrect argument found while performing QR factorization";

/// A stack of matrices on its way to LAPACK. NumPy computes in double precision, and rounds the results if all the
/// operands were single.
class Problem {
public:
  /// `matrices` has at least two axes.
  Problem(Emitter& e, const Value& matrices, const Value& right_side = {}) : e_(e) {
    bool is_complex = false;
    for (const Value& operand : {matrices, right_side ? right_side : matrices}) {
      const Type item = item_type_of(operand);
      if (item == types::floating(16)) e.refuse("array type float16 is unsupported in linalg");
      is_complex |= item->kind == Kind::complex;
      is_single_ &= item == types::floating(32) || item == types::complex(64);
    }
    dtype = is_complex ? types::complex(128) : types::float64();
    a = with_dtype(e, matrices, dtype);
    stack.assign(a.shape.begin(), a.shape.end() - 2);
    m = a.shape.end()[-2];
    n = a.shape.back();
  }

  Type dtype;
  Array a;
  Shape stack;
  ir::Value m, n;

  void require_square() const { e_.check(e_.eq(m, n), linalg_error, "Last 2 dimensions of the array must be square"); }

  [[nodiscard]] ir::Value shorter_side() const { return known_extent(e_, e_.min(m, n)); }

  [[nodiscard]] Array output(const Type& item, std::initializer_list<ir::Value> core) const {
    Shape shape = stack;
    shape.insert(shape.end(), core);
    return allocate_array(e_, item, std::move(shape));
  }

  /// NumPy 2.0 has each loop for rectangular matrices under two names, with "_m" and "_n" after the stem.
  void run(const std::string& stem, const char* suffix, std::string_view signature, const char* failure,
           const std::vector<Array>& operands) const {
    const bool is_split = !e_.host.attribute(e_.host.import(loops_module), stem + suffix);
    run_gufunc(e_, {cat(loops_module, ".", stem, is_split ? "_m" : "", suffix), signature, failure}, operands);
  }

  [[nodiscard]] Value result(const Array& computed) const {
    Value value = as_result(e_, computed);
    if (!is_single_) return value;
    const Type single = computed.dtype->kind == Kind::complex ? types::complex(64) : types::floating(32);
    return converted(e_, value, single);
  }

private:
  Emitter& e_;
  bool is_single_ = true;
};

Value named_tuple(Emitter& e, const char* name, std::initializer_list<Value> items) {
  return compose({.kind = Kind::tuple, .object = e.host.import(cat("numpy.linalg._linalg.", name)), .text = name},
                 items);
}

Value fail(Emitter& e, const char* exception, std::string message) {
  e.check(e.i1(false), exception, std::move(message));
  return {types::never()};
}

ir::Value all_items(Emitter& e, const Array& array, FunctionRef<ir::Value(const Value&)> test) {
  Variable all(e, bool_value(e.i1(true)));
  for_each_index(e, array.shape, array.layout,
                 [&](Indexes indexes) { all.set(e.both(all.leaf(), test(array.load(e, indexes)))); });
  return all.leaf();
}

Value solve(Emitter& e, Args args) {
  const Value right_side = numeric_operand(e, args[1]);
  if (!right_side) return {};
  if (right_side.type->rank == 0) return fail(e, "ValueError", "solve: b does not have enough dimensions");
  Problem problem(e, args[0], right_side);
  problem.require_square();
  const Array b = with_dtype(e, right_side, problem.dtype);
  const bool is_vector = b.rank() == 1;
  const ir::Value rows = b.shape.end()[is_vector ? -1 : -2];
  e.check(e.eq(problem.m, rows), "ValueError", "solve: shapes are not aligned: dimensions {0} and {1} differ",
          {problem.m, rows});
  if (!is_vector) problem.stack = broadcast_shapes(e, problem.stack, {b.shape.begin(), b.shape.end() - 2});
  const Array x = is_vector ? problem.output(b.dtype, {rows}) : problem.output(b.dtype, {rows, b.shape.back()});
  problem.run("solve", is_vector ? "1" : "", is_vector ? "mm,m->m" : "mm,mn->mn", "Singular matrix", {problem.a, b, x});
  return problem.result(x);
}

Value square_function(Emitter& e, const Value& matrices, const char* loop, const char* failure) {
  const Problem problem(e, matrices);
  problem.require_square();
  const Array result = problem.output(problem.dtype, {problem.m, problem.m});
  problem.run(loop, "", "mm->mm", failure, {problem.a, result});
  return problem.result(result);
}

Value inv(Emitter& e, Args args) { return square_function(e, args[0], "inv", "Singular matrix"); }

Value cholesky(Emitter& e, Args args) {
  return square_function(e, args[0], constant_flag(e, args[1], "upper") ? "cholesky_up" : "cholesky_lo",
                         "Matrix is not positive definite");
}

Value det(Emitter& e, Args args) {
  const Problem problem(e, args[0]);
  problem.require_square();
  const Array determinant = problem.output(problem.dtype, {});
  problem.run("det", "", "mm->", nullptr, {problem.a, determinant});
  return problem.result(determinant);
}

Value slogdet(Emitter& e, Args args) {
  const Problem problem(e, args[0]);
  problem.require_square();
  const Array sign = problem.output(problem.dtype, {});
  const Array logarithm = problem.output(types::float64(), {});
  problem.run("slogdet", "", "mm->,", nullptr, {problem.a, sign, logarithm});
  return named_tuple(e, "SlogdetResult", {problem.result(sign), problem.result(logarithm)});
}

Value hermitian_eigenproblem(Emitter& e, Args args, bool wants_vectors) {
  const std::string triangle = !args[1] ? "L" : args[1].is(Kind::text) ? args[1].type->text : "";
  const bool is_lower = triangle == "L" || triangle == "l";
  if (!is_lower && triangle != "U" && triangle != "u") e.refuse("UPLO must be one of the constants 'L' and 'U'");
  const Problem problem(e, args[0]);
  problem.require_square();
  const Array values = problem.output(types::float64(), {problem.m});
  if (!wants_vectors) {
    problem.run("eigvalsh", is_lower ? "_lo" : "_up", "mm->m", no_eigenvalues, {problem.a, values});
    return problem.result(values);
  }
  const Array vectors = problem.output(problem.dtype, {problem.m, problem.m});
  problem.run("eigh", is_lower ? "_lo" : "_up", "mm->m,mm", no_eigenvalues, {problem.a, values, vectors});
  return named_tuple(e, "EighResult", {problem.result(values), problem.result(vectors)});
}

Array real_parts(Emitter& e, const Array& array) {
  return duplicate(e, get_attribute(e, array.value(), "real"), Layout::c);
}

Value eigenproblem(Emitter& e, const Value& matrices, bool wants_vectors) {
  const Problem problem(e, matrices);
  problem.require_square();
  e.check(all_items(e, problem.a, [&](const Value& item) { return is_finite(e, item); }), linalg_error,
          "Array must not contain infs or NaNs");
  Array values = problem.output(types::complex(128), {problem.m});
  Array vectors;
  if (wants_vectors) {
    vectors = problem.output(types::complex(128), {problem.m, problem.m});
    problem.run("eig", "", "mm->m,mm", no_eigenvalues, {problem.a, values, vectors});
  } else {
    problem.run("eigvals", "", "mm->m", no_eigenvalues, {problem.a, values});
  }
  if (problem.dtype->kind != Kind::complex &&
      e.known_integer(evaluate(e, "jitney.core.numpy_behaviour.gives_real_eigenvalues", {})) == 1) {
    auto is_real = [&](const Value& z) { return e.emit(Op::feq, {z.leaves[1], e.real_like(z.leaves[1], 0)}); };
    e.check_limit(all_items(e, values, is_real), "ValueError",
                  "this real input has complex eigenvalues or roots, and a compiled result cannot change its dtype. "
                  "Convert the input with .astype(np.complex128)");
    values = real_parts(e, values);
    if (wants_vectors) vectors = real_parts(e, vectors);
  }
  if (!wants_vectors) return problem.result(values);
  return named_tuple(e, "EigResult", {problem.result(values), problem.result(vectors)});
}

Value singular_values(Emitter& e, Args args) {
  const Problem problem(e, args[0]);
  const Array values = problem.output(types::float64(), {problem.shorter_side()});
  problem.run("svd", "", "mn->p", no_singular_values, {problem.a, values});
  return problem.result(values);
}

Value svd(Emitter& e, Args args) {
  if (constant_flag(e, args[3], "hermitian")) return {};
  if (args[2] && !constant_flag(e, args[2], "compute_uv")) return singular_values(e, args);
  const Problem problem(e, args[0]);
  const ir::Value shorter = problem.shorter_side();
  auto decompose = [&](bool is_full) {
    const Array u = problem.output(problem.dtype, {problem.m, is_full ? problem.m : shorter});
    const Array s = problem.output(types::float64(), {shorter});
    const Array vh = problem.output(problem.dtype, {is_full ? problem.n : shorter, problem.n});
    problem.run("svd", is_full ? "_f" : "_s", is_full ? "mn->mm,p,nn" : "mn->mp,p,pn", no_singular_values,
                {problem.a, u, s, vh});
    return named_tuple(e, "SVDResult", {problem.result(u), problem.result(s), problem.result(vh)});
  };
  return e.choose(
      args[1] ? truth(e, args[1]) : e.i1(true), [&] { return decompose(true); }, [&] { return decompose(false); });
}

Array upper_triangle(Emitter& e, const Problem& problem, const Array& matrices, ir::Value rows) {
  const Array triangle = problem.output(problem.dtype, {rows, problem.n});
  for_each_index(e, triangle.shape, Layout::c, [&](Indexes indexes) {
    const ir::Value is_upper = e.at_most(indexes.end()[-2], indexes.back());
    triangle.store(e, indexes, select_value(e, is_upper, matrices.load(e, indexes), e.placeholder(problem.dtype)));
  });
  return triangle;
}

Value qr(Emitter& e, Args args) {
  const std::string mode = !args[1] ? "reduced" : args[1].is(Kind::text) ? args[1].type->text : "";
  if (mode != "reduced" && mode != "complete" && mode != "r" && mode != "raw")
    e.refuse("mode must be one of the constants 'reduced', 'complete', 'r' and 'raw'");
  const Problem problem(e, args[0]);
  const ir::Value shorter = problem.shorter_side();
  // The loop writes the reflectors over its input.
  Array packed = duplicate(e, problem.a.value(), Layout::c);
  const Array scales = problem.output(problem.dtype, {shorter});
  problem.run("qr_r_raw", "", "mn->p", no_qr, {packed, scales});
  if (mode == "raw") {
    std::swap(packed.shape.back(), packed.shape.end()[-2]);
    std::swap(packed.strides.back(), packed.strides.end()[-2]);
    packed.layout = packed.rank() == 2 ? Layout::fortran : Layout::any;
    return tuple_value({problem.result(packed), problem.result(scales)});
  }
  const ir::Value inner = mode == "complete" ? problem.m : shorter;
  Value r = problem.result(upper_triangle(e, problem, packed, inner));
  if (mode == "r") return r;
  const Array q = problem.output(problem.dtype, {problem.m, inner});
  const ir::Value is_extended = mode == "complete" ? e.less(problem.n, problem.m) : e.i1(false);
  e.when(is_extended, [&] { problem.run("qr_complete", "", "mn,n->mm", no_qr, {packed, scales, q}); });
  e.when(e.negate(is_extended), [&] { problem.run("qr_reduced", "", "mn,k->mk", no_qr, {packed, scales, q}); });
  return named_tuple(e, "QRResult", {problem.result(q), r});
}

Value lstsq(Emitter& e, Args args) {
  const Value right_side = numeric_operand(e, args[1]);
  if (!right_side) return {};
  const size_t rank = right_side.type->rank;
  if (args[0].type->rank != 2 || rank < 1 || rank > 2) return fail(e, linalg_error, "Array must be two-dimensional");
  const Problem problem(e, args[0], right_side);
  auto as_columns = [&](Array array) {
    if (array.rank() == 2) return array;
    array.shape.push_back(e.i64(1));
    array.strides.push_back(e.i64(item_size(array.dtype)));
    return array;
  };
  const Array b = as_columns(with_dtype(e, right_side, problem.dtype));
  e.check(e.eq(problem.m, b.shape[0]), linalg_error, "Incompatible dimensions");
  const ir::Value count = b.shape[1];
  const Array x = allocate_array(e, problem.dtype, rank == 1 ? Shape{problem.n} : Shape{problem.n, count});
  Array residuals = problem.output(types::float64(), {count});
  const Array matrix_rank = problem.output(types::integer(32, true), {});
  const Array values = problem.output(types::float64(), {problem.shorter_side()});
  const ir::Value longer = e.convert(Op::sitofp, e.max(problem.m, problem.n), ir::Rep::f64);
  const ir::Value cutoff =
      args[2].is_given() ? as_double(e, args[2]) : e.emit(Op::fmul, {longer, e.real_like(longer, 0x1p-52)});
  auto run = [&](const Array& sides, const Array& solutions, const Array& errors) {
    problem.run(
        "lstsq", "", "mn,mr,->nr,r,,p", "SVD did not converge in Linear Least Squares",
        {problem.a, sides, scalar_operand(e, {types::float64(), {cutoff}}), solutions, errors, matrix_rank, values});
  };
  // LAPACK needs a right side, and its solution is arbitrary for a system without equations.
  const ir::Value lacks_sides = e.eq(count, e.i64(0));
  e.when(e.negate(lacks_sides), [&] { run(b, as_columns(x), residuals); });
  e.when(lacks_sides, [&] {
    run(allocate_array(e, b.dtype, {problem.m, e.i64(1)}, Layout::c, true),
        problem.output(b.dtype, {problem.n, e.i64(1)}), problem.output(types::float64(), {e.i64(1)}));
  });
  e.when(e.eq(problem.m, e.i64(0)), [&] { assign(e, x, int_value(e.i64(0))); });
  const Value found_rank = as_result(e, matrix_rank);
  const ir::Value has_residuals = e.both(e.eq(as_index(e, found_rank), problem.n), e.less(problem.n, problem.m));
  residuals.shape[0] = known_extent(e, e.select(has_residuals, count, e.i64(0)));
  return tuple_value({problem.result(x), problem.result(residuals), found_rank, problem.result(values)});
}

const LibraryPart decompositions([](Library& library) {
  // The first argument of each is a stack of matrices.
  auto add = [&](const char* name, const char* parameters, const Implementation& implementation) {
    library.add(cat("numpy.linalg.", name), parameters, [implementation](Emitter& e, Args given) {
      std::vector<Value> args(given.begin(), given.end());
      args[0] = numeric_operand(e, args[0]);
      if (!args[0]) return Value{};
      if (args[0].type->rank >= 2) return implementation(e, args);
      return fail(e, linalg_error,
                  cat(args[0].type->rank, "-dimensional array given. Array must be at least two-dimensional"));
    });
  };
  // For jitney.lib: NaN in place of each inverse that does not exist.
  library.add("ndarray._inverse_or_nan", "self",
              [](Emitter& e, Args args) { return square_function(e, args[0], "inv", nullptr); });
  add("solve", "a, b", solve);
  add("inv", "a", inv);
  add("det", "a", det);
  add("slogdet", "a", slogdet);
  add("cholesky", "a, *, upper=", cholesky);
  add("eig", "a", [](Emitter& e, Args args) { return eigenproblem(e, args[0], true); });
  add("eigvals", "a", [](Emitter& e, Args args) { return eigenproblem(e, args[0], false); });
  add("eigh", "a, UPLO=", [](Emitter& e, Args args) { return hermitian_eigenproblem(e, args, true); });
  add("eigvalsh", "a, UPLO=", [](Emitter& e, Args args) { return hermitian_eigenproblem(e, args, false); });
  add("svd", "a, full_matrices=, compute_uv=, hermitian=", svd);
  add("svdvals", "x", singular_values);
  add("qr", "a, mode=", qr);
  add("lstsq", "a, b, rcond=", lstsq);
});

} // namespace
} // namespace jitney::frontend
