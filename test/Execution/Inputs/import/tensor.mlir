func.func @main(%x: tensor<?x?xf32>, %y: tensor<2x3xf32>)
    -> (tensor<?xf32>, tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>, tensor<3x2xf32>, tensor<4x6xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %x, %c0 : tensor<?x?xf32>
  %fewer = affine.apply affine_map<(n) -> (n - 2)>(%rows)
  %crop = tensor.extract_slice %x[1, 1] [%fewer, 3] [1, 2] : tensor<?x?xf32> to tensor<?x3xf32>
  %tall = tensor.concat dim(0) %crop, %y : (tensor<?x3xf32>, tensor<2x3xf32>) -> tensor<?x3xf32>
  %flat = tensor.collapse_shape %tall [[0, 1]] : tensor<?x3xf32> into tensor<?xf32>
  %placed = tensor.insert_slice %y into %x[%c1, 2] [2, 3] [1, 1] : tensor<2x3xf32> into tensor<?x?xf32>
  %spread = tensor.insert_slice %y into %x[0, 1] [2, 3] [3, 2] : tensor<2x3xf32> into tensor<?x?xf32>
  %corner = tensor.extract %y[%c1, %c0] : tensor<2x3xf32>
  %padded = tensor.pad %x low[1, 0] high[0, %fewer] {
  ^bb0(%i: index, %j: index):
    tensor.yield %corner : f32
  } : tensor<?x?xf32> to tensor<?x?xf32>
  %shape = arith.constant dense<[3, 2]> : tensor<2xi64>
  %pairs = tensor.reshape %y(%shape) : (tensor<2x3xf32>, tensor<2xi64>) -> tensor<3x2xf32>
  %changed = tensor.insert %corner into %pairs[%c0, %c1] : tensor<3x2xf32>
  %table = tensor.generate {
  ^bb0(%i: index, %j: index):
    %product = arith.muli %i, %j : index
    %integer = arith.index_cast %product : index to i32
    %real = arith.sitofp %integer : i32 to f32
    tensor.yield %real : f32
  } : tensor<4x6xf32>
  return %flat, %placed, %spread, %padded, %changed, %table
      : tensor<?xf32>, tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>, tensor<3x2xf32>, tensor<4x6xf32>
}
