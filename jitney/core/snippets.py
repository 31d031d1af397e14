"""Runs an extension's code generator, and wraps what it builds for the compiler to splice into the caller."""

import base64
import functools
import re
from collections.abc import Callable, Sequence
from typing import Any

from jitney._core import extensions
from jitney.core import cgutils, config, types
from jitney.core.context import Context
from jitney.core.datamodel.models import leaf_types
from jitney.core.errors import TypingError
from jitney.llvm import binding, ir

_ENTRY = "jitney.snippet"
#: Inline assembly and intrinsics: valid IR for which LLVM may still have no machine code on this processor.
_NEEDS_TRIAL = re.compile(r'\basm\b|@"?llvm\.')


class Snippet:
    """src/frontend/extensions reads its attributes.

    `generate(context, builder, args)` gets a value for each parameter, and gives the result.
    """

    def __init__(
        self, name: str, result: types.Type, parameters: Sequence[types.Type], generate: Callable[..., Any]
    ) -> None:
        self.result, self.parameters = result, types.Tuple(parameters)
        leaves = [cgutils.voidptr_t, cgutils.voidptr_t, *leaf_types(self.parameters)]
        function = ir.Function(ir.Module(), ir.FunctionType(cgutils.bool_t, leaves), _ENTRY)
        entry, body = function.append_basic_block("entry"), function.append_basic_block("body")
        ir.IRBuilder(entry).branch(body)
        builder = ir.IRBuilder(body)
        objects, slots, *given = function.args
        context = Context(objects)

        remaining = iter(given)
        args = tuple(context.data_model_manager[each].join(builder, remaining) for each in parameters)
        value = generate(context, builder, args)
        if not builder.block.is_terminated:
            if leaf_types(result):
                expected, made = context.get_value_type(result), getattr(value, "type", value)
                if made != expected:
                    raise TypingError(f"{name} must make {expected} for its result of type {result}, not {made}")
                context.store_leaves(builder, result, value, slots)
            builder.ret(cgutils.true_bit)

        text = str(function.module)
        _check(name, text)
        self.objects, self.may_raise = context.objects, context.may_raise
        self.snippet_symbol = "snippet:" + base64.b64encode(text.encode()).decode()


def _is_defined(declaration: Any) -> bool:
    if declaration.name.startswith("llvm."):
        # LLVM gives attributes to the intrinsics that it knows.
        return bool(list(declaration.attributes))
    return extensions.is_native(declaration.name) or binding.address_of_symbol(declaration.name) is not None


@functools.lru_cache
def _check(name: str, text: str) -> None:
    try:
        module = binding.parse_assembly(text)
        module.verify()
        for each in (*module.functions, *module.global_variables):
            if each.is_declaration and not _is_defined(each):
                raise RuntimeError(f"nothing defines the symbol {each.name!r}")
        if _NEEDS_TRIAL.search(text):
            _machine().emit_object(module)
    except RuntimeError as error:
        raise TypingError(f"{name} made invalid LLVM IR: {str(error).strip()}") from None


@functools.cache
def _machine() -> Any:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    binding.initialize_native_asmparser()
    features = config.CPU_FEATURES or ("" if config.CPU_NAME else binding.get_host_cpu_features().flatten())
    cpu = config.CPU_NAME or binding.get_host_cpu_name()
    return binding.Target.from_default_triple().create_target_machine(cpu=cpu, features=features)
