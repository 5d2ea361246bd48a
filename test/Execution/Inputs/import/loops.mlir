// Loops that count in i32 and carry scalars, and branches on data.
func.func @main(%x: tensor<?x?xf32>, %y: tensor<2x3xf32>) -> (tensor<?x?xf32>, tensor<2xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %half = arith.constant 0.5 : f32
  %rows = tensor.dim %x, %c0 : tensor<?x?xf32>
  %count = arith.index_cast %rows : index to i32
  %fewer = arith.subi %count, %one : i32
  %total, %marked = scf.for %i = %zero to %fewer step %one iter_args(%sum = %half, %t = %x)
      -> (f32, tensor<?x?xf32>) : i32 {
    %next = arith.addi %i, %one : i32
    %row = arith.index_cast %next : i32 to index
    %element = tensor.extract %t[%row, %c1] : tensor<?x?xf32>
    %is_large = arith.cmpf ogt, %element, %half : f32
    %term = scf.if %is_large -> f32 {
      scf.yield %element : f32
    } else {
      %square = arith.mulf %element, %element : f32
      scf.yield %square : f32
    }
    %more = arith.addf %sum, %term : f32
    %written = tensor.insert %more into %t[%row, %c0] : tensor<?x?xf32>
    scf.yield %more, %written : f32, tensor<?x?xf32>
  }
  %small, %turns = scf.while (%v = %total, %n = %zero) : (f32, i32) -> (f32, i32) {
    %goes_on = arith.cmpf ogt, %v, %half : f32
    scf.condition(%goes_on) %v, %n : f32, i32
  } do {
  ^bb0(%v: f32, %n: i32):
    %halved = arith.mulf %v, %half : f32
    %later = arith.addi %n, %one : i32
    scf.yield %halved, %later : f32, i32
  }
  %steps = arith.sitofp %turns : i32 to f32
  %pair = tensor.from_elements %small, %steps : tensor<2xf32>
  return %marked, %pair : tensor<?x?xf32>, tensor<2xf32>
}
