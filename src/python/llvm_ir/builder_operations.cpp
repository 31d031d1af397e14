// The builder's methods that make instructions.

#include "python/llvm_ir/instructions.h"
#include "support/text.h"

namespace jitney::python::llvm_ir {
namespace {

/// Makes an instruction in the builder's block, from the arguments of its class after `parent`.
template <class... Arguments>
Ref make(const Builder& builder, const Class& kind, const Arguments&... arguments) {
  Ref instruction = kind({builder.block, arguments...});
  static_cast<Instruction*>(instruction.get())->pack_operands();
  return instruction;
}

template <class... Arguments>
Ref emit(Builder& builder, const Class& kind, const Arguments&... arguments) {
  return insert(builder, make(builder, kind, arguments...));
}

template <class... Arguments>
Ref emit_terminator(Builder& builder, const Class& kind, const Arguments&... arguments) {
  return terminate(builder, make(builder, kind, arguments...));
}

Ref binary(Builder& self, Args a) {
  check_same_type(a[0], a[1]);
  return emit(self, instruction_class, type_of(a[0]), a.tag, tuple({a[0], a[1]}), a[2], a[3]);
}

Ref cast(Builder& self, Args a) {
  return type_of(a[0]).equals(a[1]) ? a[0] : emit(self, cast_class, a.tag, a[0], a[1], a[2]);
}

template <char prefix>
Ref compare_integers(Builder& self, Args a) {
  return emit(self, icmp_class, comparison_predicate(true, prefix, a[0]), a[1], a[2], a[3]);
}

/// Takes LLVM's own predicates too.
template <char prefix>
Ref compare_reals(Builder& self, Args a) {
  const bool is_predicate = fcmp_class.object().attr("VALID_OP"_s).contains(a[0]);
  return emit(self, fcmp_class, is_predicate ? a[0] : comparison_predicate(false, prefix, a[0]), a[1], a[2], a[3],
              a[4]);
}

void define_arithmetic(Definition<Builder>& builder) {
  for (const std::string_view method : binary_operations)
    builder.def(cat(method, "(lhs, rhs, name='', flags=())"), binary, opcode_of(method));
  for (const std::string_view method : cast_operations)
    builder.def(cat(method, "(val, typ, name='')"), cast, str(method));
  builder
      .def("not_(value, name='')",
           [](Builder& self, Args a) {
             return Ref(self).call_method("xor"_s, {a[0], constant_class({type_of(a[0]), integer(-1)}), a[1]});
           })
      .def("neg(value, name='')",
           [](Builder& self, Args a) {
             return Ref(self).call_method("sub"_s, {constant_class({type_of(a[0]), integer(0)}), a[0], a[1]});
           })
      .def("fneg(arg, name='', flags=())",
           [](Builder& self, Args a) {
             return emit(self, instruction_class, type_of(a[0]), "fneg"_s, list({a[0]}), a[1], a[2]);
           })
      .def("icmp_signed(cmpop, lhs, rhs, name='')", compare_integers<'s'>)
      .def("icmp_unsigned(cmpop, lhs, rhs, name='')", compare_integers<'u'>)
      .def("fcmp_ordered(cmpop, lhs, rhs, name='', flags=())", compare_reals<'o'>)
      .def("fcmp_unordered(cmpop, lhs, rhs, name='', flags=())", compare_reals<'u'>)
      .def("select(cond, lhs, rhs, name='', flags=())",
           [](Builder& self, Args a) { return emit(self, select_class, a[0], a[1], a[2], a[3], a[4]); });
}

void check_pointer(const Ref& pointer, std::string_view action) {
  if (!pointer_type_class.has_instance(type_of(pointer)))
    fail(PyExc_TypeError, "cannot ", action, " value of type ", type_of(pointer), ": not a pointer");
}

void check_store(const Ref& value, const Ref& pointer) {
  check_pointer(pointer, "store to");
  const Ref type = type_of(pointer);
  if (has_pointee(type) && !type.attr("pointee"_s).equals(type_of(value)))
    fail(PyExc_TypeError, "cannot store ", type_of(value), " to ", type, ": mismatching types");
}

Ref aligned(Ref access, const Ref& align) {
  static_cast<Access*>(access.get())->align = align;
  return access;
}

Ref element_count(const Ref& size) {
  if (size.is_none()) return size;
  if (!value_class.has_instance(size)) return constant_class({int_type(32), size});
  expect(int_type_class, type_of(size));
  return size;
}

void define_memory(Definition<Builder>& builder) {
  builder
      .def("alloca(typ, size=None, name='')",
           [](Builder& self, Args a) { return emit(self, alloca_class, a[0], element_count(a[1]), a[2]); })
      .def("load(ptr, name='', align=None, typ=None)",
           [](Builder& self, Args a) {
             check_pointer(a[0], "load from");
             return insert(self, aligned(make(self, load_class, a[0], a[1], a[3]), a[2]));
           })
      .def("store(value, ptr, align=None)",
           [](Builder& self, Args a) {
             check_store(a[0], a[1]);
             return insert(self, aligned(make(self, store_class, a[0], a[1]), a[2]));
           })
      .def("load_atomic(ptr, ordering, align, name='', typ=None)",
           [](Builder& self, Args a) {
             check_pointer(a[0], "load from");
             return emit(self, atomic_load_class, a[0], a[1], a[2], a[3], a[4]);
           })
      .def("store_atomic(value, ptr, ordering, align)",
           [](Builder& self, Args a) {
             check_store(a[0], a[1]);
             return emit(self, atomic_store_class, a[0], a[1], a[2], a[3]);
           })
      .def("gep(ptr, indices, inbounds=False, name='', source_etype=None)",
           [](Builder& self, Args a) { return emit(self, gep_class, a[0], a[1], a[2], a[3], a[4]); })
      .def("atomic_rmw(op, ptr, val, ordering, name='')",
           [](Builder& self, Args a) { return emit(self, atomic_rmw_class, a[0], a[1], a[2], a[3], a[4]); })
      .def("cmpxchg(ptr, cmp, val, ordering, failordering=None, name='')",
           [](Builder& self, Args a) {
             return emit(self, cmpxchg_class, a[0], a[1], a[2], a[3], a[4].is_none() ? a[3] : a[4], a[5]);
           })
      .def("fence(ordering, targetscope=None, name='')",
           [](Builder& self, Args a) { return emit(self, fence_class, a[0], a[1], a[2]); });
}

Ref index_path(const Ref& index) { return index.is_list_or_tuple() ? index : list({index}); }

void define_aggregates(Definition<Builder>& builder) {
  builder
      .def("extract_element(vector, idx, name='')",
           [](Builder& self, Args a) { return emit(self, extract_element_class, a[0], a[1], a[2]); })
      .def("insert_element(vector, value, idx, name='')",
           [](Builder& self, Args a) { return emit(self, insert_element_class, a[0], a[1], a[2], a[3]); })
      .def("shuffle_vector(vector1, vector2, mask, name='')",
           [](Builder& self, Args a) { return emit(self, shuffle_vector_class, a[0], a[1], a[2], a[3]); })
      .def("extract_value(agg, idx, name='')",
           [](Builder& self, Args a) { return emit(self, extract_value_class, a[0], index_path(a[1]), a[2]); })
      .def("insert_value(agg, value, idx, name='')",
           [](Builder& self, Args a) { return emit(self, insert_value_class, a[0], a[1], index_path(a[2]), a[3]); });
}

void define_control(Definition<Builder>& builder) {
  builder
      .def("branch(target)",
           [](Builder& self, Args a) { return emit_terminator(self, branch_class, "br"_s, list({a[0]})); })
      .def("cbranch(cond, truebr, falsebr)",
           [](Builder& self, Args a) {
             return emit_terminator(self, conditional_branch_class, "br"_s, list({a[0], a[1], a[2]}));
           })
      .def("branch_indirect(addr)",
           [](Builder& self, Args a) { return emit_terminator(self, indirect_branch_class, "indirectbr"_s, a[0]); })
      .def("switch(value, default)",
           [](Builder& self, Args a) { return emit_terminator(self, switch_class, "switch"_s, a[0], a[1]); })
      .def("ret(value)", [](Builder& self, Args a) { return emit_terminator(self, ret_class, "ret"_s, a[0]); })
      .def("ret_void()", [](Builder& self, Args) { return emit_terminator(self, ret_class, "ret void"_s); })
      .def("resume(landingpad)",
           [](Builder& self, Args a) { return emit_terminator(self, branch_class, "resume"_s, list({a[0]})); })
      .def("unreachable()", [](Builder& self, Args) { return emit_terminator(self, unreachable_class); })
      .def("phi(typ, name='', flags=())", [](Builder& self, Args a) { return emit(self, phi_class, a[0], a[1], a[2]); })
      .def("landingpad(typ, name='', cleanup=False)",
           [](Builder& self, Args a) { return emit(self, landing_pad_class, a[0], a[1], a[2]); })
      .def("call(fn, args, name='', cconv=None, tail=False, fastmath=(), attrs=(), arg_attrs=None)",
           [](Builder& self, Args a) { return emit(self, call_class, a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]); })
      .def("invoke(fn, args, normal_to, unwind_to, name='', cconv=None, fastmath=(), attrs=(), arg_attrs=None)",
           [](Builder& self, Args a) {
             return emit_terminator(self, invoke_class, a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]);
           })
      .def("comment(text)", [](Builder& self, Args a) { return emit(self, comment_class, a[0]); });
}

