"""The same calls on `jitney.llvm.ir` and on `llvmlite.ir` give the same text and the same exception classes."""

import inspect
import pickle
import random
import subprocess
import sys
from types import SimpleNamespace

import pytest

from jitney.llvm import ir as jitney_ir

peer_ir = pytest.importorskip("llvmlite.ir")

NAMES = [
    "",
    "",
    "",
    "",
    "x",
    "x",
    "x.1",
    "x.2",
    ".3",
    ".17",
    ".17.1",
    ".04",
    "1st",
    'a"b',
    "a\\b",
    "é∆",
    "a b",
    "n" * 60,
]
BINARY = "shl lshr ashr add fadd sub fsub mul fmul udiv sdiv fdiv urem srem frem or_ and_ xor".split()
CASTS = "trunc zext sext fptrunc fpext bitcast addrspacecast fptoui uitofp fptosi sitofp ptrtoint inttoptr".split()
RELATIONS = ["==", "!=", "<", "<=", ">", ">="]
REALS = [0.0, -0.0, 1.0, -2.5, 0.1, 3, 6.1e-5, 3e-8, 1e-310, 65504.0, 2049.0, float("inf"), float("nan")]
ORDERINGS = ["acquire", "release", "acq_rel", "seq_cst"]


class RandomModule:
    """Builds a module from a seed alone. The operands fit the builder's checks, not always LLVM's verifier."""

    def __init__(self, ir, seed):
        self.ir = ir
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.module = ir.Module(f"random {seed}", ir.Context())
        self.i1, self.i32 = ir.IntType(1), ir.IntType(32)
        self.structs = []
        self.values = []
        for index in range(2):
            struct = self.module.context.get_identified_type(f"{self.pick(NAMES)}.s{index}", self.flip())
            struct.set_body(self.type(), struct.as_pointer())
            self.structs.append(struct)
        self.module.context.get_identified_type("never defined")
        self.nodes = [self.module.add_metadata([])]
        for _ in range(6):
            self.add_metadata()
        for _ in range(3):
            self.add_variable()
        for function in [self.declare() for _ in range(4)][:2]:
            self.define(function)

    def flip(self):
        return self.random.random() < 0.5

    def some(self, items, most=2):
        return self.random.sample(items, self.random.randint(0, most))

    def integer_type(self):
        return self.ir.IntType(self.pick([1, 8, 16, 32, 32, 64, 64, 129]))

    def real_type(self):
        return self.pick([self.ir.HalfType, self.ir.FloatType, self.ir.DoubleType])()

    def scalar_type(self):
        return self.pick([self.integer_type, self.real_type])()

    def vector_type(self):
        return self.ir.VectorType(self.scalar_type(), self.pick([1, 2, 4]))

    def aggregate_type(self):
        if self.flip():
            return self.ir.ArrayType(self.type(), self.pick([1, 2, 3]))
        if self.structs and self.flip():
            return self.pick(self.structs)
        return self.ir.LiteralStructType([self.type() for _ in range(self.pick([1, 2]))], packed=self.flip())

    def pointer_type(self):
        return self.type().as_pointer(self.pick([0, 0, 3]))

    def type(self):
        makers = [self.scalar_type] * 5 + [self.vector_type, self.aggregate_type, self.pointer_type]
        return self.pick([*makers, self.ir.PointerType])()

    def constant(self, type):
        ir = self.ir
        if isinstance(type, ir.PointerType) or self.random.random() < 0.15:
            return type(self.pick([None, ir.Undefined]))
        if isinstance(type, ir.IntType):
            return ir.Constant(type, self.pick([0, 1, -1, 255, True, False, 2**63, -(2**63), 2**100]))
        if isinstance(type, ir.VectorType | ir.Aggregate):
            return type([self.constant(element) for element in type.elements])
        return type(self.pick(REALS))

    def expression(self):
        type = self.integer_type()
        a, b = self.constant(type), self.constant(type)
        makers = [
            lambda: getattr(a, self.pick(BINARY))(b),
            lambda: getattr(a, self.pick(["icmp_signed", "icmp_unsigned", "fcmp_ordered"]))(self.pick(RELATIONS), b),
            lambda: getattr(a, self.pick(["neg", "not_", "fneg"]))(),
            lambda: a.zext(self.integer_type()).inttoptr(self.pointer_type()).ptrtoint(self.i32),
            lambda: self.ir.Constant.literal_struct([a, self.ir.Constant.literal_array([a, b])], self.flip()),
            lambda: self.ir.ArrayType(self.ir.IntType(8), 9)(bytearray(self.random.randbytes(9))),
        ]
        return self.pick(makers)()

    def value(self, type):
        known = [value for value in self.values if str(value.type) == str(type) and value.type == type]
        return self.pick(known) if known and self.random.random() < 0.8 else self.constant(type)

    def pointer(self):
        """A pointer that knows its pointee."""
        type = self.pointer_type()
        return self.pointer() if type.is_opaque else self.builder.inttoptr(self.value(self.i32), type)

    def add_metadata(self):
        options = [None, self.pick(NAMES), self.pick(self.nodes), self.i32(self.pick([2, 3])), [self.pick(NAMES)]]
        if self.flip():
            node = self.module.add_metadata(self.some(options, 4))
        else:
            options += [True, -7, self.ir.DIToken("DW_TAG_member")]
            fields = {key: self.pick(options) for key in self.some(["line", "name", "file", "scope"], 3)}
            node = self.module.add_debug_info("DIThing", fields, is_distinct=self.flip())
        self.nodes.append(node)
        if self.flip():
            self.module.add_named_metadata(self.pick(["llvm.ident", "notes"]), node)

    def decorate(self, value):
        value.linkage = self.pick(["", "", "internal", "external", "extern_weak", "linkonce_odr"])
        value.section = self.pick(["", "", ".text.hot"])
        value.storage_class = self.pick(["", "", "dllexport"])
        for kind in self.some(["dbg", "prof"]):
            value.set_metadata(kind, self.pick(self.nodes))

    def add_variable(self):
        initializer = self.expression() if self.flip() else self.constant(self.type())
        name = self.module.get_unique_name(self.pick(NAMES))
        variable = self.ir.GlobalVariable(self.module, initializer.type, name, addrspace=self.pick([0, 0, 1]))
        variable.initializer = self.pick([initializer, initializer, None])
        variable.global_constant, variable.unnamed_addr = self.flip(), self.flip()
        variable.align = self.pick([None, 8])
        self.decorate(variable)
        self.values.append(variable)
        if not variable.type.is_opaque:
            self.values.append(variable.gep([self.i32(0)]))

    def declare(self):
        result = self.type() if self.flip() else self.ir.VoidType()
        signature = self.ir.FunctionType(result, [self.type() for _ in range(self.pick([0, 1, 3]))], self.flip())
        function = self.ir.Function(self.module, signature, self.module.get_unique_name(self.pick(NAMES)))
        self.decorate(function)
        function.calling_convention = self.pick(["", "fastcc"])
        for attribute in self.some(["nounwind", "cold", "noinline", "optsize"]):
            function.attributes.add(attribute)
        function.attributes.alignstack = self.pick([0, 16])
        function.attributes.personality = self.pick([None, function])
        for argument in (*function.args, function.return_value):
            argument.name = self.pick(NAMES)
            for attribute in self.some(["noalias", "noundef", "zeroext"]):
                argument.add_attribute(attribute)
            if argument.type.is_pointer and not argument.type.is_opaque:
                argument.add_attribute(self.pick(["byval", "sret"]))
                argument.attributes.align, argument.attributes.dereferenceable = self.pick([0, 8]), self.pick([0, 64])
        return function

    def define(self, function):
        self.values += function.args
        self.blocks = [function.append_basic_block(self.pick(NAMES)) for _ in range(3)]
        self.blocks.append(function.insert_basic_block(1, self.pick(NAMES)))
        self.builder = self.ir.IRBuilder()
        for block in self.blocks:
            self.builder.position_at_end(block)
            self.builder.debug_metadata = self.pick([None, self.pick(self.nodes)])
            self.statements(10)
            self.terminate()

    def statements(self, count):
        families = [self.arithmetic] * 3 + [self.memory, self.aggregates, self.call, self.intrinsic, self.other]
        for _ in range(count):
            result = self.pick([*families, self.control] if count > 1 else families)(self.builder, self.pick(NAMES))
            if result is not None and result.type != self.ir.VoidType():
                self.values.append(result)

    def arithmetic(self, b, name):
        type = self.vector_type() if self.random.random() < 0.2 else self.scalar_type()
        x, y = self.value(type), self.value(type)
        flags = self.some(["nnan", "fast", "arcp"])
        makers = [
            lambda: getattr(b, self.pick(BINARY))(x, y, name, flags=flags),
            lambda: getattr(b, self.pick(CASTS))(x, self.type(), name=name),
            lambda: self.pick([b.icmp_signed, b.icmp_unsigned])(self.pick(RELATIONS), x, y, name),
            lambda: self.pick([b.fcmp_ordered, b.fcmp_unordered])(self.pick([*RELATIONS, "uno"]), x, y, name, flags),
            lambda: self.pick([b.neg, b.not_, b.fneg])(x, name),
            lambda: b.select(self.value(self.i1), x, y, name, flags),
        ]
        return self.pick(makers)()

    def memory(self, b, name):
        pointer, index = self.pointer(), self.value(self.i32)
        item, ordering, align = self.value(pointer.type.pointee), self.pick(ORDERINGS), self.pick([None, 4])
        opaque = b.inttoptr(index, self.ir.PointerType())
        makers = [
            lambda: b.alloca(self.type(), self.pick([None, 3, index]), name),
            lambda: b.load(pointer, name, align),
            lambda: b.load(opaque, name, typ=self.type()),
            lambda: b.store(item, self.pick([pointer, opaque]), align),
            lambda: b.load_atomic(pointer, ordering, 8, name),
            lambda: b.store_atomic(item, pointer, ordering, 8),
            lambda: b.gep(pointer, [index], self.flip(), name),
            lambda: b.gep(b.alloca(self.aggregate_type()), [index, self.i32(0)], name=name),
            lambda: b.gep(opaque, [index], source_etype=self.type()),
            lambda: b.atomic_rmw("xchg", pointer, item, ordering, name),
            lambda: b.cmpxchg(pointer, item, item, ordering, self.pick([None, "monotonic"]), name),
            lambda: b.fence(ordering, self.pick([None, "agent"])),
        ]
        return self.pick(makers)()

    def aggregates(self, b, name):
        vector, aggregate, index = (
            self.value(self.vector_type()),
            self.value(self.aggregate_type()),
            self.value(self.i32),
        )
        mask = self.ir.VectorType(self.i32, 3)([self.random.randrange(2 * len(vector.type)) for _ in range(3)])
        makers = [
            lambda: b.extract_element(vector, index, name),
            lambda: b.insert_element(vector, self.value(vector.type.element), index, name),
            lambda: b.shuffle_vector(vector, self.value(vector.type), mask, name),
            lambda: b.extract_value(aggregate, self.pick([0, [0], (0,)]), name),
            lambda: b.insert_value(aggregate, self.value(aggregate.type.elements[0]), 0, name),
        ]
        return self.pick(makers)()

    def call_options(self):
        callee = self.pick(self.module.functions)
        arguments = [self.value(type) for type in callee.ftype.args] + [self.expression()] * callee.ftype.var_arg
        return dict(
            fn=callee,
            args=arguments,
            cconv=self.pick([None, "coldcc"]),
            fastmath=self.some(["nnan", "ninf", "nsz"]),
            attrs=self.some(["noinline", "readonly"]),
            arg_attrs={0: self.some(["noundef", "inreg"])} if arguments and self.flip() else None,
        )

    def call(self, b, name):
        return b.call(name=name, tail=self.pick([False, True, "musttail", "notail"]), **self.call_options())

    def intrinsic(self, b, name):
        n, x = self.value(self.integer_type()), self.value(self.ir.DoubleType())
        makers = [
            lambda: self.pick([b.sadd_with_overflow, b.umul_with_overflow, b.ssub_with_overflow])(n, n, name),
            lambda: self.pick([b.bswap, b.bitreverse, b.ctpop])(n, name),
            lambda: self.pick([b.ctlz, b.cttz])(n, self.value(self.i1), name),
            lambda: b.fma(x, x, x, name),
            lambda: b.convert_from_fp16(b.convert_to_fp16(x), self.ir.FloatType(), name),
            lambda: b.assume(self.value(self.i1)),
        ]
        return self.pick(makers)()

    def phi(self, b, name):
        phi = b.phi(self.type(), name, self.some(["fast", "nsz"]))
        for block in self.some(self.blocks):
            phi.add_incoming(self.value(phi.type), block)
        return phi

    def landing_pad(self, b, name):
        pad = b.landingpad(self.aggregate_type(), name, self.flip())
        filtered = self.constant(self.ir.ArrayType(self.pointer_type(), 1))
        for clause in self.some([self.ir.CatchClause(self.pick(self.values)), self.ir.FilterClause(filtered)]):
            pad.add_clause(clause)
        return pad

    def other(self, b, name):
        signature = self.ir.FunctionType(self.i32, [self.i32])
        makers = [
            lambda: self.phi(b, name),
            lambda: self.landing_pad(b, name),
            lambda: b.comment(name),
            lambda: b.asm(signature, "bswap $0", "=r,r", [self.value(self.i32)], self.flip(), name),
            lambda: b.store_reg(b.load_reg(self.i32, "eax", name), self.i32, "ebx"),
            lambda: b.remove(b.add(self.i32(1), self.i32(2), name)),
        ]
        return self.pick(makers)()

    def control(self, b, name):
        condition, likely, choice = self.value(self.i1), self.pick([None, True, False]), self.random.randrange(4)
        if choice == 0:
            with b.if_then(condition, likely):
                self.statements(2)
        elif choice == 1:
            with b.if_else(condition, likely) as arms:
                for arm in arms:
                    with arm:
                        self.statements(1)
                        if self.flip():
                            self.terminate()
        elif choice == 2:
            with b.goto_entry_block():
                self.statements(1)
        else:
            self.pick([b.position_before, b.position_after])(b.alloca(self.i32, name=name))
            self.statements(1)
            b.position_at_end(b.block)

    def switch(self, b):
        switch = b.switch(self.value(self.i32), self.pick(self.blocks))
        for case, block in enumerate(self.some(self.blocks)):
            switch.add_case(case, block)

    def indirect(self, b):
        branch = b.branch_indirect(self.ir.BlockAddress(b.function, self.pick(self.blocks)))
        for block in self.some(self.blocks):
            branch.add_destination(block)

    def terminate(self):
        b, one, another = self.builder, self.pick(self.blocks), self.pick(self.blocks)
        makers = [
            b.ret_void,
            b.unreachable,
            lambda: self.pick([b.ret, b.resume])(self.value(self.type())),
            lambda: b.branch(one),
            lambda: b.cbranch(self.value(self.i1), one, another).set_weights([3, 5]),
            lambda: b.invoke(normal_to=one, unwind_to=another, **self.call_options()),
            lambda: self.switch(b),
            lambda: self.indirect(b),
        ]
        self.pick(makers)()


