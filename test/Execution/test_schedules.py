"""Each schedule against NumPy, at shapes on both sides of its thresholds."""

import numpy as np
import pytest

TYPES = {
    "ui8": np.uint8,
    "i16": np.int16,
    "f16": np.float16,
    "i32": np.int32,
    "f32": np.float32,
    "i64": np.int64,
    "f64": np.float64,
    "complex<f32>": np.complex64,
    "complex<f64>": np.complex128,
}
NAMES = {np.dtype(dtype): name for name, dtype in TYPES.items()}
TARGETS = [(), ("--target=portable",)]


def tensor(rank, element):
    return f"tensor<{'?x' * rank}{element}>"


def type_of(array):
    return tensor(array.ndim, NAMES[array.dtype])


def sample(shape, element, limit=4):
    """Small whole numbers, so that sums are exact in any order."""
    generator = np.random.default_rng(int(np.prod(shape)))
    values = generator.integers(0 if element == "ui8" else -limit, limit + 1, shape)
    if element.startswith("complex"):
        values = values + 1j * generator.integers(-limit, limit + 1, shape)
    return values.astype(TYPES[element])


def check(ndrun, schedules, cases, flags=(), compare=np.testing.assert_array_equal):
    """Runs (inputs, body, expected) cases as one program; a body makes %r from %x0, %x1...

    `schedules` names all those that must run, and no other may.
    """
    functions, calls, inputs = [], [], []
    for k, (arrays, body, expected) in enumerate(cases):
        types = [type_of(array) for array in arrays]
        result = type_of(expected)
        arguments = ", ".join(f"%x{i}: {t}" for i, t in enumerate(types))
        functions.append(
            f"func.func private @f{k}({arguments}) -> {result} {{\n{body}\nreturn %r : {result}\n}}"
        )
        passed = ", ".join(f"%a{len(inputs) + i}" for i in range(len(arrays)))
        calls.append(f"%r{k} = func.call @f{k}({passed}) : ({', '.join(types)}) -> {result}")
        inputs += arrays
    results = ", ".join(type_of(expected) for *_, expected in cases)
    program = "\n".join(
        [
            *functions,
            f"func.func @main({', '.join(f'%a{i}: {type_of(a)}' for i, a in enumerate(inputs))})",
            f"-> ({results}) {{",
            *calls,
            f"return {', '.join(f'%r{k}' for k in range(len(cases)))} : {results}\n}}",
        ]
    )
    found = ndrun(program, *inputs, outputs=len(cases), flags=flags)
    assert ndrun.schedules == set(schedules.split())
    for result, (arrays, body, expected) in zip(
        found if len(cases) > 1 else [found], cases, strict=True
    ):
        compare(result, expected, err_msg=f"{[a.shape for a in arrays]}\n{body}")


def transposed_sum(shape, axes, element):
    x = sample(shape, element, 100)
    y = sample(x.transpose(axes).shape, element, 20)
    t = type_of(x)
    body = f"%t = nd.transpose %x0 {list(axes)} : {t}\n%r = nd.add %t, %x1 : {t}"
    return [x, y], body, x.transpose(axes) + y


@pytest.mark.parametrize("element", ["ui8", "f16", "f32", "complex<f32>", "complex<f64>"])
def test_transposes(ndrun, element):
    shapes = [(256, 128), (131, 257), (17, 9), (5000, 3), (3, 5000), (16, 16), (1001, 16), (0, 40)]
    check(ndrun, "tile stream", [transposed_sum(shape, (1, 0), element) for shape in shapes])
    assert ndrun.stats["temporary bytes"] == 0


@pytest.mark.parametrize("flags", TARGETS)
def test_permutations(ndrun, flags):
    orders = [(0, 3, 1, 2), (3, 2, 1, 0), (2, 0, 3, 1), (1, 0, 2, 3)]
    shapes = [(2, 19, 21, 3), (18, 3, 20, 33)]
    check(
        ndrun,
        "tile stream",
        [transposed_sum(s, axes, "i16") for s in shapes for axes in orders],
        flags,
    )


