"""The kinds of loop that need more than plain lanes. Each must be vectorised in its way, and agree with CPython."""

import ctypes
import mmap
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from agreement import agree, define

from jitney import _core, njit

RNG = np.random.default_rng(0)
HAS_MASKS = _core.insight.machine()[1] == 64


def compiled_ir(body, *calls):
    function = define("def f(x, m):\n" + "".join(f" {line}\n" for line in body.split("\n")))
    return next(iter(agree(function, *calls).inspect_ir().values()))


def calls():
    """Ordinary data, then data in which each item is a surprise."""
    for length in (300, 0, 1, 8, 9, 33):
        yield RNG.random(length), RNG.random((min(length, 21), 21))
    rising = np.linspace(0.1, 0.9, 300)
    for x in (rising, rising[::-1].copy(), np.where(RNG.random(300) < 0.2, np.nan, 0.0), -0.0 * rising):
        yield x, RNG.random((21, 21)) - 0.1


VECTOR = r" x\d+ = "
KINDS = {
    "record": ("k = 0\nfor i in range(len(x)):\n if x[i] < x[k]: k = i\nreturn k", VECTOR),
    "peak": ("p = w = 0.5\nfor v in x:\n p = max(p, v)\n w = min(w, v / p)\nreturn p, w", VECTOR),
    "rare call": ("r = [0]\nfor i in range(len(x)):\n if x[i] > 0.9: r.append(i)\nreturn r", VECTOR),
    "count": (
        "a = b = 0\nfor i in range(len(x)):\n for j in range(i):\n"
        "  if x[i] > x[j]: a += 1\n  else: b += 2\nreturn a, b",
        r'reduce "add"',
    ),
    "sum under a condition": ("t = 0.0\nfor v in x:\n if v > 0.3: t += 1 / v / v\nreturn t", r'reduce "fadd"'),
    "accumulator in memory": (
        "c = np.zeros(len(x), np.int64)\nfor i in range(len(x)):\n for j in range(i):\n"
        "  if x[j] < x[i] and c[j] + 1 > c[i]: c[i] = c[j] + 1\nreturn c",
        r'reduce reassoc "smax"',
    ),
    "cell on the left": (
        "for i in range(1, len(m)):\n for j in range(1, len(m)): m[i, j] = max(m[i - 1, j], m[i, j - 1] - 0.5, x[j])",
        "shift_lanes",
    ),
    "distance in one row": (
        "r = np.arange(len(x) + 1).astype(np.int32)\nfor i in range(len(m)):\n above = r[0]\n for j in range(len(x)):\n"
        "  above, r[j + 1] = r[j + 1], min(r[j] + 1, r[j + 1] + 1, above + (x[j] > m[i, 0]))\nreturn r",
        "shift_lanes",
    ),
    "inside try": (
        "i = -1\ntry:\n for i in range(len(x)): x[i] = 1 / float(x[i])\n"
        "except ZeroDivisionError:\n return i\nreturn -1",
        VECTOR,
    ),
    "comprehension": ("return [[v * i for v in x] for i in range(len(m))]", r"store_lanes"),
    "appends after others": ("r = [2.0]\nfor v in x: r.append(1 / float(v))\nr.append(3.0)\nreturn r", VECTOR),
    "backwards": ("for i in range(len(x) - 1, 9, -1): x[i] += x[i - 10]", r'store_lanes "-1"'),
    "every other": ("r = np.empty(len(x) // 2)\nfor i in range(len(r)): r[i] = x[2 * i] * 3 + 1\nreturn r", r'"2"'),
    "item in the stored row": (
        "for k in range(len(m)):\n for i in range(len(m)):\n  for j in range(len(m)):\n"
        "   m[i, j] = min(m[i, j], m[i, k] + m[k, j])",
        VECTOR,
    ),
    "all pairs of rows": (
        "r = np.empty((len(m), len(m)))\nfor i in range(len(m)):\n for j in range(len(m)):\n  t = 0.0\n"
        "  for k in range(m.shape[1]): t += m[i, k] * m[j, k]\n  r[i, j] = t\nreturn r",
        "transposed_copy",
    ),
    "columns": ("for j in range(m.shape[1]):\n for i in range(1, len(m)): m[i, j] += 0.5 * m[i - 1, j]", VECTOR),
    "clamped window": (
        "r = np.empty(len(x))\nw = len(m) // 7\nfor i in range(len(x)):\n t = 0.0\n"
        " for j in range(max(i - w, 0), min(i + w + 1, len(x))): t += x[j]\n r[i] = t\nreturn r",
        VECTOR,
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_kind_of_loop(kind):
    body, sign = KINDS[kind]
    assert re.search(sign, compiled_ir(body, *calls())) or not HAS_MASKS


@pytest.mark.parametrize("room", ["len(x)", "40"])
def test_compaction(room):
    body = f"r, n = np.zeros({room}), 0\nfor v in x:\n if v > 0.5:\n  r[n] = v\n  n += 1\nreturn r, n"
    assert "compressed" in compiled_ir(body, *calls()) or _core.insight.machine()[1] < 32


@pytest.mark.parametrize("columns", [15, 40])
def test_compaction_of_more_lanes_than_a_register_has(columns):
    body = """r, where, n = np.zeros(m.shape[1]), np.zeros(m.shape[1], np.int64), 0
for j in range(m.shape[1]):
 total, found = 0.0, False
 for k in range(len(x)):
  total += x[k] * m[k, j]
  if m[k, j] != 0: found = True
 if found:
  r[n] = total
  where[n] = j
  n += 1
return r, where, n"""
    compiled_ir(body, *((RNG.random(2), RNG.random((2, columns)) * (RNG.random((2, columns)) < 0.4)) for _ in range(8)))


@pytest.mark.parametrize("bad", [0, 7, 8, 16, 17, 39])
def test_accumulator_is_in_memory_when_a_check_fails(bad):
    x = np.arange(1.0, 41.0)
    x[bad] = 0
    for update in ("m[0, 0] += 1", "m[0, 0] += int(x[i])", "if x[i] > 0: m[0, 0] ^= 1"):
        compiled_ir(f"for i in range(len(x)):\n x[i] = 1 / float(x[i])\n {update}", (x, np.zeros((9, 9), np.int64)))


def test_remainder_may_be_past_the_end():
    compiled_ir("for i in range(len(m)): x[(i + 1) % len(m)] = i", *((np.zeros(n), np.eye(20)) for n in (20, 19, 10)))


def test_counting_bits():
    body = "t = 0\nfor w in x:\n while w:\n  w &= w - 1\n  t += 1\nreturn t"
    assert "popcount" in compiled_ir(body, (np.r_[0, -1, 1 << 62, RNG.integers(-(1 << 62), 1 << 62, 20)], 0))


def test_small_shapes_of_the_first_call_are_only_a_guess():
    body = "t = np.zeros(m.shape[1])\nfor _ in range(3):\n for row in m: t = t * 0.5 + (row - x)\nreturn t"
    shapes = [(3, (70, 3)), (4, (70, 4)), (1, (5, 3)), (3, (70, 4)), (3, (0, 3)), (3, (70, 3))]
    text = compiled_ir(body, *((RNG.random(n), RNG.random(shape)) for n, shape in shapes))
    assert not re.search(VECTOR, text) and text.count("allocate") == 1


def test_window_of_constant_length_is_unrolled():
    body = "r = np.zeros(len(x))\nfor i in range(1, len(x) - 1): r[i] = x[i - 1 : i + 2].max()\nreturn r"
    assert "reduce" not in compiled_ir(body, *calls())


@pytest.mark.parametrize("test", ["abs(x[i]) > 2", "abs(x[i]) <= 2", "2 <= abs(x[i])"])
def test_magnitudes_near_their_limit(test):
    on_circle = 2 * np.exp(1j * RNG.random(200))
    edges = [2, -2j, 0, 1e200, 1e-200j, complex(np.inf, np.nan), np.nan]
    body = f"r = np.zeros(len(x), np.bool_)\nfor i in range(len(x)): r[i] = {test}\nreturn r"
    compiled_ir(body, (np.r_[on_circle * RNG.uniform(0.5, 2, 200), edges, on_circle], 0))


def test_lanes_without_mask_registers():
    if not HAS_MASKS:
        pytest.skip("this processor is such a one")
    settings = {"JITNEY_CPU_NAME": "x86-64-v3", "JITNEY_CPU_FEATURES": "+avx2"}
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", __file__],
        env=os.environ | settings,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("dtype", [np.uint8, np.int16])
def test_narrow_items_under_a_mask_stay_inside_their_page(dtype):
    def shift_where(x, wanted):
        out = np.zeros(len(wanted), x.dtype)
        for i in range(len(wanted)):
            if i < len(x) and wanted[i]:
                out[i] = x[i] >> 1
        return out

    memory = np.frombuffer(mmap.mmap(-1, 3 * mmap.PAGESIZE), np.uint8)
    assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory[2 * mmap.PAGESIZE :].ctypes.data), mmap.PAGESIZE, 0) == 0
    x = memory[6 : 2 * mmap.PAGESIZE].view(dtype)
    x[:] = RNG.integers(0, 200, len(x))
    wanted = RNG.random(len(x) + 200) < 0.5
    np.testing.assert_array_equal(njit(shift_where)(x, wanted), shift_where(x, wanted))


def test_list_that_others_can_see_grows_item_by_item():
    body = "r = [1.0]\ntry:\n for v in x: r.append(1 / float(v))\nexcept ZeroDivisionError:\n pass\nreturn r"
    compiled_ir(body, *calls())
    compiled_ir("r = [1.0]\nfor v in x: r.append(r[-1] * v + len(r))\nreturn r", *calls())
    compiled_ir("return [1 // (5 - i) for i in range(x)]", (4, 0), (1 << 50, 0), (-1, 0))