Ref call_assembly(Builder& self, const Ref& signature, const Ref& text, const Ref& constraint, const Ref& arguments,
                  const Ref& side_effect, const Ref& name) {
  return Ref(self).call_method("call"_s,
                               {inline_asm_class({signature, text, constraint, side_effect}), arguments, name});
}

void define_assembly(Definition<Builder>& builder) {
  builder
      .def("asm(ftype, asm, constraint, args, side_effect, name='')",
           [](Builder& self, Args a) { return call_assembly(self, a[0], a[1], a[2], a[3], a[4], a[5]); })
      .def("load_reg(reg_type, reg_name, name='')",
           [](Builder& self, Args a) {
             const Ref signature = function_type_class({a[0], tuple()});
             return call_assembly(self, signature, ""_s, concatenate("={", a[1], '}'), list(), Py_False, a[2]);
           })
      .def("store_reg(value, reg_type, reg_name, name='')", [](Builder& self, Args a) {
        const Ref signature = function_type_class({void_type(), tuple({a[1]})});
        return call_assembly(self, signature, ""_s, concatenate('{', a[2], '}'), list({a[0]}), Py_True, a[3]);
      });
}

Ref call_intrinsic(Builder& self, const Ref& intrinsic, const Ref& types, const Ref& arguments, const Ref& name,
                   const Ref& signature = {}) {
  const Ref callee = Ref(self).attr("module"_s).call_method("declare_intrinsic"_s, {intrinsic, types, signature});
  return Ref(self).call_method("call"_s, {callee, arguments, name});
}

