"""PTX's instructions that only compute. Values are bits, as unsigned ints."""

import functools
import math
import operator
import re
import struct
from fractions import Fraction

import numpy as np

REALS = {"f16": (np.float16, "<e", "<H"), "f32": (np.float32, "<f", "<I"), "f64": (np.float64, "<d", "<Q")}


def is_type(word):
    return re.fullmatch(r"[bsuf]\d+|pred", word)


def width(kind):
    return 1 if kind == "pred" else int(kind[1:])


@functools.cache
def decoder(kind):
    mask, sign = (1 << width(kind)) - 1, 1 << width(kind) - 1
    if kind in REALS:
        number, real, whole = REALS[kind]
        return lambda bits: number(struct.unpack(real, struct.pack(whole, bits & mask))[0])
    return (lambda bits: ((bits & mask) ^ sign) - sign) if kind[0] == "s" else (lambda bits: bits & mask)


@functools.cache
def encoder(kind):
    if kind in REALS:
        return lambda value: int.from_bytes(REALS[kind][0](value).tobytes(), "little")
    mask = (1 << width(kind)) - 1
    return lambda value: int(value) & mask


def _rounded(exact, kind, words):
    number = REALS[kind][0]
    near = number(float(exact) if abs(exact) < 2**1024 - 2**970 else math.inf * (1 if exact > 0 else -1))
    way = -1 if "rm" in words else 1 if "rp" in words else (-1 if exact > 0 else 1) if "rz" in words else 0
    is_past = way and (Fraction(float(near)) - exact if np.isfinite(near) else near) * way < 0
    return np.nextafter(near, number(way * math.inf)) if is_past else near


def _exactly(function, kind, words):
    def run(*operands):
        is_finite = all(map(np.isfinite, operands))
        exact = function(*(Fraction(float(each)) for each in operands)) if is_finite else 0
        return _rounded(exact, kind, words) if exact else function(*operands) * (0 if is_finite else 1)

    return run


def _quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1) if b else -1


_ON_REALS = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "fma": lambda a, b, c: a * b + c,
    "neg": operator.neg,
    "abs": abs,
    "min": np.fmin,
    "max": np.fmax,
    "copysign": lambda sign, size: np.copysign(size, sign),
    "sqrt": np.sqrt,
    "rsqrt": lambda a: 1 / np.sqrt(a),
    "rcp": lambda a: 1 / a,
    "ex2": np.exp2,
    "lg2": np.log2,
    "sin": np.sin,
    "cos": np.cos,
    "tanh": np.tanh,
}
_ON_INTEGERS = {
    "add": operator.add,
    "sub": operator.sub,
    "div": _quotient,
    "rem": lambda a, b: a - _quotient(a, b) * b,
    "neg": operator.neg,
    "abs": abs,
    "min": min,
    "max": max,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "not": operator.invert,
    "popc": int.bit_count,
}
_COMPARISONS = {name: getattr(operator, name) for name in ("eq", "lt", "le", "gt", "ge")}
_COMPARISONS |= {"ne": lambda a, b: a < b or a > b, "num": lambda a, b: a == a and b == b}
_COMPARISONS |= {f"{name}u": lambda a, b, f=f: a != a or b != b or f(a, b) for name, f in _COMPARISONS.items()}
_COMPARISONS |= {"nan": lambda a, b: a != a or b != b, "lo": operator.lt, "ls": operator.le}
_COMPARISONS |= {"hi": operator.gt, "hs": operator.ge}
_WHOLE = {"rni": np.rint, "rzi": np.trunc, "rmi": np.floor, "rpi": np.ceil}


def _convert(to, source, words):
    whole = next((_WHOLE[word] for word in words if word in _WHOLE), lambda value: value)
    if to in REALS and source not in REALS:
        return lambda value: _rounded(value, to, words)
    if to in REALS:
        return (lambda value: np.fmin(np.fmax(value, 0), 1)) if "sat" in words else whole
    low, high = (-(1 << width(to) - 1), (1 << width(to) - 1) - 1) if to[0] == "s" else (0, (1 << width(to)) - 1)
    if source in REALS:
        return lambda value: min(max(float(whole(value)), low), high) if value == value else 0
    # The register may be wider than the type, and is then filled as that is signed.
    return lambda value: decoder(to)(value)


def _permute(a, b, selector):
    source = (a | b << 32).to_bytes(8, "little")
    picks = [selector >> shift & 15 for shift in (0, 4, 8, 12)]
    return int.from_bytes(bytes(255 * (source[k & 7] >> 7) if k & 8 else source[k] for k in picks), "little")


def _meaning(name, words, kinds):
    """The function on numbers, the type of its result, and those of its operands."""
    kind, bits = kinds[-1], width(kinds[-1])
    if name == "cvt":
        return _convert(*kinds, words), kinds[0] if kinds[0] in REALS else "b64", [kind]
    if name == "setp":
        return _COMPARISONS[words[0]], "pred", [kind] * 2
    if name == "selp":
        return lambda a, b, condition: a if condition else b, f"b{bits}", [f"b{bits}"] * 2 + ["pred"]
    if kind in REALS:
        is_exact = name == "fma" or {"rm", "rp", "rz"} & set(words)
        return _exactly(_ON_REALS[name], kind, words) if is_exact else _ON_REALS[name], kind, [kind] * 3
    if name in ("mul", "mad", "mul24"):
        result = f"{kind[0]}{2 * bits}" if "wide" in words else kind
        shift = bits if "hi" in words else 0
        return lambda a, b, c=0: (a * b >> shift) + c, result, [kind, kind, result]
    if name in ("shl", "shr"):
        shift = operator.lshift if name == "shl" else operator.rshift
        return lambda a, count: shift(a, min(count, bits)), kind, [kind, "u32"]
    if name == "shf":

        def funnel(low, high, count):
            count = count & 31 if "wrap" in words else min(count, 32)
            return (low | high << 32) >> (32 - count if "l" in words else count)

        return funnel, kind, [kind] * 3
    if name == "bfe":
        signed = f"{kind[0]}{{}}".format
        return lambda a, start, length: decoder(signed(length))(a >> start), kind, [kind, "u8", "u8"]
    special = {
        "clz": lambda a: bits - a.bit_length(),
        "brev": lambda a: int(f"{a:0{bits}b}"[::-1], 2),
        "bfi": lambda a, b, start, length: b & ~((1 << length) - 1 << start) | (a & (1 << length) - 1) << start,
        "prmt": _permute,
    }
    return special.get(name) or _ON_INTEGERS[name], kind, [kind] * 4


@functools.cache
def operation(opcode):
    """A function from the bits of the operands to those of the result."""
    name, *words = opcode.split(".")
    function, result, operands = _meaning(name, words, list(filter(is_type, words)))
    encode, decoders = encoder(result), list(map(decoder, operands))
    return lambda *bits: encode(function(*[decode(each) for decode, each in zip(decoders, bits, strict=False)]))
