"""Time the flow analysis of the standard library's functions, beside Numba's.

Usage: python benchmarks/flow.py [--every N]
"""

import argparse
import gc
import inspect
import sysconfig
import time
import types
from pathlib import Path

import numba.core.bytecode
import numba.core.byteflow

import jitney.core.bytecode
import jitney.core.byteflow
import jitney.flow


def functions_in(code):
    if code.co_flags & inspect.CO_OPTIMIZED and not code.co_name.startswith("<"):
        yield types.FunctionType(code, {}, closure=tuple(types.CellType() for _ in code.co_freevars))
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from functions_in(constant)


def library_functions():
    for path in sorted(Path(sysconfig.get_path("stdlib")).rglob("*.py")):
        if not {"site-packages", "test", "tests"} & set(path.parts):
            yield from functions_in(compile(path.read_bytes(), str(path), "exec", dont_inherit=True))


def run_flow(core, function):
    flow = core.byteflow.Flow(core.bytecode.ByteCode(core.bytecode.FunctionIdentity.from_function(function)))
    flow.run()
    return flow


def with_numba(function):
    run_flow(numba.core, function)


def with_results(function):
    graph = jitney.flow.analyse(function)
    return graph.blocks, graph.dominators, graph.loops


def with_views(function):
    flow = run_flow(jitney.core, function)
    return flow.cfgraph, flow.block_infos


WAYS = {
    "Numba: Flow.run": with_numba,
    "Jitney: Flow.run": lambda function: run_flow(jitney.core, function),
    "Jitney: analyse": jitney.flow.analyse,
    "Jitney: analyse, then blocks, dominators, loops": with_results,
    "Jitney: Flow.run, then cfgraph, block_infos": with_views,
}


def accepts(analyse, function):
    try:
        analyse(function)
    except Exception:
        return False
    return True


def seconds(analyse, functions):
    start = time.process_time()
    for function in functions:
        analyse(function)
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth function")
    functions = list(library_functions())[:: parser.parse_args().every]
    gc.freeze()
    common = [function for function in functions if accepts(with_numba, function)]
    accepted = sum(accepts(jitney.flow.analyse, function) for function in functions)
    print(f"{len(functions)} functions; Jitney accepts {accepted}, Numba {len(common)}. Timing Numba's, best of 3:")
    baseline = None
    for name, analyse in WAYS.items():
        each = min(seconds(analyse, common) for _ in range(3)) / len(common)
        baseline = baseline or each
        print(f"{name:50}{each * 1e6:8.1f} us a function{baseline / each:8.1f}x")


if __name__ == "__main__":
    main()
