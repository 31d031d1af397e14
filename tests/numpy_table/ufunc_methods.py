"""Methods of ufuncs"""

from . import array, axis, row

NOTE = "Of every ufunc, also those of other libraries and of `vectorize`."

ROWS = [
    row(
        "ufunc.reduce",
        "np.add.reduce(a)",
        "np.subtract.reduce(a, k)",
        "np.fmax.reduce(a, axis=None)",
        "np.bitwise_or.reduce(a, k, keepdims=True, initial=8)",
        "np.logical_and.reduce(a, where=a != 1)",
        "np.gcd.reduce(a, axis=-1)",
        a=array("iu"),
        k=axis("a"),
        note=NOTE,
    ),
    row(
        "ufunc.accumulate",
        "np.maximum.accumulate(a)",
        "np.add.accumulate(a, k)",
        "np.nextafter.accumulate(a, k)",
        a=array("f"),
        k=axis("a"),
    ),
    row(
        "ufunc.reduceat",
        "np.add.reduceat(a, i)",
        a=array("iub", "n | n m"),
        i=array("i", "k", values=(0, "min(n, 100)")),
        largest=10_000,
    ),
    row("ufunc.outer", "np.subtract.outer(a, b)", a=array(shape="m | m k"), b=array("fi", "n"), largest=1000),
    row(
        "ufunc.at",
        "np.add.at(a, i, b)",
        "np.negative.at(a, i)",
        a=array("fi", "n"),
        i=array("i", "m", values=(0, "min(n, 100)")),
        b=array("=a", "m"),
        mutates=True,
    ),
]
