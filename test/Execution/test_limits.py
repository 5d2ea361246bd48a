"""docs/limits.md: what is within the limits works, and what is not is refused in 2 GiB."""

import resource
import struct
from pathlib import Path

import numpy as np
import pytest

VECTOR = "tensor<?xf32>"
HUGE = f"tensor<{2**40}xf32>"


def tensor(*sizes):
    return "tensor<" + "".join(f"{size}x" for size in sizes) + "f32>"


def function(arguments, result, *lines):
    body = "\n".join(lines)
    return f"func.func @main({arguments}) -> {result} {{\n{body}\nreturn %y : {result}\n}}\n"


def doubling_calls(levels):
    call = f": ({VECTOR}) -> {VECTOR}"
    first = function(f"%x: {VECTOR}", VECTOR, f"%y = nd.exp %x : {VECTOR}")
    return first.replace("@main", "@f0") + "".join(
        function(
            f"%x: {VECTOR}", VECTOR, f"%z = call @f{k}(%x) {call}", f"%y = call @f{k}(%z) {call}"
        ).replace("@main", f"@f{k + 1}")
        for k in range(levels)
    )


def chain(length):
    ops = [f"%{k + 1} = nd.exp %{k} : !t" for k in range(length - 1)]
    return f"!t = {VECTOR}\n" + function("%0: !t", "!t", *ops, f"%y = nd.exp %{length - 1} : !t")


def sum_of_views(count, rank):
    """No stride is known, so each is a parameter."""
    view = f"!nd.view<{'?x' * rank}f32, strides = [{', '.join('?' * rank)}]>"
    return f"!t = {tensor(*'?' * rank)}\n!view = {view}\n" + function(
        ", ".join(f"%v{k}: !view" for k in range(count)),
        "!t",
        *[f"%x{k} = nd.load %v{k} : !view" for k in range(count)],
        "%s1 = nd.add %x0, %x1 : !t",
        *[f"%s{k} = nd.add %s{k - 1}, %x{k} : !t" for k in range(2, count - 1)],
        f"%y = nd.add %s{count - 2}, %x{count - 1} : !t",
    )


def capped(ndrun, tool, program, *arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))

    return ndrun.tool(tool, *ndrun.files(program, []), *arguments, preexec_fn=cap)


def refusal(ndrun, tool, program, *arguments):
    output = ndrun.folder / "refused"
    done = capped(ndrun, tool, program, *arguments, "-o", output)
    assert (done.returncode, output.exists()) == (1, False), done.stderr[-2000:]
    return done.stderr


def test_rank_64(ndrun):
    x = np.arange(256, dtype=np.float32).reshape([2, *[1] * 7] * 8)
    program = function(
        f"%x: {tensor(*x.shape)}",
        tensor(*x.shape[:32]),
        f"%t = nd.transpose %x {[*range(32, 64), *range(32)]} : {tensor(*x.shape)}",
        f"%y = nd.reduce add %t {[*range(32, 64)]} : {tensor(*x.shape)}",
    )
    np.testing.assert_array_equal(ndrun(program, x), x.reshape(16, 16).sum(0).reshape(x.shape[32:]))


def test_a_hundred_operands(ndrun):
    rows = np.arange(100 * 5, dtype=np.float32).reshape(100, 5)
    program = function(
        ", ".join(f"%x{k}: {VECTOR}" for k in range(100)),
        VECTOR,
        f"%s1 = nd.add %x0, %x1 : {VECTOR}",
        *[f"%s{k} = nd.add %s{k - 1}, %x{k} : {VECTOR}" for k in range(2, 100)],
        f"%y = nd.positive %s99 : {VECTOR}",
    )
    np.testing.assert_array_equal(ndrun(program, *rows), rows.sum(0))


@pytest.mark.parametrize(
    "source",
    [
        f"%x = nd.constant dense<7.0> : {HUGE}",
        f"%x = arith.constant dense<7.0> : {HUGE}",
        f"%i = nd.iota [{2**40}] axis 0 : i8\n%x = nd.cast %i : tensor<{2**40}xi8> to {HUGE}",
        f"""%c = nd.constant dense<[3.0, 7.0]> : tensor<2xf32>
        %b = nd.broadcast %c to [{2**40}, 2] : tensor<2xf32>
        %x = nd.slice %b[:, 1] : {tensor(2**40, 2)}""",
    ],
    ids=["splat", "imported splat", "iota", "broadcast"],
)
def test_huge_values_take_no_memory(ndrun, source):
    program = function("", tensor(1), source, f"%y = nd.slice %x[-249:-248] : {HUGE}")
    done = capped(ndrun, "ndrun", program)
    assert done.stdout.splitlines()[1:] == ["[7]"], done.stderr


