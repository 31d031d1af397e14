"""What the flow tests share: the standard library's code objects, and an interpreter of flow graphs."""

import builtins
import operator
import sysconfig
import types
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

from jitney import flow
from jitney._core import flow as core


def verify(code):
    core.verify(code, code.co_code, getattr(code, "co_exceptiontable", b""))


def define(source):
    """Give the function `f` that the source defines."""
    scope = {}
    exec(source, scope)
    return scope["f"]


def library_files():
    files = Path(sysconfig.get_path("stdlib")).rglob("*.py")
    return sorted(path for path in files if "site-packages" not in path.parts)


def walk(code):
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from walk(constant)


def code_objects(path):
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return list(walk(compile(path.read_bytes(), str(path), "exec", dont_inherit=True)))
    except SyntaxError:  # The library's own tests hold some bad files.
        return []


UNARY = {"-": operator.neg, "+": operator.pos, "~": operator.invert, "not": operator.not_}
BINARY = dict(
    zip(
        "+ - * / // % ** @ << >> & | ^".split(),
        "add sub mul truediv floordiv mod pow matmul lshift rshift and or xor".split(),
        strict=True,
    )
)
COMPARISONS = dict(zip("< <= == != > >=".split(), "lt le eq ne gt ge".split(), strict=True))
CONVERSIONS = {"!s": str, "!r": repr, "!a": ascii}
UNBOUND = object()


def call_keywords(_, callee, *rest):
    *values, names = rest
    split = len(values) - len(names)
    return callee(*values[:split], **dict(zip(names, values[split:], strict=True)))


def match_class(count, subject, kind, names):
    if not isinstance(subject, kind):
        return None
    if count and not hasattr(kind, "__match_args__"):
        return (subject,)
    return tuple(getattr(subject, name) for name in (*getattr(kind, "__match_args__", ())[:count], *names))


def unpack_starred(star, iterable, count):
    items = list(iterable)
    end = len(items) - (count - star - 1)
    return [*items[:star], items[star:end], *items[end:]]


# The instructions with at most one output that need no state. Each takes the argument, then the inputs.
PURE = {
    "load_const": lambda value: value,
    "load_attribute": lambda name, owner: getattr(owner, name),
    "store_attribute": lambda name, owner, value: setattr(owner, name, value),
    "delete_attribute": lambda name, owner: delattr(owner, name),
    "unary": lambda symbol, a: UNARY[symbol](a),
    "binary": lambda symbol, a, b: getattr(operator, f"__{BINARY[symbol]}__")(a, b),
    "in_place": lambda symbol, a, b: getattr(operator, f"__i{BINARY[symbol]}__")(a, b),
    "compare": lambda symbol, a, b: getattr(operator, COMPARISONS[symbol])(a, b),
    "is": lambda negated, a, b: (a is b) != bool(negated),
    "contains": lambda negated, item, container: (item in container) != bool(negated),
    "to_bool": lambda _, value: bool(value),
    "load_item": lambda _, container, index: container[index],
    "store_item": lambda _, container, index, value: operator.setitem(container, index, value),
    "delete_item": lambda _, container, index: operator.delitem(container, index),
    "build_tuple": lambda _, *items: items,
    "build_list": lambda _, *items: list(items),
    "build_set": lambda _, *items: set(items),
    "build_dict": lambda _, *items: dict(zip(items[::2], items[1::2], strict=True)),
    "build_keyed_dict": lambda _, *items: dict(zip(items[-1], items[:-1], strict=True)),
    "build_slice": lambda _, *bounds: slice(*bounds),
    "build_string": lambda _, *parts: "".join(parts),
    "list_append": lambda _, target, item: target.append(item),
    "list_extend": lambda _, target, items: target.extend(items),
    "list_to_tuple": lambda _, items: tuple(items),
    "set_add": lambda _, target, item: target.add(item),
    "set_update": lambda _, target, items: target.update(items),
    "dict_add": lambda _, target, key, value: operator.setitem(target, key, value),
    "dict_update": lambda unique, target, more: target.update(dict(**target, **more) if unique else more),
    "convert_value": lambda conversion, value: CONVERSIONS[conversion](value),
    "format_value": lambda _, *operands: format(*operands),
    "call": lambda _, callee, *values: callee(*values),
    "call_keywords": call_keywords,
    "call_spread": lambda _, callee, values, keywords=(): callee(*values, **dict(keywords)),
    "get_iterator": lambda _, iterable: iter(iterable),
    "match_exception": lambda _, error, kinds: isinstance(error, kinds),
    "exit_context": lambda _, leave, error: leave(type(error), error, error.__traceback__),
    "match_sequence": lambda _, subject: isinstance(subject, Sequence) and not isinstance(subject, str),
    "match_mapping": lambda _, subject: isinstance(subject, Mapping),
    "match_keys": lambda _, subject, keys: tuple(map(subject.get, keys)) if subject.keys() >= set(keys) else None,
    "match_class": match_class,
    "get_length": lambda _, subject: len(subject),
}


