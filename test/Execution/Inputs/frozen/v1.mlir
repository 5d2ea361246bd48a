!rows = !nd.view<?x?xf32, strides = [?, ?], access = read>

func.func @energy(%x: !rows) -> tensor<?xf32> {
  %values = nd.load %x : !rows
  %squares = nd.mul %values, %values : tensor<?x?xf32>
  %result = nd.reduce add %squares [1] : tensor<?x?xf32>
  return %result : tensor<?xf32>
}

func.func @shift(%a: !nd.view<?xi32>) {
  %head = nd.slice %a[:-1] : !nd.view<?xi32>
  %tail = nd.slice %a[1:] : !nd.view<?xi32>
  %values = nd.load %head : !nd.view<?xi32>
  nd.store %values, %tail : !nd.view<?xi32>
  return
}

func.func @look_up(%i: tensor<?xi32>, %factor: f64) -> tensor<?xf64> {
  %table = nd.constant dense<[0.5, 1.5, 2.5]> : tensor<3xf64>
  %values = nd.gather %table [%i] axes [0] : tensor<3xf64>, tensor<?xi32>
  %n = nd.dim %i [0] : tensor<?xi32>
  %factors = nd.fill %factor [%n] : f64
  %result = nd.mul %values, %factors : tensor<?xf64>
  return %result : tensor<?xf64>
}
