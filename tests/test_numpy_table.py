"""Every expression in tests/numpy_table against NumPy."""

import os

import pytest
from agreement import agree, observe
from numpy_table import cases, topics

import jitney

SAMPLE = float(os.environ.get("JITNEY_TABLE_SAMPLE", "3").replace("all", "inf"))


@pytest.mark.parametrize(
    "case", [pytest.param(case, id=f"{name}: {case.text}") for name, topic in topics().items() for case in cases(topic)]
)
def test_agrees_with_numpy(case):
    function = case.function()
    compiled = jitney.njit(function)
    has_returned = False
    for combination in case.combinations(SAMPLE):
        for args in case.calls(combination):
            error = observe(function, args)[2]
            has_returned |= error is None
            try:
                agree(compiled, args, ulps=case.row.ulps)
            except jitney.TypingError:
                if not isinstance(error, TypeError):
                    raise
                break
    assert has_returned, f"NumPy refuses every input of the row: {error!r}"
