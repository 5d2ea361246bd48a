func.func @twice(%x: tensor<?xf64>) -> tensor<?xf64> {
  %y = nd.add %x, %x : tensor<?xf64>
  return %y : tensor<?xf64>
}
