"""Walks over the instructions of a module."""

from jitney.llvm.ir.instructions import CallInstr, Instruction
from jitney.llvm.ir.module import Module
from jitney.llvm.ir.values import Block, Function

__all__ = ["CallVisitor", "ReplaceCalls", "Visitor", "replace_all_calls"]


class Visitor:
    """Calls `visit_Instruction`, which a subclass defines, on each instruction in order.

    `module`, `function` and `basic_block` tell where the walk is.
    """

    module: Module
    function: Function
    basic_block: Block

    def visit(self, module: Module) -> None:
        self.module = module
        for function in module.functions:
            self.visit_Function(function)

    def visit_Function(self, func: Function) -> None:
        self.function = func
        for block in func.blocks:
            self.visit_BasicBlock(block)

    def visit_BasicBlock(self, bb: Block) -> None:
        self.basic_block = bb
        for instruction in bb.instructions:
            self.visit_Instruction(instruction)

    def visit_Instruction(self, instr: Instruction) -> None:
        raise NotImplementedError


class CallVisitor(Visitor):
    """Calls `visit_Call`, which a subclass defines, on each call and invoke."""

    def visit_Instruction(self, instr: Instruction) -> None:
        if isinstance(instr, CallInstr):
            self.visit_Call(instr)

    def visit_Call(self, instr: CallInstr) -> None:
        raise NotImplementedError


class ReplaceCalls(CallVisitor):
    """Redirects calls of `orig` to `repl`, and lists them in `calls`."""

    def __init__(self, orig: Function, repl: Function) -> None:
        self.orig = orig
        self.repl = repl
        self.calls: list[CallInstr] = []

    def visit_Call(self, instr: CallInstr) -> None:
        if instr.callee == self.orig:
            instr.replace_callee(self.repl)
            self.calls.append(instr)


def replace_all_calls(mod: Module, orig: Function, repl: Function) -> list[CallInstr]:
    """Redirect every call of `orig` in `mod` to `repl`, and return the calls changed."""
    replacer = ReplaceCalls(orig, repl)
    replacer.visit(mod)
    return replacer.calls
