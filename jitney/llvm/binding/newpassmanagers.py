"""Optimisation pipelines. A pass manager is a list of passes in LLVM's textual form, built afresh for each run."""

from __future__ import annotations

import enum
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from jitney._core import llvm_binding as native

from .ffi import ObjectRef, observed
from .module import ModuleRef
from .targets import TargetMachine
from .value import ValueRef

__all__ = [
    "FunctionPassManager",
    "ModulePassManager",
    "NewPassManager",
    "PassBuilder",
    "PipelineTuningOptions",
    "PruneStats",
    "RefPruneSubpasses",
    "TimePassesHandler",
    "create_new_function_pass_manager",
    "create_new_module_pass_manager",
    "create_pass_builder",
    "create_pipeline_tuning_options",
    "dump_refprune_stats",
    "report_and_reset_timings",
    "set_time_passes",
]


class RefPruneSubpasses(enum.IntFlag):
    PER_BB = 1
    DIAMOND = 2
    FANOUT = 4
    FANOUT_RAISE = 8
    ALL = PER_BB | DIAMOND | FANOUT | FANOUT_RAISE


class PruneStats(NamedTuple):
    """How many calls each kind of reference pruning has removed."""

    basicblock: int
    diamond: int
    fanout: int
    fanout_raise: int

    def __add__(self, other: Any) -> PruneStats:
        return PruneStats._make(mine + theirs for mine, theirs in zip(self, other, strict=True))

    def __sub__(self, other: Any) -> PruneStats:
        return PruneStats._make(mine - theirs for mine, theirs in zip(self, other, strict=True))


def dump_refprune_stats(printout: bool = False) -> PruneStats:
    """The totals for this process; with `printout`, also written to standard error."""
    stats = PruneStats._make(native.pruned_calls())
    if printout:
        print(stats, file=sys.stderr)
    return stats


def set_time_passes(enable: bool) -> None:
    """Time every pass in the process, those of the back ends included."""
    native.set_time_passes(bool(enable))


def report_and_reset_timings() -> str:
    return native.report_and_reset_timings()


def _function_pass(text: str) -> Callable[[NewPassManager], None]:
    def add(self: NewPassManager) -> None:
        self._add_function_pass(text)

    add.__doc__ = f"Add LLVM's `{text}` pass."
    return add


def _module_pass(text: str) -> Callable[[ModulePassManager], None]:
    def add(self: ModulePassManager) -> None:
        self.add_pipeline(text)

    add.__doc__ = f"Add LLVM's `{text}` pass."
    return add


