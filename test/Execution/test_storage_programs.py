"""Storage types, in nd's ops and in upstream's."""

import ml_dtypes
import numpy as np
import pytest
from test_import import check, pairs

FLOAT8 = ml_dtypes.float8_e4m3fn


def test_arguments_views_constants_and_results(ndrun):
    program = """
    func.func @main(%x: tensor<?xf8E4M3FN>, %pad: f8E4M3FN, %out: !nd.view<?xi4, strides = [?]>)
        -> (tensor<?xf8E4M3FN>, tensor<2xui8>) {
      %table = nd.constant dense_resource<table> : tensor<2xf8E4M3FN>
      %padded = nd.pad %x with %pad low [1] high [0] : tensor<?xf8E4M3FN>
      %joined = nd.concat %padded, %table axis 0 : tensor<?xf8E4M3FN>, tensor<2xf8E4M3FN>
      %small = nd.cast %x : tensor<?xf8E4M3FN> to tensor<?xi4>
      nd.store %small, %out : !nd.view<?xi4, strides = [?]>
      %pair = nd.constant dense<[-1, 3]> : tensor<2xi4>
      %bytes = nd.bitcast %pair : tensor<2xi4> to ui8
      return %joined, %bytes : tensor<?xf8E4M3FN>, tensor<2xui8>
    }
    {-# dialect_resources: { builtin: { table: "0x01000000B840" } } #-}"""
    x = np.float32([1.5, -3, 100]).astype(FLOAT8)
    files = ndrun.files(program, [x, np.zeros(3, ml_dtypes.int4)])
    done = ndrun.tool("ndrun", *files[:2], "0.25", files[2])
    assert done.returncode == 0, done.stderr
    for values in ("[0.25, 1.5, -3, 96, -1, 2]", "[15, 3]", "[1, -3, 7]"):
        assert values in done.stdout


@pytest.mark.parametrize("width", [2, 4, 12])
def test_upstream_computes_on_narrow_integers(ndrun, width):
    binary = "addi subi muli divsi divui remsi remui maxsi minui xori".split()  # noqa: SIM905
    lines = [f"arith.{name} %x, %y" for name in binary]
    lines += [f"arith.{name} %x, %bit" for name in ("shli", "shrsi", "shrui")]
    lines += [f"math.{name} %x" for name in ("ctlz", "cttz", "ctpop")]
    lines += ["arith.select %below, %x, %y"]
    narrow, wide = f"tensor<?xi{width}>", "tensor<?xi32>"
    body = "".join(
        f"%n{k} = {line} : {'tensor<?xi1>, ' * ('select' in line)}{narrow}\n"
        f"%w{k} = arith.ext{'su'[k % 2]}i %n{k} : {narrow} to {wide}\n"
        for k, line in enumerate(lines)
    )
    types = ", ".join([wide] * len(lines))
    program = f"""
    func.func @main(%a: {wide}, %b: {wide}) -> ({types}) {{
      %x = arith.trunci %a : {wide} to {narrow}
      %y = arith.trunci %b : {wide} to {narrow}
      %below = arith.cmpi ult, %x, %y : {narrow}
      %bit = arith.extui %below : tensor<?xi1> to {narrow}
      {body}
      return {", ".join(f"%w{k}" for k in range(len(lines)))} : {types}
    }}"""
    check(ndrun, program, *pairs(range(-9, 9), [1, -2, 5, 6, -3], np.int32))


def test_upstream_computes_on_small_floats(ndrun):
    program = """
    func.func @main(%x: tensor<?x4xf8E4M3FN>) -> tensor<f32> {
      %squares = arith.mulf %x, %x : tensor<?x4xf8E4M3FN>
      %start = arith.constant dense<0.5> : tensor<f8E4M3FN>
      %sum = linalg.reduce { arith.addf } ins(%squares : tensor<?x4xf8E4M3FN>)
          outs(%start : tensor<f8E4M3FN>) dimensions = [0, 1]
      %wide = arith.extf %sum : tensor<f8E4M3FN> to tensor<f32>
      return %wide : tensor<f32>
    }"""
    x = np.linspace(-3, 3, 20).reshape(5, 4).astype(FLOAT8)
    squares = np.square(x.astype("f4")).astype(FLOAT8).astype("f4")
    assert ndrun(program, x) == (squares.sum() + 0.5).astype(FLOAT8).astype("f4")
