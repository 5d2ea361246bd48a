// A function for each schedule; the first also takes the stream.

func.func @turned(%x: tensor<?x?xcomplex<f32>>) -> tensor<?x?xf32> {
  %turned = nd.transpose %x [1, 0] : tensor<?x?xcomplex<f32>>
  %sizes = nd.abs %turned : tensor<?x?xcomplex<f32>>
  return %sizes : tensor<?x?xf32>
}

func.func @running_sums(%x: tensor<?xi8>) -> tensor<?xi8> {
  %sums = nd.scan add %x axis 0 : tensor<?xi8>
  return %sums : tensor<?xi8>
}

func.func @moving_maximum(%x: tensor<?xf16>, %size: index) -> tensor<?xf16> {
  %windows = nd.window %x axis 0 size %size : tensor<?xf16>
  %tops = nd.reduce max %windows [1] : tensor<?x?xf16>
  return %tops : tensor<?xf16>
}
