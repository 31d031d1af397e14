"""The scopes that keep names unique."""

from jitney._core.llvm_ir import DuplicatedNameError, NameScope, _Object
