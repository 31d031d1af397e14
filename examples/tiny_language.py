"""A compiler for a small language of 64-bit integers, built with `jitney.llvm`.

    python examples/tiny_language.py          # run the sample program
    python examples/tiny_language.py --ir     # print its LLVM IR

The language:

    program    = { "fn" name "(" [ name { "," name } ] ")" block }
    block      = "{" { statement } "}"
    statement  = name "=" expression ";" | "return" expression ";"
               | "if" expression block [ "else" block ] | "while" expression block
    expression = integers, variables, calls and parentheses, joined by  * / %  + -  < <= > >= == !=

A function is defined before it is called. Variables start at 0, and a function that does not return gives 0.
Arithmetic wraps. Division rounds towards zero; `a / 0` is 0 and `a % 0` is `a`.
"""

import ctypes
import re
import sys

from jitney.llvm import binding, ir

SAMPLE = """
fn fib(n) {
    if n < 2 { return n; }
    return fib(n - 1) + fib(n - 2);
}

fn gcd(a, b) {
    while b != 0 { rest = a % b; a = b; b = rest; }
    return a;
}

fn collatz(n) {
    while n > 1 {
        if n % 2 == 0 { n = n / 2; } else { n = 3 * n + 1; }
        steps = steps + 1;
    }
    return steps;
}
"""

INT = ir.IntType(64)
#: From the loosest binding to the tightest.
PRECEDENCE = [("<", "<=", ">", ">=", "==", "!="), ("+", "-"), ("*", "/", "%")]


class Compiler:
    """Parses by recursive descent, and emits IR as it goes."""

    def __init__(self, source):
        self.tokens = re.findall(r"\w+|[<>=!]=|\S", source)[::-1]
        self.module = ir.Module("tiny")
        while self.tokens:
            self.function()

    def peek(self):
        return self.tokens[-1] if self.tokens else "the end"

    def accept(self, *choices):
        return self.tokens.pop() if self.peek() in choices else None

    def expect(self, token):
        if not self.accept(token):
            raise SyntaxError(f"expected {token} before {self.peek()}")

    def name(self):
        if not self.peek().isidentifier():
            raise SyntaxError(f"expected a name before {self.peek()}")
        return self.tokens.pop()

    def until_parenthesis(self, parse_item):
        items = []
        while not self.accept(")"):
            if items:
                self.expect(",")
            items.append(parse_item())
        return items

    def function(self):
        self.expect("fn")
        name = self.name()
        self.expect("(")
        parameters = self.until_parenthesis(self.name)
        function = ir.Function(self.module, ir.FunctionType(INT, [INT] * len(parameters)), name)

        # The entry block holds only the variables, which LLVM then moves into registers.
        self.builder = ir.IRBuilder(function.append_basic_block("variables"))
        body = function.append_basic_block("body")
        self.builder.branch(body)
        self.builder.position_at_end(body)
        self.variables = {}
        for parameter, argument in zip(parameters, function.args, strict=True):
            self.builder.store(argument, self.variable(parameter))
        self.block()
        self.builder.ret(INT(0))

    def variable(self, name):
        if name not in self.variables:
            with self.builder.goto_entry_block():
                self.variables[name] = self.builder.alloca(INT, name=name)
                self.builder.store(INT(0), self.variables[name])
        return self.variables[name]

    def block(self):
        self.expect("{")
        while not self.accept("}"):
            self.statement()

    def statement(self):
        builder = self.builder
        if self.accept("return"):
            builder.ret(self.expression())
            self.expect(";")
            builder.position_at_end(builder.append_basic_block("unreachable"))
        elif self.accept("if"):
            with builder.if_else(self.condition()) as (then, otherwise):
                with then:
                    self.block()
                with otherwise:
                    if self.accept("else"):
                        self.block()
        elif self.accept("while"):
            test = builder.append_basic_block("while")
            builder.branch(test)
            builder.position_at_end(test)
            with builder.if_then(self.condition()):
                self.block()
                builder.branch(test)
        else:
            target = self.variable(self.name())
            self.expect("=")
            builder.store(self.expression(), target)
            self.expect(";")

    def condition(self):
        return self.builder.icmp_signed("!=", self.expression(), INT(0))

    def expression(self, level=0):
        if level == len(PRECEDENCE):
            return self.operand()
        value = self.expression(level + 1)
        while operator := self.accept(*PRECEDENCE[level]):
            value = self.operate(operator, value, self.expression(level + 1))
        return value

    def operate(self, operator, left, right):
        builder = self.builder
        if operator in PRECEDENCE[0]:
            return builder.zext(builder.icmp_signed(operator, left, right), INT)
        if operator in PRECEDENCE[1] or operator == "*":
            return {"+": builder.add, "-": builder.sub, "*": builder.mul}[operator](left, right)
        # The processor traps on dividing by 0, and on dividing the least integer by -1. Multiplying serves for both.
        traps = builder.icmp_unsigned("<=", builder.add(right, INT(1)), INT(1))
        divided = builder.sdiv(left, builder.select(traps, INT(1), right))
        quotient = builder.select(traps, builder.mul(left, right), divided)
        return quotient if operator == "/" else builder.sub(left, builder.mul(quotient, right))

    def operand(self):
        if self.peek().isdecimal():
            return INT(int(self.tokens.pop()))
        if self.accept("("):
            value = self.expression()
            self.expect(")")
            return value
        name = self.name()
        if not self.accept("("):
            return self.builder.load(self.variable(name))
        arguments = self.until_parenthesis(self.expression)
        callee = self.module.globals.get(name)
        if callee is None or len(callee.args) != len(arguments):
            raise SyntaxError(f"no function {name} takes {len(arguments)} arguments")
        return self.builder.call(callee, arguments)


class Program:
    """Optimised machine code for a source text. The code lives as long as this object."""

    def __init__(self, source):
        self.module = Compiler(source).module
        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        machine = binding.Target.from_default_triple().create_target_machine()
        parsed = binding.parse_assembly(str(self.module))
        parsed.triple = machine.triple
        parsed.verify()
        passes = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(speed_level=2))
        passes.getModulePassManager().run(parsed, passes)
        self.engine = binding.create_mcjit_compiler(parsed, machine)
        self.engine.finalize_object()

    def call(self, name, *arguments):
        parameters = [ctypes.c_int64] * len(self.module.get_global(name).args)
        return ctypes.CFUNCTYPE(ctypes.c_int64, *parameters)(self.engine.get_function_address(name))(*arguments)


def main():
    if "--ir" in sys.argv:
        print(Compiler(SAMPLE).module)
        return
    program = Program(SAMPLE)
    for name, *arguments in [("fib", 30), ("gcd", 1071, 462), ("collatz", 27)]:
        print(f"{name}({', '.join(map(str, arguments))}) = {program.call(name, *arguments)}")


if __name__ == "__main__":
    main()
