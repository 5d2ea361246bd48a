func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %echo = wave.echo %x : tensor<?xf32>
  %scaled = wave.normalize %echo : tensor<?xf32>
  %inverted = nd.negative %scaled : tensor<?xf32>
  return %inverted : tensor<?xf32>
}
