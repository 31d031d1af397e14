"""Operators and methods on random strings of every width, against CPython."""

import random
import sys

import numpy as np
import pytest
from agreement import agree, define

from jitney import TypingError, _core, njit

ALPHABETS = [
    "ab",
    "aB '1_-+\t\n\r\x1c\0",
    "aé ßÿµ²\x85\xa0",
    "aΣ\u03c3.ǅİŉ ٣\u2028\u0100\u0301\ud800",
    "a\U00010400😀\U00010000\u0100é ",
]
BYTES = [b"ab", b"aB '\"1_-+\t\n\r\x1c\0\\", b"a\xe9\xff\x85 "]

SHARED = """
    s + t; s * i; i * s; s[i]; s[i:j]; s[i:]; s[::-1]; s[i:j:k]; len(s); t in s; s == t; s != t; s < t; s <= t; s > t
    s >= t; s + t == t + s; bool(s); [c for c in s]; [c for c in reversed(s)]; ord(t); min(s); sorted(s)
    s.find(t); s.find(t, i, j); s.rfind(t); s.rfind(t, i, j); s.index(t, i); s.rindex(t, None, j); s.count(t)
    s.count(t, i, j); s.startswith(t); s.startswith(t, i, j); s.endswith(t); s.endswith((t, s[1:]), i, j); s.strip()
    s.lstrip(); s.rstrip(t); s.strip(t if i > 0 else None); s.removeprefix(t); s.removesuffix(t); s.center(i)
    s.center(j, t); s.ljust(i, t); s.rjust(i); s.zfill(i); s.expandtabs(); s.expandtabs(i); s.replace(t, u)
    s.replace(t, u, i); s.split(); s.split(t); s.split(None, i); s.split(sep=t, maxsplit=i); s.rsplit(maxsplit=i)
    s.rsplit(t, i); s.splitlines(); s.splitlines(True); s.partition(t); s.rpartition(t); t.join(s.split())
    t.join((s, u)); t.join(p + u for p in s.split()); s.lower(); s.upper(); s.swapcase(); s.capitalize(); s.title()
    t.isalpha(); t.isalnum(); t.isascii(); t.isdigit(); t.isspace(); t.islower(); t.isupper(); t.istitle()
    repr(s); ascii(s)
"""
ONLY_STR = """
    hash(s); s.casefold(); t.isdecimal(); t.isnumeric(); t.isprintable(); t.isidentifier(); t.join(s); chr(i * 40000)
    [(c == "a", c == "ab", c < "é", c in "aé😀", c in "abcdefghiΣ", c in t) for c in s]
    [(c.isupper(), c.istitle(), c.upper()) for c in s]
    list(map(str.upper, s.split())); s.translate(str.maketrans(t, t[::-1], u)); s.translate({97: u + t, 32: None})
    s.translate(str.maketrans({"a": t})); s.encode(); s.encode("ASCII", "replace"); s.encode("latin-1")
    s.encode(errors="ignore").decode(); bytes(s, "utf8", "replace"); "aΩb"[i]; "a-b".split(t); "abc"[i:].center(9, "😀")
"""
ONLY_BINARY = """
    s.hex(); s.hex(":", i); bytes.fromhex(s.hex(" ")); bytearray.fromhex(s.decode("latin1")); i in s; s.count(97)
    s.find(i * 30); bytes(s); bytearray(s); bytes(i); bytes([i, j]); bytearray(c + i for c in s); str(s); s == "a"
    hash(bytes(s)); hash((bytes(t), 1)); {bytes(s): 1, bytes(t): 2}
    str(s, "ascii"); s.translate(None, t); s.translate(bytes.maketrans(t, t[::-1]), u); s + b"x"; b"x" + s
    b"%s|%5r|%-3d|%c" % (s, t, i, j)
"""
CHANGES = """
    s.append(i * 30); s.extend(t); s.extend(s); s.extend(range(i)); s += t; s *= i; s[i] = j; s[i:j] = t; s[i:j:k] = t
    s[i:j] = s; del s[i]; del s[i:j]; del s[i:j:k]; s.insert(i, j); s.pop(); t.append(s.pop(i)); s.remove(97)
    s.clear(); s.reverse(); t = s.copy(); [s.pop() for c in s]
"""


def listed(text):
    return [each.strip() for line in text.strip().splitlines() for each in line.split(";")]


def calls(seed, kind, count=150):
    chance = random.Random(seed)

    def text(longest, letters):
        picked = chance.choices(letters, k=chance.randint(0, longest))
        return "".join(picked) if kind is str else kind(picked)

    for _ in range(count):
        alphabets = ALPHABETS if kind is str else BYTES
        letters = chance.choice(alphabets)
        first = text(chance.choice([3, 8, 40, 300]), letters)
        others = [text(3, chance.choice([letters, letters, *alphabets[:: chance.randint(1, 4)]])) for _ in "tu"]
        yield first, *others, chance.randint(-5, 12), chance.randint(-5, 12), chance.randint(-3, 3)


