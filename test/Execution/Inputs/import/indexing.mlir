// Positions that come from data or from sizes, as front ends write them.
func.func @main(%x: tensor<?x?xf32>, %y: tensor<2x3xf32>)
    -> (tensor<2x3xf32>, tensor<?x?xf32>, tensor<?x3xf32>, tensor<2x3xf32>, tensor<12xf32>) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %three = arith.constant 3 : i32

  // dynamic_slice and dynamic_update_slice.
  %corner = tensor.extract %y[%c0, %c0] : tensor<2x3xf32>
  %whole = arith.fptosi %corner : f32 to i32
  %wrapped = arith.andi %whole, %three : i32
  %start = arith.index_cast %wrapped : i32 to index
  %part = tensor.extract_slice %x[%start, 1] [2, 3] [1, 2] : tensor<?x?xf32> to tensor<2x3xf32>
  %updated = tensor.insert_slice %y into %x[1, %start] [2, 3] [1, 1]
      : tensor<2x3xf32> into tensor<?x?xf32>

  // A concatenation, whose size passes through a tensor of i32.
  %rows = tensor.dim %x, %c0 : tensor<?x?xf32>
  %narrow = arith.index_cast %rows : index to i32
  %sizes = tensor.from_elements %narrow, %three : tensor<2xi32>
  %added = arith.constant dense<[2, 0]> : tensor<2xi32>
  %grown = arith.addi %sizes, %added : tensor<2xi32>
  %first = tensor.extract %grown[%c0] : tensor<2xi32>
  %length = arith.index_cast %first : i32 to index
  %room = tensor.empty(%length) : tensor<?x3xf32>
  %joined = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>],
                            iterator_types = ["parallel", "parallel"]} outs(%room : tensor<?x3xf32>) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %is_first = arith.cmpi ult, %i, %c2 : index
    %element = scf.if %is_first -> f32 {
      %a = tensor.extract %y[%i, %j] : tensor<2x3xf32>
      scf.yield %a : f32
    } else {
      %k = arith.subi %i, %c2 : index
      %b = tensor.extract %x[%k, %j] : tensor<?x?xf32>
      scf.yield %b : f32
    }
    linalg.yield %element : f32
  } -> tensor<?x3xf32>

  // An embedding.
  %picked = linalg.map ins(%y : tensor<2x3xf32>) outs(%y : tensor<2x3xf32>) (%value: f32, %out: f32) {
    %integer = arith.fptosi %value : f32 to i32
    %low = arith.andi %integer, %three : i32
    %row = arith.index_cast %low : i32 to index
    %fits = arith.cmpi slt, %row, %rows : index
    cf.assert %fits, "the row must exist"
    %element = tensor.extract %x[%row, %c2] : tensor<?x?xf32>
    linalg.yield %element : f32
  }

  %line = tensor.empty() : tensor<12xf32>
  %flat = linalg.generic {indexing_maps = [affine_map<(i) -> (i floordiv 6, i mod 3)>,
                                           affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%y : tensor<2x3xf32>) outs(%line : tensor<12xf32>) {
  ^bb0(%value: f32, %out: f32):
    linalg.yield %value : f32
  } -> tensor<12xf32>
  return %part, %updated, %joined, %picked, %flat
      : tensor<2x3xf32>, tensor<?x?xf32>, tensor<?x3xf32>, tensor<2x3xf32>, tensor<12xf32>
}