class NewPassManager(ObjectRef):
    """The passes that both kinds of manager take."""

    @observed()
    def __init__(self) -> None:
        super().__init__([])
        #: The options of the pass builder that made this manager, which win over those of the one that runs it.
        self._tuning: Any = None

    def add_pipeline(self, text: str) -> None:
        """Add passes written as for `opt -passes=`. A mistake in them raises RuntimeError from `run`."""
        self._resource.append(text)

    def _add_function_pass(self, text: str) -> None:
        self.add_pipeline(text)

    @observed()
    def _run(self, run: Callable[..., None], code: Any, pb: PassBuilder) -> None:
        machine, tuning = pb._resource
        timer = None if pb._timer is None or pb._timer.closed else pb._timer._resource
        run(",".join(self._resource), self._tuning or tuning, machine, timer, code)

    def add_jump_threading_pass(self, threshold: int = -1) -> None:
        """Add LLVM's `jump-threading` pass, which copies blocks of up to `threshold` instructions."""
        self._add_function_pass(f"jump-threading<{threshold:d}>")

    def add_refprune_pass(self, subpasses_flags: int = RefPruneSubpasses.ALL, subgraph_limit: int = 1000) -> None:
        """Remove calls of `NRT_incref` and `NRT_decref` that cancel, searching up to `subgraph_limit` blocks."""
        self._add_function_pass(f"refprune<{int(subpasses_flags)};{subgraph_limit:d}>")

    add_aa_eval_pass = _function_pass("aa-eval")
    add_aggressive_dce_pass = _function_pass("adce")
    add_aggressive_instcombine_pass = _function_pass("aggressive-instcombine")
    add_break_critical_edges_pass = _function_pass("break-crit-edges")
    add_cfg_only_printer_pass = _function_pass("dot-cfg-only")
    add_cfg_printer_pass = _function_pass("dot-cfg")
    add_dead_code_elimination_pass = _function_pass("dce")
    add_dead_store_elimination_pass = _function_pass("dse")
    add_dom_only_printer_pass = _function_pass("dot-dom-only")
    add_dom_only_viewer_pass = _function_pass("view-dom-only")
    add_dom_printer_pass = _function_pass("dot-dom")
    add_dom_viewer_pass = _function_pass("view-dom")
    add_instruction_combine_pass = _function_pass("instcombine<no-verify-fixpoint>")
    add_instruction_namer_pass = _function_pass("instnamer")
    add_lcssa_pass = _function_pass("lcssa")
    add_loop_deletion_pass = _function_pass("loop(loop-deletion)")
    add_loop_rotate_pass = _function_pass("loop(loop-rotate)")
    add_loop_simplify_pass = _function_pass("loop-simplify")
    add_loop_strength_reduce_pass = _function_pass("loop(loop-reduce)")
    add_loop_unroll_and_jam_pass = _function_pass("loop(loop-unroll-and-jam)")
    add_loop_unroll_pass = _function_pass("loop-unroll")
    add_lower_atomic_pass = _function_pass("lower-atomic")
    add_lower_invoke_pass = _function_pass("lower-invoke")
    add_lower_switch_pass = _function_pass("lower-switch")
    add_mem_copy_opt_pass = _function_pass("memcpyopt")
    add_new_gvn_pass = _function_pass("newgvn")
    add_post_dom_only_printer_pass = _function_pass("dot-post-dom-only")
    add_post_dom_only_viewer_pass = _function_pass("view-post-dom-only")
    add_post_dom_printer_pass = _function_pass("dot-post-dom")
    add_post_dom_viewer_pass = _function_pass("view-post-dom")
    add_reassociate_pass = _function_pass("reassociate")
    add_register_to_memory_pass = _function_pass("reg2mem")
    add_sccp_pass = _function_pass("sccp")
    add_simplify_cfg_pass = _function_pass("simplifycfg")
    add_sinking_pass = _function_pass("sink")
    add_sroa_pass = _function_pass("sroa<preserve-cfg>")
    add_tail_call_elimination_pass = _function_pass("tailcallelim")
    add_unify_function_exit_nodes_pass = _function_pass("mergereturn")


class FunctionPassManager(NewPassManager):
    def run(self, IR: ValueRef, pb: PassBuilder) -> None:
        """Optimise one function. Raises RuntimeError if its module is malformed."""
        self._run(native.run_on_function, IR, pb)


