"""Picking and placing items"""

from . import array, axis, fixed, row, scalar

A = {"a": array(), "k": axis("a"), "i": array("i", "j | j 2", values=(-2, 2))}
MASKED = {"a": array(), "mask": array("b", "", then="rng.random(a.shape) < 0.5"), "v": array("=a", "j")}
VECTOR = {"a": array(shape="n"), "i": array("i", "n", values=(0, "n")), "mask": array("b", "n"), "x": scalar("=a")}

ROWS = [
    row(
        "ndarray.__getitem__",
        "a[i]",
        "a[mask]",
        note="Takes integers, slices, `None`, `...`, and any number of integer arrays, masks and lists.",
        **VECTOR,
    ),
    row("ndarray.__setitem__", "a[i] = x; a", "a[mask] = x; a", "a[i] = a; a", mutates=True, **VECTOR),
    row("ndarray.__contains__", "x in a", a=array("iub"), x=scalar("=a")),
    row(
        "np.take ndarray.take",
        "np.take(a, i)",
        "a.take(i, k)",
        "np.take(a, 1, axis=k)",
        "a.take(i * 3, mode='wrap'), a.take(i * 3, 0, mode='clip')",
        shortest=1,
        **A,
    ),
    row(
        "np.take_along_axis np.put_along_axis",
        "np.take_along_axis(a, i, k)",
        "np.put_along_axis(a, i, a[:1, :1].copy(), k); a",
        a=array(shape="m n"),
        i=array("i", "m n | m 1 | 1 j", values=(-2, 2)),
        k=axis("a"),
        mutates=True,
    ),
    row(
        "np.put ndarray.put",
        "np.put(a, i, v); a",
        "a.put(i * 5, 1, mode='clip'); a",
        mutates=True,
        **A,
        v=array("=a", "p"),
    ),
    row("np.putmask np.place", "np.putmask(a, mask, v); a", "np.place(a, mask, v); a", mutates=True, **MASKED),
    row(
        "np.copyto",
        "np.copyto(a, a[::-1]); a",
        "np.copyto(a, x); a",
        "np.copyto(a, a[::-1], where=mask); a",
        mutates=True,
        **MASKED,
        x=fixed(1, 0.5, True),
    ),
    row(
        "np.fill_diagonal",
        "np.fill_diagonal(a, 1); a",
        "np.fill_diagonal(a, v, wrap=True); a",
        a=array(shape="m n | n n n | 9 2"),
        v=array("=a", "j"),
        mutates=True,
    ),
    row(
        "np.compress ndarray.compress",
        "np.compress(c, a)",
        "a.compress(c, k)",
        shortest=1,
        **A,
        c=array("b", "j"),
    ),
    row(
        "np.select",
        "np.select([a > 2, a < 0], choicelist=[a, 1], default=7)",
        "np.select([a > j for j in range(3, 0, -1)], [a + j for j in range(3)])",
        a=array("fi"),
    ),
    row(
        "np.choose ndarray.choose",
        "np.choose(i, [a, 1, a * a])",
        "i.choose(table, mode='wrap')",
        a=array("fiu", "n"),
        i=array("i", "n | m n", values=(0, 3)),
        table=array(shape="2 n | 3"),
    ),
    row(
        "np.unravel_index np.ravel_multi_index",
        "np.unravel_index(i, (3, 4, 2)), np.unravel_index(5, (3, 4), 'F')",
        "np.ravel_multi_index((i, 1), (20, 3)), np.ravel_multi_index((i, i), (3, 4), 'wrap', 'F')",
        i=array("i", values=(0, 20)),
    ),
    row(
        "ndarray.flat",
        "[x for x in a.flat]",
        "len(a.flat), a.flat[-1], a.flat[1:4], a.flat[i]",
        "a.flat[1] = 1; a.flat[::2] = [0, 1]; a",
        mutates=True,
        **A,
    ),
    row("np.ndindex", "[index for index in np.ndindex(a.shape)]", "[i + j for i, j in np.ndindex(len(a), 2)]", **A),
    row("np.ndenumerate", "[pair for pair in np.ndenumerate(a)]", **A),
    row(
        "np.nditer",
        "[x.item() for x in np.nditer(a)]",
        "[(x.item(), y.item()) for x, y in np.nditer((a, b), ['zerosize_ok'])]",
        "[x.item() for x in np.nditer(a, order='F')]",
        a=array(),
        b=array(),
        note="Takes `order`, the flag `zerosize_ok`, and the `op_flags` that allow writing.",
    ),
]