@pytest.mark.parametrize("flags", TARGETS)
def test_more_transposed_operands_than_a_tile_holds(ndrun, flags):
    arrays = [sample((150, 99), name, 9) for name in ["ui8", "f64", "f16", "i64", "f32", "ui8"]]
    f64 = tensor(2, "f64")
    lines = [f"%c{i} = nd.cast %x{i} : {type_of(a)} to {f64}" for i, a in enumerate(arrays)]
    lines += [f"%s{i} = nd.sub %c{i}, %{'s' if i > 1 else 'c'}{i - 1} : {f64}" for i in range(1, 6)]
    expected = arrays[0].astype(np.float64)
    for array in arrays[1:]:
        expected = array - expected
    body = "\n".join([*lines, f"%r = nd.transpose %s5 [1, 0] : {f64}"])
    check(ndrun, "tile", [(arrays, body, expected.T)], flags)


def reduction(kind, x, axes):
    function = {"add": np.sum, "min": np.min, "max": np.max}.get(kind) or getattr(np, kind)
    expected = function(x, axis=axes[0] if len(axes) == 1 else tuple(axes))
    expected = np.asarray(expected, np.int64 if kind.startswith("arg") else x.dtype)
    return [x], f"%r = nd.reduce {kind} %x0 {axes} : {type_of(x)}", expected


ASPECTS = [(3001, 7), (5, 4099), (70, 130), (2, 300_001), (100_003, 3), (1, 1)]


@pytest.mark.parametrize(
    ("element", "flags"),
    [(name, ()) for name in ["ui8", "f32", "complex<f64>"]] + [("i16", TARGETS[1])],
)
def test_sums_of_every_aspect(ndrun, element, flags):
    shapes = [*ASPECTS, (3, 0)]
    cases = [reduction("add", sample(s, element), axes) for s in shapes for axes in ([0], [1])]
    check(
        ndrun,
        "reduce short",
        [*cases, reduction("add", sample((1001, 999), element), [0, 1])],
        flags,
    )


@pytest.mark.parametrize("width", [128, 256, 512])
def test_any_subgroup_size(ndrun, monkeypatch, width):
    monkeypatch.setenv("LP_NATIVE_VECTOR_WIDTH", str(width))
    x = sample((40, 1500), "i32", 1000)
    check(
        ndrun,
        "reduce",
        [reduction("add", x, [1]), reduction("argmax", x, [1]), reduction("add", x, [0])],
    )


def test_several_axes(ndrun):
    x = sample((7, 33, 5, 65), "i32", 1000)
    check(
        ndrun, "reduce", [reduction("max", x, axes) for axes in ([0, 2], [1, 3], [1, 2], [0, 1, 3])]
    )


@pytest.mark.parametrize("element", ["f16", "f32", "f64"])
@pytest.mark.parametrize("skipped", [0, 1])
def test_extremes_of_special_floats(ndrun, element, skipped):
    schedule = "reduce" if skipped or element == "f64" else "short"
    specials = [-np.nan, -np.inf, -1, -0.0, 0.0, 1, np.inf, np.nan]
    pairs = np.array([(a, b) for a in specials for b in specials], TYPES[element])[skipped:]

    def compare(found, expected, err_msg):
        np.testing.assert_array_equal(found, expected, err_msg)
        # NumPy's answer for zeros of both signs depends on their order.
        zeros = (pairs == 0).all(1)
        negative = np.any if " min " in err_msg else np.all
        assert (np.signbit(found[zeros]) == negative(np.signbit(pairs[zeros]), 1)).all()

    check(
        ndrun, schedule, [reduction(kind, pairs, [1]) for kind in ("min", "max")], compare=compare
    )


def test_rows_that_just_fill_a_team(ndrun):
    lengths = [1023, 1024, 1025, 3071, 3072, 4096, 4099]
    check(ndrun, "reduce", [reduction("add", sample((3, n), "i32"), [1]) for n in lengths])


@pytest.mark.parametrize("kind", ["argmax", "argmin", "max", "min"])
def test_first_of_ties_and_nan(ndrun, kind):
    arrays = [sample(shape, "f32") for shape in [(300, 7), (300, 10), (3, 200_000)]]
    for x in arrays:
        x[1, [5, -1]] = np.nan
        x[2] = -np.inf if "max" in kind else np.inf
    check(ndrun, "reduce short", [reduction(kind, x, axes) for x in arrays for axes in ([0], [1])])


