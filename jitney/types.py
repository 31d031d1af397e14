"""The types of signatures. This is another name for `jitney.core.types`."""

import sys

from jitney.core import types

sys.modules[__name__] = types
