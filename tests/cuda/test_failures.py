"""Exceptions in kernels, and errors of launches and of the driver."""

import gc
import traceback

import numpy as np
import pytest

from jitney import TypingError, cuda, njit

pytestmark = pytest.mark.usefixtures("device")


@njit
def fetch(a, i):
    return a[i]


@cuda.jit
def gather(a, position):
    if cuda.grid(1) == 5:
        a[0] = fetch(a, position)


def test_an_index_error_has_its_lines_and_leaves_the_device_usable():
    a = cuda.to_device(np.arange(3))
    gather[2, 4](a, -4)
    with pytest.raises(IndexError) as raised:
        cuda.synchronize()
    assert str(raised.value) == "index -4 is out of bounds for axis 0 with size 3"
    assert raised.value.__notes__ == ["Raised on the GPU by thread (1, 0, 0) of block (1, 0, 0)."]
    assert [frame.line for frame in traceback.extract_tb(raised.tb)[-2:]] == [
        "a[0] = fetch(a, position)",
        "return a[i]",
    ]
    gather[2, 4](a, -1)
    assert a.copy_to_host().tolist() == [2, 1, 2]


def wait_by_event(a):
    event = cuda.event()
    event.record()
    event.synchronize()


@pytest.mark.parametrize(
    "wait",
    [lambda a: a.copy_to_host(), lambda a: a[0], lambda a: cuda.default_stream().synchronize(), wait_by_event],
)
def test_every_wait_raises(wait):
    a = cuda.to_device(np.arange(3))
    gather[2, 4, cuda.stream()](a, 3)
    with pytest.raises(IndexError):
        wait(a)


def test_streams_keep_their_own_failures(mock):
    a, streams = cuda.to_device(np.arange(3)), [cuda.stream() for _ in range(3)]
    for stream, position in zip(streams, (7, 8, 0), strict=True):
        gather[2, 4, stream](a, position)
    streams[2].synchronize()
    for k in (1, 0):
        with pytest.raises(IndexError, match=f"index {7 + k}"):
            streams[k].synchronize()


class Refusal(Exception):
    pass


@cuda.jit
def fail(out, how, x):
    if how == 0:
        raise Refusal("no {0}")
    if how == 1:
        raise AssertionError
    out[0] = 1 // (how - 2) + int(x) + how * 2**61
    out[1:] = out[:-1]


@pytest.mark.parametrize(
    ("how", "x", "exception", "message"),
    [
        (0, 0.0, Refusal, r"no \{0\}"),
        (1, 0.0, AssertionError, None),
        (2, 0.0, ZeroDivisionError, "by zero"),
        (3, np.nan, ValueError, "NaN to integer"),
        (3, np.inf, OverflowError, "this large"),
        (4, 0.0, OverflowError, "64 bits"),
        (3, 0.0, ValueError, "may overlap"),
    ],
)
def test_exceptions(how, x, exception, message):
    out = np.zeros(3, np.int64)
    with pytest.raises(exception, match=message):
        fail[2, 2](out, how, x)
    assert not out.any()


def test_a_failing_thread_holds_up_no_barrier():
    @cuda.jit
    def meet(a, out):
        i = cuda.threadIdx.x
        for _ in range(2):
            if i % 2:
                a[i] = 1
            cuda.syncthreads()
            cuda.syncwarp()
        out[i] = 1

    out = cuda.to_device(np.zeros(64))
    meet[1, 64](cuda.device_array(60), out)
    with pytest.raises(IndexError, match=r"index 6[13] "):
        cuda.synchronize()
    assert np.flatnonzero(out.copy_to_host() == 0).tolist() == [61, 63]


def test_a_failure_outlives_its_kernel():
    cuda.jit(lambda a: a.__setitem__(9, 0))[1, 1](a := cuda.device_array(1))
    gc.collect(0)
    with pytest.raises(IndexError, match="index 9"):
        a.copy_to_host()


