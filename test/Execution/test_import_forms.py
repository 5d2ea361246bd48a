"""Searches, branches, tiles and the like in upstream's dialects, as front ends write them."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from test_import import check, elementwise, pairs

SEARCHES = {
    "jax": """
        %above = arith.cmpf ogt, %best, %x : f32
        %is_nan = arith.cmpf une, %best, %best : f32
        %stays = arith.ori %above, %is_nan : i1
        %ties = arith.cmpf oeq, %best, %x : f32
        %is_earlier = arith.cmpi slt, %place, %i : i32
        %wins_tie = arith.andi %ties, %is_earlier : i1
        %keeps = arith.ori %stays, %wins_tie : i1
        %value = arith.select %stays, %best, %x : f32
        %index = arith.select %keeps, %place, %i : i32""",
    "torch-mlir": """
        %value = arith.maximumf %x, %best : f32
        %wins = arith.cmpf ogt, %x, %best : f32
        %index = arith.select %wins, %i, %place : i32""",
    "last minimum": """
        %wins = arith.cmpf ole, %x, %best : f32
        %value = arith.select %wins, %x, %best : f32
        %index = arith.select %wins, %i, %place : i32""",
    "no search": """
        %value = arith.subf %x, %best : f32
        %column = linalg.index 1 : index
        %count = arith.index_cast %column : index to i32
        %shifted = arith.shli %place, %count : i32
        %index = arith.xori %shifted, %i : i32""",
}


@pytest.mark.parametrize("name", SEARCHES)
def test_reductions_with_two_results(ndrun, name):
    program = f"""
    #all = affine_map<(i, j) -> (i, j)>
    #row = affine_map<(i, j) -> (i)>
    func.func @main(%xs: tensor<?x?xf32>, %is: tensor<?x?xi32>, %a: tensor<?xf32>,
                    %b: tensor<?xi32>) -> (tensor<?xf32>, tensor<?xi32>) {{
      %r:2 = linalg.generic {{indexing_maps = [#all, #all, #row, #row],
                             iterator_types = ["parallel", "reduction"]}}
          ins(%xs, %is : tensor<?x?xf32>, tensor<?x?xi32>)
          outs(%a, %b : tensor<?xf32>, tensor<?xi32>) {{
      ^bb0(%x: f32, %i: i32, %best: f32, %place: i32):
        {SEARCHES[name]}
        linalg.yield %value, %index : f32, i32
      }} -> (tensor<?xf32>, tensor<?xi32>)
      return %r#0, %r#1 : tensor<?xf32>, tensor<?xi32>
    }}"""
    values = np.float32([*itertools.product([-np.inf, 1, 2, np.nan], repeat=4)])
    indices = np.random.default_rng(0).integers(-9, 9, values.shape, np.int32)
    check(ndrun, program, *(x[:, k].copy() for k in (slice(1, None), 0) for x in (values, indices)))
    is_loop = "scf.for" in ndrun.tool("ndopt", *ndrun.files(program, []), "--convert-to-nd").stdout
    assert is_loop == (name == "no search")


@pytest.mark.parametrize("shape", [(37, 2, 27), (4, 3, 1), (0, 2, 3)])
def test_an_associative_body_is_applied_in_order_by_a_tree(ndrun, shape):
    """It composes the functions `a * x + b`, which do not commute."""
    program = """
    func.func @main(%as: tensor<?x?x?xi32>, %bs: tensor<?x?x?xi32>, %a0: tensor<?xi32>,
                    %b0: tensor<?xi32>) -> (tensor<?xi32>, tensor<?xi32>) {
      %r:2 = linalg.reduce ins(%as, %bs : tensor<?x?x?xi32>, tensor<?x?x?xi32>)
          outs(%a0, %b0 : tensor<?xi32>, tensor<?xi32>) dimensions = [0, 2]
        (%a: i32, %b: i32, %slope: i32, %offset: i32) {
          %steeper = arith.muli %a, %slope : i32
          %scaled = arith.muli %a, %offset : i32
          %moved = arith.addi %scaled, %b : i32
          linalg.yield %steeper, %moved : i32, i32
        }
      return %r#0, %r#1 : tensor<?xi32>, tensor<?xi32>
    }"""
    draw = np.random.default_rng(0).integers
    inputs = [draw(-99, 99, size, np.int32) | 1 for size in (shape, shape, shape[1], shape[1])]
    check(ndrun, program, *inputs)
    assert ndrun.stats["dispatches"] <= 4 * (shape[0] * shape[2]).bit_length() + 8


def test_counts_of_bits(ndrun):
    for element, dtype in [("i8", np.int8), ("i64", np.int64)]:
        ops = [(f"math.{name} %a", element) for name in ("ctpop", "ctlz", "cttz")]
        limits = np.iinfo(dtype)
        check(ndrun, elementwise(element, ops), *pairs([0, 1, -1, 40, limits.min], [0], dtype))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_further_real_functions(ndrun, dtype):
    element = f"f{np.finfo(dtype).bits}"
    ops = [(f"math.{name}", element) for name in ("cbrt %a", "erfc %a", "fma %a, %a, %b")]
    a = np.array([*np.linspace(-3, 9, 61), 0, 1e-9], dtype)
    roots, tails, errors = ndrun(elementwise(element, ops), a, -(a * a), outputs=3)
    np.testing.assert_allclose(roots, np.cbrt(a), 2 * np.finfo(dtype).eps)
    np.testing.assert_allclose(tails, [*map(math.erfc, a)], 8 * np.finfo(dtype).eps)
    assert errors.tolist() == [Fraction(float(x)) ** 2 - Fraction(float(x * x)) for x in a]


def test_a_failed_assertion_in_a_body_is_reported(ndrun):
    program = """func.func @main(%x: tensor<3xi1>) -> tensor<3xi1> {
      %0 = linalg.map ins(%x : tensor<3xi1>) outs(%x : tensor<3xi1>) (%a: i1, %b: i1) {
        cf.assert %a, "all must hold"
        linalg.yield %a : i1
      }
      return %0 : tensor<3xi1>
    }"""
    assert "all must hold" in ndrun.error(program, np.array([True, False, True]))


def test_branches_and_globals(ndrun):
    program = """
    ml_program.global private @limit(dense<20.0> : tensor<f32>) : tensor<f32>
    func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
      %c0 = arith.constant 0 : index
      %global = ml_program.global_load_const @limit : tensor<f32>
      %limit = tensor.extract %global[] : tensor<f32>
      cf.br ^test(%x : tensor<2xf32>)
    ^test(%y: tensor<2xf32>):
      %first = tensor.extract %y[%c0] : tensor<2xf32>
      %is_small = arith.cmpf olt, %first, %limit : f32
      cf.cond_br %is_small, ^double, ^done
    ^double:
      %twice = arith.addf %y, %y : tensor<2xf32>
      cf.br ^test(%twice : tensor<2xf32>)
    ^done:
      return %y : tensor<2xf32>
    }"""
    assert ndrun(program, np.float32([3, 1])).tolist() == [24, 8]


def test_a_switch(ndrun):
    program = """func.func @main(%which: index) -> tensor<i32> {
      %r = scf.index_switch %which -> i32
      case 2 { %a = arith.constant 20 : i32  scf.yield %a : i32 }
      case 5 { %b = arith.constant 50 : i32  scf.yield %b : i32 }
      default { %c = arith.constant -1 : i32  scf.yield %c : i32 }
      %t = tensor.from_elements %r : tensor<i32>
      return %t : tensor<i32>
    }"""
    assert [ndrun(program, np.int64(k)) for k in (5, 3)] == [50, -1]


def test_tiles_gathers_and_scatters(ndrun):
    tiling = "outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [4, 2]"
    plain, packed, rows = "tensor<5x7xf32>", "tensor<2x3x4x2xf32>", "tensor<2x7xf32>"
    results = f"{packed}, {plain}, {rows}, {plain}"
    program = f"""func.func @main(%x: {plain}, %i: tensor<2x1xi32>) -> ({results}) {{
      %fill = arith.constant -1.0 : f32
      %room = tensor.empty() : {packed}
      %tiles = linalg.pack %x padding_value(%fill : f32) {tiling} into %room : {plain} -> {packed}
      %again = linalg.unpack %tiles {tiling} into %x : {packed} -> {plain}
      %rows = tensor.gather %x[%i] gather_dims([0]) : ({plain}, tensor<2x1xi32>) -> {rows}
      %negated = arith.negf %rows : {rows}
      %put = tensor.scatter %negated into %x[%i] scatter_dims([0]) unique
          : ({rows}, {plain}, tensor<2x1xi32>) -> {plain}
      return %tiles, %again, %rows, %put : {results}
    }}"""
    x = np.arange(35, dtype=np.float32).reshape(5, 7)
    found = ndrun(program, x, np.int32([[3], [1]]), outputs=4)
    tiles = np.pad(x, (0, 1), constant_values=-1).reshape(3, 2, 2, 4).transpose(2, 0, 3, 1)
    expected = [tiles, x, x[[3, 1]], x * [[1], [-1], [1], [-1], [1]]]
    assert [y.tolist() for y in found] == [y.tolist() for y in expected]


def test_tosa_loops_scales_and_transforms(ndrun):
    def constant(name, value, element):
        type_ = f"tensor<1x{element}>"
        return f'%{name} = "tosa.const"() {{values = dense<{value}> : {type_}}} : () -> {type_}'

    image, spectrum, words = "tensor<1x2x4xf32>", "tensor<1x2x3xf32>", "tensor<1xi32>"
    program = f"""func.func @main(%x: {image}, %n: {words})
        -> ({spectrum}, {spectrum}, tensor<1xi8>) {{
      %real, %imaginary = tosa.rfft2d %x : ({image}) -> ({spectrum}, {spectrum})
      {constant("limit", 100, "i32")}  {constant("factor", 2**30, "i32")}
      {constant("shift", 32, "i8")}  {constant("none", 0, "i32")}  {constant("offset", 3, "i8")}
      %large = tosa.while_loop (%m = %n) : ({words}) -> {words} {{
        %is_small = tosa.greater %limit, %m : ({words}, {words}) -> tensor<1xi1>
        tosa.yield %is_small : tensor<1xi1>
      }} do {{
      ^bb0(%m: {words}):
        %twice = tosa.add %m, %m : ({words}, {words}) -> {words}
        tosa.yield %twice : {words}
      }}
      %scaled = tosa.rescale %large, %factor, %shift, %none, %offset {{scale32 = true,
          rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false,
          output_unsigned = false}}
          : ({words}, {words}, tensor<1xi8>, {words}, tensor<1xi8>) -> tensor<1xi8>
      return %real, %imaginary, %scaled : {spectrum}, {spectrum}, tensor<1xi8>
    }}"""
    x = np.random.default_rng(0).standard_normal((1, 2, 4), np.float32)
    real, imaginary, scaled = ndrun(program, x, np.int32([7]), outputs=3)
    np.testing.assert_allclose(real + 1j * imaginary, np.fft.rfft2(x), atol=1e-5)
    assert scaled.tolist() == [112 // 4 + 3]
