"""Run the test suites of libraries that are written for Numba, unmodified, on Jitney.

`make test-libraries` installs the libraries and runs this. Tests that need a connection or a GPU are left out.
"""

import argparse
import os
import subprocess
import sys
import tarfile
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

TOOLS = Path(__file__).resolve().parent


class Suite(NamedTuple):
    #: Patterns, from the root of the source distribution, or else from the folder that holds the installed package.
    tests: str
    is_in_source: bool = False
    options: tuple[str, ...] = ()


SUITES = {
    "quantecon": Suite("quantecon"),
    "sparse": Suite("sparse/numba_backend/tests"),
    "pynndescent": Suite("pynndescent/tests", is_in_source=True, options=("-k", "not distributed")),
    "stumpy": Suite("tests", is_in_source=True, options=("--ignore-glob=*test_gpu_*", "--ignore-glob=*test_ray.py")),
    "resampy": Suite("tests", is_in_source=True),
    "awkward": Suite("tests/test_*numba*.py", is_in_source=True),
    "datashader": Suite("datashader/tests/test_pandas.py datashader/tests/test_transfer_functions.py"),
    "galois": Suite("tests", is_in_source=True),
    "numbagg": Suite("numbagg/test", options=("--ignore-glob=*benchmark*", "--ignore-glob=*test_stub_*")),
    "numpy_groupies": Suite("numpy_groupies/tests", is_in_source=True, options=("--ignore-glob=*test_cache.py",)),
    "pandas": Suite("pandas/tests/**/test_numba.py"),
}


def source_of(name: str, folder: Path) -> Path:
    """The unpacked source distribution of the installed version."""
    root = folder / f"{name}-{version(name)}"
    if not root.exists():
        download = ["download", "--quiet", "--no-deps", "--no-binary", name, "--dest", str(folder)]
        subprocess.run([sys.executable, "-m", "pip", *download, f"{name}=={version(name)}"], check=True)
        with tarfile.open(f"{root}.tar.gz") as archive:
            archive.extractall(folder, filter="data")
    return root


def run(name: str, options: argparse.Namespace, for_pytest: list[str]) -> bool:
    suite, spec = SUITES[name], find_spec(name)
    if not (spec and spec.origin):
        raise SystemExit(f"{name} is not installed; `make test-libraries` installs it")
    root = source_of(name, options.sources.resolve()) if suite.is_in_source else Path(spec.origin).parents[1]
    tests = sorted(str(path) for pattern in suite.tests.split() for path in root.glob(pattern))
    launcher = [] if options.numba else ["-m", "jitney", "run"]
    # The libraries' own settings ask for plugins, such as coverage, that have nothing to do with the outcome.
    settings = ["-c", os.devnull, "--rootdir", str(root), "-p", "no:cacheprovider", "-p", "library_selection"]
    command = [
        sys.executable,
        *launcher,
        "-m",
        "pytest",
        "--quiet",
        "--disable-warnings",
        "--tb=short",
        "--continue-on-collection-errors",
        *settings,
    ]
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(TOOLS)]))
    print(f"{name} {version(name)}", flush=True)
    arguments = [*command, f"--one-in={options.one_in}", *suite.options, *for_pytest, *tests]
    return subprocess.run(arguments, cwd=root, env=os.environ | {"PYTHONPATH": path}).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to pytest, as --name=value.")
    parser.add_argument("names", nargs="*", metavar="library", help=f"by default all: {', '.join(SUITES)}")
    parser.add_argument("--one-in", type=int, default=1, metavar="N", help="run a fixed sample of the tests")
    parser.add_argument("--numba", action="store_true", help="run them on Numba, to compare")
    parser.add_argument("--sources", type=Path, default=TOOLS.parent / "build/libraries", help="where to unpack tests")
    options, for_pytest = parser.parse_known_args()
    if unknown := set(options.names) - set(SUITES):
        parser.error(f"no suite for {', '.join(sorted(unknown))}")
    failed = [name for name in options.names or SUITES if not run(name, options, for_pytest)]
    print(f"failed: {', '.join(failed)}" if failed else "all passed")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