def test_halves_accumulate_in_f32(ndrun):
    check(ndrun, "reduce", [reduction("add", np.ones((2, 50_000), np.float16), [1])])


def test_long_sums_are_as_accurate_as_pairwise(ndrun):
    x = np.full(1 << 23, 0.1, np.float32)
    exact = np.float32(x.sum(dtype=np.float64))

    def close(found, expected, err_msg):
        np.testing.assert_allclose(found, expected, rtol=2**-21, err_msg=err_msg)

    check(
        ndrun, "reduce", [([x], f"%r = nd.reduce add %x0 [0] : {type_of(x)}", exact)], compare=close
    )


def recentred(x, axis):
    """Two chained reductions, each broadcast back."""
    t, row = type_of(x), tensor(1, NAMES[x.dtype])
    kept = t.replace("?x?", "?x1" if axis else "1x?")
    body = f"""
      %m = nd.dim %x0 [0] : {t}
      %n = nd.dim %x0 [1] : {t}
      %top = nd.reduce max %x0 [{axis}] : {t}
      %top1 = nd.expand_dims %top [{axis}] : {row}
      %top2 = nd.broadcast %top1 to [%m, %n] : {kept}
      %d = nd.sub %x0, %top2 : {t}
      %sum = nd.reduce add %d [{axis}] : {t}
      %sum1 = nd.expand_dims %sum [{axis}] : {row}
      %sum2 = nd.broadcast %sum1 to [%m, %n] : {kept}
      %r = nd.mul %d, %sum2 : {t}"""
    d = x - x.max(axis, keepdims=True)
    return [x], body, d * d.sum(axis, keepdims=True, dtype=x.dtype)


@pytest.mark.parametrize("element", ["i16", "i32"])
def test_reduce_then_broadcast(ndrun, element):
    # Five long columns are too many to fold, so another kernel writes them.
    shapes = [*ASPECTS, (100_003, 5)]
    check(
        ndrun,
        "reduce short stream",
        [recentred(sample(s, element, 999), axis) for s in shapes for axis in (0, 1)],
    )


@pytest.mark.parametrize(("shape", "axis"), [((2, 3_500_000), 1), ((4000, 130), 0)])
def test_many_slices_are_added_up_once(ndrun, shape, axis):
    check(ndrun, "reduce", [recentred(sample(shape, "i32", 99), axis)])
    assert ndrun.stats["dispatches"] == 5


@pytest.mark.parametrize("length", [7, 4099, 16_000])
def test_a_row_on_chip_takes_one_dispatch(ndrun, length):
    check(ndrun, "reduce", [recentred(sample((3, length), "i32", 999), 1)])
    assert (ndrun.stats["dispatches"], ndrun.stats["temporary bytes"]) == (1, 0)


@pytest.mark.parametrize(("element", "flags"), [("f32", ()), ("ui8", ()), ("i64", TARGETS[1])])
def test_running_sums(ndrun, element, flags):
    arrays = [sample(shape, element) for shape in ASPECTS]
    cases = [
        ([x], f"%r = nd.scan add %x0 axis {axis} : {type_of(x)}", x.cumsum(axis, dtype=x.dtype))
        for x in arrays
        for axis in (0, 1)
    ]
    check(ndrun, "scan short", cases, flags)


def convolution(signals, taps, step=1):
    element = NAMES[signals.dtype]
    t2, t3 = tensor(2, element), tensor(3, element)
    zero = "(0.0, 0.0)" if "complex" in element else "0.0" if "f" in element else "0"
    body = f"""
      %one = arith.constant 1 : index
      %batch = nd.dim %x1 [0] : {t2}
      %taps = nd.dim %x1 [1] : {t2}
      %edge = arith.subi %taps, %one : index
      %zero = nd.immediate dense<{zero}> : tensor<{element}>
      %padded = nd.pad %x0 with %zero low [0, %edge] high [0, %edge] : {t2}
      %all = nd.window %padded axis 1 size %taps : {t2}
      %windows = nd.slice %all[:, ::{step}] : {t3}
      %outputs = nd.dim %windows [1] : {t3}
      %flipped = nd.slice %x1[:, ::-1] : {t2}
      %thin = nd.expand_dims %flipped [1] : {t2}
      %wide = nd.broadcast %thin to [%batch, %outputs, %taps] : tensor<?x1x?x{element}>
      %products = nd.mul %windows, %wide : {t3}
      %r = nd.reduce add %products [2] : {t3}"""
    expected = np.stack([np.convolve(x, h)[::step] for x, h in zip(signals, taps, strict=True)])
    return [signals, taps], body, expected


