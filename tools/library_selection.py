"""The pytest plugin of library_suites.py. It takes a sample of the tests, and keeps them all off the network."""

import sys
import zlib
from typing import Any

import pytest

_NETWORK_EVENTS = {"socket.bind", "socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"}


def _refuse_network(event: str, _: Any) -> None:
    if event in _NETWORK_EVENTS:
        raise PermissionError("these suites run without the network")


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--one-in", type=int, default=1)


def pytest_configure() -> None:
    sys.addaudithook(_refuse_network)


def pytest_collection_modifyitems(config: pytest.Config, items: list[Any]) -> None:
    def is_wanted(item: Any) -> bool:
        is_in_sample = zlib.crc32(item.nodeid.encode()) % config.getoption("--one-in") == 0
        return is_in_sample and "dask_cluster" not in item.fixturenames

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = filter(is_wanted, items)
