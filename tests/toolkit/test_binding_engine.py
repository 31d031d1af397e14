"""Running code through MCJIT's interface."""

import ctypes
import math

import pytest

from jitney.llvm import binding as llvm

TWICE = "define i64 @twice(i64 %x) {\n  %y = add i64 %x, %x\n  ret i64 %y\n}"


def caller(callee):
    return f"declare i64 @{callee}(i64)\ndefine i64 @f(i64 %x) {{\n  %y = call i64 @{callee}(i64 %x)\n  ret i64 %y\n}}"


def machine(**options):
    return llvm.Target.from_default_triple().create_target_machine(**options)


def engine_for(*sources, **options):
    first, *rest = map(llvm.parse_assembly, sources)
    engine = llvm.create_mcjit_compiler(first, machine(**options))
    for module in rest:
        engine.add_module(module)
    return engine


def call(engine, name, argument, kind=ctypes.c_int64):
    return ctypes.CFUNCTYPE(kind, kind)(engine.get_function_address(name))(argument)


def test_a_lookup_compiles_only_the_modules_that_it_needs():
    engine = engine_for(caller("twice"), "define void @idle() { ret void }", TWICE)
    compiled = []
    engine.set_object_cache(lambda module, _: compiled.append([function.name for function in module.functions]))
    assert call(engine, "f", 21) == 42
    assert compiled == [["twice", "f"], ["twice"]]
    assert engine.get_function_address("absent") == 0


def test_a_missing_symbol_raises_until_it_is_supplied():
    engine = engine_for(caller("twice"))
    for action in (engine.finalize_object, lambda: engine.get_function_address("f")):
        with pytest.raises(RuntimeError, match="Symbols not found: twice"):
            action()
    engine.add_module(llvm.parse_assembly(TWICE))
    assert call(engine, "f", 4) == 8


def test_a_missing_symbol_leaves_finished_code_reachable():
    engine = engine_for(TWICE)
    engine.finalize_object()
    engine.add_module(llvm.parse_assembly(caller("absent")))
    with pytest.raises(RuntimeError, match="absent"):
        engine.finalize_object()
    assert call(engine, "twice", 4) == 8


def test_a_missing_weak_symbol_is_null():
    engine = engine_for("@absent = extern_weak global i64\ndefine ptr @f(i64 %x) { ret ptr @absent }")
    assert call(engine, "f", 1) == 0


def test_an_internal_symbol_stays_inside_its_module():
    private = "define internal i64 @twice(i64 %x) { ret i64 -1 }\ndefine ptr @keep() { ret ptr @twice }"
    for sources in ([TWICE, private, caller("twice")], [private, caller("twice"), TWICE]):
        engine = engine_for(*sources)
        engine.finalize_object()
        assert call(engine, "f", 4) == 8


def test_mappings_win_over_added_symbols():
    signature = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)
    added, mapped = signature(lambda x: x + 1), signature(lambda x: x + 2)
    llvm.add_symbol("engine_test_callback", ctypes.cast(added, ctypes.c_void_p).value)
    assert call(engine := engine_for(caller("engine_test_callback")), "f", 0) == 1
    module = llvm.parse_assembly(caller("engine_test_callback"))
    engine = llvm.create_mcjit_compiler(module, machine())
    engine.add_global_mapping(module.get_function("engine_test_callback"), ctypes.cast(mapped, ctypes.c_void_p).value)
    assert call(engine, "f", 0) == 2


@pytest.mark.parametrize("reloc", ["default", "static", "pic"])
@pytest.mark.parametrize("codemodel", ["default", "small", "jitdefault"])
def test_data_and_library_calls_under_any_model(reloc, codemodel):
    source = """
    @scale = internal global [2 x double] [double 2.0, double 3.0]
    define double @f(double %x) {
      %i = fptosi double %x to i128
      %j = sdiv i128 1, %i
      %item = getelementptr double, ptr @scale, i128 %j
      %scale = load double, ptr %item
      %sine = call double @llvm.sin.f64(double %x)
      %y = fmul double %sine, %scale
      ret double %y
    }"""
    engine = engine_for(source, reloc=reloc, codemodel=codemodel)
    assert call(engine, "f", 1.0, ctypes.c_double) == 3 * math.sin(1)


def test_constructors_run_by_priority():
    def step(name, digit):
        return f"""define private void @{name}() {{
          %old = load i64, ptr @log
          %shifted = mul i64 %old, 10
          %new = add i64 %shifted, {digit}
          store i64 %new, ptr @log
          ret void
        }}\n"""

    entries = (
        "[2 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 9, ptr @b, ptr null}, {i32, ptr, ptr} {i32 1, ptr @a, ptr null}]"
    )
    lists = "".join(f"@llvm.global_{kind} = appending global {entries}\n" for kind in ("ctors", "dtors"))
    engine = engine_for("@log = global i64 0\n" + step("a", 1) + step("b", 2) + lists)
    engine.run_static_constructors()
    engine.run_static_destructors()
    assert ctypes.c_int64.from_address(engine.get_global_value_address("log")).value == 1221


def test_an_exception_in_the_object_cache_reaches_the_caller():
    engine = engine_for(TWICE)
    engine.set_object_cache(getbuffer_func=lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        engine.finalize_object()
    engine.set_object_cache()
    assert call(engine, "twice", 3) == 6


def test_a_module_may_be_closed_or_linked_before_it_is_compiled():
    module = llvm.parse_assembly(TWICE)
    engine = llvm.create_mcjit_compiler(module, machine())
    llvm.parse_assembly("").link_in(module)
    assert module.closed
    assert call(engine, "twice", 3) == 6


def test_code_that_cannot_run_here_is_refused():
    foreign = llvm.Target.from_triple("riscv32-linux").create_target_machine()
    with pytest.raises(RuntimeError, match="cannot run"):
        llvm.create_mcjit_compiler(llvm.parse_assembly(TWICE), foreign)
    with pytest.raises(RuntimeError, match="cannot run"):
        engine_for("").add_object_file(llvm.ObjectFileRef.from_data(foreign.emit_object(llvm.parse_assembly(TWICE))))


@pytest.mark.skipif(not llvm.get_default_triple().startswith("x86_64"), reason="x86-64 relocations")
def test_an_object_with_short_addresses_is_refused():
    module = llvm.parse_assembly("@g = internal global i64 0\ndefine ptr @f() { ret ptr @g }")
    code = machine(reloc="static", codemodel="small").emit_object(module)
    with pytest.raises(RuntimeError, match="32-bit addresses"):
        engine_for("").add_object_file(llvm.ObjectFileRef.from_data(code))


def test_thread_local_variables_raise():
    engine = engine_for("@g = thread_local global i64 1\ndefine ptr @f() { ret ptr @g }")
    with pytest.raises(RuntimeError):
        engine.finalize_object()


def test_weak_definitions_are_merged():
    counter = "@count = linkonce_odr global i64 0\n"
    bump = "define i64 @{}(i64 %x) {{ %old = atomicrmw add ptr @count, i64 %x monotonic ret i64 %old }}"
    engine = engine_for(counter + bump.format("f"), counter + bump.format("g"))
    assert [call(engine, name, 5) for name in "fgf"] == [0, 5, 10]
