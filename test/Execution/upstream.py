"""Runs a program in upstream's dialects on the CPU, with upstream's own tools."""

import math
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np

PIPELINE = (
    "builtin.module(func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-tensor,tosa-to-arith),"
    "canonicalize,convert-elementwise-to-linalg,"
    "one-shot-bufferize{bufferize-function-boundaries},"
    "convert-linalg-to-loops,expand-strided-metadata,lower-affine,arith-expand,"
    "convert-complex-to-standard,convert-scf-to-cf,convert-math-to-llvm,convert-math-to-libm,"
    "convert-vector-to-llvm,convert-to-llvm,reconcile-unrealized-casts)"
)


def tool(name):
    found = shutil.which(f"{name}-22") or shutil.which(name)
    assert found, f"{name} is not installed"
    return Path(found).resolve()


def literal(array, element):
    if element == "i1":
        return str(array.tolist()).lower()
    return f'"0x{array.tobytes().hex()}"' if array.size else ""


def printer(number, shape, element):
    """A function that prints a tensor's sizes, then the bits of each element."""
    type_ = f"tensor<{shape}{element}>"
    axes = range(shape.count("x"))
    lines = [f"func.func @print{number}(%t: {type_}) {{", "%c0 = arith.constant 0 : index"]
    lines.append("%c1 = arith.constant 1 : index")
    for k in axes:
        lines.append(f"%a{k} = arith.constant {k} : index")
        lines.append(f"%n{k} = tensor.dim %t, %a{k} : {type_}\nvector.print %n{k} : index")
    lines += [f"scf.for %i{k} = %c0 to %n{k} step %c1 {{" for k in axes]
    lines.append(f"%e = tensor.extract %t[{', '.join(f'%i{k}' for k in axes)}] : {type_}")
    bits = f"i{element[1:]}"
    lines.append(f"%b = arith.bitcast %e : {element} to {bits}\nvector.print %b : {bits}")
    return "\n".join([*lines, "}" * len(axes), "return }"])


def tensors(text):
    return re.findall(r"tensor<((?:[\d?]+x)*)(complex<\w+>|\w+)>", text)


def run_on_cpu(program, *inputs):
    """The results of `@main`, which takes tensors and returns tensors of real elements."""
    arguments, results = re.search(r"@main\((.*?)\)\s*->(.*?)\{", program, re.S).groups()
    lines = ["func.func @drive() {"]
    types = [f"tensor<{shape}{element}>" for shape, element in tensors(arguments)]
    for k, (array, (_, element)) in enumerate(zip(inputs, tensors(arguments), strict=True)):
        static = f"tensor<{''.join(f'{size}x' for size in array.shape)}{element}>"
        lines.append(f"%s{k} = arith.constant dense<{literal(array, element)}> : {static}")
        lines.append(f"%x{k} = tensor.cast %s{k} : {static} to {types[k]}")
    operands = ", ".join(f"%x{k}" for k in range(len(inputs)))
    outputs = tensors(results)
    lines.append(f"%r:{len(outputs)} = call @main({operands}) : ({', '.join(types)}) -> {results}")
    for k, (shape, element) in enumerate(outputs):
        lines.append(f"call @print{k}(%r#{k}) : (tensor<{shape}{element}>) -> ()")
    printers = [printer(k, *output) for k, output in enumerate(outputs)]
    source = "\n".join([program, *printers, *lines, "return }"])

    runner = tool("mlir-runner")
    libraries = runner.parent.parent / "lib" / "libmlir_c_runner_utils.so"
    lowered = call([tool("mlir-opt"), f"--pass-pipeline={PIPELINE}"], source)
    options = ["-e", "drive", "--entry-point-result=void", f"--shared-libs={libraries}"]
    numbers = map(int, call([runner, *options], lowered).split())
    return [read_array(numbers, *output) for output in outputs]


def call(command, text):
    done = subprocess.run(
        command, input=text, capture_output=True, text=True, check=False, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def read_array(numbers, shape, element):
    sizes = [next(numbers) for _ in range(shape.count("x"))]
    bits = np.array([next(numbers) for _ in range(math.prod(sizes))], np.int64).reshape(sizes)
    if element == "i1":
        return bits != 0
    size = int(element[1:]) // 8
    return bits.astype(f"i{size}").view(f"{element[0]}{size}")
