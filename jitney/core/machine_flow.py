"""What `inspect_cfg` gives."""

from typing import Any

from jitney.llvm import binding


class MachineFlow:
    """The control-flow graph of a compiled function. `dot` has it in the DOT language."""

    def __init__(self, llvm_ir: str) -> None:
        module = binding.parse_assembly(llvm_ir, binding.create_context())
        self.dot = binding.get_function_cfg(next(each for each in module.functions if not each.is_declaration))

    def __repr__(self) -> str:
        return self.dot

    def display(self, filename: str | None = None, format: str = "pdf", view: bool = False) -> Any:
        """Draw it with the graphviz package. Gives the path of the picture, or without a file its SVG."""
        source = binding.view_dot_graph(self.dot)
        if filename is None and not view:
            return source.pipe(format="svg")
        return source.render(filename, format=format, view=view)

    def _repr_svg_(self) -> str:
        return str(self.display().decode())
