func.func @main(%x: tensor<?x?xf32>, %y: tensor<2x3xf32>)
    -> (tensor<?x?xf32>, tensor<3x3xf32>, tensor<1x6xi32>, tensor<4x4xf32>, tensor<2x6xf32>) {
  %peaks = tosa.reduce_max %x {axis = 1 : i32} : (tensor<?x?xf32>) -> tensor<?x1xf32>
  %below = tosa.sub %x, %peaks : (tensor<?x?xf32>, tensor<?x1xf32>) -> tensor<?x?xf32>
  %first = tosa.reduce_sum %x {axis = 0 : i32} : (tensor<?x?xf32>) -> tensor<1x?xf32>
  %row = tensor.cast %first : tensor<1x?xf32> to tensor<?x?xf32>
  %shifted = tosa.add %below, %row : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>

  %turned = tosa.transpose %y {perms = array<i32: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %reversed = tosa.reverse %turned {axis = 0 : i32} : (tensor<3x2xf32>) -> tensor<3x2xf32>
  %column = "tosa.const"() {values = dense<[[1.0], [2.0], [3.0]]> : tensor<3x1xf32>} : () -> tensor<3x1xf32>
  %joined = tosa.concat %reversed, %column {axis = 1 : i32} : (tensor<3x2xf32>, tensor<3x1xf32>) -> tensor<3x3xf32>

  %shape = tosa.const_shape {values = dense<[1, 6]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %flat = tosa.reshape %y, %shape : (tensor<2x3xf32>, !tosa.shape<2>) -> tensor<1x6xf32>
  %clamped = tosa.clamp %flat {min_val = -3.5 : f32, max_val = 2.5 : f32} : (tensor<1x6xf32>) -> tensor<1x6xf32>
  %rounded = tosa.cast %clamped : (tensor<1x6xf32>) -> tensor<1x6xi32>

  %widths = tosa.const_shape {values = dense<[1, 1, 0, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %seven = "tosa.const"() {values = dense<7.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %padded = tosa.pad %y, %widths, %seven : (tensor<2x3xf32>, !tosa.shape<4>, tensor<1xf32>) -> tensor<4x4xf32>
  %times = tosa.const_shape {values = dense<[1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %tiled = tosa.tile %y, %times : (tensor<2x3xf32>, !tosa.shape<2>) -> tensor<2x6xf32>
  return %shifted, %joined, %rounded, %padded, %tiled
      : tensor<?x?xf32>, tensor<3x3xf32>, tensor<1x6xi32>, tensor<4x4xf32>, tensor<2x6xf32>
}
