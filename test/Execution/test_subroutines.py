"""No kernel has an instruction that upsets NVIDIA's compiler. See Maths/Subroutines.h."""

import re

import numpy as np
import pytest
import ulps
from elementwise import ALL_TYPES, COMPLEXES, FLOATS, INTEGERS, Program

FORBIDDEN = re.compile(
    r"""spirv\.(
          (FDiv|FRem|FMod|GL\.Pow)\ .*
        | GL\.(Sqrt|InverseSqrt)\ .*f64
        | (UDiv|SDiv|UMod|SMod|SRem)\ .*i64
        | (FConvert|ConvertFToS|ConvertFToU)\ .*f32\ to\ .64
    )""",
    re.VERBOSE,
)
DIVISIONS = ["floor_divide", "remainder", "fmod", "pow"]


def every_op(dtype):
    program, unary, binary = Program(dtype, dtype), [], []
    if dtype in INTEGERS:
        binary = DIVISIONS
    elif dtype in FLOATS:
        unary, binary = [*ulps.UNARY, "sqrt", "reciprocal"], [*ulps.BINARY, *DIVISIONS, "div"]
    elif dtype in COMPLEXES:
        unary, binary = ulps.COMPLEX_UNARY, ["mul", "div", "pow"]
    real = np.zeros(0, dtype).real.dtype
    results = [program.op(name, [0], real if name in ("abs", "angle") else dtype) for name in unary]
    results += [program.op(name, [0, 1], dtype) for name in binary]
    results += [program.op("cast", [0], other) for other in ALL_TYPES]
    return program.text(results)


@pytest.mark.parametrize(
    "options", ["target=desktop", "target=desktop+fusedMultiplyAdd fastmath", "target=baseline"]
)
@pytest.mark.parametrize("dtype", ALL_TYPES, ids=str)
def test_no_op_needs_one(ndrun, dtype, options):
    done = ndrun.tool("ndopt", f"--nd-to-spirv={options}", input=every_op(dtype))
    assert "spirv.EntryPoint" in done.stdout, done.stderr
    assert [found[0] for found in FORBIDDEN.finditer(done.stdout)] == []
