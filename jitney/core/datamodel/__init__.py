"""How extensions see values: as one LLVM value each, where the compiler has a row of scalar leaves."""

from jitney.core.datamodel import models
from jitney.core.datamodel.manager import DataModelManager, default_manager, register_default

__all__ = ["DataModelManager", "default_manager", "models", "register_default"]
