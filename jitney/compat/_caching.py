"""The classes by which libraries steer Numba's disk cache. Jitney's goes by content, so it calls none of them."""

from typing import Any, ClassVar


class _CacheLocator:
    pass


class CacheImpl:
    _locator_classes: ClassVar[list[Any]] = []


class IndexDataCacheFile:
    pass


class NullCache:
    pass
