#pragma once

// What the files of this folder share.

#include "frontend/library.h"
#include "frontend/ufuncs/ufunc.h"

namespace jitney::frontend {

struct Ufunc {
  Ufunc(Emitter& e, const Value& constant);
  Ufunc(Emitter& e, const std::string& numpy_name);

  Value object;
  /// As in UfuncLoop.
  std::string name;
  size_t inputs = 0;
  size_t outputs = 0;
};

/// The arguments of a call that bear on the choice of loop. Any but the first may be left out.
struct LoopRequest {
  /// Python's numbers among them are weak.
  std::vector<Type> inputs;
  /// No type for an output that is not given.
  std::vector<Type> outputs;
  Type dtype;
  std::string casting = "same_kind";
  /// For `reduce` and its kin, with the one input that is reduced.
  bool is_reduction = false;
};

/// Refuses if there is no loop. Raises TypeError, as NumPy does, if there is one but the casting rule forbids it.
UfuncLoop resolve_loop(Emitter& e, const Ufunc& ufunc, const LoopRequest& request);

/// Gives the loop its kernel, if the table has one.
void find_kernel(UfuncLoop& loop);
void find_time_kernel(UfuncLoop& loop);
/// The same, if `vectorize` made the ufunc.
void find_user_kernel(Emitter& e, const Ufunc& ufunc, UfuncLoop& loop);

/// Runs the ufunc's own inner loop over the broadcast operands. Gives each output. `flags` is the address of an
/// i64 that gets the floating-point errors, if they are wanted.
std::vector<Value> call_inner_loop(Emitter& e, const UfuncLoop& loop, Args operands, ir::Value flags = {});
/// The same on the inputs and then the outputs, which broadcast to the shape. It takes the items in rising order.
void run_inner_loop(Emitter& e, const UfuncLoop& loop, const Shape& shape, std::span<const Array> arrays,
                    ir::Value flags = {});

/// The optional arguments of a call.
struct UfuncOptions {
  std::vector<Value> out;
  Value where;
  Value dtype;
  Value casting;
  Value order;
};

Value call_ufunc(Emitter& e, const Ufunc& ufunc, std::vector<Value> operands, UfuncOptions options = {});
/// Absent for an unknown name.
Value call_ufunc_method(Emitter& e, const Ufunc& ufunc, const std::string& name, const Arguments& arguments);
/// For a ufunc that `guvectorize` made. `given` are the inputs, then any outputs.
Value call_generalized(Emitter& e, const Ufunc& ufunc, std::vector<Value> given);

/// Raises where NumPy would for the values of these operands, so that the kernel need not.
void check_operands(Emitter& e, const UfuncLoop& loop, Args operands, const Value& where = {});

/// A scalar as the loop's input type, which a Python int must fit. An array stays as it is.
Value fit_operand(Emitter& e, const Value& operand, const Type& to);

/// The operand with its items converted, as by `astype`.
Value cast_operand(Emitter& e, const Value& operand, const Type& to);

/// `numpy.where` with three arguments.
Value select_items(Emitter& e, const Type& dtype, const Value& condition, const Value& a, const Value& b);

/// Stores a result in an `out=` argument, and gives that.
Value store_output(Emitter& e, const Value& out, const Value& result, const Value& where = {});

} // namespace jitney::frontend
