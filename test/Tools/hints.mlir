// RUN: ndopt %s --nd-to-spirv --split-input-file --verify-diagnostics -o /dev/null

func.func @upstream(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{for upstream's dialects, run --convert-to-nd first}}
  %y = math.exp %x : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @arithmetic(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{run --convert-to-nd first}}
  %y = arith.addf %x, %x : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// expected-error @below {{run --convert-to-nd first}}
func.func @memref(%x: memref<4xf32>) {
  return
}

// -----

func.func @view_named_as_such(%x: !nd.view<4xf32>) {
  // expected-error @below {{nd.load makes a tensor of a view}}
  %y = nd.exp %x : !nd.view<4xf32>
  return
}

// -----

// expected-note @below {{prior use here}}
func.func @view_named_as_a_tensor(%x: !nd.view<4xf32>) {
  // expected-error @below {{nd.load makes a tensor of a view}}
  %y = nd.exp %x : tensor<4xf32>
  return
}

// -----

// expected-note @below {{prior use here}}
func.func @one_type_for_two_shapes(%x: tensor<3x4xf32>, %row: tensor<4xf32>) {
  // expected-error @below {{nd.broadcast stretches a tensor}}
  %y = nd.add %x, %row : tensor<3x4xf32>
  return
}

// -----

func.func @two_shapes(%x: tensor<3x4xf32>, %row: tensor<4xf32>) {
  // expected-error @below {{nd.broadcast stretches a tensor}}
  %y = nd.add %x, %row : tensor<3x4xf32>, tensor<4xf32>
  return
}
