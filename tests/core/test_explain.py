import re
import subprocess
import sys

import numpy as np
import pytest
from agreement import define

from jitney import njit, prange

A, INDEXES = np.ones(64), np.arange(64)


def remarks(function):
    """By line, each outcome and its details."""
    return {
        line.number: "; ".join(": ".join(each) for each in line.remarks)
        for line in function.explain().sections[0].lines
    }


@pytest.mark.parametrize(
    ("body", "line", "wanted"),
    [
        ("for i in range(len(a)):\n a[i] *= 2", 2, r"^vectorised: \d+ lanes"),
        ("for i in range(len(k)):\n a[i] *= 2", 2, "guarded"),
        ("for i in range(1, len(a)):\n a[i] += a[i - 1]", 2, "not vectorised"),
        ("for x in a:\n s = s * x + 1", 2, "not vectorised: a variable depends on earlier iterations"),
        ("while s < 9:\n s += a[0]", 2, "not vectorised: its number of iterations is not known"),
        ("for i in range(3):\n s += a[i]", 2, "unrolled"),
        ("for i in k:\n a[i] += 1", 3, "checks: for IndexError, in each iteration: it depends on data"),
        ("s = a[5]", 2, "^checks: for IndexError, once$"),
        ("for i in prange(len(a)):\n a[i] *= 2", 2, "^parallel"),
        ("for i in prange(len(a) - 1):\n a[i + 1] = a[i]", 2, "not parallel: "),
        ("b = a * 2\ns = (b + 1).sum()", 2, "^fused[^;]*$"),
        ("b = a * 2\na[0] = 5\ns = b.sum()", 4, "not fused: the operands .* written"),
        ("b = a * 2\na[0] = 5\ns = b.sum()", 2, "allocates: an array, once: its size is known only at run time"),
        ("for i in k:\n s += np.zeros(i + 1)[i]", 3, "allocates: an array, in each iteration"),
        ("b = np.zeros(3)\nb[k[0]] = 1\ns = b[k[1]]", 2, "on the stack"),
        ("print(s)", 2, "calls: the interpreter"),
    ],
)
def test_remarks(body, line, wanted):
    source = "def f(a, k, s):\n" + "".join(f" {each}\n" for each in body.split("\n")) + " return s"
    compiled = njit(parallel="prange" in body)(define(source, prange=prange))
    compiled(A.copy(), INDEXES, 0.0)
    assert re.search(wanted, remarks(compiled)[line])


def test_a_proven_check_is_not_reported():
    compiled = njit(define("def f(a):\n for i in range(len(a)):\n  a[i] = 0"))
    compiled(A.copy())
    assert remarks(compiled)[3] == ""


@njit(inline="never")
def pick(a, i):
    return a[i]


@njit
def größe(a):
    total = pick(a, 1) + len("<script>&")
    return total


def test_text_has_the_source_its_types_and_its_callees():
    assert "not been compiled" in str(njit(lambda: 1).explain())
    text = str(größe.explain("(float64[::1],)"))
    assert text.startswith("# größe(array(float64, 1d, C)) -> float64\n")
    assert 'len("<script>&")  # total: float64\n' in text and "^ calls: pick(), which is not inlined" in text
    assert re.search(r"which calls pick in .*\n.*return a\[i\]\n +\^ checks: for IndexError", text)


def test_html_escapes_the_users_text():
    page = größe.explain("(float64[::1],)")._repr_html_()
    assert "&lt;script&gt;&amp;" in page
    assert set(re.findall(r"<(\w+)", page)) == {"pre", "b", "span"}


def test_lines_and_explaining_leave_the_code_as_it_is():
    source = "def f(a, k):\n n = 0\n while n < len(k):\n  a[k[n]] += 1\n  n += 1\n return (a * 2 + 1).sum()"
    plain, marked = (njit(define(source), debug=debug) for debug in (False, True))
    assert plain(A.copy(), INDEXES) == marked(A.copy(), INDEXES)
    before = plain.inspect_ir()
    plain.explain()
    assert plain.inspect_ir() == before
    assert len({re.sub(r" !\d+", "", *each.inspect_ir().values()) for each in (plain, marked)}) == 1


def command(*arguments):
    return subprocess.run([sys.executable, "-m", "jitney", *arguments], capture_output=True, text=True, check=False)


def test_the_explain_command(tmp_path):
    script = tmp_path / "model.py"
    script.write_text(
        "import jitney\n@jitney.njit\ndef f(x):\n    y = x + 1\n    return y\nif __name__ == '__main__': print(f(1))"
    )
    assert command("explain", f"{script}:f").stdout.startswith("# f(int64) -> int64")
    assert "y: float64" in command("explain", f"{script}:f", "(float64,)", "--html").stdout
    failed = command("explain", f"{script}:g")
    assert failed.returncode == 2 and "not a compiled function" in failed.stderr


def test_the_info_command():
    text = command("info").stdout
    for row in (rf"NumPy +{np.__version__}", r"LLVM +\d+\.", r"CPU +\S+, with vectors of \d+", r"Threads +\d+"):
        assert re.search(row, text)
