"""The import hook. It also runs as each child process starts, so at first it imports little, and nothing of Jitney."""

from __future__ import annotations

import importlib.util
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from importlib.metadata import Distribution, DistributionFinder
    from typing import Any

#: For each peer, the package that stands in for it and the release whose interface that offers.
PACKAGES = {"numba": ("jitney", "0.68.0"), "llvmlite": ("jitney.llvm", "0.50.0")}


def is_installed() -> bool:
    # By name, as a child process holds a second copy of this module.
    return any(type(finder).__name__ == JitneyAliasFinder.__name__ for finder in sys.meta_path)


def add_finder() -> None:
    if not is_installed():
        sys.meta_path.insert(0, JitneyAliasFinder())


class JitneyAliasFinder:
    def find_spec(self, name: str, path: Any = None, target: object = None) -> ModuleSpec | None:
        if name.startswith("jitney."):
            return _spec_with_alias(name, path)
        if name.partition(".")[0] not in PACKAGES or not _jitney_is_installed():
            return None
        own_name = _own_name(name)
        if _is_own_module(own_name):
            own = sys.modules[own_name].__spec__ if own_name in sys.modules else importlib.util.find_spec(own_name)
            spec = ModuleSpec(name, self, origin=own and own.origin)  # type: ignore[arg-type]
            spec.submodule_search_locations = own.submodule_search_locations if own else None
            return spec
        if _paths().has_module(own_name):
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        # `importlib.util.find_spec` is a question, and None is its answer.
        if sys._getframe(1).f_back.f_globals["__name__"] == "importlib.util":  # type: ignore[union-attr]
            return None
        raise ModuleNotFoundError(f"No module named {name!r}: Jitney does not provide it", name=name)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, placeholder: ModuleType) -> None:
        """Replace the placeholder in `sys.modules`, which is where the import statement takes its result from."""
        name = placeholder.__name__
        if not _is_own_module(_own_name(name)):
            _alias(name, placeholder)
            return
        module = importlib.import_module(_own_name(name))
        if name == "numba":
            _claim_numba_version(module)
        _alias(name, module)
        # Importing a submodule binds it in its parent, which would undo `from .jitclass import jitclass`.
        prefix = _own_name(name) + "."
        for own_name, submodule in list(sys.modules.items()):
            if own_name.startswith(prefix) and (alias := f"{name}.{own_name.removeprefix(prefix)}") not in sys.modules:
                _alias(alias, submodule)

    def find_distributions(self, context: DistributionFinder.Context) -> Iterator[Distribution]:
        if "path" in vars(context):
            return
        for name, (_, version) in PACKAGES.items():
            if (context.name or name).lower() == name and _jitney_is_installed():
                yield _distribution(name, version)


def _spec_with_alias(own_name: str, path: Any) -> ModuleSpec | None:
    """A module that Jitney imports for itself can then be reached as an attribute, so it needs its alias too."""
    root = "llvmlite" if f"{own_name}.".startswith("jitney.llvm.") else "numba"
    spec = PathFinder.find_spec(own_name, path) if root in sys.modules else None
    if spec is None or type(spec.loader) is not SourceFileLoader:
        return None

    class Loader(SourceFileLoader):
        def exec_module(self, module: ModuleType) -> None:
            super().exec_module(module)
            _alias(root + own_name.removeprefix(PACKAGES[root][0]), sys.modules[own_name])

    spec.loader = Loader(own_name, spec.loader.path)
    return spec


def _jitney_is_installed() -> bool:
    """A child process may belong to another environment, which keeps its own Numba."""
    return "jitney" in sys.modules or importlib.util.find_spec("jitney") is not None


def _own_name(name: str) -> str:
    root, dot, rest = name.partition(".")
    own_name = PACKAGES[root][0] + dot + rest
    return own_name.replace("jitney.types.", "jitney.core.types.")


def _paths() -> Any:
    return importlib.import_module("jitney.compat._paths")


def _is_own_module(own_name: str) -> bool:
    if own_name in sys.modules:
        return True
    parent = own_name.rpartition(".")[0]
    has_parent = not parent or (_is_own_module(parent) and hasattr(importlib.import_module(parent), "__path__"))
    return has_parent and importlib.util.find_spec(own_name) is not None


def _is_module(own_name: str) -> bool:
    return _is_own_module(own_name) or bool(_paths().has_module(own_name))


def _alias(name: str, module: ModuleType) -> None:
    sys.modules[name] = module
    if not isinstance(module, ModuleType):
        return
    lazy = vars(module).get("__getattr__")
    if isinstance(lazy, _ExplainMissing):
        lazy = lazy.lazy
    vars(module)["__getattr__"] = _ExplainMissing(name, module, lazy)


class _ExplainMissing:
    """A module's `__getattr__` that asks the module's own one first."""

    def __init__(self, alias: str, module: ModuleType, lazy: Any) -> None:
        self.alias, self.module, self.lazy = alias, module, lazy

    def __call__(self, name: str) -> Any:
        if self.lazy:
            try:
                return self.lazy(name)
            except AttributeError as error:
                if error.name not in (None, name):
                    raise
        own_name = _own_name(self.module.__name__) if self.module.__name__ == self.alias else self.module.__name__
        submodule = f"{own_name}.{name}"
        if name.isidentifier() and not name.startswith("__"):
            if (found := _paths().find_name(own_name, name)) is not None:
                return found
            # Importing Numba loads most of its modules, so programs reach them as attributes, with no import.
            if "__path__" in vars(self.module) and name[0] != "_" and _is_module(submodule):
                return importlib.import_module(f"{self.alias}.{name}")
        # `from module import name` would replace an AttributeError with a message of its own.
        if _is_importing_from(sys._getframe().f_back) and submodule not in sys.modules:
            message = f"cannot import name {name!r} from {self.alias!r}: Jitney does not provide it"
            raise ImportError(message, name=self.alias)
        message = f"module {self.alias!r} has no attribute {name!r}: Jitney does not provide it"
        raise AttributeError(message, name=name, obj=self.module)


def _is_importing_from(frame: Any) -> bool:
    from opcode import opmap

    return frame is not None and frame.f_code.co_code[frame.f_lasti] == opmap["IMPORT_FROM"]


def _claim_numba_version(module: ModuleType) -> None:
    from collections import namedtuple

    version = PACKAGES["numba"][1]
    parts = tuple(version.split("."))
    numbers = tuple(map(int, parts))
    version_info = namedtuple("version_info", "major minor patch short full string tuple git_revision")
    fields = (*numbers, numbers[:2], numbers, version, parts, None)
    vars(module).update(__version__=version, version_info=version_info._make(fields))


def _distribution(name: str, version: str) -> Distribution:
    from importlib.metadata import Distribution
    from pathlib import Path

    class StandIn(Distribution):
        def read_text(self, filename: str) -> str | None:
            metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nSummary: Provided by Jitney\n"
            return metadata if filename == "METADATA" else None

        def locate_file(self, path: Any) -> Path:
            return Path(__file__).parents[2] / path

    return StandIn()
