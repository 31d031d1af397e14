"""What `jitney.llvm.ir` promises as an object model: subclassing, mutation, pickling, memory and robustness."""

import contextlib
import copy
import gc
import inspect
import pickle
import random
import sys
import weakref

import pytest

from jitney.llvm import ir

i1, i32, double = ir.IntType(1), ir.IntType(32), ir.DoubleType()


def new_builder(builder_class=ir.IRBuilder, function_class=ir.Function):
    function = function_class(ir.Module(context=ir.Context()), ir.FunctionType(i32, [i32, i32]), "f")
    function.args[0].name, function.args[1].name = "a", "b"
    return builder_class(function.append_basic_block("entry")), *function.args


def lines(block):
    return [str(instruction) for instruction in block.instructions]


def test_a_module_prints():
    builder, a, b = new_builder()
    builder.ret(builder.mul(builder.add(a, b, "sum", flags=["nsw"]), i32(2)))
    assert str(builder.module).splitlines()[4:] == [
        'define i32 @"f"(i32 %"a", i32 %"b")',
        "{",
        "entry:",
        '  %"sum" = add nsw i32 %"a", %"b"',
        '  %".4" = mul i32 %"sum", 2',
        '  ret i32 %".4"',
        "}",
    ]


class Freeze(ir.Instruction):
    def __init__(self, block, value, name):
        super().__init__(block, value.type, "freeze", [value], name=name)
        self.note = "mine"

    def descr(self, buf):
        [value] = self.operands
        buf += ["freeze ", f"{value.type} {value.get_reference()}", self._stringify_metadata(leading_comma=True), "\n"]


class StrictBuilder(ir.IRBuilder):
    def __init__(self, block):
        super().__init__(block)
        self.seen = []

    def _insert(self, instr):
        self.seen.append(instr.opname)
        super()._insert(instr)

    def sub(self, lhs, rhs, name=""):
        return super().sub(lhs, rhs, name, flags=["nsw"])

    def freeze(self, value, name):
        instruction = Freeze(self.block, value, name)
        self._insert(instruction)
        return instruction


class BrainFloat(ir.Type):
    null = "0.0"
    intrinsic_name = "bf16"

    def _to_string(self):
        return "bfloat"

    def __eq__(self, other):
        return isinstance(other, BrainFloat)

    def __hash__(self):
        return 16

    def format_constant(self, value):
        return f"0xR{value:04X}"


def test_subclassed_builder_and_instruction():
    builder, a, _ = new_builder(StrictBuilder)
    builder.debug_metadata = builder.module.add_metadata([])
    builder.ret(builder.freeze(builder.neg(a, "n"), "z"))
    assert builder.seen == ["sub", "freeze", "ret"]
    assert lines(builder.block) == [
        '%"n" = sub nsw i32 0, %"a", !dbg !0',
        '%"z" = freeze i32 %"n", !dbg !0',
        'ret i32 %"z", !dbg !0',
    ]
    assert '  %"z" = freeze i32 %"n", !dbg !0\n' in str(builder.module)


def test_subclassed_type():
    builder, _, _ = new_builder()
    slot = builder.alloca(BrainFloat(), name="p")
    builder.store(builder.fadd(BrainFloat()(0x3F80), BrainFloat()(None), "s"), slot)
    assert lines(builder.block) == [
        '%"p" = alloca bfloat',
        '%"s" = fadd bfloat 0xR3F80, 0.0',
        'store bfloat %"s", bfloat* %"p"',
    ]
    assert builder.module.declare_intrinsic("llvm.sqrt", [BrainFloat()]).name == "llvm.sqrt.bf16"


def test_subclasses_of_concrete_types_are_not_shared():
    class Unsigned(ir.IntType):
        def format_constant(self, value):
            return str(value % 2**self.width)

    assert str(Unsigned(8)(-1)) == "i8 255"
    assert type(ir.IntType(8)) is ir.IntType and Unsigned(8) == ir.IntType(8)


def test_overrides_reach_the_printer(monkeypatch):
    class Commented(ir.Function):
        def descr_body(self, buf):
            buf.append("; body\n")
            super().descr_body(buf)

    class Poison(ir.Constant):
        def get_reference(self):
            return "poison"

    class Foreign:
        type = i32

        def get_reference(self):
            return "%foreign"

    builder, a, _ = new_builder(function_class=Commented)
    builder.add(Poison(i32, 0), Foreign(), "x")
    builder.add(a, a, "y").descr = lambda buf: buf.append("patched instance")
    builder.unreachable()
    monkeypatch.setattr(ir.Unreachable, "descr", lambda self, buf: buf.append("patched class"), raising=False)
    assert str(builder.function).splitlines()[2:-1] == [
        "; body",
        "entry:",
        '  %"x" = add i32 poison, %foreign',
        '  %"y" = patched instance',
        "  patched class",
    ]


