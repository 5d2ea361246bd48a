"""NumPy's own functions, given our arrays: on the device, or else with a warning."""

import io
import re
import warnings

import numpy as np
import pytest
from checkout import ROOT
from oracle import assert_same, counting, ramp

import ndopt as nd
from ndopt._core import fallback

pytestmark = pytest.mark.filterwarnings("error::ndopt.HostFallbackWarning")


@pytest.fixture(autouse=True)
def nothing_has_warned(monkeypatch):
    monkeypatch.setattr(fallback, "_warned", set())


@pytest.mark.parametrize(
    "call",
    [
        lambda x: np.concatenate([x, x]),
        lambda x: np.where(x > 1, x, ramp(4)),
        lambda x: np.sum(a=x, axis=0),
        lambda x: np.full_like(a=x, fill_value=2, subok=False),
        lambda x: np.searchsorted(x, v=x, side="right"),
        lambda x: np.tile(A=x, reps=2),
        lambda x: np.negative(x, order="K"),
        lambda x: np.linalg.norm(x, ord=1),
        lambda x: np.arange(3, like=x),
        lambda x: np.array([x, x], like=x),
    ],
)
def test_what_we_have_stays_on_the_device(call):
    x = nd.asarray(ramp(4))
    with counting() as moved:
        result = call(x)
    assert moved["bytes_to_host"] == 0
    assert_same(result, call(ramp(4)))


def test_many_short_rows_are_joined_without_a_kernel():
    rows = [*nd.asarray(ramp(100, 2))]
    with counting() as moved:
        assert_same(nd.array(rows), ramp(100, 2))
    assert moved["dispatches"] == 0


def test_a_traced_number_does_not_take_the_call_to_the_host():
    assert_same(nd.jit(lambda n, x: np.append(n, x))(7, ramp(2, dtype=int)), np.array([7, 0, 1]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: np.i0(x), r"numpy\.i0 ran on the host, since ndopt lacks it"),
        (lambda x: np.gcd(x, 6), r"numpy\.gcd ran"),
        (lambda x: np.negative(x.reshape(2, 2), order="F"), "asfortranarray"),
        (lambda x: np.subtract.reduce(x), r"numpy\.subtract\.reduce ran"),
        (lambda x: np.pad(x, 1, "reflect", reflect_type="odd"), "'odd' is not supported"),
        (lambda x: np.where(x > 1, "big", "small"), r"numpy\.where ran"),
        (lambda x: np.linalg.eigvals(x.reshape(2, 2)), r"numpy\.linalg\.eigvals ran"),
        # It only shares its name with a function of ours.
        (lambda x: np.emath.sqrt(x - 2), r"numpy\.lib\.\w*scimath\w*\.sqrt ran"),
    ],
)
def test_the_rest_runs_on_the_host_with_one_warning(call, message):
    x = nd.asarray(ramp(4))
    with pytest.warns(nd.HostFallbackWarning, match=message) as seen:
        results = [call(x), call(x)]
    assert [warning.filename for warning in seen] == [__file__]
    for result in results:
        assert isinstance(result, (np.ndarray, np.generic))
        assert np.array_equal(result, call(ramp(4)))
    for _ in range(2):
        with pytest.raises(nd.HostFallbackWarning):
            call(x)


def test_what_the_host_writes_reaches_the_array():
    x = nd.asarray(ramp(6))
    with pytest.raises(nd.HostFallbackWarning):
        np.gcd(x, 4, out=x)
    assert_same(x, ramp(6))
    with warnings.catch_warnings(action="ignore"):
        even = x[::2]
        assert np.gcd(even, 6, out=even) is even
        np.bitwise_xor.at(x, [1, 1, 1], 5)
    assert x.tolist() == [6, 4, 2, 3, 2, 5]


def test_a_numpy_array_is_written_in_place():
    host = np.zeros(4, "i4")
    np.copyto(host, nd.asarray(ramp(4)))
    np.putmask(host, nd.asarray(ramp(4)) > 2, 9)
    assert host.tolist() == [0, 1, 2, 9]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda x: np.concatenate([x.reshape(2, 2), x]),
        lambda x: np.sum(x, axis=3),
        lambda x: np.reshape(x, 3),
        lambda x: np.add(x, 0.5, out=x),
        lambda x: np.add(x, 1, out=np.broadcast_to(x, (2, 4))),
        lambda x: np.add.at(x, [1, 2], [1, 2, 3]),
        lambda x: np.sort(x, kind="zigzag"),
        lambda x: np.linalg.inv(x),
        lambda x: np.apply_along_axis(lambda row: int("the user's own"), 0, x),
        lambda x: np.gcd(x, 0.5),
    ],
)
def test_a_mistake_is_numpys_error_and_no_fallback(mistake):
    with pytest.raises((TypeError, ValueError)) as expected:
        mistake(ramp(4))
    x = nd.asarray(ramp(4))
    with pytest.raises(expected.type) as found:
        mistake(x)
    assert str(found.value) == str(expected.value)
    assert_same(x, ramp(4))


