"""The CUDA array interface and DLPack."""

import ctypes
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from jitney import cuda

pytestmark = pytest.mark.usefixtures("device")


@cuda.jit
def scale(a, factor, offset):
    i = cuda.grid(1)
    a[i] = a[i] * factor + offset


def by_interface(array, **changes):
    return SimpleNamespace(__cuda_array_interface__=array.__cuda_array_interface__ | changes, array=array)


def by_dlpack(array):
    return SimpleNamespace(__dlpack__=array.__dlpack__, __dlpack_device__=array.__dlpack_device__)


def by_old_dlpack(array):
    def export(stream=None):
        return array.__dlpack__(stream=stream)

    return SimpleNamespace(__dlpack__=export, __dlpack_device__=array.__dlpack_device__)


def as_pytorch_does(array):
    interface = {key: value for key, value in array.__cuda_array_interface__.items() if key != "stream"}
    return SimpleNamespace(**vars(by_dlpack(array)), __cuda_array_interface__=interface | {"version": 2})


WAYS = [by_interface, by_dlpack, by_old_dlpack, as_pytorch_does]


@pytest.mark.parametrize("lend", WAYS)
def test_arrays_pass_without_a_copy_and_live_on(lend):
    array = cuda.to_device(np.arange(6, dtype="f4"))
    scale[1, 3](lend(array[::-2]), 2, 0)
    assert array.copy_to_host().tolist() == [0, 2, 2, 6, 4, 10]
    alive, view = weakref.ref(array), cuda.as_cuda_array(lend(array))
    del array
    assert alive() is not None and view[5] == 10
    del view
    assert alive() is None


@pytest.mark.parametrize("lend", WAYS)
def test_a_kernel_waits_for_the_producers_stream(lend):
    producer, consumer = cuda.stream(), cuda.stream()
    array = cuda.to_device(np.ones(2), producer)
    scale[1, 2, producer](array, 1, 1)
    scale[1, 2, consumer](lend(array), 10, 0)
    assert array.copy_to_host(stream=consumer).tolist() == [20, 20]


def test_the_producers_stream_waits_for_a_kernel():
    producer, consumer = cuda.stream(), cuda.stream()
    array = cuda.to_device(np.ones(2), producer)
    scale[1, 2, SimpleNamespace(__cuda_stream__=consumer.__cuda_stream__)](by_interface(array), 10, 0)
    assert array.copy_to_host().tolist() == [10, 10]


def test_a_copy_on_a_stream_that_does_not_block_follows_a_kernel(mock):
    stream = cuda.stream()
    mock.handles[stream.handle].is_blocking = False
    view = cuda.as_cuda_array(by_interface(cuda.to_device(np.ones(2), stream)))
    scale[1, 2](view, 10, 0)
    assert view.copy_to_host().tolist() == [10, 10]


def test_the_interface():
    host = np.zeros((2, 3), np.dtype([("a", "i1"), ("b", "f8")], align=True))
    array = cuda.to_device(host)
    interface = array.T.__cuda_array_interface__
    assert interface == {**host.T.__array_interface__, "data": interface["data"], "stream": 1}
    assert cuda.from_cuda_array_interface(interface, array).dtype == host.dtype
    assert array[:0].__cuda_array_interface__["data"] == (0, False)
    assert cuda.as_cuda_array(by_interface(array[:0])).copy_to_host().shape == (0, 3)


def test_read_only_arrays_stay_so():
    array = cuda.to_device(np.ones(2))
    frozen = cuda.as_cuda_array(by_interface(array, data=(array.__cuda_array_interface__["data"][0], True)))
    scale[1, 2](by_dlpack(frozen), 2, 0)
    with pytest.raises(ValueError, match="read-only"):
        cuda.synchronize()
    with pytest.raises(ValueError, match="read-only"):
        frozen[0] = 1
    with pytest.raises(BufferError, match="read-only"):
        frozen.__dlpack__()


def test_what_is_refused():
    array, host = cuda.to_device(np.ones(2)), np.ones(2)
    for changes, message in [
        ({"mask": array}, "mask"),
        ({"stream": 0}, "stream 0"),
        (host.__array_interface__, "reach"),
    ]:
        with pytest.raises(ValueError, match=message):
            cuda.as_cuda_array(by_interface(array, **changes))
    with pytest.raises(TypeError, match="not an array on a GPU"):
        cuda.as_cuda_array(host)
    with pytest.raises(BufferError, match="no type"):
        array.view("M8[s]").__dlpack__()


def test_numpy_reads_our_capsules_and_we_read_its():
    """NumPy is an independent reader and writer of DLPack. Pinned memory is what both sides can reach."""
    host = cuda.mapped_array((3, 4), np.complex64)
    host[...] = np.arange(12).reshape(3, 4)
    theirs = host[::2, 1:].view(np.ndarray)
    ours = cuda.from_dlpack(
        SimpleNamespace(__dlpack__=lambda stream: theirs.__dlpack__(), __dlpack_device__=lambda: (2, 0))
    )
    assert_array_equal(ours.copy_to_host(), theirs, strict=True)

    def as_if_on_the_host(*_, **options):
        capsule = ours.__dlpack__(max_version=options.get("max_version"))
        name, device_offset = (b"dltensor_versioned", 40) if options.get("max_version") else (b"dltensor", 8)
        pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        kind = ctypes.c_int.from_address(
            pointer_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, name) + device_offset
        )
        assert kind.value == 2
        kind.value = 1
        return capsule

    exporter = type(
        "Exporter", (), {"__dlpack__": staticmethod(as_if_on_the_host), "__dlpack_device__": lambda _: (1, 0)}
    )
    assert_array_equal(np.from_dlpack(exporter()), theirs, strict=True)


@pytest.mark.usefixtures("real_gpu")
def test_pytorch():
    torch = pytest.importorskip("torch")
    with torch.cuda.stream(torch.cuda.Stream()):
        tensor = torch.arange(6.0, device="cuda") + 1
        scale[1, 3](tensor[::2], 2, 0)
    cuda.synchronize()
    assert tensor.tolist() == [2, 2, 6, 4, 10, 6]
    assert torch.from_dlpack(cuda.to_device(np.arange(3))).tolist() == [0, 1, 2]


@pytest.mark.usefixtures("real_gpu")
def test_cupy():
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        array = cupy.arange(6.0) + 1
        scale[1, 3](array[::2], 2, 0)
        assert array.tolist() == [2, 2, 6, 4, 10, 6]
    assert cupy.asarray(cuda.to_device(np.arange(3))).tolist() == [0, 1, 2]


@pytest.mark.usefixtures("real_gpu")
def test_jax():
    jnp = pytest.importorskip("jax.numpy")
    assert cuda.as_cuda_array(jnp.arange(3) + 1).copy_to_host().tolist() == [1, 2, 3]
    assert jnp.from_dlpack(cuda.to_device(np.arange(3, dtype="i4"))).tolist() == [0, 1, 2]
