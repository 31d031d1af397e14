// Attribute sets. They are real sets, so they keep their numeric attributes in the instance dictionary. Each class
// reads its `_known` on every use, because assigning to that is how programs get attributes that are not listed.

#include "python/llvm_ir/model.h"

namespace jitney::python::llvm_ir {
namespace {

ClassOf<PyObject> attribute_set_class;

void add_known(PyObject& self, Args a) {
  if (!Ref(self).attr("_known"_s).contains(a[0]))
    fail(PyExc_ValueError, "unknown attr ", Repr{a[0]}, " for ", Repr{self});
  checked(PySet_Add(&self, a[0]));
}

Ref sorted_words(PyObject& self, Args a) {
  const Ref names = to_list(self);
  checked(PyList_Sort(names));
  Ref words = list();
  for (const Ref& name : Items(names)) words.append(Ref(self).call_method("_expand"_s, {name, a[0]}));
  return words;
}

/// Adds `before`, the attribute's value and `after` as one word, if the value is not zero or None.
void add_setting(const Ref& words, PyObject& self, PyObject* stored, std::string_view before, std::string_view after) {
  if (const Ref value = Ref(self).attr(stored); value.truthy()) words.append(concatenate(before, value, after));
}

Ref get_stored(PyObject& self, Args a) { return Ref(self).attr(a.tag); }

void set_byte_count(PyObject& self, Args a) {
  if (!PyIndex_Check(a[0]) || a[0].as_index() < 0)
    fail(PyExc_AssertionError, "expected a number of bytes, got ", Repr{a[0]});
  Ref(self).set_attr(a.tag, a[0]);
}

void define_byte_count(ClassOf<PyObject>& owner, const char* name, PyObject* stored) {
  owner.object().set_attr(stored, integer(0));
  Definition(owner).property(name, get_stored, set_byte_count, stored);
}

void define_function_attributes() {
  Definition(function_attributes_class, "values.FunctionAttributes", attribute_set_class.object())
      .constant("_known", word_set("alwaysinline argmemonly builtin cold convergent inaccessiblemem_or_argmemonly "
                                   "inaccessiblememonly inlinehint jumptable minsize naked nobuiltin noduplicate "
                                   "noimplicitfloat noinline nonlazybind norecurse noredzone noreturn nounwind optnone "
                                   "optsize readnone readonly returns_twice sanitize_address sanitize_memory "
                                   "sanitize_thread ssp sspreg sspreq sspstrong uwtable"))
      .constant("_personality", Ref())
      .property(
          "personality", get_stored,
          [](PyObject& self, Args a) {
            if (!a[0].is_none()) expect(global_value_class, a[0]);
            Ref(self).set_attr(a.tag, a[0]);
          },
          "_personality"_s)
      .def("add(name)",
           [](PyObject& self, Args a) {
             if ((a[0].equals("alwaysinline"_s) && Ref(self).contains("noinline"_s)) ||
                 (a[0].equals("noinline"_s) && Ref(self).contains("alwaysinline"_s)))
               fail(PyExc_ValueError, "Can't have alwaysinline and noinline");
             add_known(self, a);
           })
      .def("_to_list(ret_type)", [](PyObject& self, Args a) {
        Ref words = sorted_words(self, a);
        add_setting(words, self, "_alignstack"_s, "alignstack(", ")");
        if (const Ref personality = Ref(self).attr("_personality"_s); !personality.is_none())
          words.append(concatenate("personality ", Typed{personality}));
        return words;
      });
  define_byte_count(function_attributes_class, "alignstack", "_alignstack"_s);
}

void define_argument_attributes() {
  // Maps each name to whether the attribute is written with the pointee's type.
  const Ref known = initially::empty_dict();
  for (const Ref& name : Items(word_set("byref byval elementtype inalloca preallocated sret")))
    known.set_item(name, Py_True);
  for (const Ref& name : Items(word_set("captures(none) immarg inreg nest noalias nofree nonnull noundef returned "
                                        "signext swiftasync swifterror swiftself zeroext")))
    known.set_item(name, Py_False);

  Definition(argument_attributes_class, "values.ArgumentAttributes", attribute_set_class.object())
      .constant("_known", Ref::own(PyDictProxy_New(known)))
      .def("_expand(name, typ)",
           [](PyObject& self, Args a) {
             if (!Ref(self).attr("_known"_s).call_method("get"_s, {a[0]}).truthy()) return a[0];
             return concatenate(a[0], '(', a[1].attr("pointee"_s), ')');
           })
      .def("_to_list(typ)", [](PyObject& self, Args a) {
        Ref words = sorted_words(self, a);
        add_setting(words, self, "_align"_s, "align ", "");
        add_setting(words, self, "_dereferenceable"_s, "dereferenceable(", ")");
        add_setting(words, self, "_dereferenceable_or_null"_s, "dereferenceable_or_null(", ")");
        return words;
      });
  define_byte_count(argument_attributes_class, "align", "_align"_s);
  define_byte_count(argument_attributes_class, "dereferenceable", "_dereferenceable"_s);
  define_byte_count(argument_attributes_class, "dereferenceable_or_null", "_dereferenceable_or_null"_s);
}

} // namespace

Items attribute_words(const Field& attributes, const Ref& type) {
  return Items(attributes.is_none() ? tuple() : attributes.get().call_method("_to_list"_s, {type}));
}

void define_attributes() {
  Definition(attribute_set_class, "values.AttributeSet", Ref(reinterpret_cast<PyObject*>(&PySet_Type)))
      .constant("_known", tuple())
      .def("__init__(args=())",
           [](PyObject& self, Args a) {
             for (const Ref& name : Items(a[0].is_str() ? tuple({a[0]}) : a[0])) Ref(self).call_method("add"_s, {name});
           })
      .def("add(name)", add_known)
      .def("_expand(name, typ)", [](PyObject&, Args a) { return a[0]; })
      .def("_to_list(typ)", sorted_words);
  define_function_attributes();
  define_argument_attributes();
  Definition(call_attributes_class, "instructions.CallInstrAttributes", attribute_set_class.object())
      .constant("_known", word_set("alwaysinline convergent noinline noreturn nounwind readnone readonly"));
  Definition(fast_math_class, "instructions.FastMathFlags", attribute_set_class.object())
      .constant("_known", word_set("afn arcp contract fast ninf nnan nsz reassoc"));
}

} // namespace jitney::python::llvm_ir
