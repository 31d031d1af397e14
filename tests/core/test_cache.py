import contextlib
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

SCRIPT = """
import sys, jitney
STEP = int(sys.argv[1])
add = jitney.njit(lambda x: x + STEP)
f = jitney.njit(lambda x: 2 * add(x), cache=len(sys.argv) < 3)
print(f(1), sum(f.stats.cache_hits.values()))
"""


@pytest.fixture
def run(tmp_path):
    settings = os.environ | {"JITNEY_CACHE_DIR": str(tmp_path / "größe"), "JITNEY_CACHE_MEGABYTES": "1"}
    return lambda *args: subprocess.check_output([sys.executable, *args], env=settings, text=True).strip()


def test_hits_only_for_the_same_meaning(run):
    assert [run("-c", SCRIPT, *args) for args in (["1"], ["1"], ["5"], ["1", "uncached"])] == [
        "4 0",
        "4 1",
        "12 0",
        "4 0",
    ]
    assert "removed 2 entries" in run("-m", "jitney", "cache", "--clear")
    assert run("-c", SCRIPT, "1") == "4 0"


def test_a_damaged_entry_is_replaced(run, tmp_path):
    run("-c", SCRIPT, "1")
    (entry,) = (tmp_path / "größe").iterdir()
    assert entry.stat().st_mode & 0o077 == 0
    content = entry.read_bytes()
    for damaged in (b"", content[:-9], content[:-1] + b"?"):
        entry.write_bytes(damaged)
        assert [run("-c", SCRIPT, "1") for _ in range(2)] == ["4 0", "4 1"]


def test_a_folder_that_cannot_be_made_costs_only_time(run, tmp_path):
    (tmp_path / "größe").touch()
    assert run("-c", SCRIPT, "1") == "4 0"


def test_edits_that_leave_the_file_times_alone_are_noticed(run, tmp_path):
    callee = tmp_path / "callee.py"
    source = (
        f"import sys, jitney; sys.path[0] = {str(tmp_path)!r}; import callee; print(jitney.njit(lambda: callee.g())())"
    )
    for step, inline in [(1, "never"), (2, "never"), (3, "always"), (4, "always")]:
        callee.write_text(f"import jitney\ng = jitney.njit(lambda: {step}, inline={inline!r})")
        os.utime(callee, (0, 0))
        assert run("-B", "-c", source) == str(step)


FROZEN = """
import sys, jitney, numpy as np
def make(step, table, text, nan):
    def f(x, out):
        out[0] = nan
        if x < 0:
            raise ValueError(text)
        return x + step, table[x], text + str(x)
    return jitney.njit(f)
for k in map(int, sys.argv[1:]):
    out = np.zeros(1)
    f = make(k, np.arange(3) * k, "t" * k, float(np.uint64(0x7FF8 << 48 | k).view(float)))
    assert f(1, out) == (1 + k, k, "t" * k + "1") and out.view("u8")[0] & 0xFF == k
    try:
        f(-1, out)
    except ValueError as error:
        print(error, sum(f.stats.cache_hits.values()))
"""


def test_closures_keep_their_own_values(run):
    assert run("-c", FROZEN, "1", "2").split() == ["t", "0", "tt", "0"]
    assert run("-c", FROZEN, "3", "2", "1").split() == ["ttt", "0", "tt", "1", "t", "1"]


def test_nans_with_different_bits_are_different_code(run):
    source = """
import jitney, numpy as np
for k in (1, 2):
    nan, out = float(np.uint64(0x7FF8 << 48 | k).view(float)), np.zeros(1)
    jitney.njit(lambda out: out.fill(nan))(out)
    print(out.view("u1")[0])"""
    assert run("-c", source).split() == ["1", "2"]


def test_writers_at_the_same_time(run):
    with ThreadPoolExecutor(4) as pool:
        assert {line[:1] for line in pool.map(lambda _: run("-c", SCRIPT, "1"), range(4))} == {"4"}
    assert run("-c", SCRIPT, "1") == "4 1"


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_write_that_is_cut_short(run, is_killed):
    """The kernel stops it part of the way, as on a full disk, or ends the process there."""
    cut = "import resource, signal, jitney, numpy; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
    cut += "resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); signal.signal(signal.SIGXFSZ, signal.SIG_DFL)" * is_killed
    with pytest.raises(subprocess.CalledProcessError, match="SIGXFSZ") if is_killed else contextlib.nullcontext():
        assert run("-B", "-c", cut + SCRIPT, "1") == "4 0"
    assert [run("-c", SCRIPT, "1") for _ in range(2)] == ["4 0", "4 1"]


def test_a_read_only_folder_is_still_read(run, tmp_path):
    run("-c", SCRIPT, "1")
    assert (tmp_path / "größe").stat().st_mode & 0o077 == 0
    (tmp_path / "größe").chmod(0o500)
    assert [run("-c", SCRIPT, step) for step in "12"] == ["4 1", "6 0"]


def test_the_size_is_bounded(run, tmp_path):
    (folder := tmp_path / "größe").mkdir()
    for name in ("old.jitney", "notes.txt"):
        (folder / name).write_bytes(bytes(2 << 20))
    # The function is large enough that writing it is certain to trim the cache.
    run("-c", "import jitney; exec('def f(x):\\n' + ' x = x // (x + 7)\\n' * 900 + ' return x'); jitney.njit(f)(1)")
    assert not (folder / "old.jitney").exists() and (folder / "notes.txt").exists()
    assert len(list(folder.glob("*.jitney"))) == 1
