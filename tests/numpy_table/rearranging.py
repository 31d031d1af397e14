"""Splitting, growing and rearranging"""

from . import array, axis, fixed, length, row, scalar

A = {"a": array(), "k": axis("a"), "s": fixed(2, 0, 1, -1, 3)}

ROWS = [
    row("np.split np.array_split", "np.split(a, s, k)", "np.array_split(a, s)", "np.split(a, [1, s, 50], axis=k)", **A),
    row(
        "np.hsplit np.vsplit np.dsplit",
        "np.hsplit(a, [s]), np.vsplit(a, 1), np.dsplit(a, np.arange(s))",
        a=array(shape="l m n"),
        s=fixed(2, -1),
    ),
    row("np.append", "np.append(a, s)", "np.append(a, a, k)", **A),
    row(
        "np.insert",
        "np.insert(a, s, 7)",
        "np.insert(a, s, [1, 2], k)",
        "np.insert(a, [s, 0, s, -1], [1, 2, 3, 4], axis=-1)",
        "np.insert(a, slice(None, s), 1, k)",
        **A,
        note="Every index is checked: one below `-len` raises `IndexError`, also where NumPy lets it wrap twice. "
        "Indexes of any integer dtype and lists of booleans are taken. The result of this and of `np.delete` is in C "
        "order.",
    ),
    row("np.delete", "np.delete(a, s)", "np.delete(a, [0, s], k)", "np.delete(a, slice(s, None, 2), 0)", **A),
    row(
        "np.repeat ndarray.repeat",
        "np.repeat(a, abs(s))",
        "a.repeat(3, k)",
        "np.repeat(a, np.arange(a.shape[k]) % 3, k)",
        "a.repeat([2])",
        **A,
    ),
    row("np.tile", "np.tile(a, abs(s))", "np.tile(a, (2, 1, abs(s)))", **A),
    row("np.roll", "np.roll(a, s)", "np.roll(a, s, k)", "np.roll(a, (s, 1), (0, k))", "np.roll(a, (s, -40))", **A),
    row("np.resize", "np.resize(a, shape)", a=array(), shape=length("m n")),
    row(
        "np.fliplr np.flipud np.rot90",
        "np.fliplr(a), np.flipud(a), np.rot90(a), np.rot90(a, s, (-1, 0))",
        a=array(ranks=(2, 3)),
        s=fixed(1, 0, 2, -1),
    ),
    row("np.rollaxis np.matrix_transpose ndarray.mT", "np.rollaxis(a, k, s)", "np.matrix_transpose(a), a.mT", **A),
    row(
        "np.pad",
        "np.pad(a, s)",
        "np.pad(a, (1, s), constant_values=(1, 0))",
        "np.pad(a, (s, 7), mode)",
        mode=fixed("edge", "reflect", "symmetric", "wrap"),
        note="The modes are `constant`, `edge`, `empty`, `reflect`, `symmetric` and `wrap`.",
        **A,
    ),
    row(
        "np.trim_zeros", "np.trim_zeros(a), np.trim_zeros(a, 'b')", a=array("iub", "n", values=(0, 2)), note="1-d only."
    ),
    row(
        "np.lib.stride_tricks.as_strided",
        "np.lib.stride_tricks.as_strided(a, (len(a) // 2, 2), (a.strides[0], a.strides[0]))",
        a=array(shape="n"),
        note="Raises `ValueError` for a view that reaches outside the memory that compiled code was given.",
    ),
    row(
        "np.lib.stride_tricks.sliding_window_view",
        "np.lib.stride_tricks.sliding_window_view(a, s, k)",
        "np.lib.stride_tricks.sliding_window_view(a, (2,) * a.ndim)",
        **A,
    ),
    row("number.view", "np.float32(x).view(np.int32)", x=scalar("f")),
    row(
        "np.apply_along_axis",
        "np.apply_along_axis(lambda v: v[0] + v[-1], k, a)",
        "np.apply_along_axis(np.sort, k, a)",
        "np.apply_along_axis(lambda v, n: np.outer(v[:n], v[:3]), k, a, 2)",
        a=array("f", ranks=(2, 1, 3)),
        k=axis("a"),
    ),
]
