"""Time jitney.llvm.binding beside llvmlite.binding on a module of 100,000 instructions.

Usage: python benchmarks/toolkit_binding.py
"""

import time

import llvmlite.binding

import jitney.llvm.binding

FUNCTIONS, BLOCKS, INSTRUCTIONS = 100, 20, 50
REPEATS = 5


def source():
    lines = []
    for function in range(FUNCTIONS):
        lines.append(f"define i64 @f{function}(i64 %v0, i64 %k) {{")
        count = 0
        for block in range(BLOCKS):
            lines.append(f"b{block}:")
            for _ in range(INSTRUCTIONS - 1):
                lines.append(f"  %v{count + 1} = {('add', 'mul', 'xor')[count % 3]} i64 %v{count}, %k")
                count += 1
            lines.append(f"  br label %b{block + 1}" if block + 1 < BLOCKS else f"  ret i64 %v{count}")
        lines.append("}")
    return "\n".join(lines)


def instructions(module):
    for function in module.functions:
        for block in function.blocks:
            yield from block.instructions


def walk(module):
    return sum(1 for instruction in instructions(module) for _ in instruction.operands)


def walk_names(module):
    return sum(len(each.opcode) + len(operand.name) for each in instructions(module) for operand in each.operands)


def walk_types(module):
    return sum(operand.type.type_width for each in instructions(module) for operand in each.operands)


def best_of(task):
    """The least CPU time in milliseconds, and the result."""
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        result = task()
        times.append(time.process_time() - start)
    return min(times) * 1000, result


def measure(binding, text):
    module = binding.parse_assembly(text)
    return {
        "walk instructions and operands": best_of(lambda: walk(module)),
        "the same, reading opcodes and names": best_of(lambda: walk_names(module)),
        "the same, reading types": best_of(lambda: walk_types(module)),
        "parse": best_of(lambda: binding.parse_assembly(text).name),
        "print": best_of(lambda: str(module)),
    }


def main():
    text = source()
    theirs, ours = measure(llvmlite.binding, text), measure(jitney.llvm.binding, text)
    print(f"{'CPU time, ms':38}{'llvmlite':>9}{'Jitney':>9}{'ratio':>8}")
    for name, (our_time, our_result) in ours.items():
        their_time, their_result = theirs[name]
        assert our_result == their_result, name
        print(f"{name:38}{their_time:9.1f}{our_time:9.1f}{their_time / our_time:7.1f}x")


if __name__ == "__main__":
    main()
