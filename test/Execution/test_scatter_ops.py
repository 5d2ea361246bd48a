"""`nd.scatter` and `nd.compress`, through ndrun."""

import numpy as np
import pytest


def test_positions_out_of_range_can_be_dropped(ndrun):
    program = """
    !memory = !nd.view<?x?xf32>
    func.func @main(%start: tensor<?x?xf32>, %x: tensor<?xf32>, %i: tensor<?xi8>,
                    %j: tensor<?xui16>) -> tensor<?x?xf32> {
      %rows = nd.dim %start [0] : tensor<?x?xf32>
      %columns = nd.dim %start [1] : tensor<?x?xf32>
      %y = nd.alloc [%rows, %columns] : !memory
      nd.store %start, %y : !memory
      nd.scatter add %x, %y[%i, %j] axes [1, 0] drop
          : tensor<?xf32>, !memory, tensor<?xi8>, tensor<?xui16>
      %loaded = nd.load %y : !memory
      return %loaded : tensor<?x?xf32>
    }"""
    x, i, j = np.float32([1, 2, 4, 8, 16]), np.int8([-1, 3, 2, -4, 0]), np.uint16([1, 0, 1, 0, 2])
    assert ndrun(program, np.ones((2, 3), "f4"), x, i, j).tolist() == [[1, 1, 1], [1, 1, 6]]
    assert ndrun(program, np.ones((2, 0), "f4"), x, i, j).shape == (2, 0)


@pytest.mark.parametrize("room", [0, 2500, 3000])
def test_a_compression_stops_at_the_end_of_its_view_and_leaves_the_rest(ndrun, room):
    program = """
    !memory = !nd.view<?xi16>
    func.func @main(%start: tensor<?xi16>, %x: tensor<?xi16>, %mask: tensor<?xi1>)
        -> tensor<?xi16> {
      %size = nd.dim %start [0] : tensor<?xi16>
      %y = nd.alloc [%size] : !memory
      nd.store %start, %y : !memory
      %part = nd.slice %y [1:-1] : !memory
      nd.compress %x, %part if %mask : tensor<?xi16>, !memory, tensor<?xi1>
      %loaded = nd.load %y : !memory
      return %loaded : tensor<?xi16>
    }"""
    x, expected = np.arange(8100, dtype="i2"), np.full(room + 2, -1, "i2")
    found = ndrun(program, expected, x, x % 3 == 0)
    kept = x[::3][:room]
    expected[1 : 1 + len(kept)] = kept
    np.testing.assert_array_equal(found, expected)