@pytest.mark.parametrize("element", ["i32", "f32", "complex<f32>", "complex<f64>"])
def test_convolutions(ndrun, element):
    sizes = [
        (2, 2500, 133, 1),
        (1, 700, 400, 1),
        (3, 90, 3, 1),
        (2, 3000, 41, 3),
        (1, 4000, 50, 12),
    ]
    sizes += [(2, 20, 5, 1), (1, 300, 2, 1)]
    cases = [
        convolution(sample((batch, n), element), sample((batch, taps), element), step)
        for batch, n, taps, step in sizes
    ]
    check(ndrun, "window reduce", cases)
    assert (ndrun.stats["dispatches"], ndrun.stats["temporary bytes"]) == (len(cases), 0)


def test_a_window_keeps_annex_g_infinities(ndrun):
    signals, taps = np.ones((1, 300), np.complex64), np.ones((1, 5), np.complex64)
    arrays, body, expected = convolution(signals, taps)
    signals[0, 100] = complex(np.inf, np.inf)
    expected[0, 100:105] = complex(np.inf, np.inf)
    check(ndrun, "window", [(arrays, body, expected)])


@pytest.mark.parametrize("element", ["ui8", "f32"])
def test_stencils(ndrun, element):
    t = tensor(2, element)
    body = f"""
      %up = nd.slice %x0[:-2, 1:-1] : {t}
      %down = nd.slice %x0[2:, 1:-1] : {t}
      %left = nd.slice %x0[1:-1, :-2] : {t}
      %sum = nd.add %up, %down : {t}
      %r = nd.sub %sum, %left : {t}"""
    arrays = [sample(shape, element, 50) for shape in [(37, 1203), (35, 1026), (51, 9), (5, 2000)]]
    check(ndrun, "stream", [([x], body, x[:-2, 1:-1] + x[2:, 1:-1] - x[1:-1, :-2]) for x in arrays])


@pytest.mark.parametrize("element", ["ui8", "f16"])
def test_narrowing_reads_two_vectors_for_each_written(ndrun, element):
    cases = []
    for shape, view in [
        ((9, 1001), "nd.slice %x0[:, ::-1]"),
        ((1003, 5), "nd.transpose %x0 [1, 0]"),
    ]:
        x = np.abs(sample(shape, "f32", 100))
        body = f"%v = {view} : {type_of(x)}\n%r = nd.cast %v : {type_of(x)} to {tensor(2, element)}"
        cases.append(([x], body, (x[:, ::-1] if "slice" in view else x.T).astype(TYPES[element])))
    check(ndrun, "stream tile", cases)


def test_a_stream_long_enough_for_two_vectors_a_thread(ndrun):
    x = np.resize(sample(1009, "i16", 999), (4099, 4101))
    lines = [f"%v0 = nd.slice %x0[:, 1:] : {type_of(x)}"]
    lines += [f"%v{k + 1} = nd.add %v{k}, %v0 : {type_of(x)}" for k in range(8)]
    body = "\n".join([*lines, f"%r = nd.negative %v8 : {type_of(x)}"])
    check(ndrun, "stream", [([x], body, -9 * x[:, 1:])])


@pytest.mark.parametrize("element", ["ui8", "f32"])
def test_transposes_into_short_rows(ndrun, element):
    shapes = [(11, 61, 70), (40, 5, 33), (9, 20, 3)]
    orders = [(2, 0, 1), (2, 1, 0)]
    cases = [transposed_sum(shape, axes, element) for shape in shapes for axes in orders]
    # Here the operand that is not staged has gaps between its rows too.
    x, y = sample((7, 35, 40), element, 100), sample((40, 7, 37), element, 20)
    body = f"""
      %t = nd.transpose %x0 [2, 0, 1] : {type_of(x)}
      %s = nd.slice %x1[:, :, 2:] : {type_of(x)}
      %r = nd.add %t, %s : {type_of(x)}"""
    check(ndrun, "tile stream", [*cases, ([x, y], body, x.transpose(2, 0, 1) + y[:, :, 2:])])
