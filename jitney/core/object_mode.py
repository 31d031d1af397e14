"""Code that the interpreter runs: the blocks of `with objmode`, and functions with `forceobj=True`."""

from __future__ import annotations

import ast
import functools
import linecache
import operator
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from itertools import chain
from types import CodeType, FunctionType, MethodType, SimpleNamespace
from typing import Any

from jitney.core.errors import TypingError

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)


def _in_scope(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes that belong to the function that the node is in."""
    yield node
    if not isinstance(node, _SCOPES):
        for child in ast.iter_child_nodes(node):
            if not (isinstance(node, ast.comprehension) and child is node.target):
                yield from _in_scope(child)


def _bound_name(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name):
        return None if isinstance(node.ctx, ast.Load) else node.id
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    return getattr(node, "name", None)


def _find_statement(code: CodeType, namespace: dict[str, Any], line: int) -> ast.With:
    source = "".join(linecache.getlines(code.co_filename, namespace))
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.With) and node.lineno <= line <= (node.items[-1].context_expr.end_lineno or 0):
            if len(node.items) > 1 or node.items[0].optional_vars:
                raise TypingError("objmode must be alone in its `with` statement, and has no `as` target")
            return node
    raise TypingError(f"objmode needs the source of {code.co_name}(), which is not in {code.co_filename}")


class Block:
    """The body of the `with` statement at a line of a function."""

    def __init__(self, code: CodeType, function: FunctionType, line: int) -> None:
        self.code, self.namespace = code, function.__globals__
        self.statement = _find_statement(code, self.namespace, line)
        own = [node for statement in self.statement.body for node in _in_scope(statement)]
        if any(isinstance(node, ast.Return | ast.Yield | ast.YieldFrom | ast.Nonlocal) for node in own):
            raise TypingError("an objmode block cannot hold `return`, `yield` or `nonlocal`")
        variables = dict.fromkeys(code.co_varnames + code.co_cellvars + code.co_freevars)
        bound = {name for name in map(_bound_name, own) if name}
        named = {node.id for node in ast.walk(self.statement) if isinstance(node, ast.Name)}
        #: The function's variables that the block mentions, and those that it assigns to.
        self.mentioned = tuple(name for name in variables if name in named)
        self.assigned = tuple(name for name in variables if name in bound)
        self.assigned_globals = sorted(bound - set(variables))


def _contents(value: Any) -> Iterator[Any]:
    """All that the plain containers in a value hold."""
    if type(value) in (list, dict, set) or isinstance(value, tuple):
        yield type(value)
        for item in chain(value, value.values()) if isinstance(value, dict) else value:
            yield from _contents(item)
        yield _contents
    elif is_dataclass(value) and not isinstance(value, type):
        for each in fields(value):
            yield from _contents(getattr(value, each.name))
    else:
        yield value


def _guarded(run: Any, watched: dict[int, str]) -> Any:
    """The block gets copies of lists, dicts, sets and dataclasses, so a change to one would be lost."""

    def call(*args: Any) -> Any:
        before = {position: list(_contents(args[position])) for position in watched}
        results = run(*args)
        for position, name in watched.items():
            after = list(_contents(args[position]))
            if len(after) != len(before[position]) or any(map(operator.is_not, after, before[position])):
                raise RuntimeError(f"an objmode block changed its copy of {name!r}; assign to it, or use jitney.typed")
        return results

    return call if watched else run


def as_function(block: Block, inputs: tuple[str, ...], outputs: tuple[str, ...], copied: tuple[str, ...]) -> Any:
    """Each input comes with whether it is bound."""
    lines = [
        f"def block({', '.join(f'{name}, __has_{name}' for name in inputs)}):",
        *(f" global {name}" for name in block.assigned_globals),
        *(f" if not __has_{name}: del {name}" for name in inputs),
        f" return ({''.join(f'{name}, ' for name in outputs)})",
    ]
    module = ast.parse("\n".join(lines))
    for node in ast.walk(module):
        if hasattr(node, "lineno"):
            ast.copy_location(node, block.statement)
    module.body[0].body[-1:-1] = block.statement.body  # type: ignore[attr-defined]
    try:
        compiled = compile(module, block.code.co_filename, "exec", dont_inherit=True)
    except SyntaxError:
        raise TypingError("`break` and `continue` cannot leave an objmode block") from None
    code = next(each for each in compiled.co_consts if isinstance(each, CodeType))
    run = FunctionType(code.replace(co_name=block.code.co_name), block.namespace)
    return _guarded(run, {2 * inputs.index(name): name for name in copied if name not in outputs})


class Interpreted:
    """What `jit(forceobj=True)` returns. Nothing is compiled."""

    def __init__(self, py_func: FunctionType, targetoptions: Mapping[str, Any]) -> None:
        functools.update_wrapper(self, py_func)
        self.py_func = py_func
        self.targetoptions = dict(targetoptions)
        self._signatures: list[Any] = []
        self.nopython_signatures: list[Any] = []

    def declare(self, signatures: Iterable[Any]) -> None:
        """Signatures are only listed: arguments reach the function as they are."""
        from jitney.core.signatures import as_signature

        self._signatures += map(as_signature, signatures)

    def compile(self, signature: Any) -> Interpreted:
        self.declare([signature])
        return self

    def disable_compile(self, val: bool = True) -> None:
        """There is no compiling to stop."""

    @property
    def signatures(self) -> list[Any]:
        return [signature.args for signature in self._signatures]

    @property
    def overloads(self) -> dict[Any, Any]:
        return {
            each.args: SimpleNamespace(signature=each, entry_point=self, objectmode=True) for each in self._signatures
        }

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.py_func(*args, **kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> Any:
        from jitney.core.pickling import reduce_decorated

        return reduce_decorated(self)
