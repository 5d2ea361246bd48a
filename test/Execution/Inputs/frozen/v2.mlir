// ndopt v2.mlir --emit-bytecode -o v2.mlirbc

// Sorts `x`, and finds each of its elements again.
func.func @rank(%x: tensor<?xi32>) -> (tensor<?xi64>, tensor<?xi64>) {
  %values, %positions = nd.sort %x axis 0 : tensor<?xi32>
  %ranks = nd.search %x in %values right : tensor<?xi32>, tensor<?xi32>
  return %positions, %ranks : tensor<?xi64>, tensor<?xi64>
}

// Adds `x` to `sums` at `bins`, `turns` times.
func.func @tally(%sums: !nd.view<?xi32>, %bins: tensor<?xi32>, %x: tensor<?xi32>, %turns: tensor<i64>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %n = nd.read_back %turns : tensor<i64>
  scf.for %i = %zero to %n step %one {
    nd.scatter add %x, %sums[%bins] axes [0] : tensor<?xi32>, !nd.view<?xi32>, tensor<?xi32>
  }
  return
}

func.func @select(%y: !nd.view<?xi32>, %x: tensor<?xi32>, %mask: tensor<?xi1>) {
  nd.compress %x, %y if %mask : tensor<?xi32>, !nd.view<?xi32>, tensor<?xi1>
  return
}

// `n` words, after skipping some.
func.func @draw(%state: tensor<4xui64>, %skipped: tensor<ui64>, %n: index) -> tensor<?xui64> {
  %next = nd.advance %state by %skipped : tensor<4xui64>, tensor<ui64>
  %positions = nd.iota [%n] axis 0 : ui64
  %words = nd.random %next [%positions] of %n : tensor<4xui64>, tensor<?xui64>
  return %words : tensor<?xui64>
}