def test_changes_show_after_printing():
    builder, a, b = new_builder()
    total = builder.add(a, b, "s")
    member = builder.gep(builder.alloca(i32, name="p"), [a], name="q")
    pair = builder.insert_value(ir.ArrayType(i32, 2)(None), a, 0, "v")
    result = builder.ret(total)
    str(builder.module)
    total.flags.append("nuw")
    total.operands = (b, b)
    total.name = "t"
    member.replace_usage(a, b)
    pair.replace_usage(a, b)
    result.operands[0] = a
    assert lines(builder.block) == [
        '%"t" = add nuw i32 %"b", %"b"',
        '%"p" = alloca i32',
        '%"q" = getelementptr i32, i32* %"p", i32 %"b"',
        '%"v" = insertvalue [2 x i32] zeroinitializer, i32 %"b", 0',
        'ret i32 %"a"',
    ]


def test_unlisted_attributes_can_be_allowed(monkeypatch):
    builder, _, _ = new_builder()
    monkeypatch.setattr(ir.FunctionAttributes, "_known", ir.FunctionAttributes._known | {"willreturn"})
    builder.function.attributes.add("willreturn")
    set.add(builder.function.attributes, '"frame-pointer"="all"')
    assert str(builder.function).splitlines()[0].endswith(') "frame-pointer"="all" willreturn')


def test_calls_are_replaced():
    builder, a, b = new_builder()
    other = ir.Function(builder.module, builder.function.ftype, "g")
    call = builder.call(builder.function, [a, b], "r")
    assert ir.replace_all_calls(builder.module, builder.function, other) == [call]
    assert str(call) == '%"r" = call i32 @"g"(i32 %"a", i32 %"b")'


def test_an_error_inside_a_scope_propagates_and_adds_no_branch():
    builder, _, _ = new_builder()
    with pytest.raises(KeyError), builder.if_then(i1(1)):
        raise KeyError
    assert builder.block.name == "entry.if" and not builder.block.is_terminated
    with pytest.raises(KeyError), builder.goto_entry_block():
        raise KeyError
    assert builder.block.name == "entry.if"


def test_text_cannot_escape_its_place():
    builder, _, _ = new_builder()
    builder.module.name = "two\nlines"
    builder.function.section = 'a"b'
    builder.module.add_named_metadata("1 é", [])
    builder.comment("carriage\rreturn")
    builder.asm(ir.FunctionType(ir.VoidType(), []), '.ascii "x"', "", [], False)
    builder.append_basic_block("line\n")
    text = str(builder.module)
    for piece in [
        r'"two\0alines"',
        r'section "a\22b"',
        r"!\31\20\c3\a9 = ",
        r"e\0dr",
        r'".ascii \22x\22"',
        '"line\n":',
    ]:
        assert piece in text


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_copied_module_keeps_its_state_and_can_grow(duplicate):
    builder, a, b = new_builder(StrictBuilder)
    node = builder.module.context.get_identified_type("node")
    node.set_body(BrainFloat(), node.as_pointer())
    builder.module.origin = {node: "source.txt"}
    builder.module.add_metadata(["note", i32(1)])
    builder.function.attributes.add("cold")
    builder.function.attributes.alignstack = 16
    builder.alloca(node)
    builder.freeze(builder.add(a, b, "x"), "x")

    twin = duplicate(builder)
    assert twin.module is not builder.module
    assert twin.module.origin == {node: "source.txt"} and twin.block.instructions[-1].note == "mine"
    for each in (builder, twin):
        each.module.add_metadata(["note", i32(1)])
        each.ret(each.neg(each.add(*each.function.args, "x")))
    assert str(twin.module) == str(builder.module)
    assert twin.function.args[0].type is i32


def test_dropped_modules_are_freed():
    def build():
        builder, a, b = new_builder(StrictBuilder)
        with builder.if_else(builder.icmp_signed("<", a, b)) as (then, otherwise), then, otherwise:
            builder.freeze(builder.call(builder.function, [a, b], attrs="nounwind"), "x").owner = builder
        builder.module.add_debug_info("DIFile", {"filename": "a", "sizes": [double(1.5)]})
        with pytest.raises(ValueError):
            builder.add(a, double(1))
        str(pickle.loads(pickle.dumps(builder.module)))
        return weakref.ref(builder.module)

    def blocks_after(count):
        modules = [build() for _ in range(count)]
        gc.collect()
        assert not any(module() for module in modules)
        del modules
        return sys.getallocatedblocks()

    # Equal rounds, as a free-threaded CPython puts off freeing some of the last round's blocks.
    blocks_after(400)
    before = blocks_after(400)
    assert blocks_after(400) - before < 200


def test_long_chains_print_and_are_freed():
    builder, value, _ = new_builder()
    node = builder.module.add_metadata([])
    for _ in range(30_000):
        value = builder.neg(value)
        node = builder.module.add_metadata([node])
    assert node in {node} and str(builder.module).count("\n") > 60_000
    module = weakref.ref(builder.module)
    del builder, value, node, _
    gc.collect()
    assert module() is None


def deep_type(wrap):
    type = ir.IntType(7)
    for _ in range(30_000):
        type = wrap(type)
    return type


