"""Threads, caches, limits, signals and the ends of a process."""

import concurrent.futures
import os
import sys

import numpy as np
import pytest
from loader import LOADER, UNDER_LOADER
from oracle import assert_same, counting, ramp

import ndopt as nd

# Work that is queued at once, and keeps any device busy for a while.
BUSY = """
x = nd.ones(1 << 22, nd.float32)
def work():
    for _ in range(20):
        nd.evaluate(nd.sin(x, out=x))
"""


def test_import_needs_no_device(python):
    script = """
        import sys
        print("ml_dtypes" in sys.modules, "vulkan" in open("/proc/self/maps").read())
        try:
            nd.zeros(3)
        except RuntimeError as error:
            print("Vulkan" in str(error))
    """
    nowhere = {"VK_DRIVER_FILES": os.devnull, "VK_ICD_FILENAMES": os.devnull}
    assert python(script, **nowhere) == ["False", "False", "True"]


def test_threads_trace_and_call_at_once():
    shared = nd.jit(lambda x, n: x * len(x) + n)

    def work(n):
        for size in range(2, 12):
            x = nd.asarray(ramp(size))
            x += n
            assert_same(shared(x, n), (ramp(size) + n) * size + n)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(8)))
    finally:
        sys.setswitchinterval(interval)


