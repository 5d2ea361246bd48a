// ndcompile v2-loops.mlir --target=portable -o v2-loops.ndm

// Doubles `x` `n` times.
func.func @double(%x: tensor<?xi32>, %n: index) -> tensor<?xi32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %result = scf.for %i = %zero to %n step %one iter_args(%y = %x) -> tensor<?xi32> {
    %twice = nd.add %y, %y : tensor<?xi32>
    scf.yield %twice : tensor<?xi32>
  }
  return %result : tensor<?xi32>
}

// Squares `x` for as long as it is below `limit`.
func.func @square(%x: tensor<i32>, %limit: index) -> tensor<i32> {
  %result = scf.while (%y = %x) : (tensor<i32>) -> tensor<i32> {
    %value = nd.read_back %y : tensor<i32>
    %below = arith.cmpi slt, %value, %limit : index
    scf.condition(%below) %y : tensor<i32>
  } do {
  ^bb0(%y: tensor<i32>):
    %square = nd.mul %y, %y : tensor<i32>
    scf.yield %square : tensor<i32>
  }
  return %result : tensor<i32>
}