class Frame:
    """Runs a function by the meanings that src/bytecode/instruction.h gives. It forgets every variable called dead."""

    def __init__(self, function, arguments):
        code = function.__code__
        self.function, self.blocks = function, flow.analyse(function).blocks
        self.cells = {name: types.CellType() for name in code.co_varnames + code.co_cellvars}
        self.cells.update(zip(code.co_varnames, map(types.CellType, arguments), strict=False))
        self.cells.update(zip(code.co_freevars, function.__closure__ or (), strict=True))
        self.error = self.handled = None

    def run(self):
        """A generator of what the function yields; it returns what the function does."""
        values, block = {}, self.blocks[0]
        while True:
            self.cells.update((name, types.CellType()) for name in self.cells.keys() - block.live)
            edge = block.successors and block.successors[0]
            try:
                for op, argument, inputs, outputs, *_ in block.instructions:
                    inputs = [values[value] for value in inputs]
                    if op == "return":
                        assert self.handled is None
                        return inputs[0]
                    if op == "yield":
                        results = [(yield inputs[0])]
                    elif op == "branch":
                        edge, results = block.successors[not inputs[0]], []
                    elif op == "next_item":
                        results = [next(inputs[0], UNBOUND)]
                        edge = block.successors[results[0] is UNBOUND]
                    else:
                        results = self.step(op, argument, inputs, len(outputs))
                    values.update(zip(outputs, results, strict=True))
            except Exception as error:
                if not block.handler:
                    assert self.handled is None
                    raise
                self.error, edge = error, block.handler
            block = self.blocks[edge.target]
            values.update(zip(block.phis, [values[value] for value in edge.arguments], strict=True))

    def step(self, op, argument, inputs, count):
        if op in PURE:
            return [PURE[op](argument, *inputs)][:count]
        match op, *inputs:
            case ("jump",):
                pass
            case ("load_variable" | "delete_variable",):
                try:
                    value = self.cells[argument].cell_contents
                except ValueError:
                    raise UnboundLocalError(argument) from None
                if op == "load_variable":
                    return [value]
                del self.cells[argument].cell_contents
            case "store_variable", value:
                self.cells[argument].cell_contents = value
            case ("save_variable" | "fresh_cell",):
                old, self.cells[argument] = self.cells[argument], types.CellType()
                return [old][:count]
            case "restore_variable", cell:
                self.cells[argument] = cell
            case ("load_cell",):
                return [self.cells[argument]]
            case ("load_global",):
                return [(vars(builtins) | self.function.__globals__)[argument]]
            case "unpack", iterable:
                return list(iterable)
            case "unpack_starred", iterable:
                return unpack_starred(argument, iterable, count)
            case "make_function", code, *parts:
                part = {bit: parts.pop(0) for bit in (1, 2, 4, 8, 16) if argument & bit}
                function = types.FunctionType(code, self.function.__globals__, None, part.get(1), part.get(8))
                function.__kwdefaults__ = part.get(2)
                return [function]
            case ("caught",):
                return [self.error]
            case "push_handled" | "pop_handled", error:
                old, self.handled = self.handled, error
                return [old][:count]
            case "enter_context", manager:
                return [manager.__exit__, manager.__enter__()]
            case ("raise",):
                raise self.handled
            case "raise" | "reraise", error:
                raise error
            case "raise", error, cause:
                raise error from cause
            case _:
                raise SystemExit(f"cannot run {op} {argument}")
        return []
