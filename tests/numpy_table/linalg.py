"""Products and linear algebra"""

import numpy as np

from . import array, axis, fixed, row, scalar


def factor(shape, kinds="fiubc"):
    """Its products do not cancel, so a relative tolerance suits them."""
    return array(kinds, shape, values=(1, 4), edges=False)


def matrices(shape="n n | k n n", kinds="fic", **options):
    return array(kinds, shape, values=(-9, 10), **options)


PRODUCT = {"ulps": 16, "largest": 250_000}
LAPACK = {"largest": 40_000}
REGULAR = matrices(then="x + 60 * np.eye(x.shape[-1], dtype=x.dtype)")
POSITIVE = matrices(kinds="fc", then="x @ np.swapaxes(x, -1, -2).conj() + np.eye(x.shape[-1], dtype=x.dtype)")
RECTANGULAR = matrices("m n | k m n")

ROWS = [
    row(
        "np.dot ndarray.dot",
        "np.dot(u, v)",
        "np.dot(u + 1, v * v)",
        "np.dot(a, v)",
        "a.dot(b)",
        "np.dot(a, x)",
        "np.dot(p, q, out=np.empty((len(p), q.shape[1]), p.dtype))",
        u=factor("k"),
        v=factor("k"),
        a=factor("m k | k | s m k"),
        b=factor("k n | k | t k n"),
        x=scalar(values=(1, 4)),
        p=factor("m k"),
        q=factor("k n", "=p"),
        **PRODUCT,
    ),
    row(
        "np.matmul np.linalg.matmul",
        "a @ b",
        "np.matmul(stack, b)",
        "np.linalg.matmul(a, np.ones((a.shape[-1], 3)))",
        "points @ np.array([[1, 2], [3, 4], [5, 6]])",
        "c = p.copy(); c @= square; c",
        "np.matmul(p, square, out=p)",
        a=factor("m k | k | s m k | 1 m k"),
        b=factor("k n | k | s k n | t 1 k n"),
        stack=factor("s m k | t s m k"),
        points=factor("m 3 | 3"),
        p=factor("m k"),
        square=factor("k k", "=p"),
        mutates=True,
        note="`out=` must have exactly the result's shape.",
        **PRODUCT,
    ),
    row("np.vdot", "np.vdot(a, b)", a=factor("n"), b=factor("n | n 1"), **PRODUCT),
    row("np.vecdot np.linalg.vecdot", "np.vecdot(a, b)", a=factor("m k | k"), b=factor("m k | k | s 1 k"), **PRODUCT),
    *(
        row(f"np.{name}", f"np.{name}({operands})", a=factor("k k | s k k"), v=factor("k | s k"), **PRODUCT)
        for name, operands in (("matvec", "a, v"), ("vecmat", "v, a"))
        if hasattr(np, name)
    ),
    row("np.inner", "np.inner(a, b)", a=factor("k | m k | s m k"), b=factor("k | n k | t n k"), **PRODUCT),
    row("np.outer", "np.outer(a, b)", a=factor("m | m k"), b=factor("n | "), ulps=2, largest=1000),
    row("np.kron", "np.kron(a, b)", a=factor("m n | m | s m n"), b=factor("k t | k | "), ulps=2, largest=1000),
    row(
        "np.tensordot np.linalg.tensordot",
        "np.tensordot(a, b)",
        "np.tensordot(a, b, axes=([2, 1], [1, 0]))",
        "np.linalg.tensordot(a, c, axes=(0, -1))",
        a=factor("m j k"),
        b=factor("j k n | j k | j k n s"),
        c=factor("n m | m"),
        note="`axes` must be constant.",
        **PRODUCT,
    ),
    row(
        "np.einsum",
        "np.einsum('ij,j->i', a, v)",
        "np.einsum('ij,jk', a, b)",
        "np.einsum('ij,ij->j', a, a)",
        "np.einsum('...ij,...jk->...ki', stack, b)",
        "np.einsum('...ii', square)",
        "np.einsum('...ii->i...', square)",
        "np.einsum('ij,jk,j->k', a, b, v)",
        "np.einsum('ij,jk,j->ik', a, b, v, optimize=True, dtype=np.complex128)",
        a=factor("m k | m 1"),
        b=factor("k n"),
        v=factor("k"),
        stack=factor("s m k | m k | s t m k"),
        square=factor("n n | s n n"),
        ulps=64,
        largest=10_000,
        note="The subscripts must be a constant string. `optimize=True` starts with the pair that leaves fewest axes.",
    ),
    row(
        "np.linalg.multi_dot",
        "np.linalg.multi_dot([a, b, c, d])",
        a=factor("m n | n", "fc"),
        b=factor("n k", "=a"),
        c=factor("k s", "=a"),
        d=factor("s t | s", "=a"),
        **PRODUCT,
    ),
    row(
        "np.linalg.matrix_power",
        "np.linalg.matrix_power(a, p)",
        "np.linalg.matrix_power(b, -1)",
        a=factor("n n | k n n"),
        p=fixed(5, 0, 1, 6),
        b=REGULAR,
        ulps=64,
        note="For an integer matrix, a negative exponent must be a constant.",
        **LAPACK,
    ),
    row(
        "np.linalg.norm np.linalg.vector_norm np.linalg.matrix_norm",
        "np.linalg.norm(a)",
        "np.linalg.norm(a, axis=k, keepdims=True)",
        "np.linalg.norm(v, p)",
        "np.linalg.norm(m, q)",
        "np.linalg.norm(m, 'nuc', axis=(1, 0), keepdims=True)",
        "np.linalg.vector_norm(a, ord=1)",
        "np.linalg.matrix_norm(m)",
        a=array(values=(-9, 10)),
        k=axis("a"),
        v=array(shape="n", values=(-9, 10)),
        p=fixed(1, 2, 0, 3, -1.5, float("inf"), float("-inf")),
        m=matrices("m n"),
        q=fixed(1, -1, 2, -2, float("inf"), float("-inf")),
        shortest=1,
        ulps=16,
        largest=250_000,
    ),
    row("np.linalg.solve", "np.linalg.solve(a, b)", a=REGULAR, b=matrices("n | n m | k n m | t 1 n m"), **LAPACK),
    row("np.linalg.inv", "np.linalg.inv(a)", a=matrices(), **LAPACK),
    row("np.linalg.det", "np.linalg.det(a)", a=matrices(), **LAPACK),
    row("np.linalg.slogdet", "np.linalg.slogdet(a)", a=matrices(), **LAPACK),
    row("np.linalg.cholesky", "np.linalg.cholesky(a)", "np.linalg.cholesky(a, upper=True)", a=POSITIVE, **LAPACK),
    row(
        "np.linalg.eig np.linalg.eigvals",
        "np.linalg.eig(a)",
        "np.linalg.eigvals(triangular)",
        a=matrices(kinds="c"),
        triangular=matrices(then="np.triu(x)"),
        note="With a NumPy whose result dtype depends on the values, complex eigenvalues of a real matrix raise "
        "ValueError.",
        **LAPACK,
    ),
    row("np.linalg.eigh", "np.linalg.eigh(a)", "np.linalg.eigh(a, 'U').eigenvectors", a=matrices(), **LAPACK),
    row("np.linalg.eigvalsh", "np.linalg.eigvalsh(a)", a=matrices(), **LAPACK),
    row(
        "np.linalg.svd np.linalg.svdvals",
        "np.linalg.svd(a, full_matrices=full)",
        "np.linalg.svd(a, compute_uv=False)",
        "np.linalg.svd(b, hermitian=True)",
        "np.linalg.svdvals(a)",
        a=RECTANGULAR,
        full=fixed(False, True),
        b=POSITIVE,
        **LAPACK,
    ),
    row(
        "np.linalg.qr",
        "np.linalg.qr(a)",
        "np.linalg.qr(a, mode='complete')",
        "np.linalg.qr(a, 'r')",
        "np.linalg.qr(a, 'raw')",
        a=RECTANGULAR,
        **LAPACK,
    ),
    row("np.linalg.lstsq", "np.linalg.lstsq(a, b)", a=matrices("m n"), b=matrices("m | m k"), **LAPACK),
    row(
        "np.linalg.pinv",
        "np.linalg.pinv(a)",
        "np.linalg.pinv(a, 0.5)",
        a=matrices("m n | k m n", "fc"),
        ulps=4096,
        **LAPACK,
    ),
    row(
        "np.linalg.matrix_rank",
        "np.linalg.matrix_rank(a)",
        "np.linalg.matrix_rank(a, tol=5.5)",
        a=matrices("m n | n | k m n"),
        shortest=1,
        **LAPACK,
    ),
    row("np.linalg.cond", "np.linalg.cond(a)", "np.linalg.cond(a, 1)", a=REGULAR, ulps=16, **LAPACK),
    row(
        "np.linalg.cross np.linalg.outer",
        "np.linalg.cross(a, a[::-1]), np.linalg.outer(a[:, 0], a[0])",
        a=array("fi", "n 3", values=(-9, 9)),
    ),
    row(
        "np.linalg.diagonal np.linalg.matrix_transpose np.linalg.trace",
        "np.linalg.diagonal(a, offset=1), np.linalg.matrix_transpose(a), np.linalg.trace(a)",
        a=array("iu", "m n | l m n"),
    ),
]
