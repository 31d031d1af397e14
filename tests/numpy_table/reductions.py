"""Reductions and running totals"""

import numpy as np

from . import array, axis, computed, fixed, row

# Positive floats, so that a sum's rounding errors are small beside it in any order.
TERMS = {"a": array(values=(1, 9), edges=True), "k": axis("a")}
REALS = {"a": array("fiub", values=(1, 9), edges=True), "k": axis("a")}
SPREAD = {"a": array(values=(1, 9)), "k": axis("a")}
GAPS = {"a": array("f", values=(1, 9), edges=True), "k": axis("a")}
ITEMS = {"a": array(), "k": axis("a")}
CUBE = {"b": array("fi", "l m n", values=(1, 9)), "mask": array("b", "l m n | n | m 1")}

ROWS = [
    row(
        "np.sum ndarray.sum",
        "np.sum(a)",
        "a.sum(axis=k)",
        "a.sum(0), a.sum(-1)",
        "np.sum(a, axis=k, keepdims=True)",
        "np.sum(b, axis=axes)",
        "np.sum(b * b, axis=(0, 2), dtype=np.float32, initial=2)",
        "b.sum(axis=1, where=mask)",
        "np.sum(b, axis=0, out=out)",
        "np.sum((1, 2.5)), np.sum(3), np.sum([[1, 2], [3, 4]], axis=0)",
        **TERMS,
        **CUBE,
        axes=fixed((0, 1), (-1, 0), (2,), (), (0, 0), (0, 3)),
        out=computed("np.zeros((m, n))", "np.zeros((m, n + 1))"),
        ulps=8,
    ),
    row(
        "np.prod ndarray.prod",
        "np.prod(a)",
        "a.prod(axis=k)",
        "np.prod(a, dtype=np.float64, initial=3, keepdims=True)",
        a=array("fiub", values=(0.9, 1.1), edges=True),
        k=axis("a"),
        ulps=32,
    ),
    row(
        "np.min np.amin ndarray.min",
        "np.min(a)",
        "a.min(axis=k)",
        "np.amin(b, axis=(1, 2), initial=3, where=mask)",
        **ITEMS,
        **CUBE,
    ),
    row(
        "np.max np.amax ndarray.max",
        "np.max(a)",
        "a.max(axis=k, keepdims=True)",
        "np.amax(b, axis=0, initial=3)",
        **ITEMS,
        **CUBE,
    ),
    row("np.argmin ndarray.argmin", "np.argmin(a)", "a.argmin(k)", "np.argmin((b * b).sum(axis=2))", **ITEMS, **CUBE),
    row("np.argmax ndarray.argmax", "np.argmax(a)", "a.argmax(axis=k, keepdims=True)", "np.argmax(a + a)", **ITEMS),
    row("np.any ndarray.any", "np.any(a)", "a.any(axis=k)", "np.any(b - 2, where=mask)", **ITEMS, **CUBE),
    row("np.all ndarray.all", "np.all(a)", "a.all(axis=k)", "np.all(b - 2, axis=0, where=mask)", **ITEMS, **CUBE),
    row("np.count_nonzero", "np.count_nonzero(a)", "np.count_nonzero(a, axis=k)", **ITEMS),
    row("np.ptp", "np.ptp(a)", "np.ptp(a, axis=k)", a=array("fiu"), k=axis("a")),
    row(
        "np.mean ndarray.mean",
        "np.mean(a)",
        "a.mean(axis=k)",
        "b.mean(axis=(0, 1), dtype=np.float32, where=mask)",
        **SPREAD,
        **CUBE,
        ulps=8,
    ),
    row("np.var ndarray.var", "np.var(a)", "a.var(axis=k, ddof=1)", "b.var(0, where=mask)", **SPREAD, **CUBE, ulps=64),
    row(
        "np.std ndarray.std",
        "np.std(a)",
        "a.std(axis=k, keepdims=True)",
        "np.std(b, axis=1, mean=b.mean(axis=1, keepdims=True), correction=1)",
        **SPREAD,
        **CUBE,
        ulps=64,
    ),
    row("np.cumsum ndarray.cumsum", "np.cumsum(a)", "a.cumsum(axis=k)", "b.cumsum(0, np.float32)", **ITEMS, **CUBE),
    row("np.cumprod ndarray.cumprod", "np.cumprod(a)", "a.cumprod(axis=k)", **REALS),
    row("np.nansum", "np.nansum(a)", "np.nansum(a, axis=k)", **TERMS, ulps=8),
    row("np.nanprod", "np.nanprod(a)", "np.nanprod(a, axis=k)", **GAPS, ulps=32),
    row("np.nanmin", "np.nanmin(a)", "np.nanmin(a, axis=k)", **REALS),
    row("np.nanmax", "np.nanmax(a)", "np.nanmax(a, axis=k, keepdims=True)", **REALS),
    row("np.nanargmin", "np.nanargmin(a)", "np.nanargmin(a, axis=k)", **REALS),
    row("np.nanargmax", "np.nanargmax(a)", "np.nanargmax(a, axis=k)", **REALS),
    row("np.nanmean", "np.nanmean(a)", "np.nanmean(a, axis=k)", **GAPS, ulps=8),
    row("np.nanvar", "np.nanvar(a)", "np.nanvar(a, axis=k, ddof=1)", **GAPS, ulps=64),
    row("np.nanstd", "np.nanstd(a)", "np.nanstd(a, axis=k)", **GAPS, ulps=64),
    row("np.nancumsum", "np.nancumsum(a)", "np.nancumsum(a, axis=k)", **ITEMS),
    row("np.nancumprod", "np.nancumprod(a)", "np.nancumprod(a, axis=k)", **REALS),
    *(
        row(f"np.{name}", f"np.{name}(a, axis=k)", f"np.{name}(a.ravel(), include_initial=True)", **REALS)
        for name in ("cumulative_sum", "cumulative_prod")
        if hasattr(np, name)
    ),
]
