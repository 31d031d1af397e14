"""Library code that Jitney compiles into its callers. Each module is imported when a name in it is first needed."""

#: For each module here: the names that it implements, by their module or by the class that they are methods of.
MODULES: dict[str, dict[str, str]] = {
    "applying": {"numpy": "apply_along_axis fromfunction piecewise"},
    "array_editing": {
        "numpy": "append array_split delete dsplit fliplr flipud hsplit insert matrix_transpose pad resize rollaxis "
        "rot90 row_stack split trim_zeros vsplit",
        "ndarray": "mT",
    },
    "array_making": {
        "numpy": "asarray_chkfinite diag diag_indices diag_indices_from diagflat eye fromiter geomspace identity "
        "indices ix_ linspace logspace meshgrid tril_indices tril_indices_from triu_indices triu_indices_from vander",
    },
    "array_picking": {
        "numpy": "choose compress copyto fill_diagonal place put putmask ravel_multi_index repeat select unravel_index",
        "ndarray": "__contains__ choose compress put repeat",
    },
    "builtins": {"builtins": "all any filter map max min sum", "tuple": "count index"},
    "differences": {"numpy": "cross cumulative_prod cumulative_sum diff ediff1d gradient trapezoid trapz unwrap"},
    "signals": {"numpy": "bartlett blackman convolve correlate hamming hanning i0 interp kaiser"},
    "sorting": {
        "numpy": "digitize extract in1d intersect1d isin searchsorted setdiff1d setxor1d union1d unique unique_all "
        "unique_counts unique_inverse",
        "ndarray": "searchsorted",
    },
    "histograms": {"numpy": "bincount histogram histogram2d histogram_bin_edges histogramdd"},
    "statistics": {
        "numpy": "array_equal array_equiv average corrcoef cov trace",
        "ndarray": "trace",
    },
    "lists": {
        "functools": "reduce",
        "heapq": "nlargest nsmallest",
        "list": "count index remove",
    },
    "elementwise": {
        "numpy": "allclose angle fix isclose iscomplex isneginf isposinf isreal nan_to_num real_if_close sinc"
    },
    "strings": {
        "str": "maketrans",
        "bytes": "maketrans",
        "bytearray": "__imul__ clear copy insert maketrans pop remove reverse",
    },
    "linalg": {"numpy.linalg": "cond matrix_norm matrix_power matrix_rank multi_dot norm pinv svd vector_norm"},
    "linalg_aliases": {"numpy.linalg": "cross diagonal matrix_transpose outer trace"},
    "math": {
        "math": "comb dist factorial gcd isclose isqrt lcm perm prod",
        "cmath": "isclose phase polar rect",
    },
    "threads": {"jitney": "parallel_chunksize"},
    "random": {"random": "choice choices sample shuffle"},
    "polynomials": {
        "Polynomial": "__call__ degree",
        "numpy": "polyadd polyder polyfit polymul polysub polyval roots",
        "numpy.polynomial.polynomial": "polyadd polyder polydiv polyint polymul polysub polyval",
        "numpy.polynomial.polyutils": "as_series trimseq",
    },
}
