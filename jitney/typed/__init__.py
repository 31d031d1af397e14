"""Containers that compiled code and Python share without copying. Using them from Python compiles nothing."""

from jitney import _core
from jitney.typed.typeddict import Dict
from jitney.typed.typedlist import List
from jitney.typed.typedset import Set

__all__ = ["Dict", "List", "Set"]

for _callable in (List, List.empty_list, Dict, Dict.empty, Set, Set.empty):
    _core.containers.name_builtin(_callable, f"typed.{_callable.__qualname__}")
