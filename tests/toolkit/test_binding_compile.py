"""Back ends and pipelines, and the errors that LLVM would end the process for."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from jitney.llvm import binding as llvm

ADD = "define i32 @add(i32 %a, i32 %b) {\n  %c = add i32 %a, %b\n  %d = add i32 %c, 0\n  ret i32 %d\n}"
SELF_REFERENCE = "define i32 @f() {\n  %x = add i32 %x, 1\n  ret i32 %x\n}"
UNSELECTABLE = "define i32 @f() {\n  %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n  ret i32 %x\n}"


def machine(triple=None, **options):
    return llvm.Target.from_triple(triple or llvm.get_default_triple()).create_target_machine(**options)


def pass_builder(level=2):
    return llvm.create_pass_builder(machine(), llvm.create_pipeline_tuning_options(level))


@pytest.mark.parametrize(
    ("triple", "instruction", "magic"),
    [
        ("x86_64-unknown-linux-gnu", "leal", b"\x7fELF"),
        ("i686-pc-windows-msvc", "addl", b"\x4c\x01"),
        ("arm64-apple-macosx", "add\tw0, w0, w1", b"\xcf\xfa\xed\xfe"),
        ("riscv64-unknown-linux", "addw\ta0, a0, a1", b"\x7fELF"),
        ("wasm32-unknown-unknown", "i32.add", b"\0asm"),
    ],
)
def test_back_ends(triple, instruction, magic):
    module = llvm.parse_assembly(ADD)
    before = str(module)
    assert instruction in machine(triple).emit_assembly(module)
    code = machine(triple).emit_object(module)
    assert code.startswith(magic)
    assert any(section.is_text() and section.size() for section in llvm.ObjectFileRef.from_data(code).sections())
    assert str(module) == before


def test_nvptx_has_assembly_only():
    gpu = machine("nvptx64-nvidia-cuda", cpu="sm_80")
    assert "%tid.x" in gpu.emit_assembly(llvm.parse_assembly(UNSELECTABLE))
    with pytest.raises(RuntimeError, match="cannot emit object files"):
        gpu.emit_object(llvm.parse_assembly(ADD))


def emit(source, **options):
    return machine(**options).emit_object(llvm.parse_assembly(source))


def run_passes(source, pipeline):
    passes = llvm.create_new_module_pass_manager()
    passes.add_pipeline(pipeline)
    passes.run(llvm.parse_assembly(source), pass_builder())


DEBUG_VERSION = '\n!llvm.module.flags = !{!0}\n!0 = !{i32 2, !"Debug Info Version", i32 3}'


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: llvm.parse_assembly("define i32 @f( {"), "<string>:1:"),
        (lambda: llvm.parse_assembly('target datalayout = "zebra"'), "unknown specifier"),
        (lambda: llvm.parse_assembly(SELF_REFERENCE + DEBUG_VERSION), "reference their own value"),
        (lambda: llvm.parse_bitcode(llvm.parse_assembly(ADD).as_bitcode()[:200]), "bitcode parsing error"),
        (lambda: llvm.create_target_data("p:0"), "invalid data layout"),
        (lambda: setattr(llvm.parse_assembly(ADD), "data_layout", "zebra"), "invalid data layout"),
        (lambda: llvm.Target.from_triple("sparc-sun-solaris"), "No available targets"),
        (lambda: machine("aarch64-linux", codemodel="kernel"), "code models"),
        (lambda: emit(ADD, triple="x86_64-linux", cpu="zebra"), "64-bit code"),
        (lambda: emit(ADD, triple="riscv32-linux", features="+64bit"), "RV32"),
        (lambda: emit(SELF_REFERENCE), "reference their own value"),
        (lambda: emit(UNSELECTABLE), "Cannot select"),
        (lambda: emit('define void @f() { call void asm "zebra", ""() ret void }'), "zebra"),
        (lambda: emit('define void @f() { call i32 asm "", "={zebra}"() ret void }'), "zebra"),
        (lambda: emit('module asm ".zebra"'), "unknown directive"),
        (lambda: run_passes(SELF_REFERENCE, "default<O2>"), "reference their own value"),
        (lambda: run_passes(ADD, "zebra"), "unknown pass name"),
        (lambda: run_passes(ADD, "trigger-verifier-error,verify"), "Broken module"),
        (lambda: llvm.ObjectFileRef.from_data(b"zebra"), "not recognized"),
    ],
)
def test_bad_input_raises(action, message):
    with pytest.raises(RuntimeError, match=message):
        action()
    assert emit(ADD)


def test_a_fatal_error_in_a_back_end_spares_the_module_and_the_machine():
    host, module = machine(), llvm.parse_assembly(UNSELECTABLE, llvm.create_context())
    before = str(module)
    for _ in range(2):
        with pytest.raises(RuntimeError, match="Cannot select"):
            host.emit_object(module)
    assert str(module) == before
    assert host.emit_object(llvm.parse_assembly(ADD))


def test_a_change_is_verified_before_it_is_compiled():
    module = llvm.parse_assembly("declare void @f()")
    module.verify()
    module.get_function("f").linkage = "internal"
    with pytest.raises(RuntimeError, match="linkage"):
        machine().emit_object(module)


LOOP = """
define void @fill(ptr %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %item = getelementptr i64, ptr %out, i64 %i
  store i64 %i, ptr %item
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
"""


@pytest.mark.parametrize("manager", [llvm.ModulePassManager, llvm.FunctionPassManager])
def test_every_named_pass_runs(manager, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    builder = pass_builder()
    # A viewer would start another program.
    names = [name for name in dir(manager) if re.fullmatch(r"add_\w+_pass|add_verifier", name) and "viewer" not in name]
    assert len(names) > 35
    for name in names:
        module, passes = llvm.parse_assembly(LOOP), manager()
        getattr(passes, name)()
        passes.run(module if manager is llvm.ModulePassManager else module.get_function("fill"), builder)
        llvm.parse_assembly(str(module)).verify()


@pytest.mark.parametrize("vectorise", [True, False])
def test_tuning_reaches_the_default_pipeline(vectorise):
    tuning = llvm.create_pipeline_tuning_options(3)
    tuning.loop_vectorization = tuning.loop_interleaving = vectorise
    builder = llvm.create_pass_builder(machine(), tuning)
    module = llvm.parse_assembly(LOOP)
    builder.start_pass_timing()
    builder.getModulePassManager().run(module, builder)
    assert "InstCombinePass" in builder.finish_pass_timing()
    assert ("vector.body" in str(module)) == vectorise


@pytest.mark.parametrize("shared_context", [True, False])
def test_threads(shared_context):
    host, builder = machine(), pass_builder(3)

    def compile_one(_):
        module = llvm.parse_assembly(LOOP, None if shared_context else llvm.create_context())
        held = [each for block in module.get_function("fill").blocks for each in block.instructions]
        builder.getModulePassManager().run(module, builder)
        return host.emit_assembly(module), [each.closed or each.opcode for each in held]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(compile_one, range(24))) == [compile_one(0)] * 24


def test_options_and_shutdown_leave_llvm_working():
    script = f"""if True:
        import warnings
        from jitney.llvm import binding as llvm
        with warnings.catch_warnings(record=True) as refused:
            for option in ("--help", "--version", "--zebra", "-x86-asm-syntax=att", "-x86-asm-syntax=intel"):
                llvm.set_option("test", option)
        llvm.shutdown()
        machine = llvm.Target.from_triple("x86_64-linux").create_target_machine()
        print(len(refused), "intel_syntax" in machine.emit_assembly(llvm.parse_assembly({ADD!r})))
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "3 True\n"
