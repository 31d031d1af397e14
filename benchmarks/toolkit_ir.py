"""Time building and printing 100,000 instructions with `jitney.llvm.ir` and with `llvmlite.ir`.

Each figure is the least CPU time of several runs, with the garbage collector on.
"""

import gc
import time

import llvmlite.ir

import jitney.llvm.ir

INSTRUCTIONS = 100_000
RUNS = 7


def arithmetic(ir):
    """One long block of unnamed integer operations."""
    i64 = ir.IntType(64)
    module = ir.Module()
    function = ir.Function(module, ir.FunctionType(i64, [i64, i64]), "chain")
    builder = ir.IRBuilder(function.append_basic_block("entry"))
    x, y = function.args
    for _ in range(INSTRUCTIONS // 4):
        x = builder.xor(builder.mul(builder.add(x, y), x), builder.sub(y, x))
    builder.ret(x)
    return module


def front_end(ir):
    """What a compiler emits: many functions with variables, constants, calls, names and branches."""
    i64, double = ir.IntType(64), ir.DoubleType()
    module = ir.Module()
    sqrt = module.declare_intrinsic("llvm.sqrt", [double])
    for number in range(INSTRUCTIONS // 100):
        function = ir.Function(module, ir.FunctionType(double, [double.as_pointer(), i64]), f"f{number}")
        data, count = function.args
        builder = ir.IRBuilder(function.append_basic_block("entry"))
        total = builder.alloca(double, name="total")
        builder.store(ir.Constant(double, 0.0), total)
        for step in range(8):
            index = builder.add(count, ir.Constant(i64, step), name="index")
            with builder.if_then(builder.icmp_signed("<", index, ir.Constant(i64, 1000))):
                item = builder.load(builder.gep(data, [index]), name="item")
                scaled = builder.fmul(builder.call(sqrt, [item]), builder.sitofp(index, double))
                builder.store(builder.fadd(builder.load(total), scaled), total)
        builder.ret(builder.load(total))
    return module


def measure(workload, ir):
    gc.collect()
    start = time.process_time()
    module = workload(ir)
    built = time.process_time()
    text = str(module)
    return built - start, time.process_time() - built, text


def main():
    print(f"{'ms':<12}{'':<8}{'llvmlite':>10}{'Jitney':>10}{'ratio':>8}")
    for workload in (arithmetic, front_end):
        runs = [[measure(workload, ir) for ir in (llvmlite.ir, jitney.llvm.ir)] for _ in range(RUNS)]
        assert all(theirs[2] == ours[2] for theirs, ours in runs)
        for label, phases in (("build", slice(0, 1)), ("print", slice(1, 2)), ("both", slice(0, 2))):
            theirs, ours = (1000 * min(sum(run[side][phases]) for run in runs) for side in (0, 1))
            print(f"{workload.__name__:<12}{label:<8}{theirs:>10.1f}{ours:>10.1f}{theirs / ours:>7.1f}x")


if __name__ == "__main__":
    main()
