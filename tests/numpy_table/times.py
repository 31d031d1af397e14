"""Datetimes and timedeltas"""

from . import array, row, scalar

DATES = ["M8[s]", "M8[D]", "M8[M]", "M8[25ms]", "M8[Y]"]
SPANS = ["m8[s]", "m8[D]", "m8[ms]", "m8[3h]"]
INPUTS = {
    "t": array(DATES),
    "u": array(DATES),
    "d": array(SPANS),
    "e": array(SPANS),
    "n": scalar(["int64"], edges=False),
}

ROWS = [
    row("np.datetime64", "t - np.datetime64('2020-02-29')", "np.datetime64(n, 'D')", **INPUTS),
    row("np.timedelta64", "t + np.timedelta64(n, 'h')", "d / np.timedelta64(1, 's')", **INPUTS),
    row("np.add np.subtract", "t + d", "t - u", "d - e", **INPUTS),
    row(
        "np.multiply np.divide np.floor_divide np.remainder",
        "d * n",
        "d * x",
        "d / e",
        "d // e",
        "d % e",
        **INPUTS,
        x=scalar("f"),
    ),
    row("np.less np.equal np.not_equal", "t < u", "d == e", "t != u", **INPUTS),
    row("np.maximum np.minimum np.fmax np.fmin", "np.maximum(t, u)", "np.fmin(d, e)", **INPUTS),
    row("np.negative np.absolute np.sign", "-d", "abs(d)", "np.sign(d)", **INPUTS),
    row("np.isnat", "np.isnat(t)", **INPUTS),
    row("np.min np.max np.sum", "t.min()", "np.max(t, axis=0)", "d.sum()", "d.sum(-1, keepdims=True)", **INPUTS),
    row(
        "np.argmin np.argmax np.ptp np.nanmax",
        "t.argmin()",
        "np.argmax(d, -1)",
        "np.ptp(t)",
        "np.nanmax(t), np.nanmin(d, 0)",
        **INPUTS,
    ),
    row("np.all np.any", "np.all(d), t.any(0)", **INPUTS),
    row(
        "np.min np.max np.mean np.all",
        "np.min(x), np.amax(y), np.mean(y), np.all(x), np.any(y)",
        x=scalar(DATES),
        y=scalar(SPANS),
    ),
    row("np.all np.any", "np.all(t)", "d.any(axis=0)", **INPUTS),
    row("np.max np.mean np.any", "np.max(s)", "np.mean(s)", "np.any(s)", s=scalar(SPANS)),
    row("np.mean np.cumsum", "d.mean()", "np.mean(d, axis=0)", "d.cumsum()", **INPUTS),
    row(
        "np.arange",
        "np.arange(a, b)",
        "np.arange(a, b, np.timedelta64(-7, 'h'))",
        a=scalar(["M8[D]"]),
        b=scalar(["M8[D]", "M8[h]", "M8[W]"]),
    ),
    row("np.where", "np.where(t < u, t, u)", **INPUTS),
    row("ndarray.astype", "t.astype('M8[M]')", "d.astype('m8[h]')", "t.astype(np.int64)", **INPUTS),
]
