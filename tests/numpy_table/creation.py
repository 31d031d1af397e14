"""Making arrays

A topic's docstring starts with its title in the manual. A row gives the names to document, expressions that call
them, and a description of each variable in the expressions:

    row("np.sum ndarray.sum", "np.sum(a)", "a.sum(axis=k)", a=array(), k=axis("a"), ulps=8)
    row("np.dot", "np.dot(a, b)", a=array("fc", "m k", values=(1, 2)), b=array("=a", "k | k n", values=(1, 2)), ulps=8)
    row("np.take", "np.take(a, i)", a=array(shape="n"), i=array("iu", "m", values=(0, "n")), shortest=1)
    row("np.searchsorted", "np.searchsorted(a, x)", a=array("fi", "n", then="np.sort(x)"), x=scalar("=a"))
    row("ndarray.fill", "a.fill(x)", a=array(), x=fixed(0, 1.5), mutates=True)
    row("np.outer", "np.outer(a, b)", a=array(shape="m"), b=array(shape="n"), largest=1000)

Each expression takes only the variables that it names. Results, exception classes and the arguments afterwards are
compared. _inputs.py and `row` document the options. The benchmark uses the first dtype, shape and value of each input.

    pytest tests/test_numpy_table.py -k creation
    JITNEY_TABLE_SAMPLE=all pytest tests/test_numpy_table.py -k creation    # or a number of type combinations
"""

from . import array, fixed, length, row, scalar

SHAPES = {"n": length("n"), "shape": length("m n")}

ROWS = [
    row("np.empty", "np.empty(n).shape", "np.empty(shape, np.int8, order='F').shape", **SHAPES),
    row("np.zeros", "np.zeros(n)", "np.zeros(shape, dtype=np.int32, order='F')", **SHAPES),
    row("np.ones", "np.ones(n)", "np.ones(shape, dtype=a.dtype)", **SHAPES, a=array(shape="1")),
    row("np.full", "np.full(n, x)", "np.full(shape, 2, dtype=np.float32, order='F')", **SHAPES, x=scalar()),
    row("np.empty_like", "np.empty_like(a).shape", a=array()),
    row("np.zeros_like", "np.zeros_like(a)", "np.zeros_like(a, dtype=np.uint8, shape=(2, 3))", a=array()),
    row("np.ones_like", "np.ones_like(a)", "np.ones_like(a, order='F')", a=array()),
    row("np.full_like", "np.full_like(a, x)", a=array(), x=scalar("=a")),
    row(
        "np.arange",
        "np.arange(n)",
        "np.arange(start, n, step)",
        "np.arange(n, dtype=np.float32)",
        n=length("n"),
        start=scalar("fi", values=(-5, 5)),
        step=fixed(1, -2, 0.25, 0),
    ),
    row(
        "np.array",
        "np.array(a)",
        "np.array([x, y])",
        "np.array(((x, 1), (2, y)))",
        a=array(),
        x=scalar(),
        y=scalar("=x"),
    ),
    row("np.asarray", "np.asarray(a)", "np.asarray(a, dtype=np.complex128)", a=array()),
]
