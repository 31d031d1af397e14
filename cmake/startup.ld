/* LLVM has about 450 static constructors, nearly all for command-line options. Left where they fall, they and the
   templates that they call make most of the module's code resident at import. This gathers them in one place.
   A pattern that matches nothing only costs memory; `valgrind --tool=callgrind` lists what an import runs. */
SECTIONS {
  .text.startup : {
    *(.text.startup .text.startup.*)
    *(.text._ZN4llvm2cl* .text._ZNK4llvm2cl* .text.*_2cl6parser* .text._ZN4llvm18RegisterPassParser*)
    *(.text._ZNSt17_Function_handlerIFv*_M_manager*)
    *(.text.*DebugCounter* .text.*PassRegistry* .text.*8PassInfoE* .text.*TensorSpec* .text.*OptTable*)
    *(.text.*15FunctionSummary* .text.*_Destroy_aux*9AllocInfo* .text._ZN4llvm7hashing*)
    *(.text._ZN4llvm12DenseMapBaseINS_8DenseMapINS_9StringRefEj*)
    *(.text._ZNSt8_Rb_treeIN4llvm7CmpInst9Predicate* .text._ZN4llvm10MCFragmentC*)
    *libLLVMSupport.a:*(.text .text.*)
  }
} INSERT BEFORE .text;
