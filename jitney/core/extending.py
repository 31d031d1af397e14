"""Another name for `jitney.extending`."""

import sys

from jitney import extending

sys.modules[__name__] = extending
