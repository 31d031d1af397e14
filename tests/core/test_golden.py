"""Each file in golden/ has a line that names passes, the IR to run them on, and after a rule the IR that they give.

`make golden` writes the present results into the files.
"""

import os
import random
from pathlib import Path

import pytest

import jitney
from jitney import _core

RULE = "; ---\n"
FILES = sorted(Path(__file__).with_name("golden").glob("*.ir"))


def read(path):
    given, _, expected = path.read_text().partition(RULE)
    return given, given.splitlines()[0].removeprefix("; passes:").split(), expected


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_pass(path):
    given, passes, expected = read(path)
    result = _core.run_passes(given, passes)
    if os.environ.get("JITNEY_REFRESH"):
        path.write_text(given + RULE + result)
    else:
        assert result == expected
    assert _core.run_passes(result, []) == result


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("%1: i64 = add %0, 1:i32\n return %1", "wrong operands"),
        ("%1: i64 = add_checked %0, 1\n return %1", "no site"),
        ("return 1:f64", "wrong values returned"),
        ("%1: i64 = add %0, 1", "terminator"),
        ("jump -> b1(%0)\nb1:\n return %0", "do not match"),
        ("branch 1:i1 -> b1, b2\nb1:\n %1: i64 = add %0, 1\n jump -> b2\nb2:\n return %1", "does not dominate"),
        ("jump -> b7", "no block"),
        ("return %9", "line 3: %9 is not defined"),
        ("frobnicate", "line 3: unknown operation"),
    ],
)
def test_bad_ir_is_refused(body, complaint):
    with pytest.raises(ValueError, match=complaint):
        _core.run_passes(f'function "f" -> (i64) {{\nb0(%0: i64):\n {body}\n}}\n', [])


def test_damaged_ir_never_crashes_the_parser():
    rng = random.Random(0)
    refused = 0
    for _ in range(2000):
        words = read(rng.choice(FILES))[2].split(" ")
        for _ in range(rng.randint(1, 3)):
            words[rng.randrange(len(words))] = rng.choice([*words, ""])
        try:
            _core.run_passes(" ".join(words), [])
        except ValueError:
            refused += 1
    assert refused > 1000


def test_ir_of_a_real_function_reads_back():
    @jitney.njit("float64[::1](float64[::1], float64)")
    def scaled(a, factor):
        out = a.copy()
        for i in range(len(a)):
            out[i] *= factor
        return out

    text = scaled.inspect_ir(scaled.signatures[0])
    assert _core.run_passes(text, []) == text
