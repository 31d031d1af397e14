"""Where libraries look for names in Numba, and where Jitney has them. Its own modules come first."""

from importlib import import_module
from typing import Any

#: For each of Numba's modules, the modules here that supply it, and the names. `new=old` renames, and `*` is all.
#: A module that supplies nothing is one whose import is all that libraries want of it.
PATHS: dict[str, dict[str, str]] = {
    "core.base": {"core.context": "BaseContext=Context"},
    "core.caching": {"compat._caching": "*"},
    "core.cpu": {"core.context": "CPUContext=Context"},
    "core.datamodel.registry": {"core.datamodel": "default_manager register_default"},
    "core.ir": {},
    "core.ir_utils": {},
    "core.registry": {"compat._internals": "cpu_target"},
    "core.rewrites": {"compat._internals": "Rewrite register_rewrite"},
    **{
        f"core.types.{part}": {"core.types": "*"}
        for part in "abstract common functions iterators misc npytypes".split()
    },
    "core.types.containers": {"core.types": "*"},
    "core.typing.context": {"core.typing": "Context BaseContext=Context"},
    "core.typing.ctypes_utils": {"core.foreign": "from_ctypes to_ctypes", "compat._internals": "make_function_type"},
    "core.typing.npydecl": {"compat._internals": "parse_dtype"},
    "cpython.charseq": {"compat._strings": "bytes_type"},
    "cpython.unicode": {"compat._strings": "*"},
    "cpython.unsafe.numbers": {"compat._internals": "leading_zeros trailing_zeros"},
    "cpython.unsafe.tuple": {"compat._internals": "tuple_setitem"},
    "experimental.jitclass._box": {"experimental._jitclass": "Box=_JitClass"},
    "experimental.jitclass.base": {"experimental._jitclass": "JitClassType"},
    "misc.special": {"core.special": "*", "core.types": "typeof"},
    "np.arraymath": {"compat._internals": "_get_inner_prod"},
    "np.arrayobj": {
        "core.cgutils": "make_array=create_struct_proxy populate_array",
        "compat._internals": "_empty_nd_impl load_item store_item",
    },
    "np.random.generator_core": {"compat._random": "next_double next_uint32 next_uint64"},
    "np.ufunc": {
        "core.ufuncs": "guvectorize vectorize",
        "compat._ufuncs": "GUVectorize Vectorize",
        "core.threads": "get_num_threads set_num_threads",
    },
    "np.ufunc.array_exprs": {},
    "np.ufunc.decorators": {"core.ufuncs": "guvectorize vectorize"},
    "np.ufunc.dufunc": {"compat._ufuncs": "DUFunc"},
    "np.ufunc.gufunc": {"core.ufuncs": "GUFunc"},
    "np.ufunc.parallel": {"core.threads": "*"},
    "np.ufunc.tbbpool": {},
    "np.ufunc_db": {"compat._internals": "get_ufunc_info get_ufuncs"},
}


def has_module(own_name: str) -> bool:
    path = own_name.removeprefix("jitney.")
    return any(each == path or each.startswith(path + ".") for each in PATHS)


def find_name(own_name: str, name: str) -> Any:
    """None if the module has no such name."""
    for source, names in PATHS.get(own_name.removeprefix("jitney."), {}).items():
        renamed = {each.partition("=")[0]: each.rpartition("=")[2] for each in names.split()}
        if name in renamed:
            return getattr(import_module(f"jitney.{source}"), renamed[name])
        if names == "*" and (found := vars(import_module(f"jitney.{source}")).get(name)) is not None:
            return found
    return None
