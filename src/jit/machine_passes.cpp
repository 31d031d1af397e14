#include "jit/machine_passes.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Pass.h>

namespace jitney::jit {
namespace {

/// These look for what we never emit, or reorder what the processor reorders anyway. An unknown name does no harm.
constexpr llvm::StringLiteral left_out[] = {
    "Canonicalize Freeze Instructions in Loops",
    "Constant Hoisting",
    "Detect Dead Lanes",
    "Early If-Conversion",
    "Early Tail Duplication",
    "Exception handling preparation",
    "Expand Atomic instructions",
    "Expand indirectbr instructions",
    "Expand memcmp() to load/stores",
    "Interleaved Access Pass",
    "Live DEBUG_VALUE analysis",
    "Live Range Shrink",
    "Local Dynamic TLS Access Clean-up",
    "Loop Strength Reduction",
    "Lower AMX intrinsics",
    "Lower AMX type for load/store",
    "Lower Garbage Collection Instructions",
    "Machine Copy Propagation Pass",
    "Machine InstCombiner",
    "Machine Instruction Scheduler",
    "Machine Late Instructions Cleanup Pass",
    "Machine Loop Invariant Code Motion",
    "Merge contiguous icmps into a memcmp",
    "Merge disjoint stack slots",
    "ObjC ARC contraction",
    "Partially inline calls to library functions",
    "Post RA top-down list latency scheduler",
    "PostRA Machine Sink",
    "Prepare callbr",
    "Register Allocation Pass Scoring",
    "Rename Disconnected Subregister Components",
    "Replace intrinsics with calls to vector library",
    "Safe Stack instrumentation pass",
    "Shadow Stack GC Lowering",
    "Stack Frame Layout Analysis",
    "Stack Slot Coloring",
    "Tail Duplication",
    "Tile Register Configure",
    "Tile Register Pre-configure",
    "Type-Based Alias Analysis",
    "X86 Atom pad short functions",
    "X86 Avoid Store Forwarding Blocks",
    "X86 Domain Reassignment Pass",
    "X86 Execution Dependency Fix",
    "X86 Fixup Inst Tuning",
    "X86 Fixup Vector Constants",
    "X86 LEA Fixup",
    "X86 LEA Optimize",
    "X86 Load Value Injection (LVI) Load Hardening",
    "X86 Lower Tile Copy",
    "X86 Optimize Call Frame",
    "X86 Partial Reduction",
    "X86 cmov Conversion",
    "X86 speculative load hardening",
};

} // namespace

void MachinePasses::add(llvm::Pass* pass) {
  if (llvm::is_contained(left_out, pass->getPassName()))
    delete pass;
  else
    PassManager::add(pass);
}

} // namespace jitney::jit
