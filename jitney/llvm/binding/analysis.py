"""Drawing of control-flow graphs."""

from typing import Any

from jitney._core import llvm_binding as native
from jitney.llvm.ir import values as ir_values

from .context import create_context
from .module import parse_assembly

__all__ = ["get_function_cfg", "view_dot_graph"]


def get_function_cfg(func: Any, show_inst: bool = True) -> str:
    """The control-flow graph of a `ValueRef` or an `ir.Function`, in the DOT language."""
    if isinstance(func, ir_values.Function):
        func = parse_assembly(str(func.module), create_context()).get_function(func.name)
    return native.draw_cfg(func, bool(show_inst))


def view_dot_graph(graph: str, filename: str | None = None, view: bool = False) -> Any:
    """Give a `graphviz.Source`, which a notebook shows as a picture; with `view`, open it and give the file's path."""
    import graphviz

    source = graphviz.Source(graph)
    return source.render(filename, view=True) if view else source
