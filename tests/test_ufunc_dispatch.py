"""Other libraries' arrays take over the calls of our ufuncs, and give back their own kind."""

import numpy as np
import pytest

from jitney import guvectorize, vectorize

MATRIX = np.arange(12.0).reshape(4, 3)


def blend(x, y):
    return 2 * x + y


def span(row, out):
    out[0] = row.max() - row.min()


def shift(row, by, out):
    out[:] = row + by


@pytest.fixture(scope="module", params=["lazy", "eager", "parallel"])
def ufunc(request):
    if request.param == "lazy":
        return vectorize(blend, identity=0)
    return vectorize(["f8(f8, f8)"], identity=0, target="cpu" if request.param == "eager" else "parallel")(blend)


@pytest.fixture(scope="module")
def spans():
    return guvectorize(["(f8[:], f8[:])"], "(n)->()")(span)


@pytest.fixture(scope="module")
def shifted():
    return guvectorize(["(f8[:], f8, f8[:])"], "(n),()->(n)")(shift)


def test_pandas(ufunc):
    pandas = pytest.importorskip("pandas")
    series, frame = pandas.Series([1.0, 2.0], ["a", "b"], name="x"), pandas.DataFrame(MATRIX, columns=list("abc"))
    pandas.testing.assert_series_equal(ufunc(series, series[::-1]), 3 * series)
    pandas.testing.assert_frame_equal(ufunc(frame, 1), 2 * frame + 1)
    pandas.testing.assert_index_equal(ufunc(pandas.Index([1.0]), 1.0), pandas.Index([3.0]))
    nullable = pandas.Series([1.0, None], dtype="Float64")
    pandas.testing.assert_series_equal(ufunc(nullable, 1.0), 2 * nullable + 1)
    assert ufunc.reduce(series) == ufunc.reduce(series.to_numpy())


def test_pandas_with_core_dimensions(shifted):
    pandas = pytest.importorskip("pandas")
    series = pandas.Series([1.0, 2.0], ["a", "b"])
    pandas.testing.assert_series_equal(shifted(series, 1.0), series + 1)


def test_xarray(ufunc):
    xarray = pytest.importorskip("xarray")
    grid = xarray.DataArray(MATRIX, {"x": [5, 6, 7, 8]}, ("x", "y"))
    xarray.testing.assert_identical(ufunc(grid, grid.T), 3 * grid)
    xarray.testing.assert_identical(ufunc(xarray.Dataset({"v": grid}), 1.0), xarray.Dataset({"v": 2 * grid + 1}))


def test_xarray_with_core_dimensions(spans):
    xarray = pytest.importorskip("xarray")
    pytest.importorskip("dask.array")
    grid = xarray.DataArray(MATRIX, dims=("x", "y"))
    for each in (grid, grid.chunk(y=2)):
        result = xarray.apply_ufunc(spans, each, input_core_dims=[["x"]], dask="parallelized")
        xarray.testing.assert_identical(result.compute(), grid.max("x") - grid.min("x"))


def test_dask(ufunc):
    dask = pytest.importorskip("dask.array")
    blocks = dask.from_array(MATRIX, chunks=2)
    result = ufunc(blocks, MATRIX[0])
    assert isinstance(result, dask.Array) and result.dtype == float
    np.testing.assert_array_equal(result.compute(), 2 * MATRIX + MATRIX[0])
    np.testing.assert_array_equal(ufunc(blocks.astype("i4"), 1).compute(), 2 * MATRIX + 1)


def test_dask_with_core_dimensions(spans, shifted):
    dask = pytest.importorskip("dask.array")
    blocks = dask.from_array(MATRIX, chunks=(2, 3))
    for result, want in (
        (spans(blocks), np.ptp(MATRIX, axis=1)),
        (spans(blocks.T, axis=0), np.ptp(MATRIX, axis=1)),
        (shifted(blocks, blocks[:, 0]), MATRIX + MATRIX[:, :1]),
    ):
        assert isinstance(result, dask.Array)
        np.testing.assert_array_equal(result.compute(), want)


def test_a_gufunc_without_signatures_takes_foreign_inputs():
    pandas = pytest.importorskip("pandas")
    lazy = guvectorize("(n),()->(n)")(shift)
    for given in (pandas.Series([1.0, 2.0]), pandas.DataFrame(MATRIX)):
        out = np.empty(given.shape)
        lazy(given, 1.0, out)
        np.testing.assert_array_equal(out, given + 1)