def descr(value):
    pieces = []
    value.descr(pieces)
    return "".join(pieces)


def instructions_of(module):
    return [
        (type(instruction).__name__, instruction.name, str(instruction.type), instruction.opname, descr(instruction))
        for function in module.functions
        for block in function.blocks
        for instruction in block.instructions
    ]


@pytest.mark.parametrize("seed", range(60))
def test_random_modules_are_the_same(seed):
    ours, theirs = RandomModule(jitney_ir, seed).module, RandomModule(peer_ir, seed).module
    assert str(ours) == str(theirs)
    assert instructions_of(ours) == instructions_of(theirs)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_random_modules_pickle(protocol):
    module = RandomModule(jitney_ir, protocol).module
    assert str(pickle.loads(pickle.dumps(module, protocol))) == str(module)


@pytest.mark.parametrize("key", ["encoding", "tag"])
def test_the_same_debug_nodes_are_merged(key):
    def text(ir):
        module, shared = ir.Module(context=ir.Context()), ir.DIToken("DW_token")
        for token in (shared, shared, ir.DIToken("DW_token")):
            module.add_debug_info("DIBasicType", {key: token})
        return str(module)

    assert text(jitney_ir) == text(peer_ir)


def test_opaque_pointers_are_the_same(monkeypatch):
    monkeypatch.setenv("LLVMLITE_ENABLE_IR_LAYER_TYPED_POINTERS", "0")
    script = f"""if True:
        import runpy
        test = runpy.run_path({__file__!r})
        for seed in range(10):
            ours, theirs = (str(test["RandomModule"](test[ir], seed).module) for ir in ("jitney_ir", "peer_ir"))
            assert ours == theirs and "i32*" not in ours
    """
    subprocess.run([sys.executable, "-c", script], check=True)


