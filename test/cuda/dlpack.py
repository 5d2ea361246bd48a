"""Needs an NVIDIA GPU, PyTorch and CuPy, so it runs only by name: pytest test/cuda/dlpack.py"""

import subprocess
import sys

import cupy
import numpy as np
import pytest
import torch

import ndopt as nd

RAMP = np.arange(24, dtype=np.float32).reshape(4, 6)
LARGE = 1 << 26
BUSY_CYCLES = 200_000_000


def test_both_libraries_share_our_memory():
    x = nd.asarray(RAMP)
    tensor, array = torch.from_dlpack(x), cupy.from_dlpack(x)
    assert tensor.is_cuda
    assert tensor.data_ptr() == array.data.ptr
    tensor += 1
    array *= 2
    torch.cuda.synchronize()
    assert np.array_equal(np.asarray(x), (RAMP + 1) * 2)
    x[...] = 7
    nd.synchronize()
    assert bool((tensor == 7).all())


def test_an_export_follows_deferred_work_and_none_is_deferred_on_its_memory():
    x = nd.asarray(RAMP) * 2
    before = x + 1
    tensor = torch.from_dlpack(x)
    assert tensor.tolist() == (RAMP * 2).tolist()
    after = x + 2
    # Waits for the queue, but needs no deferred work.
    np.asarray(nd.asarray([0]))
    tensor.zero_()
    torch.cuda.synchronize()
    assert (before.tolist(), after.tolist()) == ((RAMP * 2 + 1).tolist(), (RAMP * 2 + 2).tolist())


def test_memory_is_freed_with_its_last_export():
    before = nd.stats()["bytes_in_use"]
    torch.from_dlpack(nd.asarray(RAMP) + 1)
    assert nd.stats()["bytes_in_use"] <= before


@pytest.mark.parametrize(
    "view",
    [
        lambda a: a.T,
        lambda a: a[1:, ::2],
        lambda a: a[::-1],
        lambda a: a[:0],
        lambda a: a[2, 3, ...],
    ],
)
def test_views_go_both_ways(view):
    for library in (torch, cupy):
        assert library.from_dlpack(view(nd.asarray(RAMP))).tolist() == view(RAMP).tolist()
    x = nd.from_dlpack(view(cupy.asarray(RAMP)))
    assert np.array_equal(np.asarray(x), view(RAMP))


@pytest.mark.parametrize(
    "name", ["bool", "uint8", "int64", "float16", "bfloat16", "float64", "complex64"]
)
def test_types_go_both_ways(name):
    tensor = torch.arange(5, device="cuda").to(getattr(torch, name))
    x = nd.from_dlpack(tensor)
    assert x.dtype.name == name
    assert torch.equal(torch.from_dlpack(x), tensor)


def test_what_cannot_be_shared_is_copied_or_refused():
    x = nd.asarray(RAMP)
    assert np.array_equal(np.from_dlpack(x), RAMP)
    assert cupy.from_dlpack(x, copy=True).data.ptr != cupy.from_dlpack(x).data.ptr
    with pytest.raises(BufferError, match="exported as a copy"):
        x[::-1].__dlpack__(stream=1, copy=False)


def test_export_waits_for_our_work():
    x = nd.zeros(LARGE, dtype=nd.int32)
    for turn in range(1, 4):
        for _ in range(100):
            x += 1
        with torch.cuda.stream(torch.cuda.Stream()):
            assert bool((torch.from_dlpack(x) == 100 * turn).all())


def test_import_waits_for_their_stream():
    with torch.cuda.stream(torch.cuda.Stream()):
        tensor = torch.zeros(LARGE, dtype=torch.int32, device="cuda")
        for turn in range(1, 4):
            torch.cuda._sleep(BUSY_CYCLES)
            tensor += 1
            assert bool(nd.all(nd.from_dlpack(tensor) == turn))


def test_memory_is_not_reused_under_their_queued_work():
    for _ in range(3):
        tensor = torch.from_dlpack(nd.ones(LARGE, dtype=nd.int32))
        torch.cuda._sleep(BUSY_CYCLES)
        total = tensor.sum()
        del tensor
        assert not bool(nd.any(nd.zeros(LARGE, dtype=nd.int32)))
        assert int(total) == LARGE


def test_cuda_is_loaded_on_demand():
    script = """
import pathlib, ndopt as nd
def loaded(): return "libcuda.so" in pathlib.Path("/proc/self/maps").read_text()
x = nd.arange(4) + 1
print(int(x[3]), loaded(), x.__dlpack_device__()[0], loaded())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "4 False 2 True\n"
