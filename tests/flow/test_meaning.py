"""Running a flow graph gives what running the bytecode gives, whichever version made that bytecode."""

import contextlib
import copy
import inspect
import types

import pytest
from flow_tools import Frame, define, verify

BODIES = [
    "return a + b, a - b, a * b, a / b, a // b, a % b, a ** b, a << b, a >> b, a & b, a | b, a ^ b",
    "a += b; a -= 1; a *= b; a //= 2; a %= 50; a **= 2; a <<= b; a >>= 1; a &= 999; a |= b; a ^= 5; a /= 3; return a",
    "return -a, +a, ~a, not a, not not a, -1, '', (), True, False, None",
    "return a < b, a <= b, a == b, a != b, a > b, a >= b, a is b, a is not b, a in c, a not in c, not a < b",
    "return 0 < a < b < 9, a and b, a or b, a and b or c, (a if b else c), [a, b if a else c, a and c]",
    "if a is None or b is not None and not c: return 1\nreturn 2",
    "a, b = b, a; a, b, c = c, a, b; return a, b, c",
    "x, y, z = c; p, *q, r = c; *s, t = c; return x, y, z, p, q, r, s, t",
    "c[a:b] = [7, 8]; c[0] += b; c[1:] += [4]; del c[-1]; del c[:1]; return c[a:], c[::2], c[1:2], c[a:b:2]",
    "o = Namespace(x=a, y=b); o.x -= b; o.z = 3; del o.y; return vars(o)",
    "return [*c, a], (*c, b), {*c, a}, {a: b, b: c}, {'x': a, 'y': b}, {**{a: b}, 1: 2}, {a, b}, [1, 2, 3]",
    "return f'{a} {c!r} {b:>4} {\"é\"!a:{a + 8}} {a!s}'",
    "return show(a, b), show(a, k=b, j=c), show(*c), show(a, *c, k=1, **{'j': b}), c.index(2), c.sort(key=abs)",
    "return show(k=1, **{'k': 2})",
    "def g(x, y=a, *, z=b) -> int: return x, y, z, c\nc = 5\nreturn g(1)",
    "@show\n@type\ndef g(): pass\nreturn g",
    "def g():\n nonlocal a\n a += 1\ng(); g(); return a",
    "s = 0\nfor i in c:\n for j in range(i):\n  if j == a: continue\n  if j == b: break\n  s += j\n"
    " else: s += 100\nreturn s",
    "for i in c:\n for j in c:\n  if i + j > b: return i, j",
    "for i in c: break\nreturn i",
    "while a < 20:\n a += 3\n if a % 2: continue\n if a % 5 == 0: break\n b += a\nelse: b = -b\nreturn a, b",
    "if a: x = 1\nreturn x",
    "del a\nreturn a",
    "return [a * x for x in c if x > 1 for a in range(x)], {x for x in c}, {x: a for x in c}, a",
    "g = [lambda: a for a in c]\nreturn [h() for h in g], a",
    "g = lambda: a\nreturn [a for a in c], g(), (lambda: a)()",
    "try: [1 // (a - 2) for a in c]\nexcept ZeroDivisionError: return a",
    "for i in c:\n y = [b for b in c]\n a += b\nreturn a, y",
    "return any(x > a for x in c), all(x > a for x in c), tuple(x for x in c), list(x for x in c), set(x for x in c)",
    "assert a, 'zero'\nassert b < 3",
    "try: x = b // a\nexcept (KeyError, ZeroDivisionError) as e: x = type(e)\n"
    "else: x += 1\nfinally: c.append(1)\nreturn x",
    "x = 1\ntry:\n x = 2; b // a; x = 3; c[b]; x = 4\nexcept Exception: pass\nreturn x",
    "try: b // a\nexcept KeyError: return 1",
    "try: b // a\nexcept ZeroDivisionError:\n try: c[9]\n except IndexError: c.append(0)\n raise",
    "try:\n try: b // a\n except ZeroDivisionError as e: raise KeyError from e\n"
    "except KeyError as e: return type(e.__cause__)",
    "for i in c[:]:\n try:\n  if i == 1: continue\n  if i == b: break\n  return 1 // a\n finally: c.append(i)",
    "for i in c:\n try: 1 // a\n except ZeroDivisionError as e:\n  if i == 1: continue\n  return i",
    "with suppress(ZeroDivisionError), nullcontext(b) as x:\n return x // a\nreturn 'suppressed'",
    "for i in c:\n with suppress(KeyError) as x:\n  if i == 1: continue\n  c[b // a]\n  break\nreturn i, x",
    "match c:\n case [1, x]: return x\n case [1, *rest] if a: return rest\n case [x, _, y]: return x, y",
    "match {'k': a, 'j': b}:\n case {'z': x}: return x\n case {'k': 0 | 1, 'j': x}: return x\nreturn 'none'",
    "match Namespace(x=a, y=b):\n case int(x): return x\n case Namespace(x=0, y=y): return y\n case _: return 'other'",
    "for i in c: yield i + a\nx = yield\nreturn x",
    "try: yield b // a\nexcept ZeroDivisionError: yield 'caught'\nfinally: yield 'last'",
]
SCOPE = {
    "Namespace": types.SimpleNamespace,
    "nullcontext": contextlib.nullcontext,
    "show": lambda *values, **keywords: (values, keywords),
    "suppress": contextlib.suppress,
}


def outcome(start, arguments):
    """Give all that a call yields, how it ends, and what becomes of its arguments."""
    arguments, events = copy.deepcopy(arguments), []
    try:
        steps = start(arguments)
        while inspect.isgenerator(steps):
            events.append(next(steps))
        events.append(steps)
    except StopIteration as stop:
        events.append(stop.value)
    except Exception as error:
        events.append(type(error))
    return repr((events, arguments))


@pytest.mark.parametrize("body", BODIES)
def test_graph_means_what_the_bytecode_means(body):
    function = define("def f(a, b, c):\n " + body.replace("\n", "\n "))
    function.__globals__.update(SCOPE)
    verify(function.__code__)
    for arguments in [(0, 2, [1, 2, 3]), (1, 2, [1, 2, 3]), (7, 3, [2, 1, 4])]:
        expected = outcome(lambda values: function(*values), arguments)
        assert outcome(lambda values: Frame(function, values).run(), arguments) == expected
