"""How LLVM was built into this package."""

from typing import Any

from jitney import _core
from jitney._core import llvm_binding as native

__all__ = [
    "build_libstdcxx_linkage_type",
    "build_llvm_linkage_type",
    "get_sysinfo",
    "has_svml",
    "llvm_assertions_state",
    "package_format",
]

has_svml = False
build_llvm_linkage_type = "static"
build_libstdcxx_linkage_type = "dynamic"
package_format = "unspecified"
llvm_assertions_state = "on" if native.llvm_has_assertions() else "off"


def get_sysinfo() -> dict[str, Any]:
    """The facts of this module, under llvmlite's keys. The linked libraries are not probed."""
    return {
        "ffi_lib_location": _core.__file__,
        "package_format": package_format,
        "llvm_linkage_type": build_llvm_linkage_type,
        "libstdcxx_linkage_type": build_libstdcxx_linkage_type,
        "llvm_assertions_state": llvm_assertions_state,
        "lief_probe_status": False,
        "linked_libraries": None,
        "canonicalised_linked_libraries": None,
    }