class ModulePassManager(NewPassManager):
    def run(self, IR: ModuleRef, pb: PassBuilder) -> None:
        """Optimise a module. Raises RuntimeError if it is malformed."""
        self._run(native.run_on_module, IR._resource, pb)

    def _add_function_pass(self, text: str) -> None:
        self.add_pipeline(f"function({text})")

    add_verifier = _module_pass("verify")
    add_always_inliner_pass = _module_pass("always-inline")
    add_argument_promotion_pass = _module_pass("cgscc(argpromotion)")
    add_constant_merge_pass = _module_pass("constmerge")
    add_dead_arg_elimination_pass = _module_pass("deadargelim")
    add_dot_call_graph_printer_pass = _module_pass("dot-callgraph")
    add_global_dead_code_eliminate_pass = _module_pass("globaldce")
    add_global_opt_pass = _module_pass("globalopt")
    add_internalize_pass = _module_pass("internalize")
    add_ipsccp_pass = _module_pass("ipsccp")
    add_loop_extract_pass = _module_pass("loop-extract")
    add_merge_functions_pass = _module_pass("mergefunc")
    add_module_debug_info_pass = _module_pass("print<module-debuginfo>")
    add_partial_inliner_pass = _module_pass("partial-inliner")
    add_post_order_function_attributes_pass = _module_pass("cgscc(function-attrs)")
    add_rpo_function_attrs_pass = _module_pass("rpo-function-attrs")
    add_strip_dead_debug_info_pass = _module_pass("strip-dead-debug-info")
    add_strip_dead_prototype_pass = _module_pass("strip-dead-prototypes")
    add_strip_debug_declare_pass = _module_pass("strip-debug-declare")
    add_strip_non_debug_symbols_pass = _module_pass("strip-nondebug")
    add_strip_symbols_pass = _module_pass("strip")


def _tuning_option(name: str, convert: Callable[[Any], Any]) -> Any:
    return property(
        lambda self: getattr(self._resource, name), lambda self, value: setattr(self._resource, name, convert(value))
    )


class PipelineTuningOptions(ObjectRef):
    """The settings of the default pipelines."""

    loop_interleaving = _tuning_option("loop_interleaving", bool)
    loop_vectorization = _tuning_option("loop_vectorization", bool)
    slp_vectorization = _tuning_option("slp_vectorization", bool)
    loop_unrolling = _tuning_option("loop_unrolling", bool)
    inlining_threshold = _tuning_option("inlining_threshold", int)

    def __init__(self, speed_level: int = 2) -> None:
        super().__init__(native.Tuning())
        self.speed_level = speed_level

    @property
    def speed_level(self) -> int:
        return self._speed_level

    @speed_level.setter
    def speed_level(self, level: int) -> None:
        if level not in range(4):
            raise ValueError(f"the speed level must be from 0 to 3; got {level!r}")
        self._speed_level = int(level)


class TimePassesHandler(ObjectRef):
    """Adds up the time of each pass that a `PassBuilder` runs."""

    def __init__(self) -> None:
        super().__init__(native.PassTimer())


class PassBuilder(ObjectRef):
    """Makes the default pipelines, and gives a run its target. Later changes to `pto` do not reach it."""

    def __init__(self, tm: TargetMachine, pto: PipelineTuningOptions) -> None:
        super().__init__((tm._resource, native.Tuning(pto._resource)))
        self._speed_level = pto.speed_level
        self._timer: TimePassesHandler | None = None

    def getModulePassManager(self) -> ModulePassManager:
        return self._fill(ModulePassManager())

    def getFunctionPassManager(self) -> FunctionPassManager:
        return self._fill(FunctionPassManager())

    def _fill(self, manager: Any) -> Any:
        _, manager._tuning = self._resource
        manager.add_pipeline(f"optimize<{self._speed_level}>")
        return manager

    def start_pass_timing(self) -> None:
        if self._timer is not None:
            raise RuntimeError("pass timing can only be done once for each pass builder")
        self._timer = TimePassesHandler()

    def finish_pass_timing(self) -> str:
        """The table of times since `start_pass_timing`; empty if nothing ran."""
        if not self._timer:
            raise RuntimeError("pass timing is not enabled")
        with self._timer:
            return self._timer._resource.report()


def create_new_module_pass_manager() -> ModulePassManager:
    return ModulePassManager()


def create_new_function_pass_manager() -> FunctionPassManager:
    return FunctionPassManager()


def create_pipeline_tuning_options(speed_level: int = 2) -> PipelineTuningOptions:
    return PipelineTuningOptions(speed_level)


def create_pass_builder(tm: TargetMachine, pto: PipelineTuningOptions) -> PassBuilder:
    return PassBuilder(tm, pto)
