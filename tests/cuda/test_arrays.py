"""Device arrays, copies, streams and devices."""

import pickle
import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from jitney import cuda

pytestmark = pytest.mark.usefixtures("device")


@cuda.jit
def increment(a):
    i = cuda.grid(1)
    if i < a.size:
        a.flat[i] += 1


def sample(dtype="i4"):
    return np.arange(24).astype(dtype).reshape(2, 3, 4)


INDEXES = [
    1,
    (1, 2, -1),
    (..., 1),
    np.s_[:, ::-1, 1::2],
    np.s_[None, :, 5:],
    np.s_[0, 1, 2, ...],
    np.s_[::-1, -9:2],
    (),
]


@pytest.mark.parametrize("index", INDEXES, ids=str)
@pytest.mark.parametrize("order", "CF")
def test_views_and_assignment(index, order):
    host = sample().copy(order)
    array = cuda.to_device(host)
    assert_array_equal(np.asarray(array[index]), host[index], strict=True)
    for value in (-1, host[index] * 2):
        array[index] = host[index] = value
        assert_array_equal(array.copy_to_host(), host)


@pytest.mark.parametrize("dtype", ["?", "c16", "S3", ">i2", "M8[D]"])
def test_any_dtype_makes_the_round_trip(dtype):
    host = sample(dtype)[:, ::2].T
    assert_array_equal(cuda.to_device(host)[::-1].copy_to_host(), host[::-1], strict=True)


def test_copies_between_layouts():
    host, array = sample(), cuda.to_device(sample())
    out = np.zeros((4, 3, 4), "i4")[::2]
    assert array.copy_to_host(out) is out
    assert_array_equal(out, host)
    other = cuda.device_array((4, 3, 2), "i4")
    other.copy_to_device(array.T)
    assert_array_equal(other.copy_to_host(), host.T)
    array[:, 1:], host[:, 1:] = array[:, :-1], host[:, :-1].copy()
    array[1], host[1] = array[0, 0], host[0, 0]
    assert_array_equal(array, host)
    wide = cuda.device_array(array.shape)
    wide[...] = array
    assert_array_equal(pickle.loads(pickle.dumps(wide)), host.astype(float), strict=True)


def test_other_views():
    host, array = sample(), cuda.to_device(sample())
    for change in [
        lambda a: a.reshape(-1, 6),
        lambda a: a.T.reshape((6, 4), order="F"),
        lambda a: a.transpose((1, -1, 0)),
        lambda a: a[:1].squeeze(),
        lambda a: a.view("i2"),
        lambda a: a[1].ravel(),
    ]:
        assert_array_equal(np.asarray(change(array)), change(host), strict=True)
    assert [len(part) for part in array.ravel().split(10)] == [10, 10, 4]
    assert (array.size, array.nbytes, array.ndim, array.strides) == (host.size, host.nbytes, host.ndim, host.strides)


@pytest.mark.parametrize(
    ("misuse", "exception", "message"),
    [
        (lambda a: a[2], IndexError, "index 2 is out of bounds for axis 0 with size 2"),
        (lambda a: a[0, 0, 0, 0], IndexError, "too many"),
        (lambda a: a[[0]], IndexError, "not by list"),
        (lambda a: a[True], IndexError, "not by bool"),
        (lambda a: a.T.reshape(24), ValueError, "contiguous"),
        (lambda a: a.reshape(5), ValueError, "cannot reshape"),
        (lambda a: a.copy_to_device(np.zeros((2, 3, 4))), TypeError, "dtypes int32 and float64"),
        (lambda a: a.copy_to_host(np.zeros(24, "i4")), ValueError, "shapes"),
        (lambda a: a.__setitem__(0, [1, 2]), ValueError, "broadcast"),
        (lambda a: cuda.to_device([None]), TypeError, "dtype object"),
        (lambda a: cuda.device_array(-1), ValueError, "negative"),
    ],
)
def test_misuse(misuse, exception, message):
    with pytest.raises(exception, match=message):
        misuse(cuda.to_device(sample()))


