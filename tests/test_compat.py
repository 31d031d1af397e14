"""`jitney.compat.install()` and `python -m jitney run`. Each case has a process of its own, as the hook is for life."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import jitney

INSTALL = "import jitney.compat; jitney.compat.install()\n"
REPORT = "import sys, numba; print(numba.__name__, __name__, *sys.argv[1:])"


@pytest.fixture
def python(tmp_path):
    """Run Python in `tmp_path`, with `tmp_path/site` on its path; give what it prints."""
    (tmp_path / "site").mkdir()
    path = os.pathsep.join([str(tmp_path / "site"), str(Path(jitney.__file__).parent.parent)])

    def run(*arguments, status=0):
        command = [sys.executable, *map(textwrap.dedent, arguments)]
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": path}, text=True, capture_output=True
        )
        assert done.returncode == status, done.stderr
        return (done.stderr if status else done.stdout).strip()

    return run


def installed(source):
    return INSTALL + textwrap.dedent(source)


def test_aliases_are_the_same_modules(python):
    source = """
        import numba.core.controlflow, llvmlite
        from numba.core.controlflow import CFGraph
        import jitney.core.controlflow, jitney.llvm
        jitney.compat.install()
        print(numba is jitney, llvmlite is jitney.llvm, CFGraph is jitney.core.controlflow.CFGraph)
        print(numba.core.controlflow.__spec__.name)
    """
    assert python("-c", installed(source)) == "True True True\njitney.core.controlflow"


def test_a_name_that_hides_its_submodule_survives(python):
    source = """
        import jitney.core.controlflow
        jitney.core.controlflow = "a function of that name"
        import numba.core.controlflow
        print(numba.core.controlflow)
    """
    assert python("-c", installed(source)) == "a function of that name"


def test_versions(python):
    source = """
        from importlib import metadata
        import numba, llvmlite
        print(numba.__version__, metadata.version("Numba"), numba.version_info.short)
        print(llvmlite.__version__, metadata.version("llvmlite"), list(metadata.entry_points(group="none")))
    """
    assert python("-c", installed(source)) == "0.68.0 0.68.0 (0, 68)\n0.50.0 0.50.0 []"


def test_missing_names_say_so(python):
    source = """
        import importlib.util, numba
        print(importlib.util.find_spec("numba.absent"), hasattr(numba, "absent"))
        for statement in ("import numba.absent", "from llvmlite import absent", "numba.absent"):
            try:
                exec(statement)
            except (ImportError, AttributeError) as error:
                print(type(error).__name__, error)
    """
    assert python("-c", installed(source)).splitlines() == [
        "None False",
        "ModuleNotFoundError No module named 'numba.absent': Jitney does not provide it",
        "ImportError cannot import name 'absent' from 'llvmlite': Jitney does not provide it",
        "AttributeError module 'numba' has no attribute 'absent': Jitney does not provide it",
    ]


@pytest.mark.parametrize("peer", ["numba", "llvmlite"])
def test_refuses_once_the_real_one_is_imported(python, tmp_path, peer):
    (tmp_path / f"site/{peer}.py").touch()
    assert f"the real {peer} is already imported" in python("-c", f"import {peer}\n{INSTALL}", status=1)


def test_children_inherit_it_and_keep_their_sitecustomize(python, tmp_path):
    (tmp_path / "site/sitecustomize.py").write_text("MARK = 'kept'")
    child = "import sys, sitecustomize; print('jitney' in sys.modules, sitecustomize.MARK);" + REPORT
    source = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}], check=True)"
    assert python("-c", installed(source)) == "False kept\njitney __main__"


def test_run_a_script_that_spawns(python, tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/neighbour.py").touch()
    script = """
        import multiprocessing, sys, numba, neighbour
        def provider():
            return numba.__name__
        if __name__ == "__main__":
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                print(pool.apply(provider), *sys.argv[1:])
    """
    (tmp_path / "app/main.py").write_text(textwrap.dedent(script))
    assert python("-m", "jitney", "run", "app/main.py", "-m", "--", "--help") == "jitney -m -- --help"


def test_run_a_module(python, tmp_path):
    (tmp_path / "tool.py").write_text(REPORT)
    assert python("-m", "jitney", "run", "-m", "tool", "-x") == "jitney __main__ -x"


def test_run_passes_on_the_exit_status(python, tmp_path):
    (tmp_path / "fail.py").write_text("raise SystemExit(7)")
    assert python("-m", "jitney", "run", "fail.py", status=7) == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "name a script"),
        (("absent.py",), "no such file: absent.py"),
        (("-m", "absent"), "no module named 'absent'"),
    ],
)
def test_run_names_the_mistake(python, arguments, message):
    assert message in python("-m", "jitney", "run", *arguments, status=2)
