func.func @main(%x: tensor<?x?xf32>, %y: tensor<2x3xf32>)
    -> (tensor<2x2xf32>, tensor<?xf32>, tensor<3x4x2xf32>, tensor<2x3xf32>, tensor<3xf32>, tensor<2xf32>) {
  %c0 = arith.constant 0 : index
  %five = arith.constant 5.0 : f32
  %turned0 = tensor.empty() : tensor<3x2xf32>
  %turned = linalg.transpose ins(%y : tensor<2x3xf32>) outs(%turned0 : tensor<3x2xf32>) permutation = [1, 0]
  %square0 = tensor.empty() : tensor<2x2xf32>
  %square = linalg.fill ins(%five : f32) outs(%square0 : tensor<2x2xf32>) -> tensor<2x2xf32>
  %product = linalg.matmul ins(%y, %turned : tensor<2x3xf32>, tensor<3x2xf32>)
      outs(%square : tensor<2x2xf32>) -> tensor<2x2xf32>

  %rows = tensor.dim %x, %c0 : tensor<?x?xf32>
  %floor = tensor.splat %five[%rows] : tensor<?xf32>
  %peaks = linalg.reduce { arith.maxnumf } ins(%x : tensor<?x?xf32>) outs(%floor : tensor<?xf32>) dimensions = [1]

  %block0 = tensor.empty() : tensor<3x4x2xf32>
  %block = linalg.broadcast ins(%turned : tensor<3x2xf32>) outs(%block0 : tensor<3x4x2xf32>) dimensions = [1]

  // A strided convolution with a flipped kernel, written transposed.
  %filtered = linalg.generic {
    indexing_maps = [affine_map<(i, j, p, q) -> (i + p, 2 * j + 2 - q)>,
                     affine_map<(i, j, p, q) -> (p, q)>, affine_map<(i, j, p, q) -> (j, i)>],
    iterator_types = ["parallel", "parallel", "reduction", "reduction"]}
    ins(%x, %y : tensor<?x?xf32>, tensor<2x3xf32>) outs(%y : tensor<2x3xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %term = arith.mulf %a, %b : f32
    %next = arith.addf %term, %sum : f32
    linalg.yield %next : f32
  } -> tensor<2x3xf32>

  %three = tensor.empty() : tensor<3xf32>
  %picked = linalg.generic {indexing_maps = [affine_map<(i) -> (1, 2 - i)>, affine_map<(i) -> (i)>],
                            iterator_types = ["parallel"]}
    ins(%y : tensor<2x3xf32>) outs(%three : tensor<3xf32>) {
  ^bb0(%a: f32, %unused: f32):
    %i = linalg.index 0 : index
    %twice = arith.addi %i, %i : index
    %b = tensor.extract %x[%i, %twice] : tensor<?x?xf32>
    %difference = arith.subf %a, %b : f32
    linalg.yield %difference : f32
  } -> tensor<3xf32>

  %two = tensor.empty() : tensor<2xf32>
  %diagonal = linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>, affine_map<(i) -> (i)>],
                              iterator_types = ["parallel"]}
    ins(%product : tensor<2x2xf32>) outs(%two : tensor<2xf32>) {
  ^bb0(%a: f32, %unused: f32):
    %z = complex.create %a, %five : complex<f32>
    %square_of_z = complex.mul %z, %z : complex<f32>
    %part = complex.re %square_of_z : complex<f32>
    linalg.yield %part : f32
  } -> tensor<2xf32>
  return %product, %peaks, %block, %filtered, %picked, %diagonal
      : tensor<2x2xf32>, tensor<?xf32>, tensor<3x4x2xf32>, tensor<2x3xf32>, tensor<3xf32>, tensor<2xf32>
}
