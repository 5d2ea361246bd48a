"""A saved module takes any size and layout, and its arguments stay aliased."""

import dataclasses

import numpy as np
import pytest
from fuzz.calls import packed, shifted
from oracle import assert_same, ramp, sample
from routes import compare_calls, every_route, prepare

import ndopt as nd

LAYOUTS = {
    "one row": lambda xp: xp.asarray(ramp(1, 2)),
    "row-major": lambda xp: xp.asarray(ramp(2, 2)),
    "transposed": lambda xp: xp.asarray(ramp(2, 3)).T,
    "reversed": lambda xp: xp.asarray(ramp(3, 4))[::-1, ::2],
    "broadcast": lambda xp: xp.broadcast_to(xp.asarray(ramp(3)), (2, 3)),
    "empty": lambda xp: xp.asarray(ramp(0, 3)),
    "shifted": lambda xp: shifted(xp, ramp(2, 3), 1),
    "packed": lambda xp: packed(xp, ramp(2, 3), 1, 0),
}


@pytest.mark.parametrize("example", LAYOUTS)
def test_any_layout_serves_for_any_other(example, tmp_path):
    def function(x):
        return x * 2, x.reshape(-1) + 1

    loaded = prepare("saved", function, tmp_path, LAYOUTS[example](nd))
    for make in LAYOUTS.values():
        assert_same(loaded(make(nd)), function(make(np)))
        assert_same(loaded(make(np)), function(make(np)))


def test_a_view_as_another_size_reads_any_layout_but_writes_only_rows(tmp_path):
    def write(x):
        x.view("u1")[:, 0] = 7

    example, transposed = nd.asarray(ramp(2, 2)), LAYOUTS["transposed"]
    read = prepare("saved", lambda x: x.view("u1"), tmp_path, example)
    assert_same(read(transposed(nd)), transposed(np).copy().view("u1"))
    with pytest.raises(ValueError, match="contiguous last axis"):
        prepare("saved", write, tmp_path, example)(transposed(nd))


def test_arguments_broadcast_as_each_call_has_them(tmp_path):
    shapes = [((3, 4), (1, 4)), ((3, 4), (3, 4)), ((1, 4), (2, 1)), ((1, 1), (0, 2))]
    calls = [(ramp(*first), ramp(*second)) for first, second in shapes]
    calls.append((ramp(3, 4), ramp(2, 4), ValueError))
    compare_calls("saved", lambda xp, x, y: xp.squeeze((x * y + x)[None], 0), tmp_path, *calls)


def bump(x, y):
    x += 1
    return y * 1


ALIASES = {
    "reversed": lambda xp: (x := xp.asarray(np.int32([1, 2, 3])), x[::-1]),
    "shifted": lambda xp: (x := shifted(xp, ramp(5), 3), x[::-1]),
    "packed": lambda xp: ((x := packed(xp, ramp(7), 1, 1))[1:], x[:-1]),
    "records skipped": lambda xp: ((x := packed(xp, ramp(12), 1, 0))[::2], x[2::4]),
    "broadcast": lambda xp: (x := packed(xp, ramp(3), 2, 0), xp.broadcast_to(x[1:2], (4,))),
}


@pytest.mark.parametrize(("route", "xp"), [(r, xp) for r in ("jit", "saved") for xp in (nd, np)])
def test_converting_an_argument_keeps_its_aliasing(route, xp, tmp_path):
    function = prepare(route, bump, tmp_path, ramp(3), ramp(3))
    for make in ALIASES.values():
        found, expected = make(xp), make(np)
        assert_same(function(*found), bump(*expected))
        np.testing.assert_array_equal(np.asarray(found[0]), expected[0])


def test_a_field_of_packed_records_is_updated_alone():
    records = np.zeros(4, [("f0", "u1"), ("f1", "f4"), ("f2", "i2", 3)])
    records["f0"] = 7
    records["f1"] += nd.asarray(sample(4))
    records["f2"] += nd.asarray(ramp(4, 3, dtype="i2"))
    assert records["f0"].tolist() == [7] * 4
    assert records["f1"].tolist() == sample(4).tolist()
    assert records["f2"].tolist() == ramp(4, 3).tolist()


def test_views_that_no_layout_aligns_together_are_refused():
    memory = nd.zeros(20, nd.uint8)
    with pytest.raises(ValueError, match="cannot both be aligned; pass a copy"):
        nd.jit(bump)(memory[1:17].view("i4"), memory[2:18].view("i4"))


@pytest.mark.parametrize("xp", [nd, np])
def test_a_write_through_a_reshape_is_only_for_the_layout_that_was_saved(xp, tmp_path):
    loaded = prepare("saved", lambda x: x.reshape(-1).fill(0), tmp_path, ramp(2, 3))
    x = xp.asarray(ramp(4, 2))
    with pytest.raises(ValueError, match="must be row-major"):
        loaded(x.T)
    loaded(x)
    assert not np.asarray(x).any()


@every_route
def test_padding_takes_no_part_in_a_convolution(route, tmp_path):
    taps = np.float32([1, 2, 3, 4, np.nan])
    signals = [np.float32([1, 2]), sample(9), sample(700)]
    for mode in ("valid", "same", "full"):
        calls = [(x, v) for x in signals for v in (taps, np.nan_to_num(taps[::-1], nan=np.inf))]
        compare_calls(route, lambda xp, x, v, mode=mode: xp.convolve(x, v, mode), tmp_path, *calls)


def test_objects_are_constants_and_dataclasses_are_flattened(tmp_path):
    @dataclasses.dataclass
    class Pair:
        low: object
        high: object

    class Layer:
        def __init__(self):
            self.w, self.gain = nd.asarray(ramp(3)), 2

        @nd.jit
        def apply(self, x):
            return Pair(x * self.w, x * self.gain)

        @nd.jit
        def count(self, x):
            self.gain += 1
            return x

    layer = Layer()
    program = Layer.apply.lower(layer, ramp(3))
    layer.w = layer.w * 10
    program.save(tmp_path / "f.ndm")
    assert_same(nd.load(tmp_path / "f.ndm")(ramp(3)), (ramp(3) ** 2, ramp(3) * 2))
    with pytest.raises(TypeError, match="updates an attribute"):
        Layer.count.lower(layer, ramp(3)).save(tmp_path / "g.ndm")
    assert layer.gain == 2


def test_an_update_to_a_container_must_be_returned(tmp_path):
    def step(p, returns):
        p["w"] = p["w"] * 2
        return p if returns else None

    with pytest.raises(TypeError, match="without returning the new value"):
        prepare("saved", lambda p: step(p, False), tmp_path, {"w": ramp(3)})
    loaded = prepare("saved", lambda p: step(p, True), tmp_path, {"w": ramp(3)})
    assert_same(loaded(ramp(3)), ramp(3) * 2)
    with pytest.raises(TypeError, match="fill it first"):
        loaded([np.ma.masked_equal(ramp(3), 0)])
