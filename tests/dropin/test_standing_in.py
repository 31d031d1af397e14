import subprocess
import sys
from pathlib import Path

import pytest

from jitney import TypingError, njit


def test_the_cases_that_stand_in_for_numba():
    cases = Path(__file__).with_name("standing_in.py")
    command = [sys.executable, "-m", "jitney", "run", "-m", "pytest", "--quiet", "-p", "no:cacheprovider", cases]
    done = subprocess.run(command, text=True, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_range_refuses_floats_otherwise():
    with pytest.raises(TypingError, match="must be an integer, not float64"):
        njit(lambda: len(range(2.0)))()