def cyclic_type():
    array = ir.ArrayType(i32, 1)
    array.element = array
    return array


def cyclic_constant():
    constant = ir.ArrayType(i32, 1)([0])
    constant.constant[0] = constant
    return constant


def cyclic_block():
    block = new_builder()[0].block
    block.instructions.append(block)
    return block


def cyclic_list():
    operands = []
    operands.append(operands)
    return operands


@pytest.mark.parametrize(
    "action",
    [
        lambda: str(deep_type(ir.PointerType)),
        lambda: str(deep_type(lambda type: ir.FunctionType(type, []))),
        lambda: deep_type(lambda type: ir.LiteralStructType([type])) == deep_type(lambda t: ir.LiteralStructType([t])),
        lambda: deep_type(ir.PointerType).intrinsic_name,
        lambda: str(cyclic_type()),
        lambda: cyclic_type() == cyclic_type(),
        lambda: cyclic_type()(cyclic_list()),
        lambda: str(cyclic_constant()),
        lambda: repr(cyclic_constant().constant[0].bitcast(i32)),
        lambda: str(cyclic_block()),
        lambda: ir.Module().add_metadata(cyclic_list()),
    ],
)
def test_deep_and_cyclic_structures_raise_whatever_the_recursion_limit(action):
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(10**8)
    try:
        with pytest.raises(RecursionError):
            action()
    finally:
        sys.setrecursionlimit(limit)


def test_a_callback_may_empty_what_is_being_printed():
    class Vanishing(ir.Instruction):
        def descr(self, buf):
            self.parent.instructions.clear()
            self.parent.instructions = None
            buf.append("gone")

    builder, a, _ = new_builder()
    builder._insert(Vanishing(builder.block, i32, "gone", [], "x"))
    builder.ret(a)
    assert str(builder.function).endswith('entry:\n  %"x" = gone\n}\n')


CLASSES = [kind for kind in vars(ir).values() if inspect.isclass(kind) and kind.__module__ != ir.transforms.__name__]


def sample_objects():
    """Fresh ones, so that damaging them harms no other test; the shared scalar types are left out."""
    builder, a, b = new_builder()
    module, pointer = builder.module, builder.alloca(i32)
    vector = ir.VectorType(i32, 2)([1, 0])
    made = [builder.add(a, b), builder.call(builder.function, [a, b]), builder.phi(i32), builder.gep(pointer, [a])]
    made += [
        builder.icmp_signed("<", a, b),
        builder.load(pointer),
        builder.landingpad(i32),
        builder.switch(a, builder.block),
    ]
    types = [vector.type, ir.PointerType(i32), ir.LiteralStructType([i32]), builder.function.ftype]
    others = [module.add_metadata(["x"]), module.add_debug_info("K", {"a": 1}), ir.GlobalVariable(module, i32, "g")]
    return [builder, module, module.scope, builder.function, builder.block, a, pointer, vector, *made, *types, *others]


@pytest.mark.parametrize("seed", range(4))
def test_wrong_arguments_and_attributes_raise_ordinary_errors(seed):
    generator = random.Random(seed)
    ordinary = (
        TypeError,
        ValueError,
        AttributeError,
        LookupError,
        AssertionError,
        RuntimeError,
        NameError,
        OverflowError,
    )
    junk = [None, 0, 3, -1, 2**70, 1.5, "", "x", "\ud800", b"x", (), [None], {}, {0: 0}, object()]
    for _ in range(50):
        objects = sample_objects()
        objects += [kind.__new__(kind) for kind in generator.sample(CLASSES, 8) if "Type" not in kind.__name__]
        for _ in range(100):
            target = generator.choice(objects)
            name = generator.choice(
                [name for name in dir(target) if not name.startswith(("__", "get_abi", "get_elem"))]
            )
            arguments = generator.choices([*junk, *objects, objects[5:7]], k=generator.randint(1, 4))
            with contextlib.suppress(*ordinary):
                if callable(getattr(type(target), name, None)):
                    getattr(target, name)(*arguments)
                else:
                    setattr(target, name, arguments[0])
            with contextlib.suppress(*ordinary):
                str(generator.choice(CLASSES)(*arguments))
            with contextlib.suppress(*ordinary):
                assert isinstance(str(target), str)
    assert str(i32.as_pointer()(None)) == "i32* null"


def test_methods_have_signatures():
    assert str(inspect.signature(new_builder()[0].load)) == "(ptr, name='', align=None, typ=None)"


def test_every_use_of_an_operand_is_replaced():
    builder, a, b = new_builder()
    choice = builder.select(i1(1), a, a, "s")
    choice.replace_usage(a, b)
    assert choice.operands == [i1(1), b, b]
    assert builder.add(a, b).operands == (a, b)


def test_methods_of_constant_take_a_global():
    variable = ir.GlobalVariable(ir.Module(), i32, "g")
    assert str(ir.Constant.bitcast(variable, double.as_pointer())) == 'bitcast (i32* @"g" to double*)'
