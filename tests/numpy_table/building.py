"""Ranges, grids and special matrices"""

from . import array, computed, fixed, length, row, scalar

K = fixed(0, 1, -1, 3, -40)
SIZES = {"m": length("m"), "n": length("n"), "k": K}
ENDS = {"x": scalar("fi", values=(-9, 9)), "y": scalar("fic", values=(-9, 9)), "n": length("n")}

ROWS = [
    row(
        "np.array",
        "np.array(items)",
        "np.array([[i * j for j in range(n)] for i in range(n + 1)], np.float32)",
        "np.array([a[i:] for i in range(k)])",
        "np.array(range(n + 1), ndmin=2)",
        n=length("n"),
        a=array(shape="n"),
        k=fixed(1, 2),
        items=computed("[0.5] * (n + 1)", "[(1, 2.5)] * (n + 1)", "[np.ones(n, np.int8)] * 2"),
        largest=1000,
        note="An empty list gives the dtype and rank that its items would have had.",
    ),
    row("np.asanyarray np.astype", "np.astype(np.asanyarray(a), np.complex64)", a=array()),
    row("np.asarray_chkfinite", "np.asarray_chkfinite(a)", a=array()),
    row("np.fromiter", "np.fromiter((i * i for i in range(n)), np.int32, k)", n=length("n"), k=fixed(-1, 2)),
    row("ndarray.tolist", "a.tolist()", a=array(ranks=(1, 0, 2))),
    row("ndarray.item", "a.item(-1), a[:1, :1].item(), a.item(0, -1)", a=array(shape="m n")),
    row(
        "np.eye np.identity",
        "np.eye(m, n, k, np.int8), np.eye(n), np.identity(n, np.bool_)",
        "np.eye(m, n, k, order='F')",
        largest=1000,
        **SIZES,
    ),
    row("np.tri", "np.tri(m, n, k), np.tri(n, dtype=np.bool_)", largest=1000, **SIZES),
    row("np.tril np.triu", "np.tril(a, k)", "np.triu(a, k)", a=array(shape="m n | n | l m n"), k=K),
    row("np.tril_indices np.triu_indices", "np.tril_indices(n), np.triu_indices(n, k, m)", largest=1000, **SIZES),
    row(
        "np.tril_indices_from np.triu_indices_from",
        "np.tril_indices_from(a, k), np.triu_indices_from(a)",
        a=array("f", "m n"),
        k=K,
    ),
    row("np.diag np.diagflat", "np.diag(a, k)", "np.diagflat(a, k)", a=array(shape="m n | n"), k=K, largest=1000),
    row(
        "np.diagonal ndarray.diagonal",
        "np.diagonal(a)",
        "a.diagonal(k, j, 0)",
        a=array(shape="m n | l m n"),
        k=K,
        j=fixed(-1, 1, 0),
    ),
    row(
        "np.diag_indices np.diag_indices_from", "np.diag_indices(2), np.diag_indices_from(a)", a=array("f", "n n | m n")
    ),
    row(
        "np.vander", "np.vander(a, 4)", "np.vander(a[:4], increasing=True)", a=array(shape="n", values=(-3, 3)), ulps=4
    ),
    row(
        "np.linspace",
        "np.linspace(x, y, n)",
        "np.linspace(x, 7, n, endpoint=False, retstep=True)",
        "np.linspace(x, 7, n, dtype=np.int32)",
        "np.linspace(a, x, n, axis=-1)",
        a=array("fi", "3", values=(-9, 9)),
        ulps=4,
        **ENDS,
    ),
    row("np.logspace", "np.logspace(x, 2, n), np.logspace(0, x, n, False, 2)", ulps=4, **ENDS),
    row("np.geomspace", "np.geomspace(x, x * 128, n)", ulps=16, **ENDS),
    row(
        "np.meshgrid",
        "np.meshgrid(a, b)",
        "np.meshgrid(a, b, [1, 2], indexing='ij', sparse=True)",
        a=array(shape="m"),
        b=array(shape="n"),
        largest=1000,
    ),
    row("np.indices", "np.indices((m, n))", "np.indices([m, n], np.int16, True)", largest=1000, **SIZES),
    row("np.ix_", "a[np.ix_(i, [0, -1])]", a=array(shape="m n"), i=array("b", "m")),
    row(
        "np.result_type np.promote_types np.can_cast np.issubdtype",
        "np.zeros(1, np.result_type(a, x, np.int8)), np.zeros(1, np.promote_types(a.dtype, 'f4'))",
        "np.can_cast(a.dtype, np.float32), np.issubdtype(a.dtype, np.integer)",
        a=array(shape="1"),
        x=scalar(),
    ),
    row(
        "np.iscomplexobj np.isrealobj",
        "np.iscomplexobj(a), np.isrealobj(x), np.iscomplexobj([1, x])",
        a=array(shape="1"),
        x=scalar(),
    ),
    row("np.fromfunction", "np.fromfunction(lambda i, j: i * 2 + j, (m, n), dtype=np.int32)", largest=1000, **SIZES),
]
