"""Rows that run side by side, and stores that are merged or grouped: it must happen, and agree with CPython."""

import numpy as np
import pytest
from agreement import agree, define

from jitney import njit

RNG = np.random.default_rng(0)
ROWS = "for i in range(1, len(m)):\n for j in range(1, m.shape[1]):\n  "


def compiled(body, *calls):
    function = define("def f(x, m):\n" + "".join(f" {line}\n" for line in body.split("\n")))
    return agree(function, *calls)


def tables():
    return [(RNG.random(40), RNG.random(shape) + 0.5) for shape in ((14, 19), (9, 9), (3, 12), (12, 1), (0, 0))]


@pytest.mark.parametrize(
    "body",
    [
        ROWS + "m[i, j] = 0.3 * (m[i - 1, j] + m[i, j - 1] + m[i - 1, j - 1])",
        "for i in range(1, len(m)):\n for j in range(1, m.shape[1] - 1): m[i, j] = 0.3 * m[i - 1, j + 1] + m[i, j - 1]",
        ROWS + "x[j] += x[i + 20] * m[i, j]",
        "for i in range(len(m)):\n m[i, 0] += 1\n for j in range(1, m.shape[1]): m[i, j] += m[i, j - 1] * m[4, 0]",
        "for i in range(len(m)):\n t = 1.0\n for j in range(i): t -= x[j] * m[i, j]\n x[i] = t / float(m[i, 0])",
    ],
)
def test_rows_run_side_by_side(body):
    function = compiled(body, *tables())
    assert "jammed" in function.explain(function.signatures[0]).text()


@pytest.mark.parametrize(
    ("test", "remark"),
    [("j > 0", "peeled"), ("i == 0 or j == m.shape[1] - 1", "peeled"), ("j >= len(m)", "split"), ("i < j", "split")],
)
def test_tests_of_the_index_leave_the_loop(test, remark):
    body = (
        f"for i in range(len(m)):\n for j in range(m.shape[1]):\n  if {test}: m[i, j] += m[0, 0]\n  else: m[i, j] /= 3"
    )
    function = compiled(body, *tables())
    assert remark in function.explain(function.signatures[0]).text()


def test_arms_that_store_to_one_place_become_a_choice():
    function = compiled("for i in range(len(x)):\n if x[i] > 0.5: x[i] = 2 * x[i]\n else: x[i] = -x[i]", *tables())
    assert "branch" not in function.inspect_ir(function.signatures[0]).partition("loop")[2].partition("store")[0]


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
@pytest.mark.parametrize("width", [2, 3, 4])
def test_fields_of_a_row_are_stored_together(dtype, width):
    body = """r = np.empty((len(x), WIDTH), x.dtype)
for i in range(len(x)):
 for k in range(WIDTH): r[i, k] = x[i] + k
return r"""
    function = compiled(body.replace("WIDTH", str(width)), *((np.arange(n).astype(dtype), 0) for n in (0, 5, 150)))
    assert "last field" in function.inspect_ir(function.signatures[0])


@pytest.mark.parametrize("arm", ["n * 3", "n + 7", "n - 7", "3 * n + 1"])
def test_an_arm_overflows_only_if_it_is_taken(arm):
    body = f"t = 0\nfor i in range(len(x)):\n n = int(x[i])\n t ^= {arm} if m[i] else n >> 1\nreturn t"
    function = define("def f(x, m):\n" + "".join(f" {line}\n" for line in body.split("\n")))
    fast = agree(function, (np.arange(40), RNG.random(40) < 0.5))
    lowest, highest = -(2**63), 2**63 - 1
    edges = (
        lowest,
        lowest + 6,
        lowest + 7,
        -(2**63 // 3),
        -(2**63 // 3) - 1,
        highest // 3,
        highest // 3 + 1,
        highest - 7,
    )
    for n in (*edges, highest - 6):
        x = np.r_[np.arange(20), n, np.arange(20)]
        assert fast(x, x != n) == function(x, x != n)
        if all(lowest <= eval(part, {"n": n}) <= highest for part in (arm, arm.removesuffix(" + 1"))):
            assert fast(x, x == n) == function(x, x == n)
        else:
            with pytest.raises(OverflowError):
                fast(x, x == n)


@pytest.mark.parametrize("span", ["i, len(m)", "i + 1", "len(m)"])
def test_a_table_is_mirrored(span):
    body = f"""for i in range(len(m)):
 for j in range({span}):
  for k in range(len(x)): m[i, j] += x[k] * j
  m[j, i] = m[i, j] + 1"""
    compiled(body, (RNG.random(5), RNG.random((40, 40))))


@pytest.mark.parametrize(
    "body", ["m[:, 1] = m[:, 0] * 2", "m[1:, 1] = m[:-1, 1] + 1", "m[::-1, 0] = m[::-1, 2]", "x[2::2] = x[:-2:2]"]
)
def test_columns_of_one_table(body):
    compiled(body, *tables())


@pytest.mark.parametrize("update", ["r[i] = x[i] + m[i]", "r[i] += x[i]", "m[i] = x[i] + 1", "r[i // 2] = x[i]"])
def test_the_last_vector_repeats_only_what_does_no_harm(update):
    function = define(f"def f(x, m):\n r = np.ones_like(x)\n for i in range(len(x)): {update}\n return r")
    fast = agree(function, *(tuple(RNG.integers(0, 99, (2, n), np.uint8)) for n in (0, 31, 32, 33, 63, 200)))
    ours, theirs = np.arange(2 * 77, dtype=np.uint8).reshape(2, 77) % 77
    np.testing.assert_array_equal((fast(ours, ours), ours), (function(theirs, theirs), theirs))


@pytest.mark.parametrize(
    "body",
    [
        "m[:] = x + 1",
        "np.add(x, 1, m)",
        "m += x",
        "m[1:] = x[1:] + x[:-1]",
        "r = m if len(x) else np.empty_like(m)\nr[:] = x + 1",
        "m[:] = np.where(x > 9, x - 1, x + 1)",
        "np.copyto(m[1:], x[:-1])",
        "m.reshape(1, -1)[:] = x.reshape(1, -1) + 1",
        "np.sum(x.reshape(1, -1) + np.uint8(1), axis=0, out=m)",
    ],
)
def test_an_array_passed_twice_is_updated_once(body):
    function = define("def f(x, m):\n" + "".join(f" {line}\n" for line in body.split("\n")))
    ours, theirs = np.arange(2 * 77, dtype=np.uint8).reshape(2, 77) % 77
    njit(function)(ours, ours)
    function(theirs, theirs)
    np.testing.assert_array_equal(ours, theirs)


def test_conversions_of_lanes():
    magnitudes = np.ldexp(RNG.uniform(-1, 1, 400), RNG.integers(0, 63, 400))
    reals = np.r_[RNG.normal(size=64) * 300, 2.0**31 - 0.5, 2.0**31, -(2.0**31), -0.5, magnitudes]
    compiled(
        "return x.astype(np.int64), m.astype(np.float64)",
        (reals, RNG.integers(-(2**63), 2**63, 400) >> (np.arange(400) % 64)),
    )
    body = "for i in range(len(x)): m[i] = min(max(int(x[i]), -100), 2**40) + (int(x[i]) < 7)"
    compiled(body, (reals, np.zeros(len(reals), np.int64)), (np.r_[reals[:30], np.nan], np.zeros(31, np.int64)))