def test_the_disk_cache_serves_heals_and_may_be_absent(python, tmp_path):
    script = "print((nd.asarray([1, 2]) * 3)[1], nd.stats()['kernels_compiled'])"
    assert python(script) == ["6", "1"]
    assert python(script) == ["6", "0"]
    for entry in filter(os.path.isfile, (tmp_path / "cache").rglob("*")):
        damaged = bytearray(entry.read_bytes())
        damaged[len(damaged) // 2] ^= 1
        entry.write_bytes(damaged)
    assert python(script) == ["6", "1"]
    assert python(script) == ["6", "0"]
    assert python(script, NDOPT_CACHE_DIR=str(tmp_path / "script.py" / "no")) == ["6", "1"]


def test_exhausted_memory_leaves_the_process_usable(python):
    script = """
        x = nd.arange(1 << 13)
        for make in (lambda: nd.empty(1 << 26), lambda: x[:, None] + x):
            try:
                make()
            except MemoryError:
                print("refused")
        print(x.sum())
    """
    assert python(script, NDOPT_MEMORY_LIMIT=str(64 << 20)) == ["refused", "refused", "33550336"]


def test_an_exhausted_address_space_leaves_the_process_usable(python):
    script = """
        import resource
        x = nd.arange(4)
        print(x.sum())
        pages = int(open("/proc/self/statm").read().split()[0])
        limit = pages * resource.getpagesize() + (256 << 20)
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        try:
            nd.broadcast_to(x, (1 << 26, 4)).__array__()
        except MemoryError:
            print("refused")
        print(x.sum())
    """
    assert python(script) == ["6", "refused", "6"]


def test_a_lost_device_fails_every_use_and_lets_the_process_end(python):
    script = """
        x = nd.arange(4) + 1
        nd.synchronize()
        DEVICE_LOST = -4
        loader.failCall(b"vkQueueSubmit", 0, DEVICE_LOST)
        for use in (lambda: (x + 1).tolist(), x.tolist, lambda: x + 1, nd.synchronize):
            try:
                use()
            except RuntimeError as error:
                print("the device was lost" in str(error))
    """
    assert python(LOADER, script, **UNDER_LOADER) == ["True"] * 4


def test_processes_fill_one_cache_at_once(python):
    script = """
        import multiprocessing
        def work(_=None):
            return [int(f(nd.arange(4))) for f in (nd.sum, nd.max, nd.argmin)]
        if __name__ == "__main__":
            with multiprocessing.get_context("spawn").Pool(3) as pool:
                print(pool.map(work, range(3)) == [work()] * 3, nd.stats()["kernels_compiled"])
    """
    assert python(script) == ["True", "0"]


def test_many_calls_leave_memory_flat():
    function, x = nd.jit(lambda x, n: {"y": x * (n + 1)}), nd.ones(64)
    # Python's own free lists fill first.
    for _ in range(3000):
        function(x, 1.5)
    number = float(np.pi)
    references = sys.getrefcount(x), sys.getrefcount(number)
    blocks = sys.getallocatedblocks()
    with counting() as moved:
        for _ in range(3000):
            function(x, number)
        nd.synchronize()
    assert moved["bytes_in_use"] == 0
    assert (sys.getrefcount(x), sys.getrefcount(number)) == references
    assert sys.getallocatedblocks() - blocks < 100


def test_ctrl_c_interrupts_a_wait_that_lets_other_threads_run(python):
    # With so long an interval, the other thread runs only if the wait releases the lock.
    script = """
        import signal, sys, threading
        # A shell's background jobs start with the signal ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        work()
        nd.synchronize()
        sys.setswitchinterval(1000)
        waiting = threading.Event()
        def interrupt():
            waiting.wait()
            signal.raise_signal(signal.SIGINT)
        threading.Thread(target=interrupt).start()
        try:
            waiting.set()
            for _ in range(1000):
                work()
                nd.synchronize()
        except KeyboardInterrupt:
            print("interrupted")
        print(nd.arange(4).sum())
    """
    assert python(BUSY, script) == ["interrupted", "6"]


def test_ctrl_c_ends_every_kind_of_wait_for_a_device_that_is_stuck(python):
    script = """
        import signal, numpy
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        x, large = nd.arange(4), numpy.ones(1 << 22)
        def forever(step):
            while True:
                step()
        def increment():
            x[...] += 1
            nd.evaluate(x)
        increment()
        for wait in (
            nd.synchronize,
            x.tolist,
            lambda: forever(increment),
            lambda: forever(lambda: nd.asarray(large)),
        ):
            loader.stall(True)
            increment()
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.5)
                wait()
            except KeyboardInterrupt:
                loader.stall(False)
                print((x - x[0]).tolist() == [0, 1, 2, 3])
    """
    assert python(LOADER, script, **UNDER_LOADER) == ["True"] * 4


def test_random_programs_need_no_barrier_that_they_lack(python):
    script = """
        from fuzz.generator import generate
        print(*(generate(seed).fault() for seed in range(20)))
    """
    paths = os.pathsep.join(sys.path)
    assert python(script, PYTHONPATH=paths, NDOPT_VALIDATE="1", **UNDER_LOADER) == ["None"] * 20


def test_exit_with_work_in_flight(python):
    script = """
        import threading
        started = threading.Event()
        def forever():
            while True:
                work()
                started.set()
                nd.synchronize()
        threading.Thread(target=forever, daemon=True).start()
        started.wait()
        work()
        print("done")
    """
    assert python(BUSY, script) == ["done"]


@pytest.mark.parametrize("seconds", [0.005, 0.02])
def test_exit_while_the_driver_compiles_its_first_kernel(python, seconds):
    script = f"""
        import time
        nd.evaluate(nd.sin(nd.asarray([1.0], dtype=nd.float32)))
        time.sleep({seconds})
        print("done")
    """
    assert python(script, MESA_SHADER_CACHE_DISABLE="true") == ["done"]


def test_fork_is_refused_clearly(python):
    script = """
        import os, warnings
        warnings.simplefilter("ignore")
        x = nd.arange(3) + 1
        if os.fork() == 0:
            for use in (lambda: x + 1, x.tolist, nd.synchronize, lambda: nd.asarray([1])):
                try:
                    use()
                except RuntimeError as error:
                    print("spawn" in str(error))
        else:
            print(os.wait()[1], x.sum())
    """
    assert python(script) == ["True"] * 4 + ["0", "6"]


@pytest.mark.parametrize("start", ["nd.devices()", "nd.arange(3).tolist()"])
def test_a_forked_child_ends_without_its_parents_exit_handlers(python, start):
    script = f"""
        import ctypes, os, sys, warnings
        warnings.simplefilter("ignore")
        libc, word = ctypes.CDLL(None), ctypes.c_char_p(b"handler")
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(word))
        libc.__cxa_atexit(libc.puts, word, None)
        {start}
        if os.fork() == 0:
            sys.exit(7)
        print(os.waitstatus_to_exitcode(os.wait()[1]), (nd.arange(3) + 1).sum(), flush=True)
    """
    assert python(script) == ["7", "6", "handler"]


def test_spawned_workers_take_jitted_functions_and_arrays(python):
    script = """
        import multiprocessing
        @nd.jit
        def square(x):
            return x * x
        if __name__ == "__main__":
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                print(*pool.apply(square, [nd.arange(3)]).tolist())
    """
    assert python(script) == ["0", "1", "4"]


def test_unused_memory_is_given_back_on_request(python):
    script = """
    kept, dropped = nd.empty(1 << 27, nd.uint8), nd.empty(1 << 28, nd.uint8)
    del dropped
    before = nd.stats()["bytes_reserved"]
    nd.release_memory()
    print(before - nd.stats()["bytes_reserved"] >= 1 << 28, nd.stats()["bytes_in_use"] >> 27)
    """
    assert python(script) == ["True", "1"]


def test_memory_that_only_deferred_work_holds_is_given_back(python):
    script = """
    x = nd.empty(1 << 26, nd.uint8)
    y = x + 1
    del x, y
    nd.release_memory()
    print(nd.stats()["bytes_reserved"] < 1 << 26)
    """
    assert python(script) == ["True"]
