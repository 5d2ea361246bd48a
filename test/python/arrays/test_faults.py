"""An index out of range is raised to whoever reads what depends on it; messages are the user's."""

import inspect
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from oracle import assert_same, ramp
from routes import every_route, prepare

import ndopt as nd


def pick(x, index):
    return x[index]


PICKING_LINE = f"{__file__}:{inspect.getsourcelines(pick)[1] + 1}: "


def spoiled():
    return pick(nd.asarray(ramp(3)), nd.asarray([0, 7]))


def assert_spoiled(array):
    with pytest.raises(IndexError, match="7 for an axis with size 3"):
        np.asarray(array)


@every_route
@pytest.mark.parametrize("index", [np.int32(7), np.int8(-4), np.uint64(2**64 - 1)])
def test_each_read_gives_the_index_the_size_and_the_line(route, index, tmp_path):
    x, indices = nd.asarray(ramp(3)), nd.asarray(np.array([0, index, 1], index.dtype))
    function = prepare(route, pick, tmp_path, x, indices)
    result = function(x, indices)
    for read in (np.asarray, str, lambda r: r[1].item(), np.from_dlpack):
        with pytest.raises(IndexError) as caught:
            read(result)
        assert str(caught.value) == (
            f"{PICKING_LINE}index out of bounds: {index} for an axis with size 3"
        )
    assert_same(function(x, indices * 0), np.int32([0, 0, 0]))


def test_the_axis_that_is_exceeded_is_the_one_reported():
    result = nd.asarray(ramp(9, 3))[nd.asarray([8]), nd.asarray([7])]
    assert_spoiled(result)


def test_what_depends_on_a_fault_is_spoiled_and_nothing_else():
    bad, table = spoiled(), nd.zeros((4, 2), nd.int32)
    table[:, 1][:2] = bad
    for dependent in (bad + 1, bad.copy(), bad[::-1].sum(), table, table[0] * 2):
        assert_spoiled(dependent)
    assert_same(table[:, 0] + table[3, 1], np.int32([0] * 4))
    with pytest.raises(IndexError):
        nd.add(bad, 1, out=(on_host := np.full(2, 5, "i4")))
    assert on_host.tolist() == [5, 5]


@pytest.mark.parametrize("reset", [lambda r: r.fill(1), nd.jit(lambda r: r.fill(1))])
def test_overwriting_makes_an_array_sound_again(reset):
    bad = spoiled()
    assert_spoiled(bad)
    bad += 1
    assert_spoiled(bad)
    reset(bad)
    assert bad.tolist() == [1, 1]


def test_a_fault_survives_a_long_chain_of_sound_gathers():
    x, index, rows = spoiled(), nd.asarray([1, 0]), nd.zeros((100, 2), nd.int32)
    for step in range(100):
        x = x[index]
        rows[step] = x if step == 3 else index[index]
    assert_spoiled(x)
    assert_spoiled(rows[3])
    assert rows[:3].tolist() == [[0, 1]] * 3
    rows[3, 0] = 5
    assert rows[3, 0].item() == 5
    assert_spoiled(rows[3])


def test_another_thread_is_not_told():
    with ThreadPoolExecutor(1) as pool:
        bad = pool.submit(spoiled).result()
        assert float(nd.ones(3).sum()) == 3
        nd.synchronize()
        with pytest.raises(IndexError):
            pool.submit(nd.synchronize).result()
        pool.submit(nd.synchronize).result()
    assert_spoiled(bad)


def test_a_fault_that_has_been_read_is_not_raised_again_by_synchronize():
    assert_spoiled(spoiled())
    nd.synchronize()


MISTAKES = [
    (lambda z: z < z, "less does not take complex64 numbers, which have no order"),
    (lambda z: nd.maximum(z, 1), "maximum does not take complex64"),
    (lambda z: nd.sin.reduce(z), "'function' object has no attribute 'reduce'"),
    (lambda z: nd.add(z), r"add\(\) missing"),
    (lambda z: z.nothing, "'Array' object has no attribute 'nothing'"),
    (lambda z: z + object(), "'Array' and 'object'"),
    (lambda z: z.real.astype("i4")[5], "index 5 is out of"),
]


@pytest.mark.parametrize(("mistake", "message"), MISTAKES)
@pytest.mark.parametrize("wrap", [lambda f: f, nd.jit])
def test_messages_name_what_the_user_called(mistake, message, wrap):
    with pytest.raises((AttributeError, IndexError, TypeError), match=message) as caught:
        wrap(mistake)(nd.ones(3, nd.complex64))
    assert not re.search(r"nd\.\w+'|@main|Trace", str(caught.value))


def test_a_loaded_module_is_named_by_its_file(tmp_path):
    loaded = prepare("saved", lambda x: x[4] + x.reshape(2, -1), tmp_path, ramp(6))
    with pytest.raises(TypeError, match=r"argument 0 of f\.ndm must be int32"):
        loaded(np.ones(6))
    with pytest.raises(IndexError, match=r"test_faults\.py:\d+: index 4 is out of range"):
        loaded(ramp(2))
    with pytest.raises(ValueError, match=r"test_faults\.py:\d+: [^.]*$"):
        loaded(ramp(7))