def test_host_arrays_that_overlap_share_their_copy():
    @cuda.jit
    def update(whole, column, frozen):
        whole[0, 1] = 50
        column[1] = column[0] + frozen[0]

    host, frozen = np.arange(6).reshape(2, 3), np.broadcast_to(7, 4)
    update[1, 1](host, host[:, 1], frozen)
    assert host.tolist() == [[0, 50, 2], [3, 57, 5]]
    increment[1, 2](host[::-1, 0])
    increment[1, 2](host[:0])
    assert host.tolist() == [[1, 50, 2], [4, 57, 5]]
    with pytest.raises(ValueError, match="read-only"):
        increment[1, 2](frozen)


def test_streams_and_events():
    host, first, second = cuda.pinned_array(4), cuda.stream(), cuda.stream()
    host[:] = 1
    start, done = cuda.event(), cuda.event()
    start.record(first)
    array = cuda.to_device(host, first)
    increment[1, 4, first](array)
    done.record(first)
    done.wait(second)
    with second.auto_synchronize():
        increment[1, 4, second](array)
        array.copy_to_host(host, second)
    assert host.tolist() == [3] * 4
    assert done.query() and second.query() and start.elapsed_time(done) > 0


def test_only_pinned_copies_run_by_themselves(mock):
    stream, host = cuda.stream(), np.ones(4)
    array = cuda.to_device(host, stream)
    assert stream.query()
    with cuda.pinned(host):
        array.copy_to_host(host)
        assert not stream.query()
    assert stream.query()


@pytest.mark.parametrize("make", ["mapped_array", "managed_array"])
def test_kernels_use_mapped_and_managed_memory_in_place(make):
    array = getattr(cuda, make)((2, 3), np.int32, order="F")
    array[...] = 4
    increment[1, 6](array)
    cuda.synchronize()
    computed = array * 2
    increment[1, 6](computed)
    assert array.tolist() == [[5] * 3] * 2 and computed.tolist() == [[11] * 3] * 2
    assert cuda.is_cuda_array(array) and not cuda.is_cuda_array(computed)


def test_mapping_an_array_for_a_while():
    host = np.zeros(5)
    with cuda.mapped(host) as view:
        increment[1, 5](view)
    assert host.tolist() == [1] * 5 and not cuda.is_cuda_array(view)


def test_everything_is_freed(mock):
    def work():
        stream = cuda.stream()
        view = cuda.to_device(cuda.pinned_array(8), stream)[::2]
        increment[1, 4, stream](view)
        cuda.event().record(stream)
        view.__dlpack__()

    work()
    before = set(mock.handles), set(mock.memory.regions)
    work()
    assert set(mock.handles) <= before[0] and set(mock.memory.regions) <= before[1]


def test_each_thread_has_its_own_device(two_devices):
    with cuda.gpus[1]:
        there, stream, seen = cuda.to_device(sample()), cuda.stream(), []
        increment[1, 24](there)
        thread = threading.Thread(target=lambda: seen.extend([cuda.gpus.current, cuda.get_current_device().id]))
        thread.start()
        thread.join()
    assert seen == [None, 0] and cuda.get_current_device().id == 0
    here = cuda.device_array_like(there)
    here.copy_to_device(there[::-1])
    assert_array_equal(here, sample()[::-1] + 1)
    with pytest.raises(ValueError, match="array is on GPU 1, but the kernel is launched on GPU 0"):
        increment[1, 1](there)
    with pytest.raises(ValueError, match="stream is of GPU 1"):
        increment[1, 1, stream](here)


def test_devices_describe_themselves(device, capsys):
    assert cuda.detect() and device.name in capsys.readouterr().out
    assert device.WARP_SIZE == 32 and device.compute_capability >= (7, 0) and device in cuda.list_devices()
    free, total = cuda.current_context().get_memory_info()
    assert 0 < free <= total
    cuda.close()
    assert cuda.gpus.current is None