@pytest.mark.parametrize("expression", listed(SHARED) + listed(ONLY_STR))
def test_str(expression):
    agree(define(f"lambda s, t, u, i, j, k: {expression}"), *calls(expression, str))


@pytest.mark.parametrize("expression", listed(SHARED) + listed(ONLY_BINARY))
def test_bytes_and_bytearray(expression):
    function = define(f"lambda s, t, u, i, j, k: {expression}")
    agree(function, *calls(expression, bytes, 40), *calls(expression, bytearray, 20))


@pytest.mark.parametrize("statement", listed(CHANGES))
def test_changes_to_a_bytearray(statement):
    function = define(f"def f(s, t, u, i, j, k):\n    {statement}\n    u.append(len(s))\n    return s, t")
    agree(function, *calls(statement, bytearray, 80))


def test_characters_of_all_planes():
    def describe(s):
        return [
            (c.isalpha(), c.isdigit(), c.isspace(), c.isidentifier(), c.title(), c.swapcase(), ("a" + c + "Σ").lower())
            for c in s
        ], (s.upper(), s.casefold(), s.title(), repr(s), s.splitlines())

    codes = [*range(0x600), *range(0x1E00, 0x2200), *range(0xFB00, 0xFB20), *range(0x600, sys.maxunicode, 20011)]
    text = "".join(map(chr, codes))
    assert njit(describe)(text) == describe(text)


def test_decoding_invalid_utf8():
    chance = random.Random(1)
    pool = b"a\x80\x8f\x90\x9f\xa0\xbf\xc0\xc2\xdf\xe0\xed\xef\xf0\xf4\xf5"
    samples = [(bytes(chance.choices(pool, k=chance.randint(1, 6))),) for _ in range(500)]
    agree(lambda b: (b.decode(errors="replace"), b.decode("utf-8", "ignore")), *samples)
    decode = agree(lambda b: b.decode(), *samples)
    with pytest.raises(UnicodeDecodeError) as caught:
        decode(b"ab\xff")
    assert (caught.value.object, caught.value.start) == (b"ab\xff", 2)


@pytest.mark.parametrize("letter", ["a", "\u0101", "\U00010101"])
def test_search_that_nearly_matches_everywhere(letter):
    needle = letter * 200 + "b" + letter * 200
    agree(lambda s, t: (s.find(t), s.count(t)), (letter * 5000 + needle * 2, needle), (letter * 5000, needle))


def test_loops_over_characters_allocate_nothing():
    @njit
    def count(s):
        found, previous = 0, " "
        for k, c in enumerate(s):
            found += c == "a" or s[k] in "😀é" or c.isdigit() or previous == c
            previous = c
        return found

    text = "aé😀1bb" * 100
    assert count(text) == count.py_func(text)
    before = _core.allocation_counts()[0]
    count(text)
    assert _core.allocation_counts()[0] - before == 1  # The argument.


def test_sums_that_share_their_start_stay_apart():
    def grow(piece, n):
        s, forks = "", []
        for k in range(n):
            forks.append(s + "!")
            s += piece if k != n // 2 else "Ω"
            s += "."
            forks.append(s + "?" if k % 50 == 0 else s)
        return forks, s[-3], hash(s)

    agree(grow, ("abc", 400), ("😀", 200))


def test_constants_fold_and_their_errors_wait_for_run_time():
    agree(lambda: np.zeros(2, "FLOAT".lower() + f"{4 * 8}", " c ".strip().upper()))
    agree(lambda n: "abc"[5] if n else int("x") * "a", (0,), (1,))
    agree(lambda n: "ab" * n, (2**62,), (2**55,))
    assert njit(lambda: len("ab" * 10**6))() == 2 * 10**6


def test_recursion_builds_up_a_string():
    @njit
    def count(prefix, n):
        return len(prefix) if n == 0 else count(prefix + "0", n - 1) + count(prefix + "11", n - 1)

    assert njit(lambda n: count("", n))(6) == count.py_func("", 6)


def test_a_bytearray_is_one_object_on_both_sides():
    @njit
    def change(a, b, fails):
        a.append(1)
        b[0] = len(b)
        if fails:
            raise KeyError
        return a

    array = bytearray(b"xy")
    assert change(array, array, False) is array and array == b"\x03y\x01"
    with pytest.raises(KeyError):
        change(array, array, True)
    assert array == b"\x04y\x01\x01"
    with memoryview(array), pytest.raises(BufferError):
        change(array, array, False)
    array.append(0)
    with pytest.raises(TypingError, match="frozen"):
        njit(lambda: array.append(1))()


def test_wrong_types_are_refused():
    for source in [
        "s.find(1)",
        "s + 1",
        "s.join([1])",
        "1 in s",
        "s.strip(b'a')",
        "s.encode('utf-16')",
        "str.upper(1)",
    ]:
        with pytest.raises(TypingError):
            njit(define(f"lambda s: {source}"))("a")
