// x *= factor; return x.sum(axis=1)
!matrix = !nd.view<?x?xf32, strides = [?, 1]>

func.func @main(%x: !matrix, %factor: f32) -> tensor<?xf32> {
  %rows = nd.dim %x [0] : !matrix
  %columns = nd.dim %x [1] : !matrix
  %factors = nd.fill %factor [%rows, %columns] : f32
  %values = nd.load %x : !matrix
  %scaled = nd.mul %values, %factors : tensor<?x?xf32>
  nd.store %scaled, %x : !matrix
  %sums = nd.reduce add %scaled [1] : tensor<?x?xf32>
  return %sums : tensor<?xf32>
}
