"""Every view op, on memory and on computed tensors, and the ops that arrange tensors."""

import numpy as np
import pytest
from checkout import ROOT
from tracing import Program

DATA = np.arange(120, dtype=np.int32).reshape(4, 5, 6)

WRITABLE = {
    "slice": lambda x, n: x[n(1) :, n(10) : n(0) : n(-2), :-1],
    "index": lambda x, n: x[n(-1), :, n(2)],
    "transpose": lambda x, n: x.transpose(2, 0, 1).expand_dims(1),
    "blocks": lambda x, n: x[::-1].reshape(n(2), -1, *x.dims()[1:]).transpose(0, 2, 1, 3),
    "diagonal": lambda x, n: x.diagonal(n(-1), 2, 0),
    "tiles": lambda x, n: x.window(2, n(2))[:, :, ::3],
}
READABLE = {
    **WRITABLE,
    "broadcast": lambda x, n: x[:, : n(1)].broadcast([n(2), 4, n(3), 6]),
    "window": lambda x, n: x.window(1, n(3)),
}


@pytest.mark.parametrize("name", READABLE)
def test_views_cost_no_copy(ndrun, name):
    p = Program()
    x, view = p.tensor(DATA), p.view(-DATA, "read", strided=True)
    viewed = READABLE[name](x * x + x, p.index) - READABLE[name](view, int).load()
    assert p.check(ndrun, viewed) == (1, 0)


@pytest.mark.parametrize("name", WRITABLE)
def test_writing_through_a_view_keeps_the_rest(ndrun, name):
    p = Program(static=True)
    view = WRITABLE[name](p.view(DATA, "write"), p.index)
    view.store(p.iota(view.dims(), 0, np.int32) - 99)
    assert p.check(ndrun) == (1, 0)


def test_real_and_imaginary_parts(ndrun):
    p = Program()
    data = np.arange(22, dtype=np.float32).view(np.complex64)
    z, out = p.tensor(data), p.view(data)
    out.part("imag").store((z * z).part("real") + z.part("imag")[::-1] * (z + z).part("imag"))
    assert p.check(ndrun) == (1, 0)


def test_bitcast(ndrun):
    p = Program()
    x = p.tensor(np.linspace(-9, 9, 24, dtype=np.float32).reshape(3, 8))
    assert p.check(ndrun, (x + x).bitcast(np.int32) + x.bitcast(np.int32)) == (1, 0)
    assert p.check(ndrun, x[:, 1:].bitcast(np.uint8)[:, ::3]) == (1, 0)
    assert p.check(ndrun, (x + x).transpose(1, 0).bitcast(np.uint16)) == (1, 0)
    assert p.check(ndrun, x[:, ::2].bitcast(np.int64) + 1)[0] == 2


def test_misaligned_bitcast_of_a_view_is_refused(ndrun):
    p = Program()
    words = p.view(np.zeros(9, np.uint8), "read")[1:].bitcast(np.int32).load()
    assert "multiple of 4" in ndrun.error(p.text(words), *p.inputs)


def test_reshape_copies_only_if_it_must(ndrun):
    p = Program()
    x = p.tensor(DATA)
    turned = x.transpose(1, 0, 2)
    assert p.check(ndrun, (x * x).reshape(-1)[::7] + 1) == (1, 0)
    assert p.check(ndrun, (turned + 1).reshape(-1)) == (1, 0)
    assert p.check(ndrun, turned.reshape(-1).reduce("argmax", 0)) == (1, 0)
    dispatches, temporary = p.check(ndrun, turned.reshape(-1)[::7])
    assert dispatches == 2
    assert temporary >= DATA.nbytes


def test_reshape_of_a_view_never_copies(ndrun):
    p = Program()
    flat = p.view(DATA, "read").transpose(1, 0, 2).reshape(-1).load()
    assert "cannot express" in ndrun.error(p.text(flat), *p.inputs)


def test_concat_goes_straight_to_its_destination(ndrun):
    p = Program()
    x, out = p.tensor(DATA[0]), p.view(DATA[:2].reshape(10, 6), "discard_write")
    out.store(p.concat([x * x, x[::-1]], 0))
    nested = p.concat([p.concat([x[:, :0], x + 1], 1), x.reduce("max", 1).expand_dims(1)], 1)
    assert p.check(ndrun, nested)[1] == 0


def test_pad_fuses_both_ways(ndrun):
    p = Program()
    x = p.tensor(DATA[0])
    padded = (x * x).pad(-1, [p.index(2), 0], [1, 3])[::-1].pad(-2, [0, 1], [0, 0])
    assert p.check(ndrun, padded[1:] - padded[:-1]) == (1, 0)
    assert p.check(ndrun, x[:0].pad(5, [1, 0], [1, 0])) == (1, 0)


def test_gather_fuses_both_ways(ndrun):
    p = Program()
    x = p.tensor(DATA)
    rows, columns = p.tensor(np.int8([[0, -4, 3]] * 5)), p.tensor(np.uint16([[5, 0, 2]] * 5))
    picked = (x + 1).transpose(0, 2, 1).expand_dims(3).gather({0: rows, 1: columns})
    assert p.check(ndrun, picked.reduce("add", 1)) == (1, 0)


@pytest.mark.parametrize("index", [np.int64(6), np.int64(-7), np.uint64(2**64 - 1)])
def test_gather_out_of_range_is_an_error(ndrun, index):
    p = Program()
    picked = p.tensor(DATA[0, 0]).gather({0: p.tensor(np.zeros(3, index.dtype))})
    indices = np.array([0, index, 1], index.dtype)
    assert "index out of bounds" in ndrun.error(p.text(picked), p.inputs[0], indices)


@pytest.mark.parametrize("type_", ["i1", "i3", "ui4", "i12", "ui24", "i33"])
def test_constants_of_odd_widths(ndrun, type_):
    bits = int(type_.lstrip("ui"))
    low = 0 if type_[0] == "u" or bits == 1 else -(2 ** (bits - 1))
    table = [low, low + 2**bits - 1, 1, 0, low + 1]
    program = f"""
    func.func @main(%start: index) -> tensor<?xi64> {{
      %table = nd.constant dense<{table}> : tensor<5x{type_}>
      %part = nd.slice %table[%start::-1] : tensor<5x{type_}>
      %wide = nd.cast %part : tensor<?x{type_}> to tensor<?xi64>
      return %wide : tensor<?xi64>
    }}"""
    assert ndrun(program, np.int64(3)).tolist() == table[3::-1]


def test_constant_and_generic_address_spaces(ndrun):
    # Far more than OpenCL's constant memory need hold.
    table = np.arange(100_000, dtype=np.float32)
    program = ROOT / "test" / "Pipelines" / "address-spaces.mlir"
    assert np.array_equal(ndrun(program, table, table * 2), table * 3)
