"""Read-backs, loops and branches, written in the dialect."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

CONSTANTS = """
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index"""
X = np.arange(1, 1028, dtype=np.int32)


def counting_to(element):
    return f"""
    func.func @main(%count: tensor<{element}>) -> tensor<i64> {{
      %n = nd.read_back %count : tensor<{element}>
      %scalar = arith.index_cast %n : index to i64
      %y = nd.fill %scalar [] : i64
      return %y : tensor<i64>
    }}"""


@pytest.mark.parametrize(
    ("element", "value"),
    [
        ("i1", np.True_),
        ("i8", np.int8(-128)),
        ("ui16", np.uint16(65535)),
        ("ui32", np.uint32(2**32 - 1)),
        ("i64", np.int64(-(2**63))),
    ],
)
def test_reads_back_each_kind_of_integer(ndrun, element, value):
    assert ndrun(counting_to(element), value) == int(value)


def test_an_unsigned_integer_may_be_too_large(ndrun):
    assert "is too large for a size" in ndrun.error(counting_to("ui64"), np.uint64(2**63))


LEADING = """
func.func @main(%x: tensor<?xi32>, %positions: tensor<?xi32>) -> (tensor<?xi32>, tensor<?xi64>) {
  %picked = nd.gather %x [%positions] axes [0] : tensor<?xi32>, tensor<?xi32>
  %most = nd.reduce max %picked [0] : tensor<?xi32>
  %n = nd.read_back %most : tensor<i32>
  %doubled = nd.add %x, %x : tensor<?xi32>
  %first = nd.slice %doubled[0:%n] : tensor<?xi32>
  %ramp = nd.iota [%n] axis 0 : i64
  return %first, %ramp : tensor<?xi32>, tensor<?xi64>
}"""


def test_sizes_follow_from_a_read_back(ndrun):
    first, ramp = ndrun(LEADING, X, np.int32([3, 40]), outputs=2)
    assert_array_equal(first, 2 * X[:41])
    assert_array_equal(ramp, np.arange(41))


def test_a_read_back_reports_faults_and_later_checks_fail_cleanly(ndrun):
    flags = ["-o", ndrun.folder / "second.npy"]
    assert "program.mlir:3:" in ndrun.error(LEADING, X, np.int32([2000]), flags=flags)
    assert "program.mlir:8:" in ndrun.error(LEADING, -X, np.int32([1]), flags=flags)


def test_a_snapshot_outlives_stores_in_a_loop(ndrun):
    program = f"""
    func.func @main(%x: !nd.view<?xi32>, %n: index) -> tensor<?xi32> {{{CONSTANTS}
      %old = nd.load %x : !nd.view<?xi32>
      scf.for %i = %zero to %n step %one {{
        %now = nd.load %x : !nd.view<?xi32>
        %sum = nd.add %now, %old : tensor<?xi32>
        nd.store %sum, %x : !nd.view<?xi32>
      }}
      return %old : tensor<?xi32>
    }}"""
    old, written = ndrun(program, X, np.int64(4), outputs=2)
    assert_array_equal([old, written], [X, 5 * X])


FIBONACCI = f"""
func.func @main(%x: tensor<?xi32>, %n: index, %step: index) -> (tensor<?xi32>, tensor<?xi32>) {{
  {CONSTANTS}
  %r:2 = scf.for %i = %zero to %n step %step iter_args(%a = %x, %b = %x)
      -> (tensor<?xi32>, tensor<?xi32>) {{
    %sum = nd.add %a, %b : tensor<?xi32>
    scf.yield %b, %sum : tensor<?xi32>, tensor<?xi32>
  }}
  return %r#0, %r#1 : tensor<?xi32>, tensor<?xi32>
}}"""


@pytest.mark.parametrize(("end", "step", "factors"), [(-1, 1, (1, 1)), (11, 2, (13, 21))])
def test_carried_tensors_change_places(ndrun, end, step, factors):
    found = ndrun(FIBONACCI, X, np.int64(end), np.int64(step), outputs=2)
    assert_array_equal(found, np.outer(factors, X))


def test_a_step_must_be_positive(ndrun):
    flags = ["-o", ndrun.folder / "second.npy"]
    message = ndrun.error(FIBONACCI, X, np.int64(3), np.int64(0), flags=flags)
    assert "expects a positive step, but found 0" in message


def test_carried_views_change_places(ndrun):
    program = f"""
    func.func @main(%x: !nd.view<?xi32>, %n: index) -> tensor<?xi32> {{{CONSTANTS}
      %size = nd.dim %x [0] : !nd.view<?xi32>
      %other = nd.alloc [%size] : !nd.view<?xi32>
      %r:2 = scf.for %i = %zero to %n step %one iter_args(%from = %x, %to = %other)
          -> (!nd.view<?xi32>, !nd.view<?xi32>) {{
        %values = nd.load %from : !nd.view<?xi32>
        %reversed = nd.slice %values[::-1] : tensor<?xi32>
        %sum = nd.add %reversed, %reversed : tensor<?xi32>
        nd.store %sum, %to : !nd.view<?xi32>
        scf.yield %to, %from : !nd.view<?xi32>, !nd.view<?xi32>
      }}
      %last = nd.load %r#0 : !nd.view<?xi32>
      return %last : tensor<?xi32>
    }}"""
    assert_array_equal(ndrun(program, X, np.int64(3), outputs=2), [8 * X[::-1], 4 * X])


def test_a_carried_tensor_may_change_its_size(ndrun):
    program = f"""
    func.func @main(%x: tensor<?xi32>) -> tensor<?xi32> {{{CONSTANTS}
      %r = scf.while (%y = %x) : (tensor<?xi32>) -> tensor<?xi32> {{
        %size = nd.dim %y [0] : tensor<?xi32>
        %more = arith.cmpi sgt, %size, %one : index
        scf.condition(%more) %y : tensor<?xi32>
      }} do {{
      ^bb0(%y: tensor<?xi32>):
        %even = nd.slice %y[::2] : tensor<?xi32>
        %odd = nd.slice %y[1::2] : tensor<?xi32>
        %pairs = nd.add %even, %odd : tensor<?xi32>
        scf.yield %pairs : tensor<?xi32>
      }}
      return %r : tensor<?xi32>
    }}"""
    assert_array_equal(ndrun(program, X[:1024]), [X[:1024].sum()])
    assert "but found 2 and 1" in ndrun.error(program, X[:12])


@pytest.mark.parametrize("is_taken", [False, True])
def test_only_the_branch_that_is_taken_is_checked(ndrun, is_taken):
    program = """
    func.func @main(%x: tensor<?xi32>, %y: tensor<?xi32>, %taken: i1) -> tensor<?xi32> {
      %r = scf.if %taken -> tensor<?xi32> {
        %sum = nd.add %x, %y : tensor<?xi32>
        scf.yield %sum : tensor<?xi32>
      } else {
        scf.yield %y : tensor<?xi32>
      }
      return %r : tensor<?xi32>
    }"""
    if is_taken:
        assert "but found 1027 and 5" in ndrun.error(program, X, X[:5], np.True_)
        assert_array_equal(ndrun(program, X, X, np.True_), 2 * X)
    else:
        assert_array_equal(ndrun(program, X, X[:5], np.False_), X[:5])
