"""Sorting, searching and sets"""

from . import array, axis, computed, fixed, row, scalar

ITEMS = {"a": array(), "k": axis("a")}
REALS = {"a": array("fiub"), "k": axis("a")}
SORTED = {"a": array(shape="n", then="np.sort(x)"), "v": array("=a"), "x": scalar("fi")}
SETS = {"a": array("ifub", "n | n 2"), "b": array("=a", "m"), "c": array("fi", "m")}
RANKED = {"a": array(shape="n"), "b": array("fi", "m n"), "j": computed("int(rng.integers(-n, n))")}

ROWS = [
    row("np.sort", "np.sort(a)", "np.sort(a, axis=k, kind='stable')", "np.sort(a, axis=None)", **ITEMS),
    row("ndarray.sort", "a.sort()", "a.sort(axis=k)", **ITEMS, mutates=True),
    row(
        "np.argsort ndarray.argsort",
        "np.argsort(a)",
        "a.argsort(axis=k, kind='mergesort')",
        "np.argsort(a, axis=None, stable=True)",
        **ITEMS,
    ),
    row("np.lexsort", "np.lexsort((a, b))", "np.lexsort(c)", a=array(), b=array("b"), c=array("i", "3 n | 2 m n")),
    row(
        "np.partition ndarray.partition",
        "np.partition(a, j)[j]",
        "np.partition(b, (0, j), axis=1)[:, j]",
        "c = b.copy(); c.partition(0, axis=0); c[0]",
        **RANKED,
        shortest=1,
        note="The order on each side of `kth`, which NumPy leaves open, can differ from NumPy's.",
    ),
    row(
        "np.argpartition ndarray.argpartition",
        "a[np.argpartition(a, j)[j]]",
        "b[0, b.argpartition(j)[0, j]]",
        **RANKED,
        shortest=1,
        note="As for `np.partition`.",
    ),
    row(
        "np.searchsorted ndarray.searchsorted",
        "np.searchsorted(a, v)",
        "a.searchsorted(x, side='right')",
        "np.searchsorted(a, v, side)",
        "np.searchsorted(u, x, sorter=np.argsort(u))",
        **SORTED,
        side=fixed("right", "left", "middle"),
        u=array("fi", "n"),
    ),
    row(
        "np.digitize",
        "np.digitize(v, edges)",
        "np.digitize(v, edges[::-1], right=right)",
        v=array("fi"),
        edges=array("fi", "m", values=(-9, 9), then="np.sort(x)"),
        right=fixed(True, False),
    ),
    row("np.nonzero ndarray.nonzero", "np.nonzero(a)", "(a != 0).nonzero()", "np.where(a)", a=array("bfiuc")),
    row("np.flatnonzero", "np.flatnonzero(a)", a=array("bfiuc")),
    row("np.argwhere", "np.argwhere(a)", a=array("bfiuc", ranks=(1, 0, 2, 3))),
    row("np.extract", "np.extract(mask, a)", a=array(), mask=array("bi")),
    row(
        "np.unique",
        "np.unique(a)",
        "np.unique(a, return_counts=True, equal_nan=False)",
        "np.unique(a, True, True, True)",
        "np.unique(b, return_inverse=True, return_counts=True, axis=j)",
        **REALS,
        b=array("if", ranks=(2, 1, 3), values=(0, 2), then="np.floor(x)"),
        j=axis("b"),
    ),
    row("np.isin", "np.isin(a, b)", "np.isin(a, c, invert=True)", "np.isin(a, (1, 2))", **SETS),
    row("np.union1d", "np.union1d(a, b)", **SETS),
    row("np.intersect1d", "np.intersect1d(a, b)", "np.intersect1d(a, c, return_indices=True)", **SETS),
    row("np.setdiff1d", "np.setdiff1d(a, b)", **SETS),
    row("np.setxor1d", "np.setxor1d(a, b)", **SETS),
    row(
        "np.unique_all np.unique_counts np.unique_inverse",
        "np.unique_all(a)",
        "np.unique_counts(a), np.unique_inverse(a).values",
        a=array("ifb", "n"),
    ),
    row(
        "np.sort np.argsort np.unique np.searchsorted",
        "np.sort(words, axis=0), np.argsort(words, kind='stable'), np.unique(words)",
        "words.ravel()[np.argsort(words.ravel())]",
        "words[words > words.flat[0]], words == words[::-1]",
        "np.searchsorted(np.sort(words.ravel()), words), np.sort(words.ravel()).searchsorted(words.flat[0], 'right')",
        words=array(["U3", "S3", "U2"], "n | m n", values=(0, 120)),
        shortest=1,
        largest=100_000,
        note="They take arrays of strings too. `argsort` keeps equal strings in order, whatever the `kind`.",
    ),
]