Ref integer_type_of(const Ref& value) {
  Ref type = type_of(value);
  if (!int_type_class.has_instance(type)) fail(PyExc_TypeError, "expected an integer type, got ", type);
  return type;
}

void check_width(const Ref& value, Py_ssize_t width) {
  if (!int_type(width).equals(type_of(value)))
    fail(PyExc_TypeError, "expected an i", width, " type, got ", type_of(value));
}

void check_float_or_double(const Ref& type) {
  if (!float_type_class.has_instance(type) && !double_type_class.has_instance(type))
    fail(PyExc_TypeError, "expected a float type, got ", type);
}

Ref with_overflow(Builder& self, Args a) {
  check_same_type(a[0], a[1]);
  const Ref type = integer_type_of(a[0]);
  const Ref signature =
      function_type_class({literal_struct_type_class({tuple({type, int_type(1)})}), tuple({type, type})});
  return call_intrinsic(self, a.tag, list({type}), list({a[0], a[1]}), a[2], signature);
}

Ref bit_operation(Builder& self, Args a) {
  return call_intrinsic(self, a.tag, list({integer_type_of(a[0])}), list({a[0]}), a[1]);
}

Ref count_zeros(Builder& self, Args a) {
  const Ref type = integer_type_of(a[0]);
  check_width(a[1], 1);
  return call_intrinsic(self, a.tag, list({type, type_of(a[1])}), list({a[0], a[1]}), a[2]);
}

Ref fused_multiply_add(Builder& self, Args a) {
  const Ref type = type_of(a[0]);
  if (!type.equals(type_of(a[1])) || !type.equals(type_of(a[2])))
    fail(PyExc_TypeError, "expected types to be the same, got ", type, ", ", type_of(a[1]), ", ", type_of(a[2]));
  if (!real_type_class.has_instance(type)) fail(PyExc_TypeError, "expected an floating point type, got ", type);
  return call_intrinsic(self, "llvm.fma"_s, list({type, type, type}), list({a[0], a[1], a[2]}), a[3]);
}

void define_intrinsics(Definition<Builder>& builder) {
  for (const char* operation : {"sadd", "ssub", "smul", "uadd", "usub", "umul"})
    builder.def(cat(operation, "_with_overflow(lhs, rhs, name='')"), with_overflow,
                concatenate("llvm.", operation, ".with.overflow"));
  for (const char* operation : {"bswap", "bitreverse", "ctpop"})
    builder.def(cat(operation, "(operand, name='')"), bit_operation, concatenate("llvm.", operation));
  builder.def("ctlz(operand, flag, name='')", count_zeros, "llvm.ctlz"_s)
      .def("cttz(operand, flag, name='')", count_zeros, "llvm.cttz"_s)
      .def("fma(a, b, c, name='')", fused_multiply_add)
      .def("assume(cond)",
           [](Builder& self, Args a) { return call_intrinsic(self, "llvm.assume"_s, tuple(), list({a[0]}), ""_s); })
      .def("convert_to_fp16(operand, name='')",
           [](Builder& self, Args a) {
             check_float_or_double(type_of(a[0]));
             return call_intrinsic(self, "llvm.convert.to.fp16"_s, list({type_of(a[0])}), list({a[0]}), a[1]);
           })
      .def("convert_from_fp16(a, to=None, name='')", [](Builder& self, Args a) {
        if (a[1].is_none()) fail(PyExc_TypeError, "expected a float return type");
        check_float_or_double(a[1]);
        check_width(a[0], 16);
        return call_intrinsic(self, "llvm.convert.from.fp16"_s, list({a[1]}), list({a[0]}), a[2]);
      });
}

} // namespace

void define_builder_operations() {
  Definition builder(builder_class);
  define_arithmetic(builder);
  define_memory(builder);
  define_aggregates(builder);
  define_control(builder);
  define_assembly(builder);
  define_intrinsics(builder);
}

} // namespace jitney::python::llvm_ir
