import os

# The IR is verified after every pass, and LLVM's before it is optimised.
os.environ.setdefault("JITNEY_VERIFY", "1")
# Everything is compiled afresh, and the user's cache is left alone.
os.environ["JITNEY_CACHE_MEGABYTES"] = "0"
