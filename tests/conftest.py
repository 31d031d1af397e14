import os

# The IR is verified after every pass, and LLVM's before it is optimised.
os.environ.setdefault("JITNEY_VERIFY", "1")
