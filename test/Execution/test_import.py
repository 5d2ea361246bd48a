"""Programs in upstream's dialects give what mlir-runner gives on the CPU."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from upstream import run_on_cpu

PROGRAMS = Path(__file__).parent / "Inputs" / "import"


def check(ndrun, program, *inputs, ulp=0):
    expected = run_on_cpu(program, *inputs)
    found = ndrun(program, *inputs, outputs=len(expected))
    found = [found] if len(expected) == 1 else found
    for k, (ours, theirs) in enumerate(zip(found, expected, strict=True)):
        if ulp:
            tolerance = ulp * np.finfo(theirs.dtype).eps
            np.testing.assert_allclose(ours, theirs, tolerance, err_msg=f"result {k}", strict=True)
        else:
            np.testing.assert_array_equal(ours, theirs, f"result {k}", strict=True)


def elementwise(element, ops):
    """A program that returns each (text, result element) applied to %a and %b."""
    operand = f"tensor<?x{element}>"
    types = [f"tensor<?x{result}>" for _, result in ops]
    lines = [f"func.func @main(%a: {operand}, %b: {operand}) -> ({', '.join(types)}) {{"]
    for k, (text, _) in enumerate(ops):
        converts = "%b" not in text and text.startswith("arith.") and "negf" not in text
        lines.append(f"%{k} = {text} : {operand}" + (f" to {types[k]}" if converts else ""))
    values = ", ".join(f"%{k}" for k in range(len(ops)))
    return "\n".join([*lines, f"return {values} : {', '.join(types)}", "}"])


def pairs(left, right, dtype):
    return np.array(list(itertools.product(left, right)), dtype).T.copy()


def binary(names, element):
    return [(f"arith.{name} %a, %b", element) for name in names.split()]


def comparisons(op, names):
    return [(f"arith.{op} {name}, %a, %b", "i1") for name in names.split()]


WRAPPING = "addi subi muli andi ori xori maxsi maxui minsi minui"
INTEGER_COMPARISONS = comparisons("cmpi", "eq ne slt sle sgt sge ult ule ugt uge")


@pytest.mark.parametrize("bits", [8, 32])
def test_integers_keep_their_signedness(ndrun, bits):
    element, limit = f"i{bits}", 2 ** (bits - 1) - 1
    values = [-limit, -7, -2, -1, 1, 2, 6, 7, limit]
    ops = binary(f"{WRAPPING} divsi divui remsi remui floordivsi ceildivsi ceildivui", element)
    ops += [("arith.extsi %a", "i64"), ("arith.extui %a", "i64"), ("arith.trunci %a", "i1")]
    ops += [("arith.sitofp %a", "f32"), ("arith.uitofp %a", "f32"), *INTEGER_COMPARISONS]
    check(ndrun, elementwise(element, ops), *pairs([0, *values], values, f"int{bits}"))


def test_shifts(ndrun):
    program = elementwise("i16", binary("shli shrsi shrui", "i16"))
    check(ndrun, program, *pairs([-32768, -5, 0, 77], [0, 1, 15], np.int16))


def test_one_bit_integers_wrap_and_have_a_sign(ndrun):
    ops = [*binary(WRAPPING, "i1"), *INTEGER_COMPARISONS]
    ops += [("arith.extsi %a", "i32"), ("arith.extui %a", "i32"), ("arith.sitofp %a", "f32")]
    check(ndrun, elementwise("i1", ops), *pairs([0, 1], [0, 1], bool))


def test_floats_at_their_special_values(ndrun):
    values = [-np.inf, -2.5, -0.49999997, 0, 0.5, 1.5, 8388609, np.inf, np.nan]
    ops = binary("addf subf mulf divf remf maximumf minimumf maxnumf minnumf", "f32")
    ops += [(f"math.{name} %a", "f32") for name in ("round", "roundeven", "trunc", "absf")]
    ops += comparisons("cmpf", "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true")
    ops += [("arith.truncf %a", "f16")]
    check(ndrun, elementwise("f32", ops), *pairs(values, values, np.float32))


def test_floats_to_integers(ndrun):
    ops = [("arith.fptoui %a", "i8"), ("arith.fptosi %a", "i32"), ("arith.bitcast %a", "i32")]
    check(ndrun, elementwise("f32", ops), *pairs([0, 0.9, 127.5, 255.9], [0], np.float32))


def test_real_functions(ndrun):
    ops = [(f"math.{name} %a", "f32") for name in ("rsqrt", "exp", "log", "tanh", "erf")]
    ops += [("math.powf %a, %b", "f32"), ("math.atan2 %a, %b", "f32")]
    inputs = pairs([0.1, 0.75, 3, 11], [-2, 0.5], np.float32)
    # Ours are within 4 ULP of the truth, and the C library's within 1.
    check(ndrun, elementwise("f32", ops), *inputs, ulp=5)


@pytest.mark.parametrize("name", ["tensor", "linalg", "tosa", "loops", "indexing"])
def test_whole_programs(ndrun, name):
    # Small integers, so that sums are exact in any order.
    random = np.random.default_rng(0)
    x, y = (random.integers(-9, 9, shape).astype(np.float32) for shape in [(5, 7), (2, 3)])
    check(ndrun, (PROGRAMS / f"{name}.mlir").read_text(), x, y)


@pytest.mark.parametrize("columns", [0, 5])
def test_reductions_start_from_their_outputs(ndrun, columns):
    types = "tensor<3xi8>, tensor<3xi8>, tensor<3xi8>, tensor<3xi8>"
    lines = [f"func.func @main(%x: tensor<3x?xi8>, %y: tensor<3xi8>) -> ({types}) {{"]
    for k, name in enumerate(["maxui", "minsi", "muli", "andi"]):
        lines.append(f"%{k} = linalg.reduce {{ arith.{name} }} ins(%x : tensor<3x?xi8>)")
        lines.append("outs(%y : tensor<3xi8>) dimensions = [1]")
    lines.append(f"return %0, %1, %2, %3 : {types} }}")
    x = np.random.default_rng(1).integers(-128, 128, (3, columns), np.int8)
    check(ndrun, "\n".join(lines), x, np.int8([-3, 5, 127]))


@pytest.mark.parametrize("mode", ["PROPAGATE", "IGNORE"])
def test_tosa_argmax(ndrun, mode):
    program = f"""func.func @main(%x: tensor<4x3xf32>) -> tensor<4xi32> {{
      %0 = tosa.argmax %x {{axis = 1 : i32, nan_mode = {mode}}} : (tensor<4x3xf32>) -> tensor<4xi32>
      return %0 : tensor<4xi32>
    }}"""
    nan = np.nan
    check(ndrun, program, np.float32([[1, 3, 3], [1, nan, 2], [nan, nan, nan], [nan, 5, nan]]))


def test_strided_memrefs(ndrun):
    program = """
    !any = memref<?x?xf32, strided<[?, ?], offset: ?>>
    !part = memref<2x3xf32, strided<[?, ?], offset: ?>>
    func.func @main(%x: !any, %y: !any) {
      %from = memref.subview %x[1, 0] [2, 3] [1, 2] : !any to !part
      %to = memref.subview %y[0, 1] [2, 3] [2, 1] : !any to !part
      linalg.add ins(%from, %to : !part, !part) outs(%to : !part)
      return
    }"""
    x = np.asfortranarray(np.arange(20, dtype=np.float32).reshape(4, 5))
    y = np.ones((3, 4), np.float32)
    found = ndrun(program, x, y)
    y[::2, 1:] += x[1:3, ::2]
    np.testing.assert_array_equal(found, y)


@pytest.mark.parametrize(("start", "count"), [(1, 3), (-4, 2), (0, -1)])
def test_a_slice_that_leaves_its_source_is_refused(ndrun, start, count):
    program = """
    !part = memref<?xf32, strided<[2], offset: ?>>
    func.func @main(%x: memref<?xf32>, %i: index, %n: index) {
      %one = arith.constant 1.0 : f32
      %part = memref.subview %x[%i] [%n] [2] : memref<?xf32> to !part
      linalg.fill ins(%one : f32) outs(%part : !part)
      return
    }"""
    message = ndrun.error(program, np.zeros(5, np.float32), np.int64(start), np.int64(count))
    assert f"{count} elements from {start} in steps of 2 leaves axis 0 of size 5" in message


def test_an_unknown_op_is_named_at_its_line(ndrun):
    program = elementwise("f32", [("math.isnormal %a", "i1")])
    message = ndrun.error(program, *pairs([1], [1], "f4"))
    assert "program.mlir:2:" in message
    assert "cannot import 'math.isnormal'" in message
