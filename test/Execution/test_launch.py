"""What the host computes when a function is called."""

import operator

import numpy as np

ARITHMETIC = {
    "floordivsi": operator.floordiv,
    "ceildivsi": lambda a, b: -(-a // b),
    "divsi": lambda a, b: int(a / b),
    "remsi": lambda a, b: int(np.fmod(a, b)),
    "shli": operator.lshift,
    "shrsi": operator.rshift,
    "shrui": lambda a, b: a % 2**64 >> b,
}


def test_arithmetic_on_indices(ndrun):
    cases = [
        (op, a, b)
        for op in ARITHMETIC
        for a in (-7, -6, 7)
        for b in (-2, 2)
        if b > 0 or not op.startswith("sh")
    ]
    lines = [
        f"""%r{k} = arith.{op} %n{a}, %n{b} : index
        %i{k} = arith.index_cast %r{k} : index to i64
        %t{k} = nd.fill %i{k} [1] : i64"""
        for k, (op, a, b) in enumerate(cases)
    ]
    numbers, count = (-7, -6, 7, -2, 2), len(cases)
    program = f"""
    func.func @main({", ".join(f"%n{n}: index" for n in numbers)}) -> tensor<{count}xi64> {{
      {" ".join(lines)}
      %all = nd.concat {", ".join(f"%t{k}" for k in range(count))} axis 0
          : {", ".join(["tensor<1xi64>"] * count)}
      return %all : tensor<{count}xi64>
    }}"""
    results = ndrun(program, *map(np.int64, numbers))
    assert results.tolist() == [ARITHMETIC[op](a, b) for op, a, b in cases]


def test_a_size_may_be_a_rounded_quotient(ndrun):
    program = """
    func.func @main(%x: tensor<?xi32>) -> tensor<?xi32> {
      %two = arith.constant 2 : index
      %tail = nd.slice %x[1:] : tensor<?xi32>
      %size = nd.dim %tail [0] : tensor<?xi32>
      %half = arith.ceildivsi %size, %two : index
      %y = nd.slice %x[:%half] : tensor<?xi32>
      return %y : tensor<?xi32>
    }"""
    assert ndrun(program, np.arange(8, dtype=np.int32)).tolist() == [0, 1, 2, 3]
