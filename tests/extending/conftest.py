from contextlib import contextmanager

import pytest
from agreement import live_objects


@pytest.fixture
def no_leaks():
    @contextmanager
    def watch():
        before = live_objects()
        yield
        assert live_objects() == before

    return watch
