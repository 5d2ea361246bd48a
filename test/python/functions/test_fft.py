"""`nd.fft` against NumPy: values, the schedules that ran, and what is traced or compiled again."""

import functools

import numpy as np
import pytest
from routes import every_route, prepare
from schedules import run

import ndopt as nd
from bench.fft_lengths import Case, measure

# Its workgroups are small, so that short rows take the paths of long ones.
SMALL = "portable"


def noise(shape, dtype="complex64", seed=0):
    real, imag = np.random.default_rng(seed).uniform(-1, 1, (2, *np.atleast_1d(shape)))
    return (real + 1j * imag if np.dtype(dtype).kind == "c" else real).astype(dtype)


def assert_close(found, expected):
    found = np.asarray(found)
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    bound = 8 * np.finfo(expected.dtype).eps * np.abs(expected).max(initial=0)
    assert np.abs(found - expected).max(initial=0) <= bound


def check(schedules, function, *arrays, **options):
    found, ran = run(function, *arrays, **options)
    assert_close(found, function(np, *arrays))
    assert ran == schedules.split()
    return found


def count_passes(function, *arrays):
    """On the small target. Only the kernels of transforms may run."""
    with nd.profile() as profile:
        found = nd.jit(functools.partial(function, nd), target=SMALL)(*map(nd.asarray, arrays))
        assert_close(found, function(np, *arrays))
    names = [event.name for event in profile.events if event.kind == "kernel"]
    assert all(name.startswith("fft_passes") for name in names), names
    return len(names)


@pytest.mark.parametrize(
    "case",
    [
        *(Case("fft", "float32", n) for n in (1, 2, 7, 60, 37, 62, 1001, 4096)),
        *(Case("ifft", "float32", n) for n in (24, 97)),
        *(Case("rfft", "float32", n) for n in (1, 2, 15, 41, 74, 1000)),
        *(Case("irfft", "float32", n) for n in (1, 2, 15, 41, 74, 1000)),
        Case("fft", "float64", 48),
        Case("irfft", "float64", 82),
    ],
    ids=lambda case: "-".join(map(str, case)),
)
def test_the_error_is_within_twice_numpys(case):
    assert measure(case).ratio <= 2


@pytest.mark.parametrize(
    ("name", "length", "passes"), [("fft", 4096, 2), ("rfft", 5005, 2), ("irfft", 2053, 6)]
)
def test_long_rows_take_several_passes(name, length, passes):
    x = noise((2, length), "float32" if name == "rfft" else "complex64")
    assert count_passes(lambda xp, x: getattr(xp.fft, name)(x * 2, length) + 1, x) == passes


def test_three_passes():
    assert count_passes(lambda xp, x: xp.fft.ifft(x), noise(2**19)) == 3


def test_long_transforms_in_one_kernel():
    def program(xp, x):
        spectrum = xp.fft.fft(x)
        return xp.fft.ifft(spectrum * x) + spectrum

    assert count_passes(program, noise((2, 4096))) == 4


def test_rows_that_lie_side_by_side():
    x = noise((2048, 11))
    assert count_passes(lambda xp, x: xp.fft.fft(x, axis=0), x) == 2
    assert count_passes(lambda xp, x: xp.fft.fft(x.T), x) == 2
    check("fft", lambda xp, x: xp.fft.fft(x, axis=1), noise((3, 48, 70)))


def test_views_of_any_layout_and_alignment():
    x = noise((5, 200), "float32")
    for view in (lambda x: x[::-1, 1:49], lambda x: x[:, ::-4][:, :48], lambda x: x[0, :48]):
        check("fft", lambda xp, x, view=view: xp.fft.rfft(view(x)), x)
    unaligned = [array[:, 1:97].view("complex64") for array in (nd.asarray(x), x)]
    assert_close(nd.fft.fft(unaligned[0]), np.fft.fft(unaligned[1]))


@pytest.mark.parametrize("length", [96, 43])
def test_a_filter_is_one_pass_with_the_bits_of_three(length):
    def program(xp, x, h):
        return xp.fft.ifft(xp.fft.fft(x) * h)

    x, h = noise((70, length)), noise(length, seed=1)
    fused = check("fft", program, x, h)
    spectrum = np.asarray(nd.fft.fft(x))
    np.testing.assert_array_equal(fused, nd.fft.ifft(np.asarray(nd.asarray(spectrum) * h)))


