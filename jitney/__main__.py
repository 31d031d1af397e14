"""The command line. Each `_add_*` function declares one subcommand and names the function that runs it."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence


class UsageError(Exception):
    """A mistake in the arguments, reported without a traceback."""


def _add_run(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("run", help="run a program with Jitney in place of Numba and llvmlite")
    parser.add_argument("-m", dest="is_module", action="store_true", help="the program is a module, not a path")
    # One positional takes both, so that no option of the program's, and no `--`, is read as ours.
    parser.add_argument("program", nargs=argparse.REMAINDER, help="the program, then its arguments")
    parser.set_defaults(handler=_run)


def _run(options: argparse.Namespace) -> None:
    import importlib.util
    import runpy

    from jitney import compat

    if not options.program:
        raise UsageError("name a script, or a module with -m")
    program = options.program[0]
    compat.install()
    sys.argv = options.program
    if options.is_module:
        _set_first_path(os.getcwd())
        if program.startswith(".") or not importlib.util.find_spec(program.partition(".")[0]):
            raise UsageError(f"no module named {program!r}")
        runpy.run_module(program, run_name="__main__", alter_sys=True)
    else:
        if not os.path.exists(program):
            raise UsageError(f"no such file: {program}")
        _set_first_path(os.path.dirname(os.path.realpath(program)))
        runpy.run_path(os.path.abspath(program), run_name="__main__")


def _set_first_path(directory: str) -> None:
    """Put `directory` where Python would have, had it started the user's code itself."""
    if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
        sys.path[0] = directory


def _add_flow(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("flow", help="print the flow graph of a function")
    parser.add_argument("function", metavar="module:function", help="such as json:loads or pathlib:Path.touch")
    parser.add_argument("--dot", action="store_true", help="print Graphviz's DOT language")
    parser.set_defaults(handler=_flow)


def _flow(options: argparse.Namespace) -> None:
    import pkgutil

    from jitney.flow import analyse

    _set_first_path(os.getcwd())
    try:
        graph = analyse(pkgutil.resolve_name(options.function))
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise UsageError(f"{options.function}: {error}") from None
    print(graph.dot() if options.dot else graph)


def _add_explain(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("explain", help="show a function's types, and what became of its loops and checks")
    parser.add_argument("function", metavar="module:function", help="the module may be the path of a script")
    parser.add_argument("signature", nargs="?", help="such as '(float64[::1], int64)'; by default, those compiled")
    parser.add_argument("--html", action="store_true", help="print HTML")
    parser.set_defaults(handler=_explain)


def _explain(options: argparse.Namespace) -> None:
    import contextlib
    import pkgutil
    import runpy

    from jitney.core.dispatcher import Dispatcher
    from jitney.core.errors import TypingError

    path, _, name = options.function.rpartition(":")
    try:
        with contextlib.redirect_stdout(sys.stderr):
            if path.endswith(".py"):
                _set_first_path(os.path.dirname(os.path.realpath(path)))
                sys.argv = [path]
                # Without a signature, it is the script's own calls that tell the types.
                function = runpy.run_path(path, run_name=None if options.signature else "__main__").get(name)
            else:
                _set_first_path(os.getcwd())
                function = pkgutil.resolve_name(options.function)
        if not isinstance(function, Dispatcher):
            raise UsageError(f"{options.function} is not a compiled function")
        if not (options.signature or function.signatures):
            raise UsageError(f"{options.function} has not been called; name a signature, such as '(float64[::1],)'")
        explanation = function.explain(options.signature)
    except (ImportError, OSError, AttributeError, TypeError, ValueError, TypingError) as error:
        raise UsageError(f"{options.function}: {error}") from None
    print(explanation._repr_html_() if options.html else explanation)


def _add_info(commands: argparse._SubParsersAction) -> None:
    commands.add_parser("info", help="show the versions, the processor and the threads").set_defaults(handler=_info)


def _info(options: argparse.Namespace) -> None:
    from jitney.core.system import describe

    for topic, text in describe().items():
        print(f"{topic:14}{text}")


def _add_cache(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("cache", help="show or clear the disk cache")
    parser.add_argument("--clear", action="store_true", help="remove its entries")
    parser.set_defaults(handler=_cache)


def _cache(options: argparse.Namespace) -> None:
    from pathlib import Path

    from jitney.core import config

    entries = list(Path(config.CACHE_DIR).glob("*.jitney"))
    megabytes = sum(entry.stat().st_size for entry in entries) / 2**20
    if options.clear:
        for entry in entries:
            entry.unlink(missing_ok=True)
    print(f"{config.CACHE_DIR}: {'removed ' * options.clear}{len(entries)} entries, {megabytes:.1f} MiB")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="jitney", description="A JIT compiler for numerical Python.")
    commands = parser.add_subparsers(dest="command", required=True)
    for add in (_add_run, _add_flow, _add_explain, _add_info, _add_cache):
        add(commands)
    options = parser.parse_args(arguments)
    try:
        options.handler(options)
    except UsageError as error:
        commands.choices[options.command].error(str(error))


if __name__ == "__main__":
    main()
