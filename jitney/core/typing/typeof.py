from jitney.core.types import typeof
from jitney.core.user_types import typeof_impl

__all__ = ["typeof", "typeof_impl"]
