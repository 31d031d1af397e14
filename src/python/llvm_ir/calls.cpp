// Calls, invokes and inline assembly.

#include "python/llvm_ir/instructions.h"

namespace jitney::python::llvm_ir {
namespace {

Ref signature_of(const Ref& callee) { return callee.attr("function_type"_s); }

/// The callee and its arguments. A value passed for a metadata parameter is wrapped.
Ref checked_operands(const Ref& callee, const Ref& signature, const Items& arguments) {
  const Items parameters(signature.attr("args"_s));
  Ref operands = list({callee});
  for (Py_ssize_t i = 0; i < parameters.size(); ++i) {
    if (i >= arguments.size())
      fail(PyExc_IndexError, "the function takes ", parameters.size(), " arguments, got ", arguments.size());
    const Ref expected = parameters[i], argument = arguments[i];
    if (type_of(argument).equals(expected))
      operands.append(argument);
    else if (metadata_type_class.has_instance(expected))
      operands.append(metadata_argument_class({argument}));
    else
      fail(PyExc_TypeError, "Type of #", i + 1, " arg mismatch: ", expected, " != ", type_of(argument));
  }
  for (Py_ssize_t i = parameters.size(); i < arguments.size(); ++i) operands.append(arguments[i]);
  return operands;
}

Ref tail_marker(const Ref& tail) {
  if (!tail.truthy()) return ""_s;
  return tail.equals("musttail"_s) || tail.equals("notail"_s) ? tail : Ref("tail"_s);
}

void init_call(Call& self, Args a) {
  const Ref callee = a[1], signature = signature_of(callee);
  const Items arguments(a[2]);
  const Function* function = function_class.cast(callee);
  self.cconv = function && a[4].is_none() ? callee.attr("calling_convention"_s) : a[4];
  self.tail = tail_marker(a[5]);
  if (a[6].truthy()) self.fastmath = fast_math_class.object().call({a[6]});
  if (a[7].truthy()) self.attributes = call_attributes_class.object().call({a[7]});
  if (a[8].truthy()) {
    self.arg_attributes = initially::empty_dict();
    for (const Ref& item : Items(a[8].call_method("items"_s))) {
      const Items pair(item);
      if (const Py_ssize_t index = pair[0].as_index(); index < 0 || index >= arguments.size())
        fail(PyExc_ValueError, "Invalid argument index ", index);
      self.arg_attributes.get().set_item(pair[0], argument_attributes_class.object().call({pair[1]}));
    }
  }
  const Ref operands = checked_operands(callee, signature, arguments);
  init_instruction(self, a[0], signature.attr("return_type"_s), "call"_s, operands, a[3]);
}

void write_arguments(const Call& self, Text& out) {
  const Items operands = self.operand_items();
  const bool has_attributes = self.arg_attributes.truthy();
  for (Py_ssize_t i = 1; i < operands.size(); ++i) {
    const Ref argument = operands[i], type = type_of(argument);
    out << (i > 1 ? ", " : "") << type << ' ';
    if (has_attributes && self.arg_attributes.get().contains(integer(i - 1))) {
      const Ref attributes = self.arg_attributes.get().item(integer(i - 1));
      out.join(Items(attributes.call_method("_to_list"_s, {type})), " ") << ' ';
    }
    out << Reference{argument};
  }
}

void write_call(const Call& self, Text& out) {
  const Ref callee = self.operand(0), signature = signature_of(callee), result = signature.attr("return_type"_s);
  out.optional("", self.tail, " ") << self.opname << ' ';
  for (const Ref& flag : attribute_words(self.fastmath, result)) out << flag << ' ';
  out.optional("", self.cconv, " ");
  out << (signature.attr("var_arg"_s).truthy() ? signature : result) << ' ' << Reference{callee} << '(';
  write_arguments(self, out);
  out << ')';
  for (const Ref& word : attribute_words(self.attributes, result)) out << ' ' << word;
}

void define_call() {
  Definition(call_class, "instructions.CallInstr", {&instruction_class})
      .field("cconv", &Call::cconv)
      .field("tail", &Call::tail)
      .field("fastmath", &Call::fastmath, [] { return fast_math_class.object().call(); })
      .field("attributes", &Call::attributes, [] { return call_attributes_class.object().call(); })
      .field("arg_attributes", &Call::arg_attributes, initially::empty_dict)
      .def("__init__(parent, func, args, name='', cconv=None, tail=None, fastmath=(), attrs=(), arg_attrs=None)",
           init_call)
      .property("args", [](Call& self, Args) { return operands_from(self, 1); })
      .def("replace_callee(newfunc)",
           [](Call& self, Args a) {
             if (!signature_of(a[0]).equals(signature_of(self.operand(0))))
               fail(PyExc_TypeError, "New function has incompatible type");
             set_operand(self, 0, a[0]);
           })
      .describe([](Call& self, Text& out) {
        write_call(self, out);
        out << Attachments{self} << '\n';
      });
  define_operand(call_class, "callee", 0);
  define_operand(call_class, "called_function", 0);

  Definition(invoke_class, "instructions.InvokeInstr", {&call_class})
      .field("normal_to", &Invoke::normal_to)
      .field("unwind_to", &Invoke::unwind_to)
      .def("__init__(parent, func, args, normal_to, unwind_to, name='', cconv=None, fastmath=(), attrs=(), "
           "arg_attrs=None)",
           [](Invoke& self, Args a) {
             self.normal_to = expect(block_class, a[3]);
             self.unwind_to = expect(block_class, a[4]);
             call_class.initialize(self, {a[0], a[1], a[2], a[5], a[6], Py_False, a[7], a[8], a[9]});
             self.opname = "invoke"_s;
           })
      .describe([](Invoke& self, Text& out) {
        write_call(self, out);
        out << "\n      to label " << Reference{self.normal_to} << " unwind label " << Reference{self.unwind_to}
            << Attachments{self} << '\n';
      });
}

/// Backslashes are left alone, as programs use them to write LLVM's own escapes.
Ref assembly_text(InlineAsm& self) {
  return concatenate("asm ", self.side_effect.truthy() ? "sideeffect" : "", " \"", Escaped{self.text, "\""}, "\", \"",
                     Escaped{self.constraint, "\""}, '"');
}

void define_inline_assembly() {
  Definition(inline_asm_class, "instructions.InlineAsm", {&object_class})
      .field("type", &InlineAsm::type)
      .field("function_type", &InlineAsm::function_type)
      .field("asm", &InlineAsm::text)
      .field("constraint", &InlineAsm::constraint)
      .field("side_effect", &InlineAsm::side_effect)
      .def("__init__(ftype, asm, constraint, side_effect=False)",
           [](InlineAsm& self, Args a) {
             self.type = a[0].attr("return_type"_s);
             self.function_type = a[0];
             self.text = a[1];
             self.constraint = a[2];
             self.side_effect = a[3];
           })
      .def("descr(buf)", [](InlineAsm& self, Args a) { a[0].append(assembly_text(self)); })
      .def("get_reference()", [](InlineAsm& self, Args) { return concatenate(Description{self}); })
      .def("__str__()", [](InlineAsm& self, Args) { return concatenate(Typed{self}); });
}

} // namespace

void define_calls() {
  define_call();
  define_inline_assembly();
}

} // namespace jitney::python::llvm_ir
