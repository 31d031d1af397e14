"""Running code through ORC."""

import ctypes
import math
from concurrent.futures import ThreadPoolExecutor

import pytest

from jitney.llvm import binding as llvm

USES_VALUE = "declare i64 @value()\ndefine i64 @f() {\n  %x = call i64 @value()\n  %y = add i64 %x, 1\n  ret i64 %y\n}"


def value(number):
    return f"define i64 @value() {{ ret i64 {number} }}"


def library(source, *exports):
    builder = llvm.JITLibraryBuilder().add_ir(source)
    for name in exports:
        builder.export_symbol(name)
    return builder


def call(tracker, name):
    return ctypes.CFUNCTYPE(ctypes.c_int64)(tracker[name])()


@pytest.fixture
def jit():
    return llvm.create_lljit_compiler()


def test_libraries_have_their_own_namespaces(jit):
    one, two = library(value(1), "value").link(jit, "one"), library(value(2)).link(jit, "two")
    assert (call(one, "value"), call(jit.lookup("two", "value"), "value")) == (1, 2)
    assert two.name == "two"
    with pytest.raises(RuntimeError, match=r"Symbols not found.*absent"):
        jit.lookup("one", "absent")
    with pytest.raises(RuntimeError, match="already loaded"):
        library(value(3)).link(jit, "one")


def test_a_library_keeps_its_dependencies_loaded(jit):
    base = library(value(41)).link(jit, "base")
    user = library(USES_VALUE, "f").add_jit_library("base").link(jit, "user")
    del base
    assert call(user, "f") == 42
    assert call(jit.lookup("base", "value"), "value") == 41
    user.close()
    with pytest.raises(RuntimeError, match="No such library"):
        jit.lookup("base", "value")


def test_code_outlives_the_jit(jit):
    with jit:
        tracker = library(value(7), "value").link(jit, "seven")
    assert call(tracker, "value") == 7
    with pytest.raises(llvm.ClosedHandleError):
        jit.lookup("seven", "value")


def test_imported_symbols(jit):
    callback = ctypes.CFUNCTYPE(ctypes.c_int64)(lambda: 9)
    address = ctypes.cast(callback, ctypes.c_void_p).value
    assert call(library(USES_VALUE, "f").import_symbol("value", address).link(jit, "user"), "f") == 10


def test_the_process_is_searched_only_on_request(jit):
    source = (
        "declare double @cos(double)\ndefine double @f(double %x) { %y = call double @cos(double %x) ret double %y }"
    )
    with pytest.raises(RuntimeError, match=r"Symbols not found.*cos"):
        library(source, "f").link(jit, "cosine")
    tracker = library(source, "f").add_current_process().link(jit, "cosine")
    assert ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(tracker["f"])(2) == math.cos(2)


def test_object_files(jit, tmp_path):
    path = tmp_path / "värde.o"
    path.write_bytes(
        llvm.Target.from_default_triple().create_target_machine().emit_object(llvm.parse_assembly(value(5)))
    )
    assert call(library(USES_VALUE, "f").add_object_file(path).link(jit, "user"), "f") == 6


def test_native_assembly(jit):
    assembly = llvm.Target.from_default_triple().create_target_machine().emit_assembly(llvm.parse_assembly(value(3)))
    assert call(library(USES_VALUE, "f").add_native_assembly(assembly).link(jit, "user"), "f") == 4


def test_constructors_and_destructors(jit):
    source = "declare void @note(i64)\n"
    for number, kind in enumerate(("ctors", "dtors"), 1):
        source += f"define internal void @{kind}() {{ call void @note(i64 {number}) ret void }}\n"
        source += f"@llvm.global_{kind} = appending global [1 x {{i32, ptr, ptr}}]"
        source += f" [{{i32, ptr, ptr}} {{i32 0, ptr @{kind}, ptr null}}]\n"
    notes = []
    note = ctypes.CFUNCTYPE(None, ctypes.c_int64)(notes.append)
    tracker = library(source).import_symbol("note", ctypes.cast(note, ctypes.c_void_p).value).link(jit, "noisy")
    assert notes == [1]
    del tracker
    assert notes == [1, 2]


@pytest.mark.parametrize(
    ("builder", "message"),
    [
        (library("zebra"), "parsing error"),
        (library("define i64 @f() {\n  %x = add i64 %x, 1\n  ret i64 %x\n}"), "own value"),
        (library(USES_VALUE, "f"), "Symbols not found.*value"),
        (library(value(1)).add_ir(value(2)), "[Dd]uplicate"),
        (library(value(1)).add_jit_library("zebra"), "No such library"),
        (library("").add_native_assembly("zebra"), "zebra"),
        (library("define i32 @f() { %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x() ret i32 %x }"), "Cannot select"),
    ],
)
def test_a_failed_link_raises_and_loads_nothing(jit, builder, message):
    with pytest.raises(RuntimeError, match=message):
        builder.link(jit, "name")
    assert call(library(value(1), "value").link(jit, "name"), "value") == 1


def test_threads_share_a_jit(jit):
    def link_and_call(number):
        return call(tracker := library(value(number), "value").link(jit, f"n{number}"), "value"), tracker.name

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(link_and_call, range(40))) == [(number, f"n{number}") for number in range(40)]
