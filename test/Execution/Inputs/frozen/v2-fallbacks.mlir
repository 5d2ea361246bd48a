func.func @main(%x: tensor<4xf64>) -> tensor<4xf64> {
  %y = nd.mul %x, %x : tensor<4xf64>
  return %y : tensor<4xf64>
}
