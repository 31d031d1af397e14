"""Reads PTX."""

import re
from dataclasses import dataclass, field

from mock_cuda.arithmetic import width

_FUNCTION = re.compile(r"\.(entry|func)\s*(\([^)]*\))?\s*([\w$]+)\s*\(([^)]*)\)([^{;]*)\{(.*?)^\}\s*$", re.S | re.M)
_VARIABLE = re.compile(
    r"^\s*(?:\.\w+ )?\.(global|const|shared|local)\s+\.align \d+ \.(\w+)\s+([\w$]+)"
    r"(?:\[(\d*)\])?(?: = \{?([^;}]*)\}?)?;",
    re.M,
)
_OPERAND = re.compile(r"\{[^}]*\}|\([^)]*\)|\[[^]]*\]|[^,\s]+")


@dataclass
class Variable:
    space: str
    #: None for the shared memory that a launch asks for.
    size: int | None
    content: bytes


@dataclass
class Function:
    #: The size of each, by name.
    parameters: dict
    most_threads: int
    #: The predicate or None, whether it must be false, the opcode, its words, and the operands.
    code: list = field(default_factory=list)
    labels: dict = field(default_factory=dict)


def _operand(text):
    """A name; an int; a list; or for an address, a pair of a name and an offset."""
    if text[0] in "{(":
        return [_operand(each.strip()) for each in text[1:-1].split(",") if each.strip()]
    if text[0] == "[":
        base, _, offset = text[1:-1].partition("+")
        return _operand(base), int(offset or 0)
    if re.fullmatch("0[fd][0-9A-F]+", text):
        return int(text[2:], 16)
    return int(text.rstrip("U"), 0) if re.match(r"-?\d", text) else text


def _function(parameters, directives, body):
    limit = re.search(r"\.maxntid (\d+)", directives)
    sizes = re.findall(r"\.param (?:\.align \d+ )?\.(\w+) (?:\.ptr \.align \d+ )?([\w$]+)", parameters)
    function = Function({name: width(kind) // 8 for kind, name in sizes}, int(limit[1]) if limit else 1024)
    for statement in body.split(";"):
        statement = statement.lstrip("{} \t\n")
        while label := re.match(r"([\w$]+):[{}\s]*", statement):
            function.labels[label[1]] = len(function.code)
            statement = statement[label.end() :]
        if statement and statement[0] != ".":
            negated, guard, opcode, rest = re.match(r"(?:@(!?)(\S+)\s+)?(\S+)(.*)", statement, re.S).groups()
            operands = list(map(_operand, _OPERAND.findall(rest)))
            function.code.append((guard, bool(negated), opcode, opcode.split("."), operands))
    return function


def parse(text):
    """The functions and the variables, by name."""
    text = re.sub(r"//.*", "", text)
    functions = {name: _function(*rest) for _, _, name, *rest in _FUNCTION.findall(text)}
    variables = {}
    for match in _VARIABLE.finditer(text):
        space, kind, name, count, items = match.groups()
        size = width(kind) // 8
        content = b"".join(
            (_operand(each) % 256**size).to_bytes(size, "little") for each in _OPERAND.findall(items or "")
        )
        variables[name] = Variable(space, None if count == "" else size * int(count or 1), content)
    return functions, variables
