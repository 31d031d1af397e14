"""The accuracy of the functions that have a quick form for usual arguments, against long doubles."""

import numpy as np
import pytest

import jitney

COUNT = 1 << 15
ODD = [0.0, -0.0, 1.0, -1.0, 2.0, 1e-40, 1e-310, 88.0, -100.0, 709.5, -744.0, 1e30, np.inf, -np.inf, np.nan, np.pi]


def arguments(name, rng):
    spread = np.exp(rng.uniform(-30, 30, COUNT))
    if name == "power":
        bases = np.r_[spread, rng.uniform(0.7, 1.42, COUNT), rng.uniform(0, 4, COUNT)]
        return bases, np.r_[rng.uniform(-5, 5, COUNT), rng.uniform(-400, 400, COUNT), rng.uniform(-3, 3, COUNT)]
    if name == "log":
        return (np.r_[spread, rng.uniform(0.4, 2.5, COUNT), 1 + rng.normal(size=COUNT) * 1e-4],)
    if name == "exp":
        return (np.r_[rng.uniform(-750, 720, COUNT), rng.uniform(-80, 80, COUNT), rng.normal(size=COUNT)],)
    near_quarters = rng.integers(0, 1 << 20, COUNT) * (np.pi / 2) + rng.normal(size=COUNT) * np.minimum(spread, 1)
    return (np.r_[spread, rng.uniform(-10, 10, COUNT), near_quarters],)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("name", ["exp", "log", "sin", "cos", "power"])
def test_within_one_ulp_whatever_the_neighbours(name, dtype):
    rng, ufunc = np.random.default_rng(0), getattr(np, name)
    compiled = jitney.njit(lambda *a: ufunc(*a))
    with np.errstate(all="ignore"):
        usual = np.array(arguments(name, rng), dtype)
        is_odd = rng.random(usual.shape) < 0.05
        mixed = np.where(is_odd, rng.choice(ODD, usual.shape), usual).astype(dtype)
        found, exact = compiled(*mixed), ufunc(*mixed.astype(np.longdouble))
        rounded = exact.astype(dtype)
        is_plain = np.isfinite(rounded) & (rounded != 0)
        assert (abs(found - exact) / abs(np.spacing(rounded)))[is_plain].max() <= 1
    np.testing.assert_array_equal(found[~is_plain], rounded[~is_plain])
    np.testing.assert_array_equal(np.signbit(found[rounded == 0]), np.signbit(rounded[rounded == 0]))
    # SLEEF reduces the angles of a whole vector in another way if one is large.
    if name not in ("sin", "cos"):
        kept = ~is_odd.any(axis=0)
        np.testing.assert_array_equal(found[kept], compiled(*usual)[kept])


@pytest.mark.parametrize("dtype", [np.complex128, np.complex64])
def test_complex_exponential(dtype):
    parts = np.r_[ODD, np.random.default_rng(0).normal(size=24) * 5]
    with np.errstate(all="ignore"):
        z = np.array([complex(x, y) for x in parts for y in parts]).astype(dtype)
        expected = np.exp(z)
    found, limits = jitney.njit(lambda z: np.exp(z))(z), np.finfo(dtype)
    assert found.dtype == dtype
    for part in (np.real, np.imag):
        np.testing.assert_allclose(part(found), part(expected), rtol=3 * limits.eps, atol=limits.tiny)


def test_exact_powers_are_exact():
    bases, exponents = (each.ravel() for each in np.mgrid[1:257, 0:6])
    power = jitney.njit(lambda a, b: a**b)
    np.testing.assert_array_equal(power(bases * 1.0, exponents * 1.0), bases**exponents)
    np.testing.assert_array_equal(power(bases**2 * 1.0, exponents / 2), bases**exponents)
