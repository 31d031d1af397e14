"""Polynomials"""

from . import array, axis, fixed, row, scalar

SERIES = {"a": array("fic", "m", values=(-3, 4)), "b": array("fic", "n", values=(-3, 4)), "largest": 1000}
POSITIVE = array("fic", "m", values=(1, 3))
COEFFICIENTS = array("fic", "m | m n", values=(1, 3))
POINTS = {"x": array("fic", "k | k j", values=(1, 2)), "t": scalar("fic", values=(1, 2)), "ulps": 256, "largest": 1000}
P = "np.polynomial.polynomial."

ROWS = [
    row("np.polyval", "np.polyval(c, x)", "np.polyval(c, t)", c=POSITIVE, shortest=1, **POINTS),
    row(
        "np.roots",
        "np.roots(c)",
        "np.roots(np.array([0, 1, -3, 2, 0]))",
        c=array("c", "n", values=(1, 9)),
        shortest=2,
        ulps=4096,
        largest=100,
        note="Complex roots of real coefficients raise ValueError.",
    ),
    row(
        "np.polyfit",
        "np.polyfit(x, y, 2)",
        "np.polyfit(x, y, 1, w=x, cov=True)",
        "np.polyfit(x, y, 1, full=True)",
        x=array(["float64"], "n", values=(1, 9)),
        y=array(["float64", "int64"], "n | n k", values=(1, 90)),
        shortest=5,
        ulps=1e6,
        note="It gives no RankWarning.",
    ),
    row("np.polyadd np.polysub", "np.polyadd(a, b)", "np.polysub(a, b)", **SERIES),
    row("np.polymul", "np.polymul(a, b)", a=POSITIVE, b=array("i", "n", values=(0, 3)), ulps=16, largest=1000),
    row(
        "np.polyder",
        "np.polyder(a)",
        "np.polyder(a, 3)",
        **SERIES,
        note="`m` must be a constant, unless the dtype stays.",
    ),
    row(P + "polyadd", P + "polyadd(a, b)", **SERIES),
    row(P + "polysub", P + "polysub(a, b)", **SERIES),
    row(P + "polymul", P + "polymul(a, b)", a=POSITIVE, b=array("fic", "n", values=(1, 3)), ulps=16, largest=1000),
    row(P + "polydiv", P + "polydiv(a, b)", ulps=4096, **SERIES),
    row(P + "polyval", P + "polyval(x, c)", P + "polyval(t, c)", c=COEFFICIENTS, **POINTS),
    row(P + "polyder", P + "polyder(c, p, axis=k)", c=COEFFICIENTS, p=fixed(1, 0, 3), k=axis("c"), ulps=4),
    row(P + "polyint", P + "polyint(c)", P + "polyint(c, 2, k=(1, 2), scl=0.5)", c=COEFFICIENTS, ulps=4),
    row("np.polynomial.Polynomial", "np.polynomial.Polynomial(c)(x)", c=POSITIVE, **POINTS),
    row("np.polynomial.polyutils.trimseq", "np.polynomial.polyutils.trimseq(a)", **SERIES),
    row("np.polynomial.polyutils.as_series", "np.polynomial.polyutils.as_series([a, b])", **SERIES),
]