@pytest.mark.parametrize(
    ("shape", "exception", "message"),
    [
        ((0, 1), ValueError, "blocks of a grid along x must be from 1 to 2147483647, not 0"),
        (((1, 65536), 1), ValueError, "along y must be from 1 to 65535, not 65536"),
        ((1, 1025), ValueError, "threads of a block along x must be from 1 to 1024"),
        ((1, (32, 33)), ValueError, "at most 1024 threads, not 1056"),
        ((2**70, 1), ValueError, "must be from 1"),
        ((1, (1, 1, 1, 1)), ValueError, "1, 2 or 3 dimensions"),
        ((1.0, 1), TypeError, "whole numbers, not as 1.0"),
        ((1, 1, 0, 10**6), ValueError, "bytes of shared memory, not 1000000"),
        ((1, 1, 1234), TypeError, "expected a stream"),
        (1, ValueError, r"kernel\[grid, block\]"),
    ],
)
def test_bad_launch_shapes(shape, exception, message):
    with pytest.raises(exception, match=message):
        gather[shape](cuda.device_array(3, int), 0)


def test_bad_calls():
    a = cuda.device_array(3, int)
    with pytest.raises(ValueError, match="shape of its launch"):
        gather(a, 0)
    with pytest.raises(TypeError, match=r"gather\(\): missing a required argument: 'position'"):
        gather[1, 1](a)
    with pytest.raises(TypingError, match="a kernel cannot take"):
        gather[1, 1]([1, 2], 0)
    with pytest.raises(TypeError, match="a kernel cannot take a value of type object"):
        gather[1, 1](object(), 0)
    with pytest.raises(TypeError, match="dtype >i4"):
        gather[1, 1](np.zeros(3, ">i4"), 0)
    with pytest.raises(TypeError, match="mask"):
        gather[1, 1](np.ma.zeros(3), 0)
    with pytest.raises(ValueError, match="not aligned"):
        gather[1, 1](cuda.device_array(25, "u1")[1:].view(int), 0)
    with pytest.raises(TypeError, match="device function cannot be launched"):
        cuda.jit(lambda: None, device=True)[1, 1]()
    with pytest.raises(ValueError, match="at most 32 threads"):
        cuda.jit(lambda: None, launch_bounds=32)[1, 33]()
    with pytest.raises(ValueError, match="-1 tasks"):
        gather.forall(-1)
    with pytest.raises(ValueError, match="there is no GPU 99"):
        cuda.select_device(99)


def test_exhausted_memory():
    with pytest.raises(MemoryError, match=rf"cannot allocate {2**45} bytes on GPU 0, where \d+ of \d+ are free"):
        cuda.device_array(2**42)


def test_the_assemblers_complaint_is_shown():
    @cuda.jit
    def greedy(out):
        a = cuda.shared.array(5000, np.float64)
        b = cuda.shared.array(5000, np.float64)
        a[int(out[0])] = b[int(out[1])] = 1
        cuda.syncthreads()
        out[0] = a[0] + b[0]

    with pytest.raises(cuda.CudaAPIError, match="too much shared data"):
        greedy[1, 1](np.zeros(2))


ROWS = np.ones((50, 1))


def use_everything(host):
    stream, event = cuda.stream(), cuda.event()
    a = cuda.to_device(cuda.pinned_array(3, int), stream)
    gather.forall(8, stream=stream)(a, 0)
    event.record(stream)
    event.wait()
    event.query(), stream.query(), event.synchronize(), event.elapsed_time(event), cuda.managed_array(1)
    with cuda.pinned(host):
        pass
    del a, stream, event
    cuda.synchronize()


def test_every_result_of_the_driver_is_checked(mock):
    # An array that could not be unlocked stays locked, so each attempt has its own.
    hosts = iter(ROWS)
    use_everything(next(hosts))
    before = mock.calls.copy()
    use_everything(next(hosts))
    names = sorted(mock.calls - before)
    assert len(names) >= 24
    for name in names:
        mock.failing[name] = 999
        with pytest.raises(cuda.CudaAPIError, match=f"{name} failed with CUDA_ERROR_UNKNOWN") as raised:
            use_everything(next(hosts))
        assert raised.value.code == 999
        del raised
