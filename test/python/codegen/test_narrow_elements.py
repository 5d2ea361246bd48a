"""Elements of 8 and 16 bits, which kernels move a word at a time."""

import numpy as np
import pytest
from schedules import check, run, sample

import ndopt as nd

TURNED = {
    "aligned": ((128, 192), lambda xp, x: x.T + 1),
    "ragged": ((131, 77), lambda xp, x: x[::-1, 3:].T + 1),
    "with_another": ((150, 150), lambda xp, x: x[:, ::-1].T - x),
    "two": ((2, 70, 90), lambda xp, x: x[0].T - x[1, ::-1].T),
    "folded": ((9, 21, 70), lambda xp, x: x[:, ::-1].transpose(2, 0, 1) + 1),
    "widened": ((67, 130), lambda xp, x: x.T.astype("f4")),
}


@pytest.mark.parametrize("dtype", ["u1", "i2"])
@pytest.mark.parametrize("name", TURNED)
def test_tiles(name, dtype):
    shape, function = TURNED[name]
    x = sample(shape, dtype, np.iinfo(dtype).max)
    result, ran = run(function, x)
    assert ran == ["tile"]
    np.testing.assert_array_equal(result, function(np, x))


@pytest.mark.parametrize("dtype", ["u1", "i2"])
def test_shifted_vectors_start_at_words(dtype):
    @nd.jit(leftover="shift")
    def increment(out, x):
        out[...] = x + 1

    for pitch, start, length in [(337, 0, 320), (337, 1, 303), (336, 3, 305), (336, 0, 319)]:
        x, out = sample((9, pitch), dtype, 100), np.zeros((9, pitch), dtype)
        on_device, some = nd.asarray(out), np.s_[:, start : start + length]
        increment(on_device[some], nd.asarray(x)[some])
        out[some] = x[some] + 1
        np.testing.assert_array_equal(on_device, out)


@pytest.mark.parametrize("leftover", ["peel", "shift"])
def test_an_element_repeated_along_rows_reaches_partial_vectors(leftover):
    x, y = sample((5, 301), "i2", 99), sample((5, 1), "i2", 98)
    check("stream", lambda xp, x, y: x * y, x, y, leftover=leftover)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("dtype", ["u1", "f2"])
def test_what_lies_between_rows_is_not_reduced(dtype, axis):
    x = np.full((70, 211), 200, dtype)
    x[:, 3:-5] = sample((70, 203), dtype, 99)
    for view in (np.s_[:, 3:-5], np.s_[::-1, -6:2:-1]):
        np.testing.assert_array_equal(nd.asarray(x)[view].max(axis), x[view].max(axis))


@pytest.mark.parametrize("axes", [(3, 0, 1, 2), (3, 1, 0, 2), (0, 3, 1, 2), (1, 0, 3, 2)])
def test_tiles_follow_the_destination_across_outer_axes(axes):
    x = sample((3, 2, 61, 150), "i2", 99)
    check("tile", lambda xp, x: -x[::-1].transpose(axes), x)
