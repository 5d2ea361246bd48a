"""Hand-written kernels give NumPy's answers, on every route."""

import re

import ml_dtypes
import numpy as np
import pytest
from checkout import ROOT
from oracle import assert_same, counting, ramp, sample
from routes import every_route, prepare

import ndopt as nd

MANUAL = (ROOT / "docs" / "kernels.md").read_text(encoding="utf-8")
EXAMPLE = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)[0]
TRANSPOSE = nd.Kernel(EXAMPLE.split('"""')[1])
TYPES = {
    "i1": np.bool_,
    "ui8": np.uint8,
    "i16": np.int16,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "i64": np.int64,
    "f64": np.float64,
    "complex<f64>": np.complex128,
}


def kernel(parameters, body, block="4, 1, 1", memory="", **types):
    aliases = "".join(f"!{name} = {type}\n" for name, type in types.items())
    return nd.Kernel(f"""{aliases}gpu.module @kernels {{
      gpu.func @k({parameters}) {memory} kernel
          attributes {{known_block_size = array<i32: {block}>}} {{
        {body}
        gpu.return
      }}
    }}""")


def pointwise(body, source="f32", result="f32", scalars="", out="strides = [?], access = write"):
    """`body` computes `%r` from `%a`, the element at `%i`."""
    return kernel(
        f"%x: !in, %y: !out{scalars}",
        f"""%i = gpu.global_id x
        %n = nd.dim %x [0] : !in
        %inside = arith.cmpi slt, %i, %n : index
        scf.if %inside {{
          %a = nd.load_element %x[%i] : !in
          {body}
          nd.store_element %r, %y[%i] : !out
        }}""",
        **{"in": f"!nd.view<?x{source}, strides = [?], access = read>"},
        out=f"!nd.view<?x{result}, {out}>",
    )


