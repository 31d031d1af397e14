"""Fourier transforms"""

from . import array, axis, fixed, length, row

SIGNAL = array(values=(-9, 10))
REAL = array("fiub", values=(-9, 10))
# NumPy itself may transform single precision in double.
OPTIONS = {"ulps": 4096, "shortest": 1}


def one_axis(name, signal):
    expressions = f"np.fft.{name}(a)", f"np.fft.{name}(a, n, axis=k, norm='ortho')"
    return row(f"np.fft.{name}", *expressions, a=signal, n=fixed(7, 4, 0), k=axis("a"), **OPTIONS)


def several_axes(name, kinds):
    expressions = f"np.fft.{name}2(a)", f"np.fft.{name}n(a, s=(3, 5), axes=(1, 0), norm='forward')"
    return row(f"np.fft.{name}2 np.fft.{name}n", *expressions, a=array(kinds, ranks=(2, 3), values=(-9, 10)), **OPTIONS)


ROWS = [
    *(one_axis(name, SIGNAL) for name in ("fft", "ifft", "irfft", "hfft")),
    *(one_axis(name, REAL) for name in ("rfft", "ihfft")),
    *(several_axes(name, "fc") for name in ("fft", "ifft", "irfft")),
    several_axes("rfft", "f"),
    row("np.fft.fftfreq", "np.fft.fftfreq(n)", "np.fft.fftfreq(n, d=0.1)", n=length("n")),
    row("np.fft.rfftfreq", "np.fft.rfftfreq(n, 2)", n=length("n")),
    row("np.fft.fftshift", "np.fft.fftshift(a)", "np.fft.fftshift(a, axes=k)", a=array(), k=axis("a")),
    row("np.fft.ifftshift", "np.fft.ifftshift(a)", "np.fft.ifftshift(a, (0, -1))", a=array()),
]
