"""Values as text and text as numbers, against CPython and NumPy."""

# ruff: noqa: UP031, UP032

import collections
import enum
import math
import random
import struct
import sys

import numpy as np
import pytest
from agreement import agree, define

from jitney import TypingError, njit

INTEGERS = [0, 1, -1, 7, 65, 255, -1234, 123456789, 2**63 - 1, -(2**63), 2**64 - 1, True, False]
REALS = [0.0, -0.0, 1.0, 0.5, -2.5, 0.1, 1e-4, 9.9e-5, -1e-9, 999.9996, 123456.789, 1e15, 1e16, 1e22, 5e-324, 1.7e308]
REALS += [math.inf, -math.inf, math.nan]
TEXTS = ["", "a", "it's", "naïve", "Ω😀"]
Point = collections.namedtuple("Point", "x y")
Colour = enum.Enum("Colour", {"RED": 1, "GREEN": "g"})
Level = enum.IntEnum("Level", "LOW HIGH")


def random_value(chance):
    kind = chance.randrange(7)
    if kind == 0:
        return struct.unpack("d", chance.randbytes(8))[0]
    if kind == 1:
        return round(chance.uniform(-1e4, 1e4), chance.randrange(5))
    if kind == 2:
        return complex(chance.choice(REALS), chance.choice(REALS))
    return chance.choice([INTEGERS, INTEGERS, REALS, TEXTS][kind - 3])


def random_specification(chance):
    def maybe(choices, odds=0.3):
        return chance.choice(choices) if chance.random() < odds else ""

    return "".join(
        [
            maybe([fill + align for fill in ["", "", "0", "*", "😀"] for align in "<>=^"]),
            maybe("+- "),
            maybe("z", 0.1 if sys.version_info >= (3, 11) else 0),
            maybe("#", 0.2),
            maybe("0"),
            maybe(["1", "4", "8", "9", "12", "25"], 0.6),
            maybe(",_", 0.2),
            maybe([".0", ".1", ".3", ".17", ".30"], 0.4),
            maybe(",_", 0.1 if sys.version_info >= (3, 14) else 0),
            maybe("bcdeEfFgGnosxX%deEfFgG?", 0.7),
        ]
    )


def test_format_specifications():
    chance = random.Random(1)
    agree(
        lambda value, spec: f"{value:{spec}}",
        *[(random_value(chance), random_specification(chance)) for _ in range(8000)],
    )


def test_conversions():
    chance = random.Random(2)
    agree(
        lambda x: (str(x), repr(x), ascii(x), format(x), f"<{x}|{x!r:>9}|{x!a}>"),
        *[(random_value(chance),) for _ in range(900)],
    )
    agree(lambda n: (hex(n), oct(n), bin(n)), *[(n,) for n in INTEGERS])


def test_percent():
    chance = random.Random(3)

    def conversion():
        flags = "".join(chance.choices("-+ #0", k=chance.randrange(3)))
        sizes = chance.choice(["", "", "3", "12"]) + chance.choice(["", "", ".", ".0", ".2", ".12", "l"])
        return f"é%{flags}{sizes}{chance.choice('diuxXoeEfFgGcsra')}%%"

    agree(lambda text, value: text % value, *[(conversion(), random_value(chance)) for _ in range(4000)])
    templates = ["%*d%s", "%.*f%r", "%d", "%d%d%s%s", "%d%d%", "%d%d%y", "%(a)s", "%-*s|%c", "%*.*d"]
    agree(lambda text, n: text % (n, 5, "x"), *[(text, n) for text in templates for n in (4, -4)])
    agree(lambda x: "%(a)05.1f%%(%(b)r" % {"a": x, "b": 2 * x}, (1.25,))


def test_str_format():
    chance = random.Random(4)
    pieces = [
        "{}",
        "{0}",
        "{1}",
        "{2}",
        "{k}",
        "{q}",
        "{!r}",
        "{:>{}}",
        "{0:{k}.{k}}",
        "{k!s:^5}",
        "{{",
        "}}",
        *"{}!:xΩ",
    ]
    templates = ["".join(chance.choices(pieces, k=chance.randint(1, 3))) for _ in range(1500)]
    agree(lambda text: text.format("é", 7, k=3), *[(text,) for text in templates])
    agree(lambda p, a: "{0.x}|{0[1]:>5}|{a.shape}|{0}".format(p, a=a), (Point(1, "y"), np.zeros(3)))
    agree(lambda n: "{a}{b:03}".format_map({"a": n, "b": n + 1}), (1,))
    with pytest.raises(NotImplementedError, match="constant template"):
        njit(lambda text, p: text.format(p))("{0.x}", Point(1, 2))


