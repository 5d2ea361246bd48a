func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %echo = wave.echo %x : tensor<?xf32>
  %power = nd.mul %echo, %echo : tensor<?xf32>
  return %power : tensor<?xf32>
}
