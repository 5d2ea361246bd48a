func.func @mismatch(%x: tensor<3xf32>, %y: tensor<4xf32>) {
  %z = nd.add %x, %y : tensor<3xf32>, tensor<4xf32>
  return
}
