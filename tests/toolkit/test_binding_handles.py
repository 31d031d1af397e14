"""Modules, values and types: what they report, and that no handle outlives what it points to."""

import ctypes
import gc
import weakref

import pytest

from jitney.llvm import binding as llvm
from jitney.llvm import ir

SOURCE = """
%pair = type <{ i8, i64 }>
@table = internal global %pair zeroinitializer
declare i64 @helper(i64)

define i64 @"größe"(i64 noundef %n) nounwind {
entry:
  %unused = add i128 -170141183460469231731687303715884105728, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = call i64 @helper(i64 %i) cold
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %next
}
"""


@pytest.fixture
def module():
    return llvm.parse_assembly(SOURCE, llvm.create_context())


def instructions(module):
    return {each.name: each for block in module.get_function("größe").blocks for each in block.instructions}


def optimise(module, pipeline):
    machine = llvm.Target.from_default_triple().create_target_machine()
    passes = llvm.create_new_module_pass_manager()
    passes.add_pipeline(pipeline)
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))


def describe(value):
    roles = (value.is_global, value.is_function, value.is_argument, value.is_block, value.is_instruction)
    parents = [parent and parent.name for parent in (value.function, value.block, value.instruction)]
    kinds = (value.value_kind.name, value.type.type_kind.name, str(value.type))
    return value.name, str(value), roles, value.is_operand, value.is_constant, parents, kinds, list(value.attributes)


def describe_all(binding):
    module = binding.parse_assembly(SOURCE, binding.create_context())
    values = list(module.global_variables)
    for function in module.functions:
        values += [function, *function.arguments]
        for block in function.blocks:
            values.append(block)
            for instruction in block.instructions:
                values += [instruction, *instruction.operands]
    return [describe(value) for value in values]


def test_walk_agrees_with_llvmlite_in_the_same_process():
    assert describe_all(llvm) == describe_all(pytest.importorskip("llvmlite.binding"))


def test_walk(module):
    found = instructions(module)
    assert [operand.name for operand in found["next"].operands] == ["i", "helper"]
    assert [block.name for block in found["i"].incoming_blocks] == ["entry", "loop"]
    assert found["more"].opcode == "icmp"
    assert found["more"].function == module.get_function("größe")
    assert len({next(found["next"].operands), found["i"]}) == 1


def test_wide_constants(module):
    constant = next(instructions(module)["unused"].operands)
    assert constant.get_constant_value(signed_int=True) == -(2**127)
    assert constant.get_constant_value() == 2**127


def test_types_and_layout(module):
    pair = module.get_struct_type("pair")
    layout = llvm.create_target_data("e-i64:64")
    assert (layout.get_abi_size(pair), layout.get_abi_alignment(pair), layout.get_element_offset(pair, 1)) == (9, 1, 1)
    signature = module.get_function("helper").global_value_type
    assert signature.as_ir(ir.Context()) == ir.FunctionType(ir.IntType(64), [ir.IntType(64)])


@pytest.mark.parametrize(
    "misuse",
    [
        lambda value: value.linkage,
        lambda value: setattr(value, "visibility", "hidden"),
        lambda value: setattr(value, "name", "a\0b"),
        lambda value: value.global_value_type,
        lambda value: value.blocks,
        lambda value: value.incoming_blocks,
        lambda value: value.get_constant_value(),
        lambda value: value.add_function_attribute("cold"),
        lambda value: value.function.add_function_attribute("align"),
        lambda value: next(value.operands).opcode,
        lambda value: value.type.is_packed_struct,
        lambda value: value.type.element_count,
        lambda value: value.type.get_function_return(),
        lambda value: llvm.get_function_cfg(value),
        lambda value: llvm.create_target_data("").get_abi_size(value.block.type),
        lambda value: llvm.create_target_data("").get_element_offset(value.module.get_struct_type("pair"), 2),
    ],
)
def test_the_wrong_kind_of_value_raises(module, misuse):
    with pytest.raises(ValueError):
        misuse(instructions(module)["next"])


def test_handles_keep_their_owners_alive():
    with llvm.create_context() as context:
        module = llvm.parse_assembly(SOURCE, context)
    operands = instructions(module)["more"].operands
    pair = module.get_struct_type("pair")
    del module
    gc.collect()
    assert [operand.name for operand in operands] == ["next", "n"]
    del operands
    assert str(pair) == "%pair = type <{ i8, i64 }>"


def test_a_module_in_a_cycle_is_freed():
    module = llvm.parse_assembly(SOURCE, llvm.create_context())
    module.remembered = instructions(module)
    watcher = weakref.ref(module)
    del module
    gc.collect()
    assert watcher() is None


def test_closing_a_module_closes_its_values(module):
    value = instructions(module)["more"]
    functions = module.functions
    module.close()
    assert value.closed and not value
    for use in (lambda: str(module), lambda: value.name, lambda: value.operands, lambda: next(functions)):
        with pytest.raises(llvm.ClosedHandleError, match="ModuleRef is closed") as raised:
            use()
        assert isinstance(raised.value, ctypes.ArgumentError)


def test_closing_a_value_leaves_the_others(module):
    value = instructions(module)["more"]
    operand = next(value.operands)
    value.close()
    with pytest.raises(llvm.ClosedHandleError):
        str(value)
    assert (operand.name, operand.block.name) == ("next", "loop")


def test_a_pass_closes_only_the_values_that_it_deletes(module):
    found = instructions(module)
    remaining = found["unused"].block.instructions
    twin = instructions(module)["unused"]
    assert twin == found["unused"]
    optimise(module, "function(dce)")
    assert twin != found["unused"]
    assert found["more"].name == "more"
    for use in (lambda: found["unused"].name, lambda: found["unused"].operands, lambda: next(remaining)):
        with pytest.raises(llvm.ClosedHandleError, match="deleted"):
            use()


@pytest.mark.parametrize("same_context", [True, False])
def test_linking(same_context):
    context = llvm.create_context()
    module = llvm.parse_assembly(SOURCE, context)
    other = llvm.parse_assembly("define i64 @helper(i64 %x) { ret i64 %x }", context if same_context else None)
    declaration, definition = module.get_function("helper"), other.get_function("helper")
    llvm.link_modules(module, other)
    assert other.closed and declaration.closed and definition.closed
    assert not module.get_function("helper").is_declaration
    with pytest.raises(ValueError, match="itself"):
        module.link_in(module)
    module.verify()


def test_bitcode_round_trip(module):
    copy = llvm.parse_bitcode(bytearray(module.as_bitcode()), llvm.create_context())
    copy.name = module.name
    assert str(copy) == str(module)


def test_cfg_keeps_names_as_text():
    module = llvm.parse_assembly('define void @"a\\22b"() {\n"x|{y}":\n  ret void\n}')
    dot = llvm.get_function_cfg(next(module.functions), show_inst=False)
    assert "CFG for 'a\\\"b' function" in dot
    assert r"x\|\{y\}" in dot