def test_every_public_name_is_there():
    for name, theirs in vars(peer_ir).items():
        if inspect.isclass(theirs) and theirs.__module__.startswith("llvmlite"):
            ours = getattr(jitney_ir, name)
            assert ours.__module__ == theirs.__module__.replace("llvmlite", "jitney.llvm")
            public_bases = {base.__name__ for base in theirs.__mro__ if not base.__name__.startswith("_")}
            assert public_bases <= {base.__name__ for base in ours.__mro__}
            missing = {member for member in dir(theirs) if member[0] != "_" and not hasattr(ours, member)}
            if issubclass(theirs, peer_ir.Visitor):
                missing -= {"module", "function", "basic_block"}  # Set by the walk.
            assert missing <= {"str_ditok_operands"}, name


def fixtures(ir):
    i32, double = ir.IntType(32), ir.DoubleType()
    vector, struct = ir.VectorType(i32, 2), ir.LiteralStructType([i32, double])
    module = ir.Module()
    f = ir.Function(module, ir.FunctionType(i32, [i32, double, i32.as_pointer(), ir.PointerType(), vector]), "f")
    n, x, typed, opaque, v = f.args
    b = ir.IRBuilder(f.append_basic_block())
    return SimpleNamespace(**locals())


MISTAKES = [
    lambda s: s.b.add(s.n, s.x),
    lambda s: s.b.add(1, 2),
    lambda s: s.b.add(s.n),
    lambda s: s.b.add(s.n, s.n, colour="red"),
    lambda s: s.b.add(s.n, s.n, flags="nsw"),
    lambda s: s.b.icmp_signed("eq", s.n, s.n),
    lambda s: s.b.fcmp_ordered("<", s.x, s.x, flags=["quick"]),
    lambda s: s.b.select(s.n, s.n, s.x),
    lambda s: s.b.load(s.n),
    lambda s: s.b.load(s.opaque),
    lambda s: s.b.store(s.x, s.typed),
    lambda s: s.b.alloca(s.i32, s.x),
    lambda s: s.b.gep(s.opaque, [s.n]),
    lambda s: s.b.gep(s.typed, [s.x]),
    lambda s: s.b.gep(s.typed, [s.n, s.n]),
    lambda s: s.b.gep(s.b.alloca(s.struct), [s.n, s.i32(2)]),
    lambda s: s.b.call(s.f, [s.n]),
    lambda s: s.b.call(s.f, [s.x] * 5),
    lambda s: s.b.call(s.n, []),
    lambda s: s.b.call(s.f, s.f.args, attrs="quick"),
    lambda s: s.b.call(s.f, s.f.args, arg_attrs={5: "noalias"}),
    lambda s: s.b.invoke(s.f, s.f.args, s.n, s.n),
    lambda s: s.b.extract_value(s.struct(None), 2),
    lambda s: s.b.insert_value(s.struct(None), s.x, 0),
    lambda s: s.b.extract_element(s.n, s.n),
    lambda s: s.b.insert_element(s.v, s.x, s.n),
    lambda s: s.b.shuffle_vector(s.v, s.v, s.v),
    lambda s: s.b.shuffle_vector(s.v, s.v, s.vector([0, 4])),
    lambda s: s.b.sadd_with_overflow(s.x, s.x),
    lambda s: s.b.ctlz(s.n, s.n),
    lambda s: s.b.fence("monotonic"),
    lambda s: s.b.comment("two\nlines"),
    lambda s: s.b.phi(s.i32).add_incoming(s.n, s.n),
    lambda s: (s.b.ret(s.n), s.b.ret(s.n)),
    lambda s: s.b.cbranch(s.n, s.b.block, s.b.block).set_weights([-1, 1]),
    lambda s: s.b.position_before(s.ir.Instruction(s.b.block, s.i32, "add", [s.n, s.n])),
    lambda s: s.b.block.replace(s.b.neg(s.n), s.b.fneg(s.x)),
    lambda s: s.ir.IRBuilder().add(s.n, s.n),
    lambda s: s.ir.Function(s.module, s.f.ftype, "f"),
    lambda s: s.ir.GlobalVariable(s.module, s.i32, ""),
    lambda s: s.ir.GlobalVariable(s.module, int, "g"),
    lambda s: s.ir.IntType(-1),
    lambda s: s.ir.IntType("8"),
    lambda s: s.ir.VoidType().as_pointer(),
    lambda s: s.ir.VoidType()(None),
    lambda s: s.ir.MetaDataType().as_pointer(),
    lambda s: str(s.ir.Type()),
    lambda s: str(s.ir.HalfType()(65520.0)),
    lambda s: str(s.double("one")),
    lambda s: s.vector([1]),
    lambda s: s.vector(s.double(1)),
    lambda s: s.i32(1).add(s.double(1)),
    lambda s: s.i32(1).gep([]),
    lambda s: s.ir.Constant.literal_array([]),
    lambda s: s.module.get_global("g"),
    lambda s: s.module.add_metadata("text"),
    lambda s: str(s.module.add_debug_info("DIFile", {"line": 1.5})),
    lambda s: s.module.add_named_metadata("notes", s.i32(1)),
    lambda s: s.module.declare_intrinsic("llvm.novel"),
    lambda s: s.n.add_attribute("quick"),
    lambda s: setattr(s.n.attributes, "align", -1),
    lambda s: [s.f.attributes.add(name) for name in ("noinline", "alwaysinline")],
]


@pytest.mark.parametrize("mistake", MISTAKES)
def test_mistakes_raise_the_same_class(mistake):
    def raised(ir):
        with pytest.raises(Exception) as caught:
            mistake(fixtures(ir))
        return [kind.__name__ for kind in caught.type.__mro__]

    assert raised(jitney_ir) == raised(peer_ir)
