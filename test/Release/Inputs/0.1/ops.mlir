// The examples of the public ops in the dialect reference of release 0.1.

!rows = !nd.view<?x4xf32, strides = [?, 1], access = read, space = global>

// -----

func.func @crop(%x: tensor<8x8x3xf32>, %n: index) -> tensor<5x?xf32> {
  %y = nd.slice %x[1:-2, %n::-1, 0] : tensor<8x8x3xf32>
  return %y : tensor<5x?xf32>
}

// -----

func.func @channels_first(%x: tensor<4x5x3xf32>) -> tensor<3x4x5xf32> {
  %y = nd.transpose %x [2, 0, 1] : tensor<4x5x3xf32>
  return %y : tensor<3x4x5xf32>
}

// -----

func.func @column(%x: tensor<4xf32>) -> tensor<1x4x1xf32> {
  %y = nd.expand_dims %x [0, 2] : tensor<4xf32>
  return %y : tensor<1x4x1xf32>
}

// -----

func.func @rows(%x: tensor<3xf32>, %n: index) -> tensor<?x3xf32> {
  %y = nd.broadcast %x to [%n, 3] : tensor<3xf32>
  return %y : tensor<?x3xf32>
}

// -----

func.func @pairs(%x: tensor<4x6xf32>) -> tensor<12x2xf32> {
  %y = nd.reshape %x to [-1, 2] : tensor<4x6xf32>
  return %y : tensor<12x2xf32>
}

// -----

func.func @above(%x: tensor<4x4xf32>) -> tensor<3xf32> {
  %y = nd.diagonal %x [0, 1] offset 1 : tensor<4x4xf32>
  return %y : tensor<3xf32>
}

// -----

func.func @triples(%x: tensor<8xf32>) -> tensor<6x3xf32> {
  %y = nd.window %x axis 0 size 3 : tensor<8xf32>
  return %y : tensor<6x3xf32>
}

// -----

func.func @parts(%z: !nd.view<4xcomplex<f32>>) -> tensor<4xf32> {
  %parts = nd.real %z : !nd.view<4xcomplex<f32>>
  %values = nd.load %parts : !nd.view<4xf32, strides = [2]>
  return %values : tensor<4xf32>
}

// -----

func.func @parts(%z: !nd.view<4xcomplex<f32>>) -> tensor<4xf32> {
  %parts = nd.imag %z : !nd.view<4xcomplex<f32>>
  %values = nd.load %parts : !nd.view<4xf32, strides = [2]>
  return %values : tensor<4xf32>
}

// -----

func.func @bytes(%x: tensor<3x2xf32>) -> tensor<3x8xui8> {
  %y = nd.bitcast %x : tensor<3x2xf32> to ui8
  return %y : tensor<3x8xui8>
}

// -----

func.func @first_four(%x: !nd.view<?xf32, strides = [?]>) -> tensor<4xf32> {
  %y = nd.view_cast %x : !nd.view<?xf32, strides = [?]> to !nd.view<4xf32, access = read>
  %values = nd.load %y : !nd.view<4xf32, access = read>
  return %values : tensor<4xf32>
}

// -----

func.func @indices(%x: tensor<?x3xf32>) -> tensor<?xi64> {
  %rows = nd.dim %x [0] : tensor<?x3xf32>
  %y = nd.iota [%rows] axis 0 : i64
  return %y : tensor<?xi64>
}

// -----

func.func @snapshot(%x: !nd.view<?xf32, access = read>) -> tensor<?xf32> {
  %values = nd.load %x : !nd.view<?xf32, access = read>
  return %values : tensor<?xf32>
}

// -----

func.func @assign(%a: tensor<?xf32>, %b: tensor<4xf32>, %x: !nd.view<?xf32>) {
  nd.store %a, %x : !nd.view<?xf32>
  nd.store %b, %x : tensor<4xf32>, !nd.view<?xf32>
  return
}

// -----

func.func @count(%ones: tensor<8xi32>, %total: !nd.view<i32, access = atomic>) {
  %each = nd.broadcast %total to [8] : !nd.view<i32, access = atomic>
  nd.atomic add %ones, %each : !nd.view<8xi32, strides = [0], access = atomic>
  return
}

// -----

func.func @pack(%from: !nd.view<4xf32, strides = [-3]>, %to: !nd.view<4xf32>) {
  nd.copy %from, %to : !nd.view<4xf32, strides = [-3]>, !nd.view<4xf32>
  return
}

// -----

func.func @scratch(%n: index) {
  %memory = nd.alloc [%n, 4] : !nd.view<?x4xf32>
  return
}

// -----

func.func @scratch() {
  %memory = nd.alloc [4] : !nd.view<4xf32>
  nd.dealloc %memory : !nd.view<4xf32>
  return
}

// -----

func.func @table() -> tensor<3xi32> {
  %packed = nd.constant dense<[1, -2, 3]> : tensor<3xi3>
  %wide = nd.cast %packed : tensor<3xi3> to tensor<3xi32>
  return %wide : tensor<3xi32>
}

// -----

func.func @full(%value: f32, %n: index) -> tensor<?x4xf32> {
  %y = nd.fill %value [%n, 4] : f32
  return %y : tensor<?x4xf32>
}

// -----

func.func @columns(%n: index) -> tensor<?x4xi64> {
  %y = nd.iota [%n, 4] axis 1 : i64
  return %y : tensor<?x4xi64>
}

// -----

func.func @join(%a: tensor<2x3xf32>, %b: tensor<4x3xf32>) -> tensor<6x3xf32> {
  %y = nd.concat %a, %b axis 0 : tensor<2x3xf32>, tensor<4x3xf32>
  return %y : tensor<6x3xf32>
}

// -----

func.func @border(%x: tensor<4x4xf32>, %zero: f32) -> tensor<6x7xf32> {
  %y = nd.pad %x with %zero low [1, 0] high [1, 3] : tensor<4x4xf32>
  return %y : tensor<6x7xf32>
}

// -----

func.func @pick(%x: tensor<3x5xf32>, %columns: tensor<3x2xi32>) -> tensor<3x2xf32> {
  %y = nd.gather %x [%columns] axes [1] : tensor<3x5xf32>, tensor<3x2xi32>
  return %y : tensor<3x2xf32>
}

// -----

func.func @row_sums(%x: tensor<?x8xf32>) -> tensor<?xf32> {
  %y = nd.reduce add %x [1] : tensor<?x8xf32>
  return %y : tensor<?xf32>
}

// -----

func.func @cumulative_sum(%x: tensor<?x8xf32>) -> tensor<?x8xf32> {
  %y = nd.scan add %x axis 1 : tensor<?x8xf32>
  return %y : tensor<?x8xf32>
}

// -----

func.func @example(%a: tensor<?xf32>, %b: tensor<?xf32>, %z: tensor<4xcomplex<f32>>) {
  %sine = nd.sin %a fastmath : tensor<?xf32>
  %below = nd.less %sine, %b : tensor<?xf32>
  %least = nd.where %below, %sine, %b : tensor<?xf32>
  %square = nd.mul %z, %z range(basic) : tensor<4xcomplex<f32>>
  return
}
