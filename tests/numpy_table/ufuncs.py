"""Ufuncs and other elementwise functions"""

from . import array, fixed, row, scalar

ALL, REAL, WHOLE = "fiubce", "fiube", "iub"


def unary(names, kinds=ALL, **options):
    return [row(f"np.{name}", f"np.{name}(a)", a=array(kinds), **options) for name in names.split()]


def binary(names, kinds=ALL, **options):
    return [row(f"np.{name}", f"np.{name}(a, b)", a=array(kinds), b=array(kinds), **options) for name in names.split()]


ROWS = [
    *unary("negative positive conj conjugate sign rint isnan isinf isfinite logical_not real imag iscomplex isreal"),
    *unary("iscomplexobj isrealobj isscalar nan_to_num"),
    *unary("fabs floor ceil trunc fix signbit spacing modf frexp isposinf isneginf", REAL),
    *unary("invert bitwise_not bitwise_invert bitwise_count", WHOLE),
    *unary("abs absolute square sqrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh angle", ulps=4),
    *unary("arcsin arccos arctan arcsinh arccosh arctanh asin acos atan asinh acosh atanh", ulps=4),
    *unary("reciprocal", ulps=4),
    *unary("cbrt degrees radians deg2rad rad2deg", REAL, ulps=4),
    *binary("add subtract maximum minimum fmax fmin logical_and logical_or logical_xor"),
    *binary("equal not_equal less less_equal greater greater_equal isclose allclose"),
    *binary("floor_divide remainder mod divmod fmod copysign nextafter heaviside", REAL),
    *binary("bitwise_and bitwise_or bitwise_xor left_shift right_shift bitwise_left_shift bitwise_right_shift", WHOLE),
    *binary("gcd lcm", "iu"),
    *binary("multiply divide true_divide power pow float_power", ulps=4),
    *binary("arctan2 atan2 hypot", REAL, ulps=4),
    *(
        row(f"np.{name}", f"np.{name}(a, b)", a=array(REAL, values=(1, 9), edges=True), b=array(REAL), ulps=8)
        for name in ("logaddexp", "logaddexp2")
    ),
    row("np.ldexp", "np.ldexp(a, n)", a=array("fe"), n=array("i")),
    row("np.sinc", "np.sinc(a)", a=array("fi", values=(-0.9, 0.9)), ulps=8),
    row("np.where", "np.where(c, a, b)", "np.where(a > 0, a, 0.5)", c=array("bfi"), a=array(ALL), b=array(ALL)),
    row(
        "np.clip ndarray.clip",
        "np.clip(a, low, high)",
        "a.clip(b, None)",
        "np.clip(a, None, high)",
        a=array(REAL),
        b=array(REAL),
        low=fixed(-2, -1.5, -1000),
        high=fixed(3, 2.5, 1000),
    ),
    row(
        "np.round np.around ndarray.round",
        "np.round(a)",
        "np.around(a, n)",
        "a.round(2)",
        a=array("fiuce", edges=False),
        n=fixed(1, 0, -1),
    ),
    row("ndarray.conj ndarray.conjugate", "a.conj()", "a.conjugate()", a=array("cfi")),
    row(
        "np.errstate",
        "with np.errstate(divide='ignore'): return 1 / a",
        "with np.errstate(all='raise'): return 1 / a",
        a=array("f"),
        note="See [floating-point errors](ufuncs.md#floating-point-errors).",
    ),
    row(
        "np.add", "np.add(a, x)", "np.add(x, y)", "np.add(a, 1, dtype=np.float32)", a=array(ALL), x=scalar(), y=scalar()
    ),
    row(
        "np.multiply",
        "np.multiply(a, 2, b)",
        "np.multiply(a, 2, out=b, where=c)",
        a=array(ALL, edges=False),
        b=array(ALL),
        c=array("b"),
        mutates=True,
    ),
    row(
        "np.i0",
        "np.i0(a)",
        "np.i0(wide)",
        a=array("fiub"),
        wide=array("f", values=(-120, 120)),
        ulps=16,
    ),
    row(
        "np.real_if_close",
        "np.real_if_close(a), np.real_if_close(a + 1e-20j), np.real_if_close(a + 0.1j, 0.5)",
        a=array("fi"),
        note="Raises `ValueError` for complex items that are not close to real.",
    ),
    row(
        "np.piecewise",
        "np.piecewise(a, [a < 0, a > 2], [-1, lambda x: x * x, np.negative])",
        "np.piecewise(a, [a < 0], [lambda x, k: x * k], 2)",
        "np.piecewise(v, v > 0, [1, 2])",
        a=array("fi", ranks=(1, 0, 2)),
        v=array("fi", "n"),
        shortest=1,
        note="The list of functions must be written out.",
    ),
]
