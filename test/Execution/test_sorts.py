"""Sorts and searches from IR, under the validation layers."""

import numpy as np
from tracing import Program

SORT = """
func.func @main(%x: tensor<?x?xi16>) -> (tensor<?x?xi16>, tensor<?x?xi64>) {
  %values, %positions = nd.sort %x axis 1 : tensor<?x?xi16>
  return %values, %positions : tensor<?x?xi16>, tensor<?x?xi64>
}"""


def test_a_sort_and_a_search_with_the_work_around_them(ndrun):
    program, random = Program(), np.random.default_rng(0)
    x = program.tensor(random.integers(-99, 99, (6, 50), np.int32))
    values, positions = (x * x)[::-1].sort(1)
    program.check(ndrun, values - x, positions, (x + 9).search(values[0]) * 2)
    assert ndrun.schedules == {"bitonic", "bisect"}


def test_positions_of_two_words(ndrun):
    """Rows of 2^31 elements are too much for a test, so the plan's threshold is lowered."""
    plan = ndrun.tool("ndopt", *ndrun.files(SORT, []), f"--nd-to-plan=target={ndrun.target}").stdout
    assert "constant 2147483647 " in plan
    x = np.random.default_rng(0).integers(-999, 999, (2, 9000), np.int16)
    found = ndrun(plan.replace("constant 2147483647 ", "constant 0 "), x, outputs=2)
    np.testing.assert_array_equal(found, [np.sort(x), np.argsort(x, stable=True)])
    # Two copies would be less than this with positions of one word.
    assert ndrun.stats["temporary bytes"] > 12 * x.size