def fours(x, *_):
    return -(-x.size // 4)


def tiles(x, _):
    return (x.shape[1] + 7) // 8, (x.shape[0] + 7) // 8


def apply(kernel, x, *scalars, dtype=None, **options):
    y = nd.empty_like(x, dtype)
    nd.launch(kernel, x, y, *scalars, grid=fours, **options)
    return y


SCALE = pointwise("%r = arith.mulf %a, %s : f32", scalars=", %s: f32")


def test_the_manuals_example_runs():
    exec(EXAMPLE, {})


@every_route
def test_local_memory_and_a_barrier_on_any_layout(route, tmp_path):
    def function(x):
        y = nd.empty_like(x.T)
        nd.launch(TRANSPOSE, x, y, grid=tiles)
        return y

    subject = prepare(route, function, tmp_path, nd.ones((3, 5), nd.float32))
    x = ramp(19, 26, dtype="f4")
    for view in (np.s_[:], np.s_[::-1, 1::3], np.s_[4:5, ::-2], np.s_[:0]):
        assert_same(subject(nd.asarray(x)[view]), x[view].T)
    assert_same(subject(nd.asarray(x).T), x)
    assert_same(subject(x[::-2]), x[::-2].T)


@pytest.mark.parametrize("route", ["jit", "saved"])
def test_fusion_carries_on_around_it(route, tmp_path):
    def function(x, b):
        y = nd.empty_like(x.T)
        nd.launch(TRANSPOSE, nd.abs(x[::-1] + b) * 2, y, grid=tiles)
        return (y * y - 1).sum(1)

    subject = prepare(route, function, tmp_path, *map(nd.asarray, (sample((3, 4)), sample(4))))
    for shape, traces in (((9, 11), int(route == "jit")), ((20, 5), 0)):
        x, b = sample(shape), sample(shape[1])
        arguments = nd.asarray(x), nd.asarray(b)
        with counting() as moved:
            result = subject(*arguments)
        assert_same(result, ((np.abs(x[::-1] + b) * 2).T ** 2 - 1).sum(1))
        assert (moved["dispatches"], moved["traces"]) == (3, traces)


@every_route
def test_writes_keep_their_place_among_other_reads_and_writes(route, tmp_path):
    def function(x, launch=lambda *args: nd.launch(SCALE, *args, grid=fours)):
        before = x + 1
        own = x * 2
        launch(own[:5], x[::-2], 3)
        x[1] += 1
        launch(x[:4], own[2:6], 2)
        launch(own, own, 0.5)
        return before, own, x - 1

    x, expected = nd.asarray(ramp(10, dtype="f4")), ramp(10, dtype="f4")
    results = prepare(route, function, tmp_path, x)(x)
    assert_same(results, function(expected, lambda x, y, s: np.multiply(x, s, out=y)))
    assert_same(x, expected)


@every_route
def test_a_row_major_view_is_copied_in_and_out(route, tmp_path):
    add = pointwise(
        "%b = nd.load_element %y[%i] : !out\n%r = arith.addf %a, %b : f32",
        out="access = read_write",
    )
    x, y = ramp(5, dtype="f4"), nd.asarray(ramp(10, dtype="f4"))
    prepare(route, lambda x, y: nd.launch(add, x, y[::-2], grid=fours), tmp_path, x, y)(x, y)
    expected = ramp(10, dtype="f4")
    expected[::-2] += x
    assert_same(y, expected)


@pytest.mark.parametrize("wrap", [lambda f: f, nd.jit])
def test_a_copy_may_not_hide_other_writes(wrap):
    both = kernel("%a: !v, %b: !v", "", v="!nd.view<?xf32, access = read_write>")
    with pytest.raises(ValueError, match="argument 0 of @k must be row-major, since a copy"):
        wrap(lambda x: nd.launch(both, x[::2], x, grid=1))(nd.zeros(8, nd.float32))


def test_a_numpy_array_is_written_back():
    y = np.zeros(6, np.float32)
    nd.launch(SCALE, ramp(3, dtype="f4"), y[::-2], 2, grid=1)
    assert y.tolist() == [0, 4, 0, 2, 0, 0]


@every_route
def test_scalars_come_from_numbers_and_from_arrays(route, tmp_path):
    def function(x, s):
        return apply(SCALE, x, s), apply(SCALE, x, s / 2 + 1), apply(SCALE, x, x.max())

    x = sample(7)
    subject = prepare(route, function, tmp_path, nd.asarray(x), 1.5)
    assert_same(subject(nd.asarray(x), -3.0), (x * -3, x * -0.5, x * x.max()))


@pytest.mark.parametrize("name", TYPES)
def test_every_width_passes_through_every_memory(name):
    reverse = kernel(
        f"%x: !v, %y: !v, %last: {name}, %end: index",
        """%i = gpu.thread_id x
        %a = nd.load_element %x[%i] : !v
        memref.store %a, %shared[%i] : !shared
        memref.store %last, %own[] : !own
        gpu.barrier
        %j = arith.subi %end, %i : index
        %b = memref.load %shared[%j] : !shared
        nd.store_element %b, %y[%i] : !v
        %c = memref.load %own[] : !own
        nd.store_element %c, %x[%i] : !v""",
        memory="workgroup(%shared: !shared) private(%own: !own)",
        v=f"!nd.view<4x{name}, strides = [?]>",
        shared=f"memref<4x{name}, #gpu.address_space<workgroup>>",
        own=f"memref<{name}, #gpu.address_space<private>>",
    )
    values = (np.array([0, 3, 0, 5, 7, 0, 2, 1]) * (1 - 2j if "<" in name else 1)).astype(
        TYPES[name]
    )
    x = nd.asarray(values)
    nd.launch(reverse, x[1::2], x[::2], values[4], 3, grid=1)
    values[::2], values[1::2] = values[:0:-2].copy(), values[4]
    assert_same(x, values)


def test_positions_along_three_axes():
    ids = [
        f"{op} {axis}"
        for op in ("thread_id", "block_id", "block_dim", "grid_dim")
        for axis in "xyz"
    ]
    lines = [
        f"""%k{k} = arith.constant {k} : index
        %p{k} = gpu.{op}
        %v{k} = arith.index_cast %p{k} : index to i32
        nd.store_element %v{k}, %out[%k{k}, %x, %y, %z] : !v"""
        for k, op in enumerate(ids)
    ]
    where = kernel(
        "%out: !v",
        "\n".join([*(f"%{axis} = gpu.global_id {axis}" for axis in "xyz"), *lines]),
        block="3, 2, 2",
        v="!nd.view<12x?x?x?xi32, access = discard_write>",
    )
    block, grid = np.reshape([3, 2, 2], (3, 1, 1, 1)), np.reshape([2, 3, 5], (3, 1, 1, 1))
    out, at = nd.empty((12, 6, 6, 10), nd.int32), np.indices((6, 6, 10))
    nd.launch(where, out, grid=(2, 3, 5))
    parts = np.broadcast_arrays(at % block, at // block, block, grid)
    assert_same(out, np.concatenate(parts).astype("i4"))


def test_more_workgroups_than_one_axis_of_a_dispatch_holds():
    count = kernel(
        "%total: !v",
        """%i = gpu.block_id x
        %one = arith.constant 1 : i32
        %number = arith.index_cast %i : index to i32
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        nd.atomic_element add %one, %total[%c0] : !v
        nd.atomic_element max %number, %total[%c1] : !v""",
        block="1, 1, 1",
        v="!nd.view<2xi32, access = atomic>",
    )
    total = nd.zeros(2, nd.int32)
    nd.launch(count, total, grid=65537)
    assert total.tolist() == [65537, 65536]


@pytest.mark.parametrize("target", [None, "baseline"])
@pytest.mark.parametrize(
    ("source", "result", "body", "reference"),
    [
        (
            "i64",
            "i64",
            """%j = arith.index_cast %a : i64 to index
            %big = arith.constant 5000000000 : index
            %three = arith.constant 3 : index
            %m = arith.muli %j, %big : index
            %q = arith.floordivsi %m, %three : index
            %r = arith.index_cast %q : index to i64""",
            lambda x: x * 5000000000 // 3,
        ),
        (
            "f16",
            "i16",
            """%half = arith.constant 1.5 : f16
            %m = arith.maxnumf %a, %half : f16
            %p = arith.mulf %m, %a : f16
            %r = arith.bitcast %p : f16 to i16""",
            lambda x: (np.maximum(x, 1.5) * x).view("i2"),
        ),
        (
            "f64",
            "f64",
            """%c0 = arith.constant 0 : index
            %c1 = arith.constant 1 : index
            %r = scf.for %k = %c0 to %i step %c1 iter_args(%sum = %a) -> f64 {
              %size = math.absf %sum : f64
              %next = math.fma %size, %a, %a : f64
              scf.yield %next : f64
            }""",
            lambda x: np.array([repeat(a, i) for i, a in enumerate(x)]),
        ),
    ],
    ids=["index", "narrow", "loop"],
)
def test_arithmetic(source, result, body, reference, target):
    subject, x = pointwise(body, source, result), sample(9, TYPES[source])
    function = nd.jit(lambda x: apply(subject, x, dtype=TYPES[result]), target=target)
    assert_same(function(x), reference(x))


def repeat(a, count):
    total = a
    for _ in range(count):
        total = abs(total) * a + a
    return total


def test_kernels_of_one_name_stay_apart():
    double, square = (pointwise(f"%r = arith.{op} %a, %a : f32") for op in ("addf", "mulf"))
    x = sample(6)
    assert_same((apply(double, x), apply(square, x)), (x + x, x * x))
    assert_same(nd.jit(lambda x: apply(square, apply(double, x)))(x), (x + x) ** 2)


def test_a_grid_that_looks_at_a_size_is_traced_for_each():
    def function(x):
        y = nd.zeros_like(x)
        nd.launch(SCALE, x, y, 1, grid=lambda x, *_: 1 if x.size < 6 else 2)
        return y

    jitted = nd.jit(function)
    assert jitted(nd.ones(5, nd.float32)).tolist() == [1, 1, 1, 1, 0]
    assert jitted(nd.ones(6, nd.float32)).tolist() == [1] * 6


@every_route
def test_an_index_out_of_range_is_reported_and_touches_nothing(route, tmp_path):
    def function(x, y):
        nd.launch(SCALE, x, y[:3], 1, grid=fours)

    x, y = nd.ones(4, nd.float32), nd.zeros(4, nd.float32)
    prepare(route, function, tmp_path, x, y)(x, y)
    with pytest.raises(IndexError, match=r"index 3 is out of bounds .* size 3 in argument 1 of @k"):
        np.asarray(y)


def test_checks_can_be_left_out():
    x = sample(5)
    function = nd.jit(lambda x: apply(SCALE, x, 2, check_bounds=False))
    assert_same(function(x), 2 * x)
    assert "nd.fault_address" not in function.lower(x).ir("plan")


@pytest.mark.parametrize("wrap", [lambda function: function, nd.jit], ids=["plain", "jit"])
@pytest.mark.parametrize(
    ("arguments", "grid", "error", "message"),
    [
        (lambda x: (x, x), 1, TypeError, "@k takes 3 arguments, not 2"),
        (lambda x: (1, x, 1), 1, TypeError, "argument 0 of @k must be an array, not int"),
        (lambda x: (x > 0, x, 1), 1, TypeError, "argument 0 of @k must be float32, but is bool"),
        (lambda x: (x[None], x, 1), 1, ValueError, r"must have shape \(\?,\), but has \(1, 4\)"),
        (lambda x: (x, nd.broadcast_to(x, 4), 1), 1, ValueError, "argument 1 of @k is read-only"),
        (lambda x: (x, x, 1j), 1, TypeError, "argument 2 of @k is float32, so cannot be 1j"),
        (lambda x: (x, x, x), 1, TypeError, "argument 2 of @k is float32, so cannot be an array"),
        (lambda x: (x, x, 1), -1, ValueError, r"one to three counts .* not \(-1,\)"),
        (lambda x: (x, x, 1), (1,) * 4, ValueError, "one to three counts"),
        (lambda x: (x, x, 1), (2**16, 2**15), ValueError, "2147483648 workgroups, but the limit"),
    ],
)
def test_arguments_that_do_not_fit(arguments, grid, error, message, wrap):
    with pytest.raises(error, match=message):
        wrap(lambda x: nd.launch(SCALE, *arguments(x), grid=grid))(nd.ones(4, nd.float32))


def test_a_kernel_that_does_not_fit_names_its_line(tmp_path):
    path = tmp_path / "wide.mlir"
    path.write_text(EXAMPLE.split('"""')[1].replace("8, 8, 1", "1024, 1024, 1"))
    x = nd.ones((2, 2), nd.float32)
    with pytest.raises(ValueError, match=r"wide.mlir:6: .* has workgroups of \[1024, 1024, 1\]"):
        nd.launch(nd.Kernel(path), x, x, grid=1)


def test_sources_that_hold_no_one_kernel():
    two = (
        "gpu.module @m { gpu.func @a() kernel { gpu.return } gpu.func @b() kernel { gpu.return } }"
    )
    assert repr(nd.Kernel(two, name="b")) == "<ndopt kernel @b>"
    for source, message in {
        two: "found @a, @b; choose one with name=",
        "": "but found none",
        "\nnonsense": "<kernel>:2: ",
        "(" * 2000: "nests brackets",
        "gpu.module @m { gpu.func @a(%x: i3) kernel { gpu.return } }": "argument 0 has type",
    }.items():
        with pytest.raises(ValueError, match=message):
            nd.Kernel(source)
