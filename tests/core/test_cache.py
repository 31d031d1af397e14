import os
import subprocess
import sys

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
