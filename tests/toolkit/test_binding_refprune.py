"""Reference pruning, judged by what each path through a function does to the counts."""

import random

import pytest

from jitney.llvm import binding as llvm

CALLS = {"+": "NRT_incref", "-": "NRT_decref", "u": "use"}
DECLARATIONS = "".join(f"declare void @{callee}(ptr)\n" for callee in CALLS.values()) + "declare i1 @choose()\n"


def pruned(blocks, subpasses=llvm.RefPruneSubpasses.ALL):
    """Each block is its steps, such as "+p up -p" or "raise", and the numbers of its successors."""
    text = DECLARATIONS + "!0 = !{}\ndefine void @f(ptr %p, ptr %q) {\n  br label %b0\n"
    for number, (steps, successors) in enumerate(blocks):
        text += f"b{number}:\n"
        for step in steps.split():
            if step == "raise":
                text += "  store ptr null, ptr %q, !numba_exception_output !0\n"
            else:
                text += f"  call void @{CALLS[step[0]]}(ptr %{step[1]})\n"
        labels = ", ".join(f"label %b{successor}" for successor in successors)
        endings = ["ret void", f"br {labels}", f"%c{number} = call i1 @choose()\n  br i1 %c{number}, {labels}"]
        text += f"  {endings[len(successors)]}\n"
    function = llvm.parse_assembly(text + "}").get_function("f")
    passes = llvm.create_new_function_pass_manager()
    passes.add_refprune_pass(subpasses)
    machine = llvm.Target.from_default_triple().create_target_machine()
    passes.run(function, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    signs = {callee: sign for sign, callee in CALLS.items()}
    calls = [[[operand.name for operand in each.operands] for each in block.instructions] for block in function.blocks]
    return [" ".join(signs[call[-1]] + call[0] for call in block if call and call[-1] in signs) for block in calls[1:]]


@pytest.mark.parametrize(
    ("blocks", "expected"),
    [
        ([("+p up -p", [])], ["up"]),
        ([("+p up -q -p", [])], ["up -q"]),
        ([("+p -q up -p", [])], ["+p -q up -p"]),
        ([("+p", [1, 2]), ("up", [2]), ("-p", [])], ["", "up", ""]),
        ([("+p", [1, 2]), ("-q", [2]), ("up -p", [])], ["+p", "-q", "up -p"]),
        ([("+p", [1, 2]), ("-p", []), ("up -p", [])], ["", "", "up"]),
        ([("+p", [1]), ("-p", [1, 2]), ("", [])], ["+p", "-p", ""]),
        ([("+p", [1, 2]), ("-p", []), ("raise", [])], ["", "", ""]),
        ([("+p", [1, 2]), ("-p", []), ("raise", [3]), ("-q up -p", [])], ["+p", "-p", "", "-q up -p"]),
    ],
)
def test_examples(blocks, expected):
    assert pruned(blocks) == expected


def test_subpasses_and_statistics():
    fanout = [("+p", [1, 2]), ("-p", []), ("-p", [])]
    before = llvm.dump_refprune_stats()
    assert pruned(fanout, llvm.RefPruneSubpasses.PER_BB | llvm.RefPruneSubpasses.DIAMOND) == ["+p", "-p", "-p"]
    assert pruned(fanout, llvm.RefPruneSubpasses.FANOUT) == ["", "", ""]
    assert llvm.dump_refprune_stats() - before == (0, 0, 3, 0)


def paths(blocks, path=(0,)):
    successors = blocks[path[-1]][1]
    if not successors:
        yield path
    elif len(path) < 8:
        for successor in successors:
            yield from paths(blocks, (*path, successor))


def outcome(steps):
    """The final count, if p and q are one object that starts with one reference; None if it is used after its end."""
    count = 1
    for step in steps.split():
        if count == 0:
            return None
        count += {"+": 1, "-": -1, "u": 0}[step[0]]
    return count


def test_random_graphs_keep_their_counts_and_use_nothing_freed():
    rng, changed = random.Random(3), 0
    for _ in range(400):
        size = rng.randint(1, 5)
        blocks = [
            (
                " ".join(rng.choices(["+p", "+p", "-p", "-p", "+q", "-q", "up"], k=rng.randint(0, 3))),
                rng.choices(range(size), k=rng.randint(1, 2)) if number < size - 1 else [],
            )
            for number in range(size)
        ]
        after = pruned(blocks)
        changed += after != [steps for steps, _ in blocks]
        for path in paths(blocks):
            expected = outcome(" ".join(blocks[number][0] for number in path))
            assert expected is None or outcome(" ".join(after[number] for number in path)) == expected, blocks
    assert changed > 100