PAST_THE_LIMITS = {
    "at most 64 axes": lambda: function(f"%y: {tensor(*[1] * 65)}", tensor(*[1] * 65)),
    "at most 2^48 elements": lambda: function(
        "", VECTOR, f"%y = nd.iota [{2**40}, {2**40}] axis 0 : f32"
    ),
    "span at most 2^48": lambda: f"func.func private @f(!nd.view<5xf32, strides = [{2**62}]>)",
    "kernel of 65 axes": lambda: function(
        f"%x: {tensor(*'?' * 64)}",
        tensor(*"?" * 64),
        f"%y = nd.reduce add %x [] : {tensor(*'?' * 64)}",
    ),
    "parameters; the limit is 8192": lambda: sum_of_views(125, 64),
    "has 1000001 array ops, but the limit is 1000000": lambda: chain(1_000_001),
    "without exceeding 1000000 ops": lambda: doubling_calls(60),
    "more than 50000 results": lambda: function(
        f"%x: {tensor(1)}",
        tensor(50001),
        f"%y = nd.concat {', '.join(['%x'] * 50001)} axis 0 : {', '.join([tensor(1)] * 50001)}",
    ),
    "line 2 nests brackets more than 1000 deep": lambda: "// ((\n" + "module {" * 100_000,
    "cannot put a splat": lambda: (
        f"""
        func.func @main() -> {HUGE} {{
          %x = nd.constant dense<1.0> : {HUGE}
          %memory = nd.buffer %x : {HUGE} to !nd.view<{2**40}xf32>
          %y = nd.result %memory : !nd.view<{2**40}xf32> to {HUGE}
          return %y : {HUGE}
        }}"""
    ),
    "cannot take an nd.ramp": lambda: (
        """
        func.func @main(%n: index) {
          %ramp = nd.ramp offset %n sizes [%n] strides [%n] : tensor<?xi64>
          %count = nd.dim %ramp [0] : tensor<?xi64>
          nd.dispatch @k workgroups %count specializations [] parameters [] reads [] writes []
          return
        }"""
    ),
}


@pytest.mark.parametrize("message", PAST_THE_LIMITS)
def test_the_compiler_refuses(ndrun, message):
    assert message in refusal(ndrun, "ndcompile", PAST_THE_LIMITS[message]())


def test_brackets_in_strings_and_comments_do_not_nest(ndrun):
    many = "([{<" * 1000
    program = f'// {many}\nmodule attributes {{my.text = "\\"{many}"}} {{}}'
    assert capped(ndrun, "ndopt", program).returncode == 0


@pytest.mark.parametrize(
    ("size", "message"),
    [
        (2**20, "cannot allocate"),
        (2**25, "at most 2^48"),
        (2**62, "2^48|overflows"),
        (-1, "negative"),
    ],
)
def test_a_launch_refuses(ndrun, size, message):
    program = function("%n: index", tensor("?", "?"), "%y = nd.iota [%n, %n] axis 0 : f32")
    found = refusal(ndrun, "ndrun", program, str(size))
    assert any(part in found for part in message.split("|")), found


@pytest.mark.parametrize(
    ("length", "shape", "message"),
    [
        (2**32 - 1, (1,), "its header needs 4294967295 bytes"),
        (None, (2**40,), "its data needs 4398046511104 bytes"),
        (None, (2**32, 2**32), "more than 2^48 elements"),
        (None, (1,) * 65, "at most 64 dimensions"),
    ],
)
def test_a_header_asks_for_no_memory(ndrun, tmp_path, length, shape, message):
    header = str({"descr": "<f4", "fortran_order": False, "shape": shape}).encode()
    path = tmp_path / "x.npy"
    path.write_bytes(b"\x93NUMPY\x02\x00" + struct.pack("<I", length or len(header)) + header)
    assert message in refusal(ndrun, "ndrun", function(f"%y: {VECTOR}", VECTOR), path)


@pytest.mark.parametrize(
    ("view", "message"),
    [
        ("nd.slice %x[%n] : !in", "index 5 is out of range"),
        ("nd.window %x axis 0 size %n : !in", "a window of size 5 does not fit"),
        ("nd.reshape %x to [%n] : !in", "expects a shape of 4 elements"),
        ("nd.broadcast %x to [%n] : !in", "cannot broadcast"),
        ("nd.view_cast %x : !in to !nd.view<5xf32>", "expects size 5"),
    ],
)
def test_a_view_cannot_leave_its_buffer(ndrun, view, message):
    program = f"""!in = !nd.view<?xf32>
    func.func @main(%x: !in, %n: index) {{
      %y = {view}
      return
    }}"""
    assert message in ndrun.error(program, np.zeros(4, np.float32), np.int64(5))


@pytest.mark.parametrize("tool", ["ndopt", "ndcompile", "ndrun"])
def test_a_crash_of_upstreams_parser_is_an_error(ndrun, tool):
    program = "module attributes {my.sizes = array<index: 0>} {}"
    assert "error: " in refusal(ndrun, tool, program)


def test_damaged_bytecode_is_an_error(ndrun, tmp_path):
    whole = (Path(__file__).parent / "Inputs" / "frozen" / "v1.mlirbc").read_bytes()
    path = tmp_path / "damaged.mlirbc"
    for k in range(8, len(whole), len(whole) // 40):
        # A zero begins an integer of eight more bytes, so counts become huge.
        for damaged in (whole[:k], whole[:k] + b"\0" + whole[k:]):
            path.write_bytes(damaged)
            assert "error: " in refusal(ndrun, "ndcompile", path)


@pytest.mark.parametrize("tool", ["ndopt", "ndcompile"])
def test_bytecode_on_which_upstreams_reader_loops_is_an_error(ndrun, tmp_path, tool):
    path, program = tmp_path / "cycle.mlirbc", "module attributes {my.a = [[[unit]]]} {}"
    assert capped(ndrun, "ndopt", program, "--emit-bytecode", "-o", path).returncode == 0
    # Makes the outer array hold the dictionary that holds it.
    arrays, cycle = bytes.fromhex("010307 010309"), bytes.fromhex("010301 010309")
    assert path.read_bytes().count(arrays) == 1
    path.write_bytes(path.read_bytes().replace(arrays, cycle))
    assert "stuck on" in refusal(ndrun, tool, path)