def test_spectra_meet_whatever_their_order_of_radices():
    def program(xp, x, y):
        a = xp.fft.fft(x)
        return xp.fft.fft(a * xp.fft.ifft(y)) + a * x

    check("fft", program, noise((3, 24)), noise((3, 24), seed=1))


def test_a_spectrogram_is_one_pass():
    def program(xp, samples, window):
        slide = np.lib.stride_tricks if xp is np else xp
        frames = slide.sliding_window_view(samples, 64)[::5]
        return abs(xp.fft.rfft(frames.astype("float32") * window)) ** 2

    check("fft", program, (noise(999, "float32") * 99).astype("int16"), noise(64, "float32"))


def test_consumers_of_a_real_inverse_fuse():
    x, w = noise((3, 17)), noise(32, "float32")
    check("fft", lambda xp, x, w: xp.fft.irfft(xp.conj(x)) * w, x, w)


def test_real_transforms_keep_to_their_ends():
    for n in (12, 9, 74):
        spectrum = np.asarray(nd.fft.rfft(noise(n, "float32")))
        ends = [0, -1][: 2 - n % 2]
        assert not spectrum[ends].imag.any()
        clean = np.asarray(nd.fft.irfft(spectrum, n))
        spectrum.imag[ends] = np.nan
        np.testing.assert_array_equal(nd.fft.irfft(spectrum, n), clean)


def test_a_nan_stays_in_its_row():
    x = noise((9, 12), "float32")
    x[4, 5] = np.nan
    assert np.isnan(nd.fft.rfft(x)).all(-1).tolist() == [k == 4 for k in range(9)]


@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"])
def test_lengths_and_norms(name):
    x = noise((5, 3), "float32" if name in ("rfft", "ihfft") else "complex64")
    for options in ({"n": 4, "norm": "ortho"}, {"n": 4, "axis": 0, "norm": "forward"}):
        assert_close(getattr(nd.fft, name)(x, **options), getattr(np.fft, name)(x, **options))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("fft2", {}),
        ("ifft2", {"s": (2, -1), "axes": (2, 0)}),
        ("fftn", {"s": (4,)}),
        ("fftn", {"axes": ()}),
        ("ifftn", {"axes": (1, 1), "norm": "ortho"}),
        ("rfft2", {}),
        ("rfftn", {"axes": (2, 2)}),
        ("irfft2", {}),
        ("irfftn", {"s": (2, 3), "axes": (0, 1)}),
    ],
)
def test_several_axes(name, options):
    x = noise((2, 3, 4), "float32" if name.startswith("r") else "complex64")
    assert_close(getattr(nd.fft, name)(x, **options), getattr(np.fft, name)(x, **options))


@pytest.mark.parametrize("dtype", ["bool", "int8", "float16"])
def test_other_types(dtype):
    x = np.array([1, 0, 1], dtype)
    for name in ("fft", "irfft"):
        assert_close(getattr(nd.fft, name)(x), getattr(np.fft, name)(x))


def test_empty_arrays():
    assert nd.fft.rfft(nd.zeros((0, 4), nd.float32)).shape == (0, 3)
    assert nd.fft.fft(nd.zeros((2, 0), nd.complex64), 2).tolist() == [[0, 0], [0, 0]]


