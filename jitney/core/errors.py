"""The exceptions and warnings of compilation, under the names that Numba's users catch."""

import linecache
import unicodedata
from collections.abc import Iterable, Sequence

_CALLERS_SHOWN = 3
_LONGEST_PROBLEM = 600
_PROBLEM_LINES = 4
_WIDEST_SOURCE = 200


class NumbaError(Exception):
    """The base of the compiler's errors."""


class TypingError(NumbaError):
    """The function cannot be compiled for these types."""


class NumbaTypeError(TypingError):
    pass


class NumbaValueError(TypingError):
    pass


class RaisedTypeError(TypingError, TypeError):
    """Python code that ran during compilation, such as an `@overload`, raised a TypeError."""


class RaisedValueError(TypingError, ValueError):
    """The same for a ValueError."""


class NumbaRuntimeError(NumbaError):
    pass


class NumbaNotImplementedError(TypingError):
    pass


class UnsupportedDtypeError(NumbaNotImplementedError, ValueError):
    pass


class NumbaAssertionError(TypingError):
    pass


class NumbaAttributeError(TypingError):
    pass


class NumbaIndexError(TypingError):
    pass


class NumbaKeyError(TypingError):
    pass


#: Numba tells by these which of its stages refused. Here there is one stage, so each of them catches every refusal.
CompilerError = ForbiddenConstruct = LiteralTypingError = LoweringError = TypingError
UnsupportedBytecodeError = UnsupportedError = TypingError


class RequireLiteralValue(TypingError):
    pass


class ForceLiteralArg(NumbaError):
    """Raised by an overload: compile the caller for the values of the arguments at these positions."""

    def __init__(self, arg_indices: Iterable[int]) -> None:
        self.requested_args = frozenset(arg_indices)
        super().__init__(f"the arguments at {sorted(self.requested_args)} must be constants")


class InternalError(NumbaError):
    """A fault of Jitney's own."""


class NumbaWarning(Warning):
    pass


class NumbaPerformanceWarning(NumbaWarning):
    pass


class NumbaTypeSafetyWarning(NumbaWarning):
    pass


class NumbaExperimentalFeatureWarning(NumbaWarning):
    pass


class NumbaDeprecationWarning(NumbaWarning, DeprecationWarning):
    pass


class NumbaPendingDeprecationWarning(NumbaWarning, PendingDeprecationWarning):
    pass


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def _excerpt(filename: str, line: int, end_line: int, column: int, end_column: int) -> list[str]:
    """The source line and a caret under it. Columns count UTF-8 bytes, and are -1 where Python keeps none."""
    source = linecache.getline(filename, line).rstrip()
    shown = source.lstrip()
    if not shown:
        return []
    indent = len(source) - len(shown)
    encoded = source.encode()
    first = len(encoded[:column].decode(errors="ignore")) - indent if column >= 0 else 0
    last = (
        len(encoded[:end_column].decode(errors="ignore")) - indent if column >= 0 and end_line == line else len(shown)
    )
    skipped = max(0, first - _WIDEST_SOURCE // 2) if len(shown) > _WIDEST_SOURCE else 0
    shown, first, last = shown[skipped : skipped + _WIDEST_SOURCE], max(first - skipped, 0), last - skipped
    return [f"    {shown}", "    " + " " * _width(shown[:first]) + "^" * max(_width(shown[first:last]), 1)]


def compile_error(problem: str, advice: str, places: Sequence[tuple[str, str, int, int, int, int]]) -> TypingError:
    """`places` has the place of the problem, then the calls that led there."""
    if len(problem) > _LONGEST_PROBLEM:
        problem = problem[:_LONGEST_PROBLEM] + " ..."
    lines = problem.splitlines()[:_PROBLEM_LINES]
    for depth, (filename, function, line, *span) in enumerate(places[: _CALLERS_SHOWN + 1]):
        lines.append(f'  {"called from file" if depth else "File"} "{filename}", line {line}, in {function}')
        if depth == 0:
            lines += _excerpt(filename, line, *span)
    raised = {"TypeError": RaisedTypeError, "ValueError": RaisedValueError}
    return raised.get(problem.partition(": ")[0], TypingError)("\n".join([*lines, advice] if advice else lines))
