"""Shapes and views"""

import numpy as np

from . import array, axis, fixed, length, row, scalar

A = {"a": array(), "k": axis("a")}
CUBE = {"a": array(shape="l m n"), "j": axis("a"), "k": axis("a")}

ROWS = [
    row("np.shape np.ndim np.size", "np.shape(a), np.ndim(a), np.size(a), np.size(a, k), np.shape([1, 2])", **A),
    row(
        "ndarray.flags",
        "a.flags.c_contiguous, a.flags.f_contiguous, a[:1].flags['C_CONTIGUOUS'], a.flags.writeable",
        note="Has `c_contiguous`, `f_contiguous`, `contiguous` and `writeable`.",
        **A,
    ),
    row(
        "np.reshape ndarray.reshape",
        "a.reshape(-1)",
        "a.reshape(n, -1, m)",
        "np.reshape(a, (n, m), order='F')",
        "a.reshape((m, i))",
        a=array(shape="m n | m 1 n"),
        m=length("m"),
        n=length("n"),
        i=fixed(-1, 2),
        note="The result of reshaping a read-only array is read-only, even if it is a copy.",
    ),
    row("np.ravel ndarray.ravel ndarray.flatten", "a.ravel()", "np.ravel(a, 'F')", "a.flatten()", **A),
    row("np.transpose ndarray.transpose ndarray.T", "np.transpose(a), a.T", "a.transpose(j, 0, k)", **CUBE),
    row("np.swapaxes ndarray.swapaxes", "np.swapaxes(a, j, k)", "a.swapaxes(0, 1)", **CUBE),
    row("np.moveaxis", "np.moveaxis(a, j, k)", "np.moveaxis(a, (0, 2), (k, 0))", **CUBE),
    row("np.expand_dims", "np.expand_dims(a, k)", "np.expand_dims(a, (-1, 0))", **A),
    row(
        "np.squeeze ndarray.squeeze",
        "np.squeeze(a, axis=k)",
        a=array(shape="1 n 1"),
        k=axis("a"),
        note="Needs `axis` unless the axes of length 1 are known at compile time.",
    ),
    row("np.flip", "np.flip(a)", "np.flip(a, k)", **A),
    row("np.broadcast_to", "np.broadcast_to(a, shape)", a=array(shape="n | m 1 | 2"), shape=length("l m n")),
    row(
        "np.broadcast_arrays",
        "np.broadcast_arrays(a, b, 2.5)",
        a=array(),
        b=array(),
        note="The results are read-only.",
    ),
    row("np.broadcast_shapes", "np.broadcast_shapes(a.shape, (3, 1), 1)", **A),
    row(
        "np.atleast_1d np.atleast_2d np.atleast_3d",
        "np.atleast_1d(a), np.atleast_2d(a, x), np.atleast_3d(a)",
        a=array(ranks=(1, 0, 2, 3)),
        x=scalar(),
    ),
    row("ndarray.view", "a.view(np.uint8)", "a.view(np.int64)", a=array("fiu")),
    row(
        "np.frombuffer ndarray.tobytes",
        "np.frombuffer(a.tobytes(), a.dtype)",
        "np.frombuffer(a.copy(), np.uint8, 2, offset=1)",
        note="Takes bytes and arrays.",
        **A,
    ),
    row("ndarray.ctypes", "a[-1:].ctypes.data - a.ctypes.data", shortest=1, note="Has `data`.", **A),
    row("np.ascontiguousarray", "np.ascontiguousarray(a)", "np.ascontiguousarray(a, np.complex128)", **A),
    row("np.asfortranarray", "b = np.asfortranarray(a); b, b.flags.f_contiguous", **A),
    row("np.copy ndarray.copy", "a.copy()", "np.copy(a)", "a.copy('F')", **A),
    row(
        "np.concatenate",
        "np.concatenate((a, b))",
        "np.concatenate([a, a[::-1], a], axis=k)",
        "np.concatenate((a, [1, 2]), axis=None)",
        a=array(shape="m | m n"),
        b=array(shape="m | m n", then="np.resize(x, (3, *a.shape[1:]))"),
        k=axis("a"),
    ),
    row("np.stack", "np.stack((a, a[::-1]))", "np.stack([a * 2, a], axis=k, dtype=np.complex128)", "np.stack(a)", **A),
    row("np.hstack", "np.hstack((a, a))", "np.hstack((1, a.ravel(), [2.5]))", **A),
    row("np.vstack", "np.vstack((a, a))", "np.vstack((a.ravel(), a.reshape(1, a.size)))", **A),
    row("np.dstack", "np.dstack((a, a))", **A),
    row("np.column_stack", "np.column_stack((a, b))", a=array(shape="m"), b=array(shape="m | m n")),
    row(
        "np.block",
        "np.block([[a, b], [b.T, np.eye(b.shape[1], dtype=np.int8)]])",
        "np.block([v, 1, v + v])",
        "np.block([[[v]], [[v]]]), np.block(v), np.block([[1, 2.5], [3, 4]])",
        "np.block([[b[i:] for _ in range(2)] for i in range(2)])",
        a=array(shape="m m | m k"),
        b=array("fi", "m n"),
        v=array(shape="n"),
    ),
    row("np.concat np.permute_dims", "np.permute_dims(np.concat((a, a), axis=k))", **A),
    *([row("np.row_stack", "np.row_stack((a, a))", **A)] if "row_stack" in vars(np) else []),
    row("ndarray.fill", "a.fill(1); a", a=array(), mutates=True),
    row("ndarray.itemsize ndarray.nbytes ndarray.strides", "a.itemsize, a.nbytes, len(a.strides)", **A),
]