def test_out_may_overlap_the_input():
    x = noise((4, 60))
    y = nd.asarray(x)
    assert nd.fft.fft(y, out=y) is y
    assert_close(y, np.fft.fft(x))
    y = nd.asarray(x)
    nd.fft.fft(y[:-1], out=y[1:])
    assert_close(y[1:], np.fft.fft(x[:-1]))


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda fft: fft.fft(np.ones(4), 0), ValueError),
        (lambda fft: fft.fft(np.ones(4), 2**70), ValueError),
        (lambda fft: fft.fft(np.ones(0)), ValueError),
        (lambda fft: fft.fft(np.ones(4), 2.5), TypeError),
        (lambda fft: fft.fft(np.ones(4), axis=1), IndexError),
        (lambda fft: fft.fft(np.ones(())), IndexError),
        (lambda fft: fft.hfft(np.ones(4), norm="unitary"), ValueError),
        (lambda fft: fft.irfft(np.ones(1)), ValueError),
        (lambda fft: fft.rfft(np.ones(4, complex)), TypeError),
        (lambda fft: fft.fft(np.ones(4), out=np.ones(3, complex)), ValueError),
        (lambda fft: fft.fft(np.ones(4), out=np.ones(4)), TypeError),
        (lambda fft: fft.fftn(np.ones((2, 2)), (2,), (0, 1)), ValueError),
        (lambda fft: fft.fft2(np.ones(4)), IndexError),
        (lambda fft: fft.fftfreq(2.5), ValueError),
        (lambda fft: fft.fftfreq(0), ZeroDivisionError),
    ],
)
def test_errors_are_numpys(call, error):
    for xp in (np, nd):
        with pytest.raises(error):
            call(xp.fft)


def test_frequencies_and_shifts():
    for n in (1, 6, 7):
        for name in ("fftfreq", "rfftfreq"):
            np.testing.assert_array_equal(
                getattr(nd.fft, name)(n, 0.3), getattr(np.fft, name)(n, 0.3), strict=True
            )
    np.testing.assert_array_equal(nd.fft.fftfreq(4, 1j), np.fft.fftfreq(4, 1j), strict=True)
    assert nd.fft.fftfreq(3, d=2, dtype=nd.float32).dtype == np.float32
    x = np.arange(20).reshape(4, 5)
    for name in ("fftshift", "ifftshift"):
        for axes in (None, 1, ()):
            expected = getattr(np.fft, name)(x, axes) if axes != () else x
            np.testing.assert_array_equal(getattr(nd.fft, name)(x, axes), expected)


@every_route
def test_a_new_batch_size_compiles_nothing(route, tmp_path):
    def program(xp, x):
        return xp.fft.rfft(x[:, 1:])

    subject = prepare(route, functools.partial(program, nd), tmp_path, noise((5, 13), "float32"))
    counts = []
    for rows in (5, 900, 2):
        x = noise((rows, 13), "float32")
        assert_close(subject(nd.asarray(x)), program(np, x))
        counts.append([nd.stats()[name] for name in ("traces", "kernels_compiled")])
    assert counts[0] == counts[1] == counts[2]
    x = noise((5, 16), "float32")
    if route == "saved":
        with pytest.raises(ValueError, match="expects 12 elements along axis 1, but found 15"):
            subject(nd.asarray(x))
    else:
        assert_close(subject(nd.asarray(x)), program(np, x))


def test_a_length_that_several_arguments_decide():
    def program(xp, x, y, cut):
        return xp.fft.fft(xp.concat([x, y])[cut:])

    jitted = nd.jit(functools.partial(program, nd))
    for first, second, cut in ((2, 3, 1), (3, 3, 1), (2, 4, 1), (2, 3, 3)):
        arguments = noise(first), noise(second), cut
        assert_close(jitted(*arguments), program(np, *arguments))


def test_a_size_from_data_needs_a_length():
    x = noise(9, "float32")
    assert_close(nd.jit(lambda x: nd.fft.rfft(x[x > 0], 12))(x), np.fft.rfft(x[x > 0], 12))
    with pytest.raises(TypeError, match="changes within a call"):
        nd.jit(lambda x: nd.fft.rfft(x[x > 0]))(x)


def test_numpys_own_functions_stay_on_the_device():
    x = noise((5, 12), "float32")
    found = np.fft.rfft(nd.asarray(x))
    assert isinstance(found, nd.Array)
    assert_close(found, np.fft.rfft(x))


def test_a_loaded_module_in_a_loop(tmp_path):
    x = noise((3, 4))
    loaded = prepare("saved", nd.fft.fft, tmp_path, x)
    assert_close(nd.jit(lambda x: nd.fori_loop(0, 4, lambda _, y: loaded(y), x))(x), 16 * x)


def test_emulated_doubles():
    x = noise((2, 12), "complex128")
    check("fft", lambda xp, x: xp.fft.fft(x), x, target="desktop-shaderFloat64")