def test_no_method_is_hidden_under_jit():
    def trace(x):
        assert [name for name in vars(x) if name[0] != "_" and hasattr(nd.Array, name)] == []
        return x.trace(1)

    assert_same(nd.jit(trace)(ramp(3, 3)), ramp(3, 3).trace(1))


def test_nothing_falls_back_under_jit():
    with pytest.raises(TypeError, match=r"ndopt lacks numpy\.i0"):
        nd.jit(np.i0)(ramp(3))


def test_a_fit_warns_as_numpys_does():
    x = nd.asarray([1.0, 1.0, 1.0, 1.0, 1.0])
    with pytest.warns(np.exceptions.RankWarning) as seen:
        assert_same(np.polyfit(x, x, 1), np.array([0.5, 0.5]), 1e-13)
    assert len(seen) == 1


def test_vectorize_says_that_it_runs_on_the_host():
    @nd.vectorize(otypes=[float])
    def half(k):
        return k / 2 if k else -1

    with pytest.warns(nd.HostFallbackWarning, match="vectorize"):
        assert_same(half(nd.asarray(ramp(3))), np.array([-1, 0.5, 1]))


def test_an_iterator_loses_no_writes():
    x, host = nd.asarray(ramp(3)), np.zeros(3, "i4")
    for source, target in nd.nditer([x, host], op_flags=[["readonly"], ["writeonly"]]):
        target[...] = source
    assert host.tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="cannot write to a device"):
        nd.nditer(x, op_flags=["readwrite"])


def test_the_manuals_example_runs():
    manual = (ROOT / "docs" / "numpy.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    exec(example, names := {})
    assert len(names["seen"]) == 1


def test_a_name_that_we_lack_says_what_to_use():
    with pytest.raises(AttributeError, match=r"use numpy\.i0, which runs on the host"):
        _ = nd.i0
    with pytest.raises(AttributeError, match=r"use nd\.select"):
        _ = nd.piecewise
    with pytest.raises(AttributeError, match=r"use numpy\.random\.poisson"):
        _ = nd.random.poisson
    with pytest.raises(AttributeError, match=r"use numpy\.subtract\.reduceat"):
        _ = nd.subtract.reduceat
    with pytest.raises(AttributeError, match=r"no attribute 'nonsense'$"):
        _ = nd.nonsense


def test_what_needs_no_array_is_numpys_own():
    for name in (
        "dtype",
        "errstate",
        "issubdtype",
        "floating",
        "uintc",
        "True_",
        "s_",
        "datetime64",
        "testing",
    ):
        assert getattr(nd, name) is getattr(np, name)
    assert nd.random.RandomState is np.random.RandomState
    assert nd.finfo(nd.float32).resolution == np.finfo(np.float32).resolution


def test_numpys_files_are_read_by_their_contents(tmp_path):
    columns = np.asfortranarray(ramp(2, 3).astype(">i4"))
    nd.save(stream := io.BytesIO(), columns)
    (tmp_path / "no suffix").write_bytes(stream.getvalue())
    for source in (io.BytesIO(stream.getvalue()), tmp_path / "no suffix"):
        assert_same(nd.load(source), ramp(2, 3))
    np.savez(tmp_path / "both.npz", x=nd.asarray(ramp(3)), names=["a", "b"])
    with nd.load(tmp_path / "both.npz") as both:
        assert both.files == ["x", "names"]
        assert_same(both["x"], ramp(3))
    assert both["names"].tolist() == ["a", "b"]
    assert_same(nd.load(file=tmp_path / "no suffix", encoding="bytes"), ramp(2, 3))
    assert isinstance(nd.load(tmp_path / "no suffix", "r"), np.memmap)
    with pytest.raises(FileNotFoundError):
        nd.load(tmp_path / "absent.npy")


def test_a_spoiled_array_leaves_no_file(tmp_path):
    with pytest.raises(IndexError):
        nd.save(tmp_path / "x.npy", nd.asarray(ramp(3))[nd.asarray([7])])
    assert not [*tmp_path.iterdir()]


def test_strides_may_not_leave_the_array():
    with pytest.raises(ValueError, match="own elements"):
        nd.lib.stride_tricks.as_strided(nd.empty(4), (3, 3), (8, 8))
