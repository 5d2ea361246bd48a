// ndcompile --target=portable+vulkan+opencl
func.func @main(%x: tensor<5xi32>) -> tensor<5xi32> {
  %y = nd.mul %x, %x : tensor<5xi32>
  return %y : tensor<5xi32>
}
