"""Needs dpnp and an OpenCL device of SYCL's: NDOPT_DEVICE=opencl pytest test/opencl/sycl.py"""

import gc
import subprocess
import sys
import weakref

import dpctl
import dpnp
import dpnp.tensor
import numpy as np
import pytest

import ndopt as nd

RAMP = np.arange(24, dtype=np.float32).reshape(4, 6)
VIEWS = [np.s_[...], np.s_[1:, ::2], np.s_[2, 3, ...], np.s_[::-1, 4:0:-2]]


@pytest.mark.parametrize("view", VIEWS, ids=str)
def test_we_share_dpnps_memory(view):
    theirs, expected = dpnp.asarray(RAMP) + 1, RAMP + 1
    ours = nd.from_dlpack(theirs[view], copy=False)
    assert np.array_equal(np.asarray(ours), expected[view])
    ours *= 2
    expected[view] *= 2
    nd.synchronize()
    assert np.array_equal(theirs.asnumpy(), expected)


@pytest.mark.parametrize("take", [dpnp.from_dlpack, dpnp.tensor.asarray])
@pytest.mark.parametrize("view", VIEWS[:3], ids=str)
def test_dpnp_shares_our_memory(take, view):
    ours, expected = nd.asarray(RAMP) * 2, RAMP * 2
    theirs = take(ours[view])
    assert np.array_equal(dpnp.asnumpy(theirs), expected[view])
    theirs += 1
    expected[view] += 1
    theirs.sycl_queue.wait()
    assert np.array_equal(np.asarray(ours), expected)


def test_shared_arrays_mix_with_each_librarys_own():
    ours, theirs = nd.asarray(RAMP), dpnp.asarray(RAMP)
    assert np.array_equal(np.asarray(ours + nd.from_dlpack(theirs.T).T), 2 * RAMP)
    assert np.array_equal((theirs + dpnp.from_dlpack(ours)).asnumpy(), 2 * RAMP)
    assert np.array_equal(np.from_dlpack(ours, device="cpu"), RAMP)


def test_a_reversed_array_goes_as_a_copy():
    ours = nd.asarray(RAMP)[::-1]
    assert np.array_equal(dpnp.from_dlpack(ours).asnumpy(), RAMP[::-1])
    with pytest.raises(BufferError, match="reversed"):
        ours.__dlpack__(copy=False)


def test_a_copy_is_a_copy():
    theirs = dpnp.asarray(RAMP)
    ours = nd.from_dlpack(theirs, copy=True)
    nd.synchronize()
    theirs[...] = 0
    theirs.sycl_queue.wait()
    assert np.array_equal(np.asarray(ours), RAMP)


def test_read_only_and_empty_arrays():
    theirs = dpnp.asarray(RAMP)
    assert nd.from_dlpack(theirs[:0], copy=False).shape == (0, 6)
    theirs.flags.writable = False
    with pytest.raises(ValueError, match="read-only"):
        nd.from_dlpack(theirs)[0] = 1


def test_their_array_lives_as_long_as_ours():
    class Holder:
        memory = dpctl.memory.MemoryUSMShared(16)
        __sycl_usm_array_interface__ = memory.__sycl_usm_array_interface__

    holder = Holder()
    alive = weakref.ref(holder)
    ours = nd.from_dlpack(holder)[4:]
    del holder
    gc.collect()
    assert alive() is not None
    del ours
    gc.collect()
    assert alive() is None


def test_another_context_is_not_shared():
    queue = dpctl.SyclQueue(dpctl.SyclContext([dpctl.SyclDevice()]), dpctl.SyclDevice())
    with pytest.raises(BufferError, match="can only be copied"):
        nd.from_dlpack(dpnp.asarray(RAMP, sycl_queue=queue), copy=False)


def test_a_device_opened_before_dpctl_copies():
    script = (
        "import ndopt as nd; nd.empty(1); import dpnp; x = dpnp.arange(3)\n"
        "print(nd.from_dlpack(x).tolist()); nd.from_dlpack(x, copy=False)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False
    )
    assert done.stdout == "[0, 1, 2]\n"
    assert "dpctl was imported before" in done.stderr