@pytest.mark.parametrize("dtype", ["?", "i1", "i8", "u8", "f2", "f4", "f8", "c8", "c16"])
def test_numpy_scalars(dtype):
    def show(items):
        return [(str(x), repr(x), f"{x} {x:>9}", "%s" % x, str((x,))) for x in items]

    if dtype in ("f2", "f4", "c8") and np.lib.NumpyVersion(np.__version__) < "2.3.0":
        pytest.skip("older versions turn to an exponent later")
    items = np.random.default_rng(5).integers(0, 2 if dtype == "?" else 256, 3200, np.uint8).view(dtype)
    if items.dtype.kind in "fc":
        with np.errstate(all="ignore"):
            items = np.concatenate([items, np.array(REALS + [2.0**k for k in range(-24, 25)]).astype(dtype)])
    with np.errstate(invalid="ignore"):
        assert njit(show)(items) == show(items)


@pytest.mark.parametrize(
    "value",
    """
    None; (); (n,); (n, "it's", None, (1.5, b"x")); Point(n, [n]); n if n else None; n / 2 if n else None; [n, n + 1]
    range(n); range(0, 9, n + 1); slice(n, None); [str(k) for k in range(n)]; [[n], []]; {k: str(k) for k in range(n)}
    {"a": n}; {k for k in range(min(n, 1))}; frozenset([n]); {n: 1}.items(); Colour.RED if n else Colour.GREEN
    Colour.RED; Level.LOW if n else Level.HIGH; bytearray(n); math.sqrt; 2**64
    """.replace("\n", ";").split(";")[1:-1],
)
def test_other_values(value):
    source = f"lambda n: [(str(x), repr(x), f'{{x}}', '%s %r' % (x, x), '{{}}{{!a}}'.format(x, x)) for x in ({value},)]"
    agree(define(source, Point=Point, Colour=Colour, Level=Level), (0,), (3,))


def test_specifications_of_other_values():
    agree(lambda c, level: (f"{c:>14}{level:>12}", "%d %r" % (level, level)), (Colour.RED, Level.HIGH))
    agree(lambda x: f"{x:>5}", (None,), ((1, 2),), (b"a",))
    agree(lambda n: "%s" % (n if n else None), (0,), (1,))
    with pytest.raises(TypingError, match="cannot make text of"):
        njit(lambda a: str(a))(np.zeros(2))


def test_int_of_a_string():
    chance = random.Random(6)
    pieces = [
        "0",
        "1",
        "7",
        "12",
        "_",
        "-",
        "+",
        " ",
        "\x1c",
        "\u2003",
        "0x",
        "0b",
        "0O",
        "f",
        "Z",
        "٣",
        ".",
        "é",
        "\0",
    ]
    texts = ["".join(chance.choices(pieces, k=chance.randint(0, 4))) for _ in range(2500)]
    agree(lambda s, base: int(s, base), *[(s, chance.choice([0, 0, 2, 8, 10, 16, 36, 1])) for s in texts])
    parse = agree(lambda s: int(s), (str(2**63 - 1),), (str(-(2**63)),), (b" 12",))
    with pytest.raises(OverflowError, match="64 bits"):
        parse(str(2**63))
    with pytest.raises(ValueError, match=r"invalid literal for int\(\) with base 10: 'é'"):
        parse("é")


def test_float_and_complex_of_a_string():
    chance = random.Random(7)
    pieces = [
        "0",
        "1",
        "25",
        "25",
        ".",
        "e",
        "E-",
        "_",
        "-",
        "+",
        " ",
        "inf",
        "INITY",
        "nAn",
        "(",
        ")",
        "j",
        "٣",
        "400",
        "0x",
    ]
    texts = ["".join(chance.choices(pieces, k=chance.randint(0, 5))) for _ in range(2500)]
    texts += ["1e400", "-1e-400", "2e-324", "3e-324", "nan(1)", "Infinity", "( 1-j )", "1+2J", "-0j"]
    texts += [repr(random_value(chance)) for _ in range(300)]
    agree(lambda s: float(s), *[(s,) for s in texts])
    agree(lambda s: complex(s), *[(s,) for s in texts])
    agree(lambda s: (np.float32(s), np.int8(s), np.bool_(s)), ("12",), ("0",), ("300",), ("x",))
