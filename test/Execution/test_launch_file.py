"""A host of one's own runs a program from `ndcompile --emit=spirv` alone."""

import json
import subprocess

import numpy as np
import pytest

PROGRAM = """
func.func @main(%x: !nd.view<6x300xf32, strides = [-300, 1], access = read>, %scale: f32,
                %picks: tensor<3xi32>, %out: !nd.view<300xf32>) -> tensor<3xf32> {
  %values = nd.load %x : !nd.view<6x300xf32, strides = [-300, 1], access = read>
  %scales = nd.fill %scale [6, 300] : f32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %scaled = scf.for %i = %c0 to %c3 step %c1 iter_args(%y = %values) -> tensor<6x300xf32> {
    %turned = nd.slice %y[:, ::-1] : tensor<6x300xf32>
    %product = nd.mul %turned, %scales : tensor<6x300xf32>
    scf.yield %product : tensor<6x300xf32>
  }
  %columns = nd.reduce add %scaled [0] : tensor<6x300xf32>
  nd.store %columns, %out : tensor<300xf32>, !nd.view<300xf32>
  %table = arith.constant dense<[1.5, 2.5, 4.0, 8.0]> : tensor<4xf32>
  %picked = nd.gather %table[%picks] axes [0] : tensor<4xf32>, tensor<3xi32>
  return %picked : tensor<3xf32>
}"""


def emit(ndrun, program, *flags):
    folder = ndrun.folder / "kernels"
    done = ndrun.tool("ndcompile", *ndrun.files(program, []), "--emit=spirv", "-o", folder, *flags)
    assert done.returncode == 0, done.stderr
    return folder, json.loads((folder / "launch.json").read_text())


def test_plain_vulkan_runs_a_static_function(ndrun):
    folder, launch = emit(ndrun, PROGRAM, "--target=desktop-shaderFloat64")
    (function,) = launch["functions"]
    x = np.arange(1800, dtype=np.float32).reshape(6, 300)
    assert function["arguments"][0]["offset"] == x[:-1].nbytes

    def run(*picks):
        for k, array in enumerate([x, np.float32(0.5), np.int32(picks), np.ones(300, np.float32)]):
            array.tofile(folder / f"argument{k}.bin")
        done = ndrun.tool("plain-host", cwd=folder)
        assert done.returncode == 0, done.stderr
        return [
            np.fromfile(folder / f"buffer{k}.bin", "f4") for k in range(len(function["buffers"]))
        ]

    (fault,) = (k for k, buffer in enumerate(function["buffers"]) if "fault" in buffer)
    buffers = run(3, 0, 1)
    assert buffers[function["results"][0]["buffer"]][:3].tolist() == [8, 1.5, 2.5]
    written = buffers[function["arguments"][3]["buffer"]]
    np.testing.assert_array_equal(written, x.sum(0)[::-1] / 8)
    assert not buffers[fault].view("u4")[0]
    assert run(3, 4, 1)[fault].view("u4")[0]

    # Only what runs is written, and nothing is left to specialize.
    used = {dispatch["kernel"] for dispatch in function["dispatches"]}
    files = {form["file"] for k in used for form in launch["kernels"][k]["forms"]}
    assert files == {path.name for path in folder.glob("*.spv")}
    for name in files:
        subprocess.run(["spirv-val", "--target-env", "vulkan1.2", folder / name], check=True)
        assert b"SpecConstant" not in subprocess.check_output(["spirv-dis", folder / name])


@pytest.mark.parametrize(
    ("argument", "size", "reason"),
    [
        ("tensor<?xi32>", "nd.dim %a [0] : tensor<?xi32>", "argument 0 has dynamic sizes"),
        ("index", "arith.addi %a, %a : index", "argument 0 is an integer"),
        ("tensor<i32>", "nd.read_back %a : tensor<i32>", "reads a value back"),
    ],
)
def test_any_other_function_needs_the_runtime(ndrun, argument, size, reason):
    program = f"""func.func @main(%a: {argument}) -> tensor<?xi32> {{
      %n = {size}
      %counts = nd.iota [%n] axis 0 : i32
      return %counts : tensor<?xi32>
    }}"""
    folder, launch = emit(ndrun, program, "--target=baseline")
    (function,) = launch["functions"]
    assert reason in function["needs_runtime"]
    assert "dispatches" not in function and function["results"][0]["shape"] == [None]
    first = function["may_dispatch"][0]
    names = first["parameters"]
    assert {"operand1_address", "row_length"} <= {*names} and len({*names}) == len(names)
    assert "operand1_access" in first["specializations"]
    assert (folder / launch["kernels"][first["kernel"]]["forms"][0]["file"]).exists()
